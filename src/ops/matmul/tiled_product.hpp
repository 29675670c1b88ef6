#pragma once

#include "tilework/op/planner.hpp"
#include "tilework/ops/matmul/program_config.hpp"

// One product on a card: the config that cuts it among the cores, that config's rules, and the program that it gives.

namespace tilework {

using ttnn_builtin::matmul_configs::MatmulProgramConfig;
using TileByTileConfig = ttnn_builtin::matmul_configs::MatmulMultiCoreProgramConfig;
using ReuseConfig = ttnn_builtin::matmul_configs::MatmulMultiCoreReuseProgramConfig;
using Multicast2dConfig = ttnn_builtin::matmul_configs::MatmulMultiCoreReuseMultiCastProgramConfig;
using Multicast1dConfig = ttnn_builtin::matmul_configs::MatmulMultiCoreReuseMultiCast1DProgramConfig;
using DramShardedConfig = ttnn_builtin::matmul_configs::MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig;
using BatchedDramConfig = ttnn_builtin::matmul_configs::MatmulMultiCoreReuseMultiCastBatchedDRAMShardedProgramConfig;

/// An operand as it is multiplied, so after any transposition. Sizes are in tiles.
struct TiledOperand {
    TiledOperand(const Tensor& tensor, bool transposed);

    bool has_2d_shards() const { return memory.has_2d_shards(); }
    bool is_sharded_in_l1() const { return memory.has_2d_shards() && !memory.is_dram(); }
    TensorMemoryLayout strategy() const { return memory.memory_layout(); }
    bool is_by_columns() const { return orientation == ShardOrientation::COL_MAJOR; }

    Shape shape;  // as it is stored
    DataType dtype;
    Layout layout;
    MemoryConfig memory;
    Tile tile;
    bool is_transposed;
    size_t batch;
    size_t rows;
    size_t cols;
    // If it is sharded. A card takes the shards as they are stored, even of a transposed operand.
    CoreRangeSet cores{};
    ShardOrientation orientation = ShardOrientation::ROW_MAJOR;
    size_t shard_rows = 0;
    size_t shard_cols = 0;
};

struct TiledProduct {
    size_t depth() const { return a.cols; }
    /// Of `a`: those of one matrix or, with the batch fused, of all.
    size_t rows(bool fuse_batch) const { return fuse_batch ? a.batch * a.rows : a.rows; }

    TiledOperand a;
    TiledOperand b;
    std::optional<TiledOperand> bias;  // if it is fused
    MemoryConfig memory;               // asked for the result
    DataType dtype;
    ComputeKernelConfig compute;
    ChipSpec chip;
    bool untilizes;
    std::optional<CoreRangeSet> sub_device;
    bool is_prefetched;  // `b` comes through a global circular buffer
};

template <class Config>
size_t out_block_height(const Config& config) {
    return config.out_block_h.value_or(config.per_core_M);
}

template <class Config>
size_t out_block_width(const Config& config) {
    return config.out_block_w.value_or(config.per_core_N);
}

inline bool is_in_dram_pages(const MemoryConfig& memory) { return memory.is_dram() && !memory.has_2d_shards(); }

/// The box of a block-sharded config's cores, if it names them.
std::optional<CoreCoord> block_grid_of(const MemoryConfig& memory);

/// What a card picks when it is given no config, with `room` bytes of L1 for buffers. It may break a card's own rules.
MatmulProgramConfig choose_config(const TiledProduct& product, const std::optional<CoreGrid>& core_grid, uint64_t room);

/// Throws where a card refuses the config for this product.
void check_config(const MatmulProgramConfig& config, const TiledProduct& product);

// These take a config that has been checked.
MemoryConfig result_memory(const MatmulProgramConfig& config, const TiledProduct& product);
CardProgram& add_program(Planner& card, const MatmulProgramConfig& config, const TiledProduct& product);
/// For so many cores, of which the busiest has that many tiles of the result, and keeps partial ones as `sums`.
Work product_work(const MatmulProgramConfig& config, const TiledProduct& p, uint64_t cores, uint64_t tiles_of_a_core,
                  DataType sums);
/// What upstream's `tt-perf-report` reads of a config.
std::string product_attributes(const MatmulProgramConfig& config, const TiledProduct& p);
/// Tells the program which of the config's fields make its buffers smaller.
void add_knobs(CardProgram& program, const MatmulProgramConfig& config, const TiledProduct& product);
/// How many tiles deep are the sums that the packer adds up in L1, or zero if it adds none.
size_t packed_depth(const MatmulProgramConfig& config, const TiledProduct& product);

}  // namespace tilework
