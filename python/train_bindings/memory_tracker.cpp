#include "tilework/train/utils/memory_tracker.hpp"

#include <nanobind/stl/pair.h>

#include "bindings.hpp"

namespace tilework::python {
namespace {

void bind_memory_tracker(nb::module_& module) {
    using ttml::utils::DRAMUsage;
    using ttml::utils::L1UsagePerCore;
    namespace tracker = ttml::utils::MemoryUsageTracker;
    nb::class_<DRAMUsage>(module, "DRAMUsage", "Bytes of one chip, counted from the start of a segment.")
        .def_ro("peak", &DRAMUsage::peak)
        .def_ro("total_allocations", &DRAMUsage::total_allocations)
        .def_ro("total_deallocations", &DRAMUsage::total_deallocations);
    nb::class_<L1UsagePerCore>(module, "L1UsagePerCore", "The most bytes of circular buffers, of buffers, and of both.")
        .def_ro("peak_cb", &L1UsagePerCore::peak_cb)
        .def_ro("peak_l1", &L1UsagePerCore::peak_l1)
        .def_ro("peak_total", &L1UsagePerCore::peak_total);
    const auto name = "name"_a = tracker::kDefaultTraceName;
    module
        .def(
            "_begin_memory_capture",
            [](bool is_dry_run) {
                tracker::begin_capture(is_dry_run ? tracker::RunMode::NO_DISPATCH : tracker::RunMode::NORMAL).release();
            },
            "is_dry_run"_a)
        .def("snapshot", &tracker::snapshot, "name"_a, "Ends a segment and begins the next.")
        .def("end_capture", &tracker::end_capture, name, "Ends the last segment.")
        .def("clear", &tracker::clear, "Stops, and forgets the segments.")
        .def("get_trace_names", &tracker::get_trace_names, "The segments, in order.")
        .def("get_dram_usage", &tracker::get_dram_usage, name, "Of one segment.")
        .def("get_l1_usage", &tracker::get_l1_usage, name, "Of one segment.")
        .def("get_dram_usage_all", &tracker::get_dram_usage_all, "Each segment's, with its name.")
        .def("get_l1_usage_all", &tracker::get_l1_usage_all, "Each segment's, with its name.")
        .def("print_memory_usage", &tracker::print_memory_usage, "Each segment's figures, and the peak over all.");
}

const TrainingFamily kMemoryTracker(bind_memory_tracker);

}  // namespace
}  // namespace tilework::python
