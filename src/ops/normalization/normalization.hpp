#pragma once

#include <variant>

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

struct LayerNormDefaultProgramConfig {
    bool legacy_reduction = false;
    bool legacy_rsqrt = false;
    bool use_welford = false;
};

/// The block is a shard of the input, in tiles.
struct LayerNormShardedMultiCoreProgramConfig {
    CoreCoord compute_with_storage_grid_size{};
    size_t subblock_w = 0;
    size_t block_h = 0;
    size_t block_w = 0;
    bool inplace = false;
    bool legacy_reduction = false;
    bool legacy_rsqrt = false;
    bool use_welford = false;
};

using LayerNormProgramConfig = std::variant<LayerNormDefaultProgramConfig, LayerNormShardedMultiCoreProgramConfig>;
using OptionalNormConfig = std::optional<LayerNormProgramConfig>;

// Over the last dimension, with the biased variance, after adding the residual. A weight or bias is one row, or
// row-major [width / 32, 32].
#define TILEWORK_DECLARE(name)                                                                                         \
    Tensor name(const Tensor& input, float epsilon = 1e-12F, const OptionalTensor& weight = std::nullopt,              \
                const OptionalTensor& bias = std::nullopt, const OptionalTensor& residual_input_tensor = std::nullopt, \
                const OptionalMemoryConfig& memory_config = std::nullopt,                                              \
                const OptionalNormConfig& program_config = std::nullopt,                                               \
                const OptionalComputeConfig& compute_kernel_config = std::nullopt)
TILEWORK_DECLARE(layer_norm);
TILEWORK_DECLARE(rms_norm);
#undef TILEWORK_DECLARE

/// With the table of reciprocals that a card needs for `use_welford`.
Tensor layer_norm(const Tensor& input, float epsilon, const OptionalTensor& weight, const OptionalTensor& bias,
                  const OptionalTensor& residual_input_tensor, const OptionalMemoryConfig& memory_config,
                  const OptionalNormConfig& program_config, const OptionalComputeConfig& compute_kernel_config,
                  const OptionalTensor& recip_tensor);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
