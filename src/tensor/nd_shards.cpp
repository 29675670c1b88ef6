#include "tilework/tensor/nd_shards.hpp"

#include "tilework/base/math.hpp"

namespace tilework {
namespace {

using tt::tt_metal::NdShardSpec;
using tt::tt_metal::ShardDistributionStrategy;

/// With the tensor as one matrix, a shard is a rectangle if it cuts just one dimension besides the last, is 1 in those
/// before that, and leaves no short part between two others.
bool is_rectangle(const Shape& shard, const Shape& padded) {
    uint32_t cut = 2;
    while (cut <= shard.rank() && shard.from_end(cut) == padded.from_end(cut)) {
        ++cut;
    }
    const auto has_ones_before = [&](const Shape& shape) {
        return cut >= shape.rank() || std::all_of(shape.begin(), shape.end() - cut, [](uint32_t n) { return n == 1; });
    };
    return cut > shard.rank() || (has_ones_before(shard) && (cut == shard.rank() || has_ones_before(padded) ||
                                                             padded.from_end(cut) % shard.from_end(cut) == 0));
}

}  // namespace

MemoryConfig settled_nd_shards(BufferType type, const NdShardSpec& shards, const Shape& padded) {
    const Shape& shard = shards.shard_shape;
    CARD_REQUIRES(shard.rank() != 0 && shard.volume() != 0, "a shard cannot have the shape {}", shard);
    CARD_REQUIRES(shard.rank() <= padded.rank(), "Shard shape rank ({}) can't be greater than tensor rank ({})",
                  shard.rank(), padded.rank());
    CARD_REQUIRES(!shards.grid.empty(), "a shard grid needs at least one core");
    TILEWORK_REQUIRES(shards.shard_distribution_strategy != ShardDistributionStrategy::CONTIGUOUS_1D,
                      "CONTIGUOUS_1D shards are not implemented");
    MemoryConfig memory(type, shards);
    const uint64_t rows = shard.volume() / shard[-1];
    if (padded.volume() == 0 || !is_rectangle(shard, padded) || !std::in_range<uint32_t>(rows)) {
        return memory;
    }
    const uint64_t height = padded.volume() / padded[-1];
    const uint64_t down = div_up(height, rows);
    const uint64_t across = div_up(padded[-1], shard[-1]);
    const ShardSpec flat(shards.grid, {static_cast<uint32_t>(rows), shard[-1]}, shards.orientation);
    const bool in_turn = shards.shard_distribution_strategy == ShardDistributionStrategy::ROUND_ROBIN_1D;
    if (down * across > shards.grid.num_cores()) {
        return memory;
    }
    if (in_turn && (rows == height || shard[-1] == padded[-1])) {
        return memory.also_in_2d(
            rows == height ? TensorMemoryLayout::WIDTH_SHARDED : TensorMemoryLayout::HEIGHT_SHARDED, flat);
    }
    const auto [x, y] = shards.grid.bounding_box().grid_size();
    const bool row_wise = shards.orientation == ShardOrientation::ROW_MAJOR;
    const auto [along, beside] = row_wise ? std::pair(across, down) : std::pair(down, across);
    const bool is_block = shards.grid.size() == 1 && beside <= y && (in_turn ? along == x : along <= x);
    return is_block ? memory.also_in_2d(TensorMemoryLayout::BLOCK_SHARDED, flat) : memory;
}

}  // namespace tilework
