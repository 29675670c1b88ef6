#pragma once

#include "tilework/ops/conv/images.hpp"

// Inputs are channels-last, and results [1, 1, N * H * W, C], or [N, H, W, C] where a card slices the input. Windows
// and divisors are PyTorch's.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

using OptionalShardScheme = std::optional<TensorMemoryLayout>;

/// The largest values and, with `return_indices`, where in its image each one is.
std::vector<Tensor> max_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w,
                               uint32_t channels, HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding,
                               HeightWidth dilation, bool ceil_mode = false,
                               const OptionalMemoryConfig& memory_config = std::nullopt,
                               const OptionalSliceConfig& dram_slice_config = std::nullopt,
                               OptionalShardScheme applied_shard_scheme = std::nullopt, bool deallocate_input = false,
                               bool reallocate_halo_output = true, bool return_indices = false,
                               DataType dtype = DataType::BFLOAT16, Layout output_layout = Layout::ROW_MAJOR,
                               bool config_tensor_in_dram = false);

Tensor avg_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w, uint32_t channels,
                  HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding, bool ceil_mode = false,
                  bool count_include_pad = true, std::optional<int32_t> divisor_override = std::nullopt,
                  const OptionalMemoryConfig& memory_config = std::nullopt,
                  const OptionalSliceConfig& dram_slice_config = std::nullopt,
                  OptionalShardScheme applied_shard_scheme = std::nullopt,
                  const OptionalComputeConfig& compute_kernel_config = std::nullopt, bool deallocate_input = false,
                  bool reallocate_halo_output = true, DataType dtype = DataType::BFLOAT16,
                  Layout output_layout = Layout::ROW_MAJOR, bool config_tensor_in_dram = false);

/// From [N, H, W, C], [H, W, C] or [H, W] to tiled [N, 1, 1, C].
Tensor global_avg_pool2d(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt,
                         const OptionalDataType& dtype = std::nullopt);

Tensor adaptive_avg_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w,
                           uint32_t channels, HeightWidth output_size,
                           const OptionalMemoryConfig& memory_config = std::nullopt,
                           const OptionalSliceConfig& dram_slice_config = std::nullopt,
                           OptionalShardScheme applied_shard_scheme = std::nullopt,
                           const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                           bool deallocate_input = false, bool reallocate_output = true);

Tensor adaptive_max_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w,
                           uint32_t channels, HeightWidth output_size,
                           const OptionalMemoryConfig& memory_config = std::nullopt,
                           const OptionalSliceConfig& dram_slice_config = std::nullopt,
                           OptionalShardScheme applied_shard_scheme = std::nullopt, bool deallocate_input = false,
                           bool reallocate_output = true);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
