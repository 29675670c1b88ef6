#include "tilework/ops/core/shards.hpp"

#include "tilework/base/math.hpp"

namespace tilework {

const ShardSpec& shards_of(const MemoryConfig& memory) {
    const auto& shards = memory.shard_spec();
    if (!shards) {
        CARD_REFUSES("MemoryConfig must have Shard Spec specified for sharded memory layout, but is {}", memory);
    }
    return *shards;
}

bool is_evenly_sharded(const Tensor& tensor) {
    const auto [rows, cols] = shards_of(tensor).shape;
    return stacked_rows(tensor.padded_shape()) % rows == 0 && tensor.padded_shape().from_end(1) % cols == 0;
}

ShardSpec refitted_shards(TensorMemoryLayout kind, const ShardSpec& old, const Shape& padded, const ShardShape& unit) {
    uint64_t down = kind == TensorMemoryLayout::HEIGHT_SHARDED ? old.num_cores() : 1;
    uint64_t across = kind == TensorMemoryLayout::WIDTH_SHARDED ? old.num_cores() : 1;
    if (kind == TensorMemoryLayout::BLOCK_SHARDED) {
        const CoreCoord box = old.grid.bounding_box().grid_size();
        down = old.orientation == ShardOrientation::ROW_MAJOR ? box.y : box.x;
        across = old.orientation == ShardOrientation::ROW_MAJOR ? box.x : box.y;
    }
    // Rows that are not cut are padded only to make whole tiles.
    const uint32_t cols_unit = across == 1 && unit != kTileShards ? 1 : unit[1];
    const uint64_t rows = round_up(div_up(std::max<uint64_t>(stacked_rows(padded), 1), down), unit[0]);
    const uint64_t cols = round_up(div_up(std::max(padded.from_end(1), 1U), across), cols_unit);
    CARD_REQUIRES(std::in_range<uint32_t>(std::max(rows, cols)), "the size of a shard of {} overflows", padded);
    return {old.grid, {static_cast<uint32_t>(rows), static_cast<uint32_t>(cols)}, old.orientation};
}

ShardSpec spread_shards(TensorMemoryLayout kind, const CoreCoord& grid, ShardOrientation orientation,
                        const Shape& padded, const ShardShape& unit) {
    ShardSpec shards =
        refitted_shards(kind, {CoreRange({0, 0}, {grid.x - 1, grid.y - 1}), unit, orientation}, padded, unit);
    const uint64_t down = div_up(std::max<uint64_t>(stacked_rows(padded), 1), shards.shape[0]);
    const uint64_t across = div_up(std::max(padded.from_end(1), 1U), shards.shape[1]);
    const bool by_rows = orientation == ShardOrientation::ROW_MAJOR;
    if (kind == TensorMemoryLayout::BLOCK_SHARDED) {
        shards.grid = CoreRange({0, 0}, by_rows ? CoreCoord(across - 1, down - 1) : CoreCoord(down - 1, across - 1));
    } else {
        shards.grid = num_cores_to_corerangeset(static_cast<uint32_t>(down * across), grid, by_rows);
    }
    return shards;
}

std::optional<ShardSpec> scaled_shards(const Tensor& tensor, const Shape& padded) {
    ShardSpec shards = shards_of(tensor);
    const uint64_t old_rows = stacked_rows(tensor.padded_shape());
    const uint64_t old_cols = tensor.padded_shape().from_end(1);
    const uint64_t rows = shards.shape[0] * stacked_rows(padded);
    const uint64_t cols = uint64_t{shards.shape[1]} * padded.from_end(1);
    if (old_rows * old_cols == 0 || rows % old_rows != 0 || cols % old_cols != 0) {
        return std::nullopt;
    }
    shards.shape = {static_cast<uint32_t>(rows / old_rows), static_cast<uint32_t>(cols / old_cols)};
    return tensor.layout() != Layout::TILE || is_whole_tiles(shards.shape) ? std::optional(shards) : std::nullopt;
}

}  // namespace tilework
