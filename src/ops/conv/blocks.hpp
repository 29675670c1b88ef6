#pragma once

#include "tilework/ops/conv/conv.hpp"
#include "tilework/ops/conv/halo.hpp"

// How a card cuts a convolution into blocks of tiles, and what those take of L1.

namespace tilework {

/// A convolution as a card's kernels see it: groups are multiplied as if dense.
struct CardConv {
    Sweep sweep;
    uint32_t in_channels;
    uint32_t out_channels;
    bool has_bias;
    bool is_depthwise_line;  // one dimension and no bias, for which there is a kernel that multiplies no matrices
    DataType in_dtype;
    Layout in_layout;
    DataType weights_dtype;
    DataType out_dtype;
    ComputeKernelConfig compute;
    Conv2dConfig config;
    CoreCoord grid;
    uint32_t longest_packet;  // of the NoC, in bytes

    /// Whether it runs as a matmul, with no halo.
    bool is_product() const;
    ShardOrientation block_orientation() const;
    /// The multiple to which a core's input channels are padded.
    uint32_t channel_unit(TensorMemoryLayout kind) const;

    ImageSplit input_split(TensorMemoryLayout kind, uint32_t unit) const;
    ImageSplit output_split(const ImageSplit& input) const;
    HeightWidth input_shard(const ImageSplit& split, uint64_t pixels, uint32_t channels, uint32_t unit) const;

    /// The kind of shards that was asked for, or else the one that takes least of L1.
    TensorMemoryLayout shard_kind() const;
    /// A core's bytes as upstream reckons them beforehand, with the input in such shards.
    uint64_t l1_estimate(const ImageSplit& split, HeightWidth shard, uint32_t unit) const;
};

/// In tiles, for one core.
struct ConvBlocks {
    ConvBlocks(const CardConv& conv, const ImageSplit& input, uint32_t channel_unit);

    /// Upstream's estimate differs a little from what its program then takes.
    uint64_t buffer_bytes(const CardConv& conv, bool is_estimate) const;
    /// For windows that are so many tiles long.
    Work work(const CardConv& conv, uint64_t depth, DataType weights) const;
    /// Rows and columns that are summed in DST at once.
    HeightWidth subblock(bool is_wide_dst) const;

    ImageSplit in;
    ImageSplit out;
    uint32_t channels;  // of the input, padded
    uint32_t rows;      // of the result
    uint32_t cols;
    uint32_t block_rows;
    uint64_t block_depth = 0;
    bool reads_whole_windows = false;  // of a depthwise line
};

}  // namespace tilework
