#pragma once

#include <variant>

#include "tilework/ops/eltwise/unary.hpp"

// How a card would cut a product among its cores, in tiles. They decide what is refused, what fits in L1, how a sharded
// result is laid out, and which activation is fused. An `out_block` that is left out is a core's whole share.

#pragma GCC visibility push(default)

namespace ttnn_builtin::matmul_configs {

struct MatmulMultiCoreProgramConfig {};

struct MatmulMultiCoreReuseProgramConfig {
    CoreCoord compute_with_storage_grid_size{};
    size_t in0_block_w = 0;
    size_t out_subblock_h = 0;
    size_t out_subblock_w = 0;
    size_t per_core_M = 0;
    size_t per_core_N = 0;
    std::optional<CoreRangeSet> allowed_worker_cores{};
};

struct MatmulMultiCoreReuseMultiCastProgramConfig {
    CoreCoord compute_with_storage_grid_size{};
    size_t in0_block_w = 0;
    size_t out_subblock_h = 0;
    size_t out_subblock_w = 0;
    std::optional<size_t> out_block_h{};
    std::optional<size_t> out_block_w{};
    size_t per_core_M = 0;
    size_t per_core_N = 0;
    bool transpose_mcast = false;
    std::optional<UnaryWithParam> fused_activation{};
    bool fuse_batch = true;
    std::optional<CoreRangeSet> allowed_worker_cores{};
};

struct MatmulMultiCoreReuseMultiCast1DProgramConfig {
    CoreCoord compute_with_storage_grid_size{};
    size_t in0_block_w = 0;
    size_t out_subblock_h = 0;
    size_t out_subblock_w = 0;
    std::optional<size_t> out_block_h{};
    std::optional<size_t> out_block_w{};
    size_t per_core_M = 0;
    size_t per_core_N = 0;
    bool fuse_batch = false;
    std::optional<UnaryWithParam> fused_activation{};
    bool mcast_in0 = false;
    bool gather_in0 = false;
    CoreRangeSet hop_cores{};
    size_t num_global_cb_receivers = 1;
    bool untilize_out = false;
    std::optional<CoreRangeSet> allowed_worker_cores{};
    bool stream_in1 = false;
};

struct MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig {
    size_t in0_block_w = 0;
    size_t per_core_M = 0;
    size_t per_core_N = 0;
    std::optional<UnaryWithParam> fused_activation{};
    size_t num_workers_per_dram_bank = 1;
};

struct MatmulMultiCoreReuseMultiCastBatchedDRAMShardedProgramConfig {
    size_t in0_block_w = 0;
    size_t per_core_M = 0;
    size_t per_core_N = 0;
    std::optional<UnaryWithParam> fused_activation{};
};

using MatmulProgramConfig =
    std::variant<MatmulMultiCoreProgramConfig, MatmulMultiCoreReuseProgramConfig,
                 MatmulMultiCoreReuseMultiCastProgramConfig, MatmulMultiCoreReuseMultiCast1DProgramConfig,
                 MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig,
                 MatmulMultiCoreReuseMultiCastBatchedDRAMShardedProgramConfig>;

}  // namespace ttnn_builtin::matmul_configs

namespace tilework {

using OptionalMatmulConfig = std::optional<ttnn_builtin::matmul_configs::MatmulProgramConfig>;

}  // namespace tilework

#pragma GCC visibility pop
