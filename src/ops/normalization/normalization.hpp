#pragma once

#include "tilework/ops/types.hpp"

namespace ttnn::TILEWORK_CURRENT {

/// Always subtracts the largest value first.
Tensor softmax(const Tensor& input, int dim = -1, const OptionalMemoryConfig& memory_config = std::nullopt,
               const OptionalComputeConfig& compute_kernel_config = std::nullopt, bool numeric_stable = true);

// Over the last dimension, with the biased variance, after adding the residual. A weight or bias is one row, or
// row-major [width / 32, 32]. Program configs are not implemented, so `program_config` can only be left out.
#define TILEWORK_DECLARE(name)                                                                                         \
    Tensor name(const Tensor& input, float epsilon = 1e-12F, const OptionalTensor& weight = std::nullopt,              \
                const OptionalTensor& bias = std::nullopt, const OptionalTensor& residual_input_tensor = std::nullopt, \
                const OptionalMemoryConfig& memory_config = std::nullopt,                                              \
                std::nullopt_t program_config = std::nullopt,                                                          \
                const OptionalComputeConfig& compute_kernel_config = std::nullopt)
TILEWORK_DECLARE(layer_norm);
TILEWORK_DECLARE(rms_norm);
#undef TILEWORK_DECLARE

}  // namespace ttnn::TILEWORK_CURRENT
