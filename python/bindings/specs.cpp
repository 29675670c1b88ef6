// Where a tensor's values lie: shards, tiles and specs.

#include "tilework/base/math.hpp"
#include "values.hpp"

namespace tilework::python {
namespace {

using Pair = std::array<uint32_t, 2>;
constexpr auto kByRows = ShardOrientation::ROW_MAJOR;

void bind_memory_configs(nb::module_& module) {
    value_class<ShardSpec>(module, "ShardSpec",
                           "The cores that hold a tensor's shards, and a shard's height and width.")
        .def(nb::init<CoreRangeSet, const Pair&, ShardOrientation>(), "grid"_a, "shard_shape"_a,
             "shard_orientation"_a = ShardOrientation::ROW_MAJOR)
        .def_rw("grid", &ShardSpec::grid)
        .def_rw("shape", &ShardSpec::shape)
        .def_rw("orientation", &ShardSpec::orientation)
        .def("num_cores", &ShardSpec::num_cores);

    value_class<NdShardSpec>(module, "NdShardSpec", "Shards of any rank, which the cores take in turn.")
        .def(
            "__init__",
            [](NdShardSpec* self, const Dims& shape, const CoreRangeSet& grid, ShardOrientation orientation,
               ShardDistributionStrategy strategy) {
                new (self) NdShardSpec{Shape(shape), grid, orientation, strategy};
            },
            "shard_shape"_a, "grid"_a, "orientation"_a = kByRows,
            "shard_distribution_strategy"_a = ShardDistributionStrategy::ROUND_ROBIN_1D)
        .def_rw("shard_shape", &NdShardSpec::shard_shape)
        .def_rw("grid", &NdShardSpec::grid)
        .def_rw("orientation", &NdShardSpec::orientation)
        .def_rw("shard_distribution_strategy", &NdShardSpec::shard_distribution_strategy)
        .def("num_cores", [](const NdShardSpec& self) { return self.grid.num_cores(); });

    value_class<MemoryConfig>(module, "MemoryConfig", "Where on a device a tensor's pages lie.")
        .def(nb::init<TensorMemoryLayout, BufferType, std::optional<ShardSpec>>(),
             "memory_layout"_a = TensorMemoryLayout::INTERLEAVED, "buffer_type"_a = BufferType::DRAM,
             optional_arg("shard_spec"))
        .def(nb::init<BufferType, NdShardSpec>(), "buffer_type"_a, "nd_shard_spec"_a)
        .def_prop_ro("nd_shard_spec", &MemoryConfig::nd_shard_spec, nb::rv_policy::copy)
        .def_prop_ro("memory_layout", &MemoryConfig::memory_layout)
        .def_prop_ro("buffer_type", &MemoryConfig::buffer_type)
        .def_prop_ro("shard_spec", &MemoryConfig::shard_spec, "The config's own, so editing it edits the config.")
        .def_prop_ro("interleaved", [](const MemoryConfig& self) { return !self.is_sharded(); })
        .def("is_sharded", &MemoryConfig::is_sharded);
}

void bind_tile(nb::module_& module) {
    const auto face_shape = [](const Tile& tile) { return Pair{std::min(tile.get_height(), kFaceSide), kFaceSide}; };
    nb::class_<Tile>(module, "Tile", "A tile's shape. Products, copies and users' kernels take small ones.")
        .def(nb::init<const Pair&, bool>(), "tile_shape"_a = Pair{kTileSide, kTileSide}, "transpose_tile"_a = false)
        .def_prop_ro("tile_shape", &Tile::get_tile_shape)
        .def_prop_ro("face_shape", face_shape)
        .def_prop_ro("num_faces",
                     [=](const Tile& self) { return self.get_tile_hw() / (face_shape(self)[0] * kFaceSide); })
        .def_prop_ro("partial_face", [](const Tile& self) { return int{self.get_height() < kTileSide}; })
        .def_prop_ro("narrow_tile", [](const Tile& self) { return int{self.get_width() < kTileSide}; })
        .def(
            "get_tile_size",
            [](const Tile& self, DataType dtype) {
                return self.get_tile_size(datatype_to_dataformat_converter(dtype));
            },
            "dtype"_a)
        .def("__repr__",
             [](const Tile& self) {
                 return fmt::format("Tile with shape: [{}, {}]", self.get_height(), self.get_width());
             })
        .def("__hash__", &Tile::get_tile_hw)
        .def(
            "__eq__",
            [](const Tile& self, nb::handle other) {
                return nb::isinstance<Tile>(other) && self == nb::cast<Tile>(other);
            },
            nb::arg("other").none());
}

/// Shards are 1 along the dimensions that are cut, and whole along the others.
template <bool kCutsThese>
TensorSpec cut_along(const TensorSpec& spec, const std::vector<int>& dims, const CoreRangeSet& grid,
                     ShardOrientation orientation) {
    Shape shard = kCutsThese ? spec.padded_shape() : Shape().to_rank(spec.padded_shape().rank());
    for (const int dim : dims) {
        shard[dim] = kCutsThese ? 1 : spec.padded_shape()[dim];
    }
    return spec.sharded({shard, grid, orientation}, ShardShapeAlignment::RECOMMENDED);
}

void bind_sharding_methods(nb::class_<TensorSpec>& spec) {
    const auto orientation = "orientation"_a = kByRows;
    spec.def("sharded_across_dims", &cut_along<true>, "dims"_a, "grid"_a, orientation)
        .def("sharded_across_dims_except", &cut_along<false>, "dims"_a, "grid"_a, orientation)
        .def("height_sharded", &TensorSpec::height_sharded, "grid"_a, orientation)
        .def("width_sharded", &TensorSpec::width_sharded, "grid"_a, orientation)
        .def(
            "block_sharded",
            [](const TensorSpec& self, const std::variant<CoreRange, CoreRangeSet>& cores, ShardOrientation order) {
                const CoreRangeSet grid = std::visit([](const auto& given) { return CoreRangeSet(given); }, cores);
                CARD_REQUIRES(grid.size() == 1, "Block sharding requires a single CoreRange, but got {}", grid);
                return self.block_sharded(grid.bounding_box(), order);
            },
            "grid"_a, orientation)
        .def("sharded", &TensorSpec::sharded, "nd_shard_spec"_a, "shard_alignment"_a = ShardShapeAlignment::RECOMMENDED)
        .def(
            "sharded",
            [](const TensorSpec& self, const Dims& shape, const CoreRangeSet& grid, ShardShapeAlignment alignment,
               ShardOrientation order, ShardDistributionStrategy strategy) {
                return self.sharded({Shape(shape), grid, order, strategy}, alignment);
            },
            "shard_shape"_a, "grid"_a, "shard_alignment"_a = ShardShapeAlignment::RECOMMENDED, orientation,
            "shard_distribution_strategy"_a = ShardDistributionStrategy::ROUND_ROBIN_1D);
}

}  // namespace

void bind_specs(nb::module_& module) {
    bind_memory_configs(module);
    bind_tile(module);
    auto spec =
        value_class<TensorSpec>(module, "TensorSpec", "Everything about a tensor but its values and whereabouts.");
    spec.def(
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
        .def(
            "__init__",
            [](TensorSpec* self, const Dims& shape, DataType dtype, Layout layout, const NdShardSpec& shards,
               BufferType buffer_type, const std::optional<Tile>& tile) {
                new (self) TensorSpec(Shape(shape), {dtype, {layout, tile}, {buffer_type, shards}});
            },
            "shape"_a, "dtype"_a, "layout"_a, "nd_shard_spec"_a, "buffer_type"_a = BufferType::DRAM,
            optional_arg("tile"));
    bind_sharding_methods(spec);
}

}  // namespace tilework::python
