// Files, memory views, global semaphores and sub-devices.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "tilework/device/command_queue.hpp"
#include "tilework/device/global_semaphore.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/runtime/system.hpp"
#include "tilework/tensor/serialization.hpp"

namespace tilework::python {
namespace {

void bind_sub_devices(nb::module_& module) {
    nb::class_<SubDevice>(module, "SubDevice", "Some of a chip's cores, to which a program can be confined.")
        .def(
            "__init__", [](SubDevice* self, const std::vector<CoreRangeSet>& cores) { new (self) SubDevice(cores); },
            "cores"_a);
    nb::class_<SubDeviceId>(module, "SubDeviceId", "A place in the loaded manager's list of sub-devices.")
        .def(nb::init<uint8_t>(), "id"_a)
        .def("__hash__", &SubDeviceId::get)
        .def("__eq__", [](SubDeviceId self, SubDeviceId other) { return self == other; }, nb::is_operator());
    const nb::class_<SubDeviceManagerId> manager_id(module, "SubDeviceManagerId",
                                                    "Names a division of the cores into sub-devices.");
    nb::borrow<nb::class_<MeshDevice>>(nb::type<MeshDevice>())
        .def(
            "create_sub_device_manager",
            [](MeshDevice& self, const std::vector<SubDevice>& parts, uint64_t local_l1_size) {
                return self.create_sub_device_manager(parts, local_l1_size);
            },
            "sub_devices"_a, "local_l1_size"_a)
        .def(
            "load_sub_device_manager",
            [](MeshDevice& self, SubDeviceManagerId id) { self.load_sub_device_manager(id); },
            "sub_device_manager_id"_a)
        .def("clear_loaded_sub_device_manager", [](MeshDevice& self) { self.clear_loaded_sub_device_manager(); })
        .def(
            "remove_sub_device_manager",
            [](MeshDevice& self, SubDeviceManagerId id) { self.remove_sub_device_manager(id); },
            "sub_device_manager_id"_a)
        .def(
            "set_sub_device_stall_group",
            [](MeshDevice& self, const std::vector<SubDeviceId>& ids) { self.set_sub_device_stall_group(ids); },
            "sub_device_ids"_a)
        .def("reset_sub_device_stall_group", [](MeshDevice& self) { self.reset_sub_device_stall_group(); });
    module.def(
        "synchronize_device",
        [](MeshDevice& device, QueueToUse queue, const std::vector<SubDeviceId>& ids) {
            on_behalf_of("synchronize_device", [&] { Synchronize(&device, queue, ids); });
        },
        "device"_a, optional_arg("cq_id"), "sub_device_ids"_a = nb::tuple(), WithoutGil(),
        "Returns once every op that was given to the device has ended.");
}

void bind_runtime(nb::module_& module) {
    module.def(
        "_dump_tensor",
        [](const std::filesystem::path& file, const Tensor& tensor) { dump_tensor_flatbuffer(file, tensor); },
        WithoutGil());
    module.def(
        "_load_tensor",
        [](const std::filesystem::path& file, MeshDevice* device) { return load_tensor_flatbuffer(file, device); },
        "file"_a, "device"_a.none(), WithoutGil());
    module.def(
        "_open_chips",
        [](const std::optional<MeshShape>& shape, const std::optional<MeshCoordinate>& offset,
           const std::vector<int>& ids, size_t l1_small_size, size_t trace_region_size, size_t queues,
           bool dispatches_on_ethernet, std::optional<uint32_t> worker_l1_size) {
            return open_chips({shape, offset, ids}, {l1_small_size, trace_region_size, queues, dispatches_on_ethernet},
                              worker_l1_size);
        },
        "shape"_a.none(), "offset"_a.none(), "ids"_a, "l1_small_size"_a, "trace_region_size"_a, "queues"_a,
        "dispatches_on_ethernet"_a, "worker_l1_size"_a.none(), WithoutGil());
    module.def("_bank_figures", [](MeshDevice& device, BufferType type) {
        const Statistics bank = device.allocator()->get_statistics(type);
        return std::tuple(device.allocator()->get_num_banks(type), bank.total_allocatable_size_bytes,
                          bank.total_allocated_bytes, bank.total_free_bytes, bank.largest_free_block_bytes);
    });
    module.def(
        "get_dram_alignment", [] { return System::from_settings().board.chip.dram_alignment; },
        "What a DRAM buffer's pages are a multiple of.");
    module.def("get_l1_alignment", [] { return kL1Alignment; }, "What an L1 buffer's pages are a multiple of.");
    module.def(
        "get_max_worker_l1_unreserved_size",
        [] {
            const ChipSpec chip = System::from_settings().board.chip;
            return chip.l1_bytes - chip.l1_unreserved_base;
        },
        "How much of a core's L1 is not the firmware's.");

    const nb::class_<GlobalSemaphore> semaphore_class(
        module, "global_semaphore", "A word in L1, at one address on some cores, that outlives programs.");
    module.def(
        "create_global_semaphore",
        [](MeshDevice& device, const CoreRangeSet& cores, uint32_t value, BufferType type) {
            return GlobalSemaphore(&device, cores, value, type);
        },
        "mesh_device"_a, "cores"_a, "initial_value"_a, "buffer_type"_a = BufferType::L1, nb::keep_alive<0, 1>(),
        WithoutGil(), "Allocates and sets a global semaphore.");
    module.def(
        "get_global_semaphore_address", [](const GlobalSemaphore& self) { return self.address(); },
        "global_semaphore"_a, "Its address in L1.");
    module.def("reset_global_semaphore_value", &GlobalSemaphore::reset_semaphore_value, "global_semaphore"_a,
               "reset_value"_a, WithoutGil(), "Sets it on all its cores.");

    bind_sub_devices(module);
}

const Family kRuntimeFamily(bind_runtime);

}  // namespace
}  // namespace tilework::python
