#pragma once

#include "tilework/ops/conv/conv.hpp"

// These put row-major weights and biases from the host on the device, as a convolution's first call would. Unlike a
// card's, the results suit any input, so the arguments that describe one change nothing.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

Tensor prepare_conv_weights(const Tensor& weight, const MemoryConfig& input_memory_config, Layout input_layout,
                            const std::string& weights_format, uint32_t in_channels, uint32_t out_channels,
                            uint32_t batch_size, uint32_t input_height, uint32_t input_width, HeightWidth kernel_size,
                            HeightWidth stride, const Padding2D& padding, HeightWidth dilation, bool has_bias,
                            uint32_t groups, MeshDevice* device, DataType input_dtype,
                            const OptionalDataType& output_dtype = std::nullopt,
                            const OptionalConvConfig& conv_config = std::nullopt,
                            const OptionalComputeConfig& compute_config = std::nullopt,
                            const OptionalSliceConfig& slice_config = std::nullopt);

Tensor prepare_conv_bias(const Tensor& bias, const MemoryConfig& input_memory_config, Layout input_layout,
                         uint32_t in_channels, uint32_t out_channels, uint32_t batch_size, uint32_t input_height,
                         uint32_t input_width, HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding,
                         HeightWidth dilation, uint32_t groups, MeshDevice* device, DataType input_dtype,
                         const OptionalDataType& output_dtype = std::nullopt,
                         const OptionalConvConfig& conv_config = std::nullopt,
                         const OptionalComputeConfig& compute_config = std::nullopt,
                         const OptionalSliceConfig& slice_config = std::nullopt);

Tensor prepare_conv_transpose2d_weights(
    const Tensor& weight, const MemoryConfig& input_memory_config, Layout input_layout,
    const std::string& weights_format, uint32_t in_channels, uint32_t out_channels, uint32_t batch_size,
    uint32_t input_height, uint32_t input_width, HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding,
    HeightWidth output_padding, HeightWidth dilation, bool has_bias, uint32_t groups, MeshDevice* device,
    DataType input_dtype, const OptionalDataType& output_dtype = std::nullopt,
    const OptionalConvConfig& conv_config = std::nullopt, const OptionalComputeConfig& compute_config = std::nullopt,
    const OptionalSliceConfig& slice_config = std::nullopt, bool mirror_kernel = true);

Tensor prepare_conv_transpose2d_bias(const Tensor& bias, const MemoryConfig& input_memory_config, Layout input_layout,
                                     uint32_t in_channels, uint32_t out_channels, uint32_t batch_size,
                                     uint32_t input_height, uint32_t input_width, HeightWidth kernel_size,
                                     HeightWidth stride, const Padding2D& padding, HeightWidth dilation,
                                     uint32_t groups, MeshDevice* device, DataType input_dtype,
                                     const OptionalDataType& output_dtype = std::nullopt,
                                     const OptionalConvConfig& conv_config = std::nullopt,
                                     const OptionalComputeConfig& compute_config = std::nullopt,
                                     const OptionalSliceConfig& slice_config = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
