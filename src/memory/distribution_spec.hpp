#pragma once

#include <tuple>

#include "tilework/memory/placement.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

struct UncompressedBufferPageMapping {
    static constexpr uint32_t PADDING = UINT32_MAX;

    std::vector<CoreCoord> all_cores;
    /// For each core, which of the buffer's pages lies at each place.
    std::vector<std::vector<uint32_t>> core_host_page_indices;
};

namespace detail {
/// The shapes of a tensor and its shard, with dimensions joined wherever that leaves every page in its place.
std::pair<Shape, Shape> squeeze_shape_ranks(const Shape& tensor_shape, const Shape& shard_shape);
}  // namespace detail

/// Any sharding, as upstream's ops and kernels see it: shards of pages, dealt to a list of cores in turn.
class BufferDistributionSpec {
public:
    /// From shapes in values.
    static BufferDistributionSpec from_shard_spec(
        Shape tensor_shape, Shape shard_shape, Shape2D page_shape, const CoreRangeSet& cores,
        ShardOrientation orientation, ShardDistributionStrategy strategy = ShardDistributionStrategy::ROUND_ROBIN_1D);
    BufferDistributionSpec(const Shape& tensor_shape, const Shape& shard_shape, const CoreRangeSet& cores,
                           ShardOrientation orientation,
                           ShardDistributionStrategy strategy = ShardDistributionStrategy::ROUND_ROBIN_1D);
    BufferDistributionSpec(const Shape& tensor_shape, const Shape& shard_shape, std::vector<CoreCoord> cores);

    const Shape& tensor_shape_in_pages() const { return whole_; }
    const Shape& shard_shape_in_pages() const { return shard_; }
    ShardDistributionStrategy shard_distribution_strategy() const { return strategy_; }

    const std::vector<CoreCoord>& cores() const { return cores_; }
    const std::vector<CoreCoord>& cores_with_data() const { return cores_with_data_; }
    size_t num_cores() const { return cores_.size(); }
    size_t num_cores_with_data() const { return cores_with_data_.size(); }
    size_t num_shards() const { return shards_; }
    size_t num_shards_per_core(size_t core) const { return (shards_ + num_cores() - 1 - core) / num_cores(); }
    size_t num_dev_pages_per_core(size_t core) const { return num_shards_per_core(core) * shard_.volume(); }
    size_t max_num_shards_per_core() const { return num_shards_per_core(0); }
    size_t max_num_dev_pages_per_core() const { return num_dev_pages_per_core(0); }

    /// Those of the first group have a shard more than those of the second.
    struct CoreGroups {
        CoreRangeSet cores_with_data;
        CoreRangeSet cores_in_group_1;
        CoreRangeSet cores_in_group_2;
        size_t num_shards_per_core_in_group_1 = 0;
        size_t num_shards_per_core_in_group_2 = 0;
    };
    const CoreGroups& core_groups() const { return groups_; }
    std::tuple<uint32_t, CoreRangeSet, CoreRangeSet, CoreRangeSet, uint32_t, uint32_t> core_groups_tuple() const;

    UncompressedBufferPageMapping compute_page_mapping() const;

private:
    Shape whole_;
    Shape shard_;
    std::vector<CoreCoord> cores_;
    ShardDistributionStrategy strategy_ = ShardDistributionStrategy::ROUND_ROBIN_1D;
    size_t shards_ = 1;
    std::vector<CoreCoord> cores_with_data_;
    CoreGroups groups_;
};

/// A shard spec in elements, with what it takes to restate it in pages.
struct ShardSpecBuffer {
    ShardSpecBuffer(ShardSpec spec, const std::array<uint32_t, 2>& page, const std::array<uint32_t, 2>& shape_in_pages)
        : tensor_shard_spec(std::move(spec)), page_shape(page), tensor2d_shape_in_pages(shape_in_pages) {}
    ShardSpecBuffer(const CoreRangeSet& cores, const std::array<uint32_t, 2>& shard_shape,
                    ShardOrientation shard_orientation, const std::array<uint32_t, 2>& page,
                    const std::array<uint32_t, 2>& shape_in_pages)
        : ShardSpecBuffer({cores, shard_shape, shard_orientation}, page, shape_in_pages) {}

    ShardSpec tensor_shard_spec;
    std::array<uint32_t, 2> page_shape;
    std::array<uint32_t, 2> tensor2d_shape_in_pages;

    CoreRangeSet grid() const { return tensor_shard_spec.grid; }
    std::array<uint32_t, 2> shape() const { return tensor_shard_spec.shape; }
    ShardOrientation orientation() const { return tensor_shard_spec.orientation; }
    std::array<uint32_t, 2> shape_in_pages() const;
    DeviceAddr num_pages() const { return DeviceAddr{shape_in_pages()[0]} * shape_in_pages()[1]; }
};

/// Interleaved by default.
class BufferShardingArgs {
public:
    BufferShardingArgs() = default;
    BufferShardingArgs(std::nullopt_t) {}
    BufferShardingArgs(std::optional<ShardSpecBuffer> spec, TensorMemoryLayout layout)
        : spec_(std::move(spec)), layout_(layout) {}
    BufferShardingArgs(std::optional<BufferDistributionSpec> distribution, std::optional<ShardSpecBuffer> spec,
                       TensorMemoryLayout layout)
        : distribution_(std::move(distribution)), spec_(std::move(spec)), layout_(layout) {}

    const std::optional<ShardSpecBuffer>& shard_spec() const { return spec_; }
    const std::optional<BufferDistributionSpec>& buffer_distribution_spec() const { return distribution_; }
    TensorMemoryLayout buffer_layout() const { return layout_; }

private:
    std::optional<BufferDistributionSpec> distribution_;
    std::optional<ShardSpecBuffer> spec_;
    TensorMemoryLayout layout_ = TensorMemoryLayout::INTERLEAVED;
};

}  // namespace tt::tt_metal

namespace tilework {

/// `sharding` is null for interleaved pages.
BufferShardingArgs sharding_args_of(const PageGrid& grid, const Sharding* sharding);

}  // namespace tilework

#pragma GCC visibility pop
