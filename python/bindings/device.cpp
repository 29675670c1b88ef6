#include "tilework/ops/core/device.hpp"

#include <nanobind/stl/pair.h>

#include "tilework/base/process.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/tensix/host/kernel_config.hpp"
#include "tilework/tile/product.hpp"
#include "tilework/tile/target.hpp"
#include "values.hpp"

namespace tilework::python {

void bind_device(nb::module_& module) {
    nb::enum_<ARCH>(module, "Arch", "A chip's generation.")
        .value("GRAYSKULL", ARCH::GRAYSKULL)
        .value("WORMHOLE_B0", ARCH::WORMHOLE_B0)
        .value("BLACKHOLE", ARCH::BLACKHOLE);

    using tt::tt_fabric::Topology;
    nb::enum_<Topology>(module, "Topology", "The way that a card sends a collective's data.")
        .value("Linear", Topology::Linear)
        .value("Ring", Topology::Ring)
        .value("Mesh", Topology::Mesh)
        .value("Torus", Topology::Torus);

    auto shape = value_class<MeshShape>(module, "MeshShape", "How many chips a mesh has, down and across.");
    shape.def(nb::init<uint32_t, uint32_t>(), "s0"_a, "s1"_a)
        .def(
            "__init__",
            [](MeshShape* self, const std::array<uint32_t, 2>& dims) { new (self) MeshShape(dims[0], dims[1]); },
            "shape"_a)
        .def(
            "__init__", [](MeshShape* self, const std::array<uint32_t, 1>& dims) { new (self) MeshShape(dims[0]); },
            "shape"_a)
        .def("dims", &MeshShape::dims)
        .def("mesh_size", &MeshShape::mesh_size);
    def_dimensions(shape);

    value_class<MeshCoordinate>(module, "MeshCoordinate", "A chip's row and column in a mesh.")
        .def(nb::init<uint32_t, uint32_t>(), "c0"_a, "c1"_a)
        .def(
            "__init__",
            [](MeshCoordinate* self, const std::array<uint32_t, 2>& at) { new (self) MeshCoordinate(at[0], at[1]); },
            "coords"_a)
        .def("dims", &MeshCoordinate::dims)
        .def("__getitem__", [](const MeshCoordinate& self, int64_t index) { return self[index]; })
        .def("__iter__", [](const MeshCoordinate& self) { return nb::iter(nb::make_tuple(self.row(), self.col())); });
    value_class<MeshCoordinateRange>(module, "MeshCoordinateRange", "A rectangle of chips that includes both corners.")
        .def(nb::init<const MeshCoordinate&, const MeshCoordinate&>(), "start"_a, "end"_a)
        .def(nb::init<const MeshShape&>(), "shape"_a)
        .def("__iter__", [](const MeshCoordinateRange& self) {
            return nb::iter(nb::cast(std::vector<MeshCoordinate>(self.begin(), self.end())));
        });

    nb::class_<MeshDevice>(module, "MeshDevice", "One or more virtual chips that run the same ops.")
        .def("id", &MeshDevice::id)
        .def("arch", &MeshDevice::arch)
        .def_prop_ro("shape", &MeshDevice::shape)
        .def("get_num_devices", &MeshDevice::num_devices)
        .def("get_device_ids", &MeshDevice::get_device_ids)
        .def("get_device_id",
             [](const MeshDevice& self, const MeshCoordinate& at) { return self.get_device(at)->id(); })
        .def("create_submesh", &MeshDevice::create_submesh, "submesh_shape"_a, optional_arg("offset"), WithoutGil())
        .def("create_submeshes", &MeshDevice::create_submeshes, "submesh_shape"_a, WithoutGil())
        .def("get_submeshes", &MeshDevice::get_submeshes, WithoutGil())
        .def("reshape", &MeshDevice::reshape, "new_shape"_a)
        .def(
            "quiesce_devices",
            [](MeshDevice& self) {
                for (const auto& submesh : self.get_submeshes()) {
                    ttnn::synchronize_device(*submesh);
                }
                ttnn::synchronize_device(self);
            },
            WithoutGil())
        .def("compute_with_storage_grid_size", &MeshDevice::compute_with_storage_grid_size)
        .def("worker_core_from_logical_core", &MeshDevice::worker_core_from_logical_core, "logical_core"_a)
        .def("dram_grid_size", &MeshDevice::dram_grid_size)
        .def_prop_ro("core_grid",
                     [](const MeshDevice& self) {
                         return CoreGrid{self.chip_spec().compute_grid.x, self.chip_spec().compute_grid.y};
                     })
        .def(
            "get_optimal_dram_bank_to_logical_worker_assignment",
            [](const MeshDevice& self, NOC noc) { return cores_beside_dram(self.chip_spec(), noc == NOC::NOC_1); },
            "noc"_a)
        .def("get_system_mesh_id", [](const MeshDevice& /*self*/) { return 0; })
        .def("sfpu_eps", [](const MeshDevice& /*self*/) { return 1.19209e-7F; })
        .def("sfpu_inf", [](const MeshDevice& /*self*/) { return 1.7014e38F; })
        .def("sfpu_nan", [](const MeshDevice& /*self*/) { return 7.004e19F; })
        .def("enable_program_cache", &MeshDevice::enable_program_cache)
        .def("clear_program_cache", &MeshDevice::clear_program_cache)
        .def("disable_and_clear_program_cache", &MeshDevice::disable_and_clear_program_cache)
        .def("set_program_cache_misses_allowed", &MeshDevice::set_program_cache_misses_allowed)
        .def("num_program_cache_entries", &MeshDevice::num_program_cache_entries)
        .def("__repr__", [](const MeshDevice& self) {
            return fmt::format("MeshDevice({}x{} grid, {} devices)", self.num_rows(), self.num_cols(),
                               self.num_devices());
        });

    module.def("close_device", &ttnn::close_device, "device"_a, WithoutGil(),
               "Closes a device. Its tensors can no longer be used.");
    module.def("close_mesh_device", &ttnn::close_device, "mesh_device"_a, WithoutGil(),
               "Closes a mesh. Its tensors can no longer be used.");
    module.def("_deallocate_buffers", [](MeshDevice& device) { device.state().deallocate_buffers(); }, WithoutGil());
    module.def("GetNumAvailableDevices", &GetNumAvailableDevices, "How many chips the board has.");
    module.def("GetNumPCIeDevices", &GetNumPCIeDevices, "How many of the board's chips the host reaches directly.");
    module.def(
        "get_arch_name", [] { return describe(System::from_settings().board.chip.arch); },
        "The chips' generation, as ARCH_NAME spells it.");

    module.def("_board", [] {
        const Board board = System::from_settings().board;
        return std::pair(std::string(board.name), MeshShape(board.rows, board.cols));
    });
    module.def("_version", &version);
    module.def("_worker_count", &worker_count);
    module.def("_seconds_saved_by_workers", [](const nb::callable& work) {
        IdealWorkers model;  // NOLINT(misc-const-correctness): the workers add to it
        work();
        return model.seconds_saved();
    });
    module.def("_simd_target", &simd_target);
    module.def("_simd_targets", &simd_targets);
    module.def("_use_simd_target", &use_simd_target);
    module.def("_run_multiply_adds", [](size_t rounds) {
        std::atomic<double> operations = 0;
        run_tasks(worker_count(), [&](size_t /*worker*/) { operations += run_multiply_adds(rounds); });
        return operations.load();
    });
}

}  // namespace tilework::python
