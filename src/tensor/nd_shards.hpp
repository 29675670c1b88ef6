#pragma once

#include "tilework/tensor/types.hpp"

namespace tilework {

/// The config that a tensor of this padded shape gets for N-dimensional shards: with a `ShardSpec`, if there is one
/// that gives each core the same pages.
MemoryConfig settled_nd_shards(BufferType type, const tt::tt_metal::NdShardSpec& shards, const Shape& padded);

}  // namespace tilework
