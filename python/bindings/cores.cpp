#include "tilework/card/work_split.hpp"
#include "values.hpp"

namespace tilework::python {

void bind_cores(nb::module_& module) {
    using Pair = std::array<size_t, 2>;
    value_class<CoreCoord>(module, "CoreCoord", "A core's logical position.")
        .def(nb::init<size_t, size_t>())
        .def("__init__", [](CoreCoord* self, const Pair& xy) { new (self) CoreCoord(xy[0], xy[1]); })
        .def_ro("x", &CoreCoord::x)
        .def_ro("y", &CoreCoord::y);
    nb::implicitly_convertible<Pair, CoreCoord>();

    value_class<CoreRange>(module, "CoreRange", "A rectangle of cores that includes both corners.")
        .def(nb::init<const CoreCoord&, const CoreCoord&>(), "start"_a, "end"_a)
        .def_ro("start", &CoreRange::start_coord)
        .def_ro("end", &CoreRange::end_coord)
        .def(
            "contains", [](const CoreRange& self, const CoreCoord& core) { return self.contains(core); }, "core"_a)
        .def("grid_size", &CoreRange::grid_size);

    value_class<CoreRangeSet>(module, "CoreRangeSet", "Rectangles of cores that do not overlap.")
        .def(
            "__init__",
            [](CoreRangeSet* self, const nb::typed<nb::iterable, CoreRange>& given) {
                auto ranges = nb::cast<std::vector<CoreRange>>(nb::list(given));
                if (PyAnySet_Check(given.ptr())) {
                    std::ranges::sort(ranges);
                }
                new (self) CoreRangeSet(ranges);
            },
            "core_ranges"_a)
        .def("ranges", &CoreRangeSet::ranges)
        .def("size", &CoreRangeSet::size)
        .def("empty", &CoreRangeSet::empty)
        .def("num_cores", &CoreRangeSet::num_cores)
        .def("contains", nb::overload_cast<const CoreCoord&>(&CoreRangeSet::contains, nb::const_), "core"_a)
        .def(
            "contains", [](const CoreRangeSet& self, const CoreRange& range) { return self.contains(range); },
            "core_range"_a)
        .def(
            "contains", [](const CoreRangeSet& self, const CoreRangeSet& other) { return self.contains(other); },
            "core_range_set"_a)
        .def(
            "merge", [](const CoreRangeSet& self, const CoreRangeSet& other) { return self.merge(other); }, "other"_a)
        .def("subtract", &CoreRangeSet::subtract)
        .def("bounding_box", &CoreRangeSet::bounding_box);

    nb::class_<CoreGrid>(module, "CoreGrid", "A number of cores across and down.")
        .def(nb::init<size_t, size_t>(), nb::kw_only(), "x"_a, "y"_a)
        .def_ro("x", &CoreGrid::x)
        .def_ro("y", &CoreGrid::y)
        .def_prop_ro("num_cores", [](const CoreGrid& grid) { return grid.x * grid.y; })
        .def("__eq__",
             [](const CoreGrid& grid, nb::handle other) {
                 return nb::isinstance<CoreGrid>(other) && grid == nb::cast<CoreGrid>(other);
             })
        .def("__repr__", [](const CoreGrid& grid) { return fmt::format("ttnn.CoreGrid(x={}, y={})", grid.x, grid.y); });

    module.def("num_cores_to_corerangeset",
               nb::overload_cast<uint32_t, const CoreCoord&, bool>(&num_cores_to_corerangeset), "target_num_cores"_a,
               "grid_size"_a, "row_wise"_a = false, "The first cores of a grid, column by column unless `row_wise`.");
    module.def("num_cores_to_corerangeset_in_subcoregrids", &num_cores_to_corerangeset_in_subcoregrids, "start_core"_a,
               "target_num_cores"_a, "sub_core_grids"_a, "row_wise"_a = false,
               "The first cores of a set, from `start_core` on.");
    module.def("corerange_to_cores", &corerange_to_cores, "core_range_set"_a, optional_arg("max_cores"),
               "row_wise"_a = false, "Lists each range's cores in turn, column by column unless `row_wise`.");
}

}  // namespace tilework::python
