#include "values.hpp"

namespace tilework::python {
namespace {

void bind_enums(nb::module_& module) {
    nb::enum_<DataType>(module, "DataType", "How a tensor's values are stored.")
        .value("BFLOAT16", DataType::BFLOAT16)
        .value("FLOAT32", DataType::FLOAT32)
        .value("UINT32", DataType::UINT32)
        .value("BFLOAT8_B", DataType::BFLOAT8_B)
        .value("BFLOAT4_B", DataType::BFLOAT4_B)
        .value("UINT8", DataType::UINT8)
        .value("UINT16", DataType::UINT16)
        .value("INT32", DataType::INT32)
        .value("INVALID", DataType::INVALID);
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
        .value("BLOCK_SHARDED", TensorMemoryLayout::BLOCK_SHARDED);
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
    nb::class_<Shape> shape(module, "Shape", "Up to eight dimensions. It equals any sequence of the same numbers.",
                            nb::sig("class Shape(collections.abc.Sequence[int])"));
    shape.def(nb::init<const Dims&>(), "shape"_a)
        .def_prop_ro("rank", &Shape::rank)
        .def("to_rank", &Shape::to_rank, "new_rank"_a, "Adds or drops leading ones.")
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

void bind_memory(nb::module_& module) {
    using Pair = std::array<uint32_t, 2>;
    value_class<ShardSpec>(module, "ShardSpec",
                           "The cores that hold a tensor's shards, and a shard's height and width.")
        .def(nb::init<CoreRangeSet, const Pair&, ShardOrientation>(), "grid"_a, "shard_shape"_a,
             "shard_orientation"_a = ShardOrientation::ROW_MAJOR)
        .def_rw("grid", &ShardSpec::grid)
        .def_rw("shape", &ShardSpec::shape)
        .def_rw("orientation", &ShardSpec::orientation)
        .def("num_cores", &ShardSpec::num_cores);

    value_class<MemoryConfig>(module, "MemoryConfig", "Where on a device a tensor's pages lie.")
        .def(nb::init<TensorMemoryLayout, BufferType, std::optional<ShardSpec>>(),
             "memory_layout"_a = TensorMemoryLayout::INTERLEAVED, "buffer_type"_a = BufferType::DRAM,
             optional_arg("shard_spec"))
        .def_prop_ro("memory_layout", &MemoryConfig::memory_layout)
        .def_prop_ro("buffer_type", &MemoryConfig::buffer_type)
        .def_prop_ro("shard_spec", &MemoryConfig::shard_spec, nb::rv_policy::copy)
        .def_prop_ro("interleaved", [](const MemoryConfig& self) { return !self.is_sharded(); })
        .def("is_sharded", &MemoryConfig::is_sharded)
        .def("with_shard_spec", &MemoryConfig::with_shard_spec, "shard_spec"_a);

    nb::class_<Tile>(module, "Tile", "A tile's shape. Only 32x32 is implemented.")
        .def(
            "__init__",
            [](Tile* self, const Pair& shape, bool transpose) {
                require_full_tile(*new (self) Tile(shape, transpose));
            },
            "tile_shape"_a = Pair{kTileSide, kTileSide}, "transpose_tile"_a = false)
        .def_prop_ro("tile_shape", &Tile::get_tile_shape)
        .def("__eq__", [](const Tile& /*self*/, nb::handle other) { return nb::isinstance<Tile>(other); });

    value_class<TensorSpec>(module, "TensorSpec", "Everything about a tensor but its values and whereabouts.")
        .def(
            "__init__",
            [](TensorSpec* self, const Dims& shape, DataType dtype, Layout layout, TensorMemoryLayout memory_layout,
               const std::optional<ShardSpec>& shard_spec, BufferType buffer_type, const std::optional<Tile>& tile) {
                new (self) TensorSpec(Shape(shape), {dtype, {layout, tile}, {memory_layout, buffer_type, shard_spec}});
            },
            "shape"_a, "dtype"_a, "layout"_a, "memory_layout"_a, "shard_spec"_a.none(),
            "buffer_type"_a = BufferType::DRAM, optional_arg("tile"))
        .def(
            "__init__",
            [](TensorSpec* self, const Dims& shape, DataType dtype, Layout layout, BufferType buffer_type,
               const std::optional<Tile>& tile) {
                new (self)
                    TensorSpec(Shape(shape), {dtype, {layout, tile}, {TensorMemoryLayout::INTERLEAVED, buffer_type}});
            },
            "shape"_a, "dtype"_a, "layout"_a, "buffer_type"_a = BufferType::DRAM, optional_arg("tile"))
        .def_prop_ro("shape", &TensorSpec::logical_shape)
        .def_prop_ro("dtype", &TensorSpec::data_type)
        .def_prop_ro("layout", &TensorSpec::layout)
        .def_prop_ro("tile", &TensorSpec::tile)
        .def_prop_ro("memory_config", &TensorSpec::memory_config)
        .def("with_memory_config", &TensorSpec::with_memory_config, "memory_config"_a);
}

}  // namespace

void bind_types(nb::module_& module) {
    bind_enums(module);
    bind_shape(module);
    bind_memory(module);
    enum class ThrottleLevel : uint8_t {};
    nb::enum_<ThrottleLevel> levels(module, "ThrottleLevel", "How far a card slows its products to draw less power.");
    levels.value("NO_THROTTLE", ThrottleLevel{0});
    for (uint8_t level = 1; level <= 5; ++level) {
        levels.value(fmt::format("LEVEL_{}", level).c_str(), ThrottleLevel{level});
    }
    // No op reads the throttle level, so it is only an attribute of the Python object.
    nb::class_<ComputeKernelConfig>(module, "WormholeComputeKernelConfig", nb::dynamic_attr(),
                                    "How a card would do an op's arithmetic. It counts only under card numerics.")
        .def(
            "__init__",
            [](nb::pointer_and_handle<ComputeKernelConfig> self, MathFidelity fidelity, bool approximate, bool fp32,
               bool in_l1, bool full_sync, ThrottleLevel throttle) {
                new (self.p) ComputeKernelConfig{fidelity, approximate, fp32, in_l1, full_sync};
                self.h.attr("throttle_level") = throttle;
            },
            nb::kw_only(), "math_fidelity"_a = MathFidelity::Invalid, "math_approx_mode"_a = true,
            "fp32_dest_acc_en"_a = false, "packer_l1_acc"_a = false, "dst_full_sync_en"_a = false,
            "throttle_level"_a = ThrottleLevel{0})
        .def_rw("math_fidelity", &ComputeKernelConfig::math_fidelity)
        .def_rw("math_approx_mode", &ComputeKernelConfig::math_approx_mode)
        .def_rw("fp32_dest_acc_en", &ComputeKernelConfig::fp32_dest_acc_en)
        .def_rw("packer_l1_acc", &ComputeKernelConfig::packer_l1_acc)
        .def_rw("dst_full_sync_en", &ComputeKernelConfig::dst_full_sync_en);
}

}  // namespace tilework::python
