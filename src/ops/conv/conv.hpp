#pragma once

#include <tuple>

#include "tilework/ops/conv/images.hpp"
#include "tilework/ops/eltwise/unary.hpp"

// Inputs are channels-last, on the host or the device, and results are [1, 1, N * H * W, C]. Weights are PyTorch's, or
// what an earlier call or a `prepare_` function made of them. `groups` of 0 means 1.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

enum class PaddingMode : uint8_t { Zeros, Replicate };

/// Most fields decide only where a card puts the result and what it needs of L1, and not the values.
struct Conv2dConfig {
    OptionalDataType weights_dtype{};
    std::optional<UnaryWithParam> activation{};
    bool deallocate_activation = false;
    bool reallocate_halo_output = true;
    bool config_tensors_in_dram = false;
    uint32_t act_block_h_override = 0;
    uint32_t act_block_w_div = 1;
    bool reshard_if_not_optimal = false;
    bool override_sharding_config = false;
    std::optional<TensorMemoryLayout> shard_layout{};
    std::optional<CoreRangeSet> core_grid{};
    bool transpose_shards = false;
    Layout output_layout = Layout::TILE;
    bool enable_act_double_buffer = false;
    bool enable_weights_double_buffer = false;
    bool full_inner_dim = false;
    std::optional<bool> enable_kernel_stride_folding{};
    bool enable_activation_reuse = false;
    std::optional<bool> force_split_reader{};
    bool override_output_sharding_config = false;
    PaddingMode padding_mode = PaddingMode::Zeros;
};
using Conv1dConfig = Conv2dConfig;
using OptionalConvConfig = std::optional<Conv2dConfig>;

using WeightsAndBias = std::tuple<Tensor, OptionalTensor>;
template <class Size>
using ConvResult = std::variant<Tensor, std::tuple<Tensor, Size>, std::tuple<Tensor, WeightsAndBias>,
                                std::tuple<Tensor, Size, WeightsAndBias>>;
using Conv2dResult = ConvResult<std::tuple<uint32_t, uint32_t>>;

ConvResult<uint32_t> conv1d(const Tensor& input, const Tensor& weight, MeshDevice* device, uint32_t in_channels,
                            uint32_t out_channels, uint32_t batch_size, uint32_t input_length, uint32_t kernel_size,
                            uint32_t stride = 1, std::variant<std::array<uint32_t, 2>, uint32_t> padding = 0U,
                            uint32_t dilation = 1, uint32_t groups = 1, const OptionalDataType& dtype = std::nullopt,
                            const OptionalTensor& bias = std::nullopt,
                            const OptionalConvConfig& conv_config = std::nullopt,
                            const OptionalComputeConfig& compute_config = std::nullopt,
                            const OptionalMemoryConfig& memory_config = std::nullopt,
                            const OptionalSliceConfig& slice_config = std::nullopt, bool return_output_dim = false,
                            bool return_weights_and_bias = false);

Conv2dResult conv2d(const Tensor& input, const Tensor& weight, MeshDevice* device, uint32_t in_channels,
                    uint32_t out_channels, uint32_t batch_size, uint32_t input_height, uint32_t input_width,
                    HeightWidth kernel_size, HeightWidth stride = {1, 1}, const Padding2D& padding = {},
                    HeightWidth dilation = {1, 1}, uint32_t groups = 1, const OptionalDataType& dtype = std::nullopt,
                    const OptionalTensor& bias = std::nullopt, const OptionalConvConfig& conv_config = std::nullopt,
                    const OptionalComputeConfig& compute_config = std::nullopt,
                    const OptionalMemoryConfig& memory_config = std::nullopt,
                    const OptionalSliceConfig& slice_config = std::nullopt, bool return_output_dim = false,
                    bool return_weights_and_bias = false);

/// With `mirror_kernel` the weights are PyTorch's; without it they have been flipped already.
Conv2dResult conv_transpose2d(const Tensor& input, const Tensor& weight, MeshDevice* device, uint32_t in_channels,
                              uint32_t out_channels, uint32_t batch_size, uint32_t input_height, uint32_t input_width,
                              HeightWidth kernel_size, HeightWidth stride = {1, 1}, const Padding2D& padding = {},
                              HeightWidth output_padding = {}, HeightWidth dilation = {1, 1}, uint32_t groups = 1,
                              const OptionalDataType& dtype = std::nullopt, const OptionalTensor& bias = std::nullopt,
                              const OptionalConvConfig& conv_config = std::nullopt,
                              const OptionalComputeConfig& compute_config = std::nullopt,
                              const OptionalMemoryConfig& memory_config = std::nullopt,
                              const OptionalSliceConfig& slice_config = std::nullopt, bool mirror_kernel = true,
                              bool return_output_dim = false, bool return_weights_and_bias = false);

struct Conv3dConfig {
    DataType weights_dtype = DataType::BFLOAT16;
    Layout output_layout = Layout::ROW_MAJOR;
    uint32_t T_out_block = 1;
    uint32_t W_out_block = 1;
    uint32_t H_out_block = 1;
    uint32_t C_out_block = 0;
    uint32_t C_in_block = 0;
    std::array<uint32_t, 3> dilation{1, 1, 1};
    uint32_t alignment = 32;
    CoreCoord compute_with_storage_grid_size{1, 1};
    bool enable_fp32_operand_split = false;
};

}  // namespace ttnn_builtin::ops

namespace ttnn_builtin::experimental {

/// [rows, out channels], the rows running over blocks of `C_in_block` padded input channels, taps, and channels.
Tensor prepare_conv3d_weights(const Tensor& weight, uint32_t groups, uint32_t C_in_block, uint32_t alignment,
                              MeshDevice* device);

/// From [N, D, H, W, C] to [N, D, H, W, output_channels].
Tensor conv3d(const Tensor& input, const Tensor& weight, MeshDevice* device, const OptionalTensor& bias,
              const std::optional<Conv3dConfig>& config, DataType dtype, uint32_t output_channels,
              std::array<uint32_t, 3> kernel_size, std::array<uint32_t, 3> stride = {1, 1, 1},
              std::array<uint32_t, 3> padding = {}, std::array<uint32_t, 3> dilation = {1, 1, 1},
              const std::string& padding_mode = "zeros", uint32_t groups = 1,
              const OptionalMemoryConfig& memory_config = std::nullopt,
              const OptionalComputeConfig& compute_kernel_config = std::nullopt);

}  // namespace ttnn_builtin::experimental

#pragma GCC visibility pop
