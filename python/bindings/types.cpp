#include "values.hpp"

namespace tilework::python {
namespace {

void bind_enums(nb::module_& module) {
    nb::enum_<DataType> dtypes(module, "DataType", "How a tensor's values are stored.");
    for (const DataTypeRow& row : kDataTypes) {
        if (row.dtype <= DataType::INVALID) {
            dtypes.value(row.name, row.dtype);
        }
    }
    nb::enum_<Layout>(module, "Layout", "Whether a tensor's pages are rows or 32x32 tiles.")
        .value("ROW_MAJOR", Layout::ROW_MAJOR)
        .value("TILE", Layout::TILE);
    nb::enum_<StorageType>(module, "StorageType", "Where a tensor is.")
        .value("HOST", StorageType::HOST)
        .value("DEVICE", StorageType::DEVICE);
    nb::enum_<BufferType>(module, "BufferType", "A kind of device memory.")
        .value("DRAM", BufferType::DRAM)
        .value("L1", BufferType::L1)
        .value("L1_SMALL", BufferType::L1_SMALL)
        .value("TRACE", BufferType::TRACE);
    nb::enum_<TensorMemoryLayout>(module, "TensorMemoryLayout", "How pages are spread over banks.")
        .value("INTERLEAVED", TensorMemoryLayout::INTERLEAVED)
        .value("HEIGHT_SHARDED", TensorMemoryLayout::HEIGHT_SHARDED)
        .value("WIDTH_SHARDED", TensorMemoryLayout::WIDTH_SHARDED)
        .value("BLOCK_SHARDED", TensorMemoryLayout::BLOCK_SHARDED)
        .value("ND_SHARDED", TensorMemoryLayout::ND_SHARDED);
    nb::enum_<ShardDistributionStrategy>(module, "ShardDistributionStrategy",
                                         "Which core takes each N-dimensional shard.")
        .value("ROUND_ROBIN_1D", ShardDistributionStrategy::ROUND_ROBIN_1D)
        .value("GRID_2D", ShardDistributionStrategy::GRID_2D);
    nb::enum_<ShardShapeAlignment>(module, "ShardShapeAlignment", "How far a shard's shape is rounded up.")
        .value("NONE", ShardShapeAlignment::NONE)
        .value("REQUIRED", ShardShapeAlignment::REQUIRED)
        .value("RECOMMENDED", ShardShapeAlignment::RECOMMENDED);
    nb::enum_<ShardOrientation>(module, "ShardOrientation", "The order in which cores take shards.")
        .value("ROW_MAJOR", ShardOrientation::ROW_MAJOR)
        .value("COL_MAJOR", ShardOrientation::COL_MAJOR);
    nb::enum_<MathFidelity>(module, "MathFidelity", "How many passes a card's multiplier makes.")
        .value("LoFi", MathFidelity::LoFi)
        .value("HiFi2", MathFidelity::HiFi2)
        .value("HiFi3", MathFidelity::HiFi3)
        .value("HiFi4", MathFidelity::HiFi4)
        .value("Invalid", MathFidelity::Invalid);
}

void bind_shape(nb::module_& module) {
    nb::class_<Shape> shape(module, "Shape", "Up to twelve dimensions. It equals any sequence of the same numbers.",
                            nb::sig("class Shape(collections.abc.Sequence[int])"));
    shape.def(nb::init<const Dims&>(), "shape"_a)
        .def_prop_ro("rank", &Shape::rank)
        .def("to_rank", &Shape::to_rank, "Adds or drops leading ones.")
        .def("__repr__", [](const Shape& self) { return describe(self); })
        .def("__hash__", [](nb::handle self) { return nb::hash(nb::tuple(self)); })
        .def(
            "__eq__",
            [](const Shape& self, nb::handle other) {
                Dims dims;
                return nb::try_cast(other, dims) && std::ranges::equal(self, dims);
            },
            nb::arg("other").none());
    def_dimensions(shape);
    nb::module_::import_("collections.abc").attr("Sequence").attr("register")(shape);
}

}  // namespace

void bind_types(nb::module_& module) {
    bind_enums(module);
    bind_shape(module);
    bind_specs(module);
    using ttnn::operations::compute_throttle_utils::ThrottleLevel;
    nb::enum_<ThrottleLevel> levels(module, "ThrottleLevel", "How far a card slows its products to draw less power.");
    levels.value("NO_THROTTLE", ThrottleLevel{0});
    for (uint8_t level = 1; level <= 5; ++level) {
        levels.value(fmt::format("LEVEL_{}", level).c_str(), ThrottleLevel{level});
    }
    nb::class_<ComputeKernelConfig>(module, "WormholeComputeKernelConfig",
                                    "How a card would do an op's arithmetic. It counts only under card numerics.")
        .def(nb::init<MathFidelity, bool, bool, bool, bool, ThrottleLevel>(), nb::kw_only(),
             "math_fidelity"_a = MathFidelity::Invalid, "math_approx_mode"_a = true, "fp32_dest_acc_en"_a = false,
             "packer_l1_acc"_a = false, "dst_full_sync_en"_a = false, "throttle_level"_a = ThrottleLevel{0})
        .def_rw("math_fidelity", &ComputeKernelConfig::math_fidelity)
        .def_rw("math_approx_mode", &ComputeKernelConfig::math_approx_mode)
        .def_rw("fp32_dest_acc_en", &ComputeKernelConfig::fp32_dest_acc_en)
        .def_rw("packer_l1_acc", &ComputeKernelConfig::packer_l1_acc)
        .def_rw("dst_full_sync_en", &ComputeKernelConfig::dst_full_sync_en)
        .def_rw("throttle_level", &ComputeKernelConfig::throttle_level);
}

}  // namespace tilework::python
