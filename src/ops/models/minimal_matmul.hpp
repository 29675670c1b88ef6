#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/eltwise/unary.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Sizes are in tiles.
struct MinimalMatmulConfig {
    uint32_t M_block_size = 0;
    uint32_t K_block_size = 0;
    uint32_t N_block_size = 0;
    uint32_t subblock_h = 0;
    uint32_t subblock_w = 0;
    CoreCoord compute_with_storage_grid_size{};
};

/// The product is cut into `chunks` along its width. With `residual` and `gate`, it becomes residual + scalar * product
/// * gate.
struct MinimalMatmul {
    static constexpr OpInfo kOp{.name = "minimal_matmul"};
    Tensor input;
    Tensor weight;
    OptionalTensor bias;
    std::optional<UnaryWithParam> activation;
    std::optional<MinimalMatmulConfig> config;
    OptionalMemoryConfig memory_config;
    OptionalDataType dtype;
    OptionalComputeConfig compute_kernel_config;
    uint32_t chunks = 1;
    OptionalTensor residual{};
    OptionalTensor gate{};
    float scalar = 1;
    TILEWORK_ARGUMENTS(input, weight, bias, activation, config, memory_config, dtype, compute_kernel_config, chunks,
                       residual, gate, scalar)

    CardMath math() const;
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
