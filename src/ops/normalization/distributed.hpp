#pragma once

#include "tilework/ops/normalization/normalization.hpp"

// Norms of rows that are cut among chips. Each chip's statistics are gathered along the width between the two halves.
// A statistic is the first column of a tile. For RMS norm there is one: the sum of squares, or for a sharded input
// their mean. For layer norm there are two: the sum of squares and the sum; for a sharded input the mean and the mean
// of squares; with `use_welford` the mean and the variance.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

Tensor layer_norm_pre_all_gather(const Tensor& input, DataType dtype = DataType::BFLOAT16,
                                 const OptionalTensor& residual_input_tensor = std::nullopt,
                                 const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                                 const OptionalNormConfig& program_config = std::nullopt,
                                 const OptionalMemoryConfig& memory_config = std::nullopt,
                                 const OptionalTensor& recip_tensor = std::nullopt,
                                 bool fast_and_approximate_mode = false);
Tensor rms_norm_pre_all_gather(const Tensor& input, DataType dtype = DataType::BFLOAT16,
                               const OptionalTensor& residual_input_tensor = std::nullopt,
                               const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                               const OptionalNormConfig& program_config = std::nullopt,
                               const OptionalMemoryConfig& memory_config = std::nullopt,
                               std::optional<bool> use_2d_core_grid = std::nullopt,
                               bool fast_and_approximate_mode = false);

Tensor layer_norm_post_all_gather(const Tensor& input, const Tensor& stats, float epsilon = 1e-12F,
                                  const OptionalTensor& weight = std::nullopt,
                                  const OptionalTensor& bias = std::nullopt,
                                  const OptionalMemoryConfig& memory_config = std::nullopt,
                                  const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                                  const OptionalNormConfig& program_config = std::nullopt,
                                  const OptionalDataType& dtype = std::nullopt);
Tensor rms_norm_post_all_gather(const Tensor& input, const Tensor& stats, float epsilon = 1e-12F,
                                const OptionalTensor& weight = std::nullopt, const OptionalTensor& bias = std::nullopt,
                                const OptionalMemoryConfig& memory_config = std::nullopt,
                                const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                                const OptionalNormConfig& program_config = std::nullopt,
                                const OptionalDataType& dtype = std::nullopt,
                                std::optional<bool> use_2d_core_grid = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
