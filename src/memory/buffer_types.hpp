#pragma once

#include <array>

#include "tilework/card/core_coord.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

using DeviceAddr = uint64_t;

enum class BufferType : uint8_t { DRAM = 0, L1 = 1, SYSTEM_MEMORY = 2, L1_SMALL = 3, TRACE = 4 };
TILEWORK_DESCRIBED(BufferType)

enum class TensorMemoryLayout : uint8_t {
    INTERLEAVED = 0,
    HEIGHT_SHARDED = 2,
    WIDTH_SHARDED = 3,
    BLOCK_SHARDED = 4,
    ND_SHARDED = 5
};
TILEWORK_DESCRIBED(TensorMemoryLayout)

enum class ShardOrientation : uint8_t { ROW_MAJOR = 0, COL_MAJOR = 1 };
TILEWORK_DESCRIBED(ShardOrientation)

enum class ShardDistributionStrategy : uint8_t { ROUND_ROBIN_1D, GRID_2D, CONTIGUOUS_1D };

/// Whole pages of a buffer, in bytes.
struct BufferRegion {
    BufferRegion(DeviceAddr first_byte, DeviceAddr bytes) : offset(first_byte), size(bytes) {}

    DeviceAddr offset;
    DeviceAddr size;
};

struct ShardSpec {
    ShardSpec(CoreRangeSet cores, const std::array<uint32_t, 2>& shard_shape,
              ShardOrientation shard_orientation = ShardOrientation::ROW_MAJOR)
        : grid(std::move(cores)), shape(shard_shape), orientation(shard_orientation) {}

    CoreRangeSet grid;
    std::array<uint32_t, 2> shape;  // height and width, in elements
    ShardOrientation orientation;

    uint32_t num_cores() const { return grid.num_cores(); }
    uint32_t numel() const { return shape[0] * shape[1]; }
    bool operator==(const ShardSpec&) const = default;
};
TILEWORK_DESCRIBED(ShardSpec)

}  // namespace tt::tt_metal

TILEWORK_FORMATTED(tt::tt_metal::BufferType);
TILEWORK_FORMATTED(tt::tt_metal::TensorMemoryLayout);
TILEWORK_FORMATTED(tt::tt_metal::ShardOrientation);
TILEWORK_FORMATTED(tt::tt_metal::ShardSpec);

#pragma GCC visibility pop
