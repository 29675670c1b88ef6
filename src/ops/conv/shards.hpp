#pragma once

#include "tilework/ops/common.hpp"
#include "tilework/ops/conv/images.hpp"

// How a card spreads images over its cores for a convolution or a pool: pixels down, and channels across.

namespace tilework {

struct ImageSplit {
    TensorMemoryLayout kind;
    CoreRangeSet cores;
    ShardOrientation orientation = ShardOrientation::ROW_MAJOR;

    bool operator==(const ImageSplit&) const = default;
    bool by_height() const { return kind == TensorMemoryLayout::HEIGHT_SHARDED; }
    bool by_width() const { return kind == TensorMemoryLayout::WIDTH_SHARDED; }
    bool in_blocks() const { return kind == TensorMemoryLayout::BLOCK_SHARDED; }
    uint32_t down() const;
    uint32_t across() const;

    /// A core's share of the pixels and channels, in whole units.
    HeightWidth shard(uint64_t pixels, uint32_t channels, HeightWidth unit) const;
    /// A tensor of flattened images in such shards.
    TensorSpec spec(const Shape& shape, HeightWidth shard, DataType dtype, Layout layout) const;
};

ImageSplit split_of(const Tensor& sharded);
HeightWidth shard_shape_of(const Tensor& sharded);

/// Pieces of work that a core takes whole.
struct SplitUnits {
    uint64_t down;
    uint32_t across;
    uint32_t down_step = 1;  // a core's pieces down are a multiple of this
    /// If not 0, the cores across must divide this and `across` exactly. Otherwise the last may have less.
    uint32_t also_divides = 0;
};

/// As many cores as each get some work.
ImageSplit split_over(const CoreCoord& grid, TensorMemoryLayout kind, const SplitUnits& units,
                      ShardOrientation block_orientation = ShardOrientation::ROW_MAJOR);

/// Copies flattened images into shards of L1.
Tensor into_shards(Planner& card, const Tensor& images, TensorSpec spec);

/// The images as [1, 1, pixels, channels].
Tensor flattened(const Tensor& images);

/// Bytes of a core's L1 that no tensor has when the op starts, adjacent or not.
uint64_t unallocated_l1(Planner& card, const Tensor& operand);

}  // namespace tilework
