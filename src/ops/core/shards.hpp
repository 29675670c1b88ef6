#pragma once

#include "tilework/ops/types.hpp"

// How a card chooses a result's shards where the caller has not.

#pragma GCC visibility push(default)

namespace tilework {

using ShardShape = std::array<uint32_t, 2>;
inline constexpr ShardShape kTileShards{kTileSide, kTileSide};

/// The height of all of a shape's matrices, one under another.
inline uint64_t stacked_rows(const Shape& shape) { return matrix_count(shape) * shape.from_end(2); }

inline bool is_whole_tiles(const ShardShape& shape) { return shape[0] % kTileSide == 0 && shape[1] % kTileSide == 0; }

/// Sharded, with the shards left to the op.
inline bool is_left_open(const MemoryConfig& memory) { return memory.has_2d_shards() && !memory.shard_spec(); }

/// Throws if there are none.
const ShardSpec& shards_of(const MemoryConfig& memory);
inline const ShardSpec& shards_of(const Tensor& tensor) { return shards_of(tensor.memory_config()); }

inline uint64_t tiles_in(const ShardSpec& shards) {
    return uint64_t{shards.shape[0] / kTileSide} * (shards.shape[1] / kTileSide);
}

inline ShardOrientation orientation_of(const Tensor& tensor) {
    const auto& shards = tensor.shard_spec();
    return shards ? shards->orientation : ShardOrientation::ROW_MAJOR;
}

/// Whether its shards are all full.
bool is_evenly_sharded(const Tensor& tensor);

/// The smallest shards, in multiples of `unit`, that hold `padded` on the same cores.
ShardSpec refitted_shards(TensorMemoryLayout kind, const ShardSpec& old, const Shape& padded, const ShardShape& unit);

/// The same on a whole grid, of which the cores that hold nothing are left out.
ShardSpec spread_shards(TensorMemoryLayout kind, const CoreCoord& grid, ShardOrientation orientation,
                        const Shape& padded, const ShardShape& unit);

/// A tensor's shards, grown or shrunk with it to `padded`. None unless they come out in whole pages.
std::optional<ShardSpec> scaled_shards(const Tensor& tensor, const Shape& padded);

}  // namespace tilework

#pragma GCC visibility pop
