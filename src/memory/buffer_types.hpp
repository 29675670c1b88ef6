#pragma once

#include <array>

#include "tilework/card/core_coord.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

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

}  // namespace tt::tt_metal::TILEWORK_CURRENT

TILEWORK_FORMATTED(tt::tt_metal::current::BufferType);
TILEWORK_FORMATTED(tt::tt_metal::current::TensorMemoryLayout);
TILEWORK_FORMATTED(tt::tt_metal::current::ShardOrientation);
TILEWORK_FORMATTED(tt::tt_metal::current::ShardSpec);
