#include "tilework/memory/distribution_spec.hpp"

#include "tilework/base/math.hpp"

namespace tt::tt_metal {
namespace {

std::vector<CoreCoord> cores_in_dealing_order(const Shape& whole, const Shape& shard, const CoreRangeSet& cores,
                                              ShardOrientation orientation, ShardDistributionStrategy strategy) {
    TILEWORK_REQUIRES(strategy != ShardDistributionStrategy::CONTIGUOUS_1D, "CONTIGUOUS_1D shards are not implemented");
    CARD_REQUIRES(shard.volume() != 0, "Shard shape must have non zero volume!");
    const bool row_wise = orientation == ShardOrientation::ROW_MAJOR;
    if (strategy == ShardDistributionStrategy::ROUND_ROBIN_1D) {
        return corerange_to_cores(cores, std::nullopt, row_wise);
    }
    const uint64_t across = std::max(div_up(whole.from_end(1), shard.from_end(1)), 1U);
    const uint64_t down =
        std::max<uint64_t>(div_up(tilework::matrix_count(whole) * whole.from_end(2), shard.from_end(2)), 1);
    const CoreCoord start = cores.bounding_box().start_coord;
    const CoreRange used(start, {start.x + (row_wise ? across : down) - 1, start.y + (row_wise ? down : across) - 1});
    CARD_REQUIRES(cores.contains(used), "{} by {} shards do not fit the core grid {}", down, across, cores);
    return corerange_to_cores(used, std::nullopt, row_wise);
}

}  // namespace

std::pair<Shape, Shape> detail::squeeze_shape_ranks(const Shape& tensor_shape, const Shape& shard_shape) {
    CARD_REQUIRES(tensor_shape.rank() >= shard_shape.rank() && !shard_shape.empty() && shard_shape.volume() != 0,
                  "a tensor of {} pages cannot have shards of {}", tensor_shape, shard_shape);
    // Innermost first.
    std::vector<uint32_t> whole{tensor_shape.from_end(1)};
    std::vector<uint32_t> shard{shard_shape.from_end(1)};
    for (uint32_t n = 2; n <= tensor_shape.rank(); ++n) {
        const uint32_t size = tensor_shape.from_end(n);
        const uint32_t part = shard_shape.from_end(n);
        const bool follows_even_cut = part == 1 && tensor_shape.from_end(n - 1) % shard_shape.from_end(n - 1) == 0;
        const bool is_all =
            Shape(whole).volume() == tensor_shape.volume() && Shape(shard).volume() == shard_shape.volume();
        if (n > shard_shape.rank() || whole.back() == shard.back() || follows_even_cut || is_all) {
            whole.back() *= size;
            shard.back() *= part;
        } else {
            whole.push_back(size);
            shard.push_back(part);
        }
    }
    return {Shape(std::views::reverse(whole)), Shape(std::views::reverse(shard))};
}

BufferDistributionSpec BufferDistributionSpec::from_shard_spec(Shape tensor_shape, Shape shard_shape,
                                                               Shape2D page_shape, const CoreRangeSet& cores,
                                                               ShardOrientation orientation,
                                                               ShardDistributionStrategy strategy) {
    for (Shape* shape : {&tensor_shape, &shard_shape}) {
        (*shape)[-1] = static_cast<uint32_t>(div_up(shape->from_end(1), page_shape.width()));
        (*shape)[-2] = static_cast<uint32_t>(div_up(shape->from_end(2), page_shape.height()));
    }
    return {tensor_shape, shard_shape, cores, orientation, strategy};
}

BufferDistributionSpec::BufferDistributionSpec(const Shape& tensor_shape, const Shape& shard_shape,
                                               const CoreRangeSet& cores, ShardOrientation orientation,
                                               ShardDistributionStrategy strategy)
    : BufferDistributionSpec(tensor_shape, shard_shape,
                             cores_in_dealing_order(tensor_shape, shard_shape, cores, orientation, strategy)) {
    strategy_ = strategy;
}

BufferDistributionSpec::BufferDistributionSpec(const Shape& tensor_shape, const Shape& shard_shape,
                                               std::vector<CoreCoord> cores)
    : cores_(std::move(cores)) {
    CARD_REQUIRES(!cores_.empty(), "a shard grid needs at least one core");
    std::tie(whole_, shard_) = detail::squeeze_shape_ranks(tensor_shape, shard_shape);
    for (uint32_t n = 1; n <= whole_.rank(); ++n) {
        shards_ *= div_up(whole_.from_end(n), shard_.from_end(n));
    }
    const auto holding = std::span<const CoreCoord>(cores_).first(std::min(shards_, num_cores()));
    const size_t fullest = shards_ % num_cores() == 0 ? holding.size() : shards_ % num_cores();
    cores_with_data_.assign(holding.begin(), holding.end());
    groups_ = {holding, holding.first(fullest), holding.subspan(fullest), max_num_shards_per_core(),
               fullest < holding.size() ? shards_ / num_cores() : 0};
}

std::tuple<uint32_t, CoreRangeSet, CoreRangeSet, CoreRangeSet, uint32_t, uint32_t>
BufferDistributionSpec::core_groups_tuple() const {
    const auto& [all, first, second, in_first, in_second] = groups_;
    return {all.num_cores(), all, first, second, in_first, in_second};
}

UncompressedBufferPageMapping BufferDistributionSpec::compute_page_mapping() const {
    const std::vector<uint32_t> unfilled(max_num_dev_pages_per_core(), UncompressedBufferPageMapping::PADDING);
    UncompressedBufferPageMapping mapping{cores_, std::vector(num_cores(), unfilled)};
    for (uint32_t page = 0; page < whole_.volume(); ++page) {
        const auto [shard, within] = tilework::place_in_shards(whole_, shard_, page);
        mapping.core_host_page_indices[shard % num_cores()][shard / num_cores() * shard_.volume() + within] = page;
    }
    return mapping;
}

std::array<uint32_t, 2> ShardSpecBuffer::shape_in_pages() const {
    CARD_REQUIRES(page_shape[0] != 0 && page_shape[1] != 0, "ShardSpecBuffer: a page of {}x{} is empty", page_shape[0],
                  page_shape[1]);
    return {shape()[0] / page_shape[0], shape()[1] / page_shape[1]};
}

}  // namespace tt::tt_metal

namespace tilework {

BufferShardingArgs sharding_args_of(const PageGrid& grid, const Sharding* sharding) {
    if (sharding == nullptr) {
        return {};
    }
    const auto& [layout, cores, orientation, rows, cols, nd_whole, nd_shard, page] = *sharding;
    if (layout == TensorMemoryLayout::ND_SHARDED) {
        return {BufferDistributionSpec(nd_whole, nd_shard, cores, orientation), std::nullopt, layout};
    }
    const Shape whole(std::array{grid.rows, grid.cols});
    const Shape shard(std::array{rows, cols});
    const auto strategy = layout == TensorMemoryLayout::BLOCK_SHARDED ? ShardDistributionStrategy::GRID_2D
                                                                      : ShardDistributionStrategy::ROUND_ROBIN_1D;
    return {BufferDistributionSpec(whole, shard, cores, orientation, strategy),
            ShardSpecBuffer(cores, {shard[0] * page[0], shard[1] * page[1]}, orientation, page, {whole[0], whole[1]}),
            layout};
}

}  // namespace tilework
