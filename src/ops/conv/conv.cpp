#include "tilework/ops/conv/conv.hpp"

#include "tilework/base/math.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/conv/weights.hpp"

namespace tilework {
namespace {

Convolution convolution_of(std::string_view op, uint32_t batch, uint32_t in_channels, uint32_t out_channels,
                           uint32_t groups, const std::array<WindowAxis, 3>& axes) {
    groups = std::max(groups, 1U);
    TT_FATAL(in_channels != 0 && out_channels != 0 && in_channels % groups == 0 && out_channels % groups == 0,
             "{}: in_channels ({}) and out_channels ({}) must be positive and divisible by groups ({})", op,
             in_channels, out_channels, groups);
    for (const WindowAxis& axis : axes) {
        axis.check(op);
    }
    return {batch, in_channels, out_channels, groups, axes, {1, 1, 1}, in_channels / groups};
}

Convolution planar_convolution(std::string_view op, uint32_t batch, uint32_t in_channels, uint32_t out_channels,
                               uint32_t groups, const std::array<WindowAxis, 2>& axes) {
    return convolution_of(op, batch, in_channels, out_channels, groups, {WindowAxis{}, axes[0], axes[1]});
}

Convolution with_output_size(std::string_view op, Convolution shape) {
    std::ranges::transform(shape.axes, shape.out_size.begin(),
                           [op](const WindowAxis& axis) { return axis.places(op); });
    return shape;
}

void launch_convolution(std::string_view op, const Convolution& shape, const Tensor& input,
                        const WeightsAndBias& parameters, const Activations& activations, const Tensor& output) {
    const auto& [weights, bias] = parameters;
    std::vector<Tensor> inputs{input, weights};
    if (bias) {
        inputs.push_back(*bias);
    }
    launch(
        op, inputs, output,
        [shape, chain = UnaryChain(op, activations, DataType::FLOAT32)](std::span<const Pages> in, const Pages& out) {
            convolve(shape, {in[0], in[1], in.size() > 2 ? &in[2] : nullptr, out, chain});
        });
}

struct ConvCall {
    std::string_view op;
    const Tensor& input;
    const Tensor& weight;
    const OptionalTensor& bias;
    MeshDevice* device;
    const OptionalDataType& dtype;
    Conv2dConfig config;
    const OptionalMemoryConfig& memory_config;
    const OptionalSliceConfig& slices;
    bool returns_size;
    bool returns_weights;
    bool reverses_taps = false;
};

/// A card runs windows that do not overlap as a matrix product, with no tables.
bool is_patchwise(const Convolution& shape) {
    return std::ranges::all_of(shape.axes,
                               [](const WindowAxis& axis) { return axis.kernel == axis.stride && axis.dilation == 1; });
}

MemoryConfig result_memory(const ConvCall& call, const Tensor& input) {
    const bool in_l1 =
        call.slices ? call.slices->slice_type == Op2DSliceConfig::SliceType::L1_FULL : input.memory_config().is_l1();
    if (!in_l1) {
        return DRAM_MEMORY_CONFIG;
    }
    const auto& asked = call.config.shard_layout;
    const bool reshards = call.config.reshard_if_not_optimal || call.config.override_sharding_config;
    return reshards && asked ? MemoryConfig(*asked, BufferType::L1) : sharded_like(input, asked);
}

template <class Size>
ConvResult<Size> convolved(const ConvCall& call, Convolution shape, const Size& size) {
    const std::string_view op = call.op;
    const Conv2dConfig& config = call.config;
    require_images(op, call.input, {shape.batch, shape.axes[1].size, shape.axes[2].size, shape.in_channels});
    TT_FATAL(config.act_block_h_override % kTileSide == 0,
             "{}: act_block_h_override must be a multiple of 32, but is {}", op, config.act_block_h_override);
    const DataType dtype = call.dtype.value_or(call.input.dtype());
    require_float_result(op, dtype);
    shape.replicates_edges = config.padding_mode == PaddingMode::Replicate;
    TT_FATAL(!shape.replicates_edges || !shape.transposed, "{}: only zero padding can be transposed", op);

    const Tensor weights =
        prepared_weights(op, call.weight, {shape, call.reverses_taps}, call.device, config.weights_dtype);
    const WeightsAndBias parameters{
        weights,
        call.bias ? OptionalTensor(prepared_bias(op, *call.bias, shape.out_channels, call.device, config.weights_dtype))
                  : std::nullopt};
    if (!config.config_tensors_in_dram && !is_patchwise(shape) && config.enable_kernel_stride_folding != true) {
        require_small_l1(op, *call.device);
    }
    const Tensor input =
        call.input.device() != nullptr ? call.input : call.input.to_device(call.device, DRAM_MEMORY_CONFIG);
    const Shape images{shape.batch, shape.out_size[1], shape.out_size[2], shape.out_channels};
    Tensor output = make_output(op, input, {flattened_images(op, images), dtype, config.output_layout},
                                call.memory_config.value_or(result_memory(call, input)));
    launch_convolution(op, shape, input, parameters,
                       config.activation ? Activations{*config.activation} : Activations{}, output);
    if (config.deallocate_activation && input.is_sharded() && input.memory_config().is_l1()) {
        input.deallocate(true);
    }

    if (call.returns_size && call.returns_weights) {
        return std::tuple{output, size, parameters};
    }
    if (call.returns_size) {
        return std::tuple{output, size};
    }
    if (call.returns_weights) {
        return std::tuple{output, parameters};
    }
    return output;
}

}  // namespace

Tensor prepare_conv_weights(std::string_view op, const Tensor& weight, const ConvWeights& form, MeshDevice* device,
                            const OptionalConvConfig& config) {
    Convolution shape = planar_convolution(op, 1, form.in_channels, form.out_channels, form.groups,
                                           window_axes({1, 1}, form.kernel_size, {1, 1}, {1, 1}, {}));
    shape.transposed = form.transposed;
    return prepared_weights(op, weight, {shape, !form.mirror_kernel}, device,
                            config ? config->weights_dtype : std::nullopt);
}

}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

ConvResult<uint32_t> conv1d(const Tensor& input, const Tensor& weight, MeshDevice* device, uint32_t in_channels,
                            uint32_t out_channels, uint32_t batch_size, uint32_t input_length, uint32_t kernel_size,
                            uint32_t stride, std::variant<std::array<uint32_t, 2>, uint32_t> padding, uint32_t dilation,
                            uint32_t groups, const OptionalDataType& dtype, const OptionalTensor& bias,
                            const OptionalConvConfig& conv_config, const OptionalComputeConfig& compute_config,
                            const OptionalMemoryConfig& memory_config, const OptionalSliceConfig& slice_config,
                            bool return_output_dim, bool return_weights_and_bias) {
    const MathScope math(math_of(compute_config, input));
    constexpr std::string_view op = "conv1d";
    const auto* each = std::get_if<uint32_t>(&padding);
    const auto [before, after] = each != nullptr ? std::array{*each, *each} : std::get<0>(padding);
    const Convolution shape = with_output_size(
        op, planar_convolution(op, batch_size, in_channels, out_channels, groups,
                               {WindowAxis{}, WindowAxis{input_length, kernel_size, stride, dilation, before, after}}));
    return convolved({op, input, weight, bias, device, dtype, conv_config.value_or(Conv2dConfig{}), memory_config,
                      slice_config, return_output_dim, return_weights_and_bias},
                     shape, shape.out_size[2]);
}

Conv2dResult conv2d(const Tensor& input, const Tensor& weight, MeshDevice* device, uint32_t in_channels,
                    uint32_t out_channels, uint32_t batch_size, uint32_t input_height, uint32_t input_width,
                    HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding, HeightWidth dilation,
                    uint32_t groups, const OptionalDataType& dtype, const OptionalTensor& bias,
                    const OptionalConvConfig& conv_config, const OptionalComputeConfig& compute_config,
                    const OptionalMemoryConfig& memory_config, const OptionalSliceConfig& slice_config,
                    bool return_output_dim, bool return_weights_and_bias) {
    const MathScope math(math_of(compute_config, input));
    constexpr std::string_view op = "conv2d";
    const Convolution shape = with_output_size(
        op, planar_convolution(op, batch_size, in_channels, out_channels, groups,
                               window_axes({input_height, input_width}, kernel_size, stride, dilation, padding)));
    return convolved({op, input, weight, bias, device, dtype, conv_config.value_or(Conv2dConfig{}), memory_config,
                      slice_config, return_output_dim, return_weights_and_bias},
                     shape, std::tuple{shape.out_size[1], shape.out_size[2]});
}

Conv2dResult conv_transpose2d(const Tensor& input, const Tensor& weight, MeshDevice* device, uint32_t in_channels,
                              uint32_t out_channels, uint32_t batch_size, uint32_t input_height, uint32_t input_width,
                              HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding,
                              HeightWidth output_padding, HeightWidth dilation, uint32_t groups,
                              const OptionalDataType& dtype, const OptionalTensor& bias,
                              const OptionalConvConfig& conv_config, const OptionalComputeConfig& compute_config,
                              const OptionalMemoryConfig& memory_config, const OptionalSliceConfig& slice_config,
                              bool mirror_kernel, bool return_output_dim, bool return_weights_and_bias) {
    const MathScope math(math_of(compute_config, input));
    constexpr std::string_view op = "conv_transpose2d";
    Convolution shape =
        planar_convolution(op, batch_size, in_channels, out_channels, groups,
                           window_axes({input_height, input_width}, kernel_size, stride, dilation, padding));
    shape.transposed = true;
    for (size_t i = 1; i < shape.axes.size(); ++i) {
        const WindowAxis& axis = shape.axes[i];
        const int64_t size =
            int64_t{axis.size - 1} * axis.stride + axis.extent() + output_padding[i - 1] - axis.before - axis.after;
        TT_FATAL(size > 0 && std::in_range<int32_t>(size), "{}: these sizes and paddings give an output of size {}", op,
                 size);
        shape.out_size[i] = static_cast<uint32_t>(size);
    }
    return convolved({op, input, weight, bias, device, dtype, conv_config.value_or(Conv2dConfig{}), memory_config,
                      slice_config, return_output_dim, return_weights_and_bias, !mirror_kernel},
                     shape, std::tuple{shape.out_size[1], shape.out_size[2]});
}

Tensor experimental::prepare_conv3d_weights(const Tensor& weight, uint32_t groups, uint32_t C_in_block,
                                            uint32_t alignment, MeshDevice* device) {
    constexpr std::string_view op = "prepare_conv3d_weights";
    const Shape& given = weight.logical_shape();
    TT_FATAL(given.rank() == 5, "{}: the weights must be [out, in / groups, D, H, W], but are {}", op, given);
    Convolution shape = convolution_of(op, 1, given[1] * std::max(groups, 1U), given[0], groups,
                                       {WindowAxis{1, given[2]}, WindowAxis{1, given[3]}, WindowAxis{1, given[4]}});
    const uint32_t channels = round_up(shape.in_channels, std::max(alignment, 1U));
    shape.channel_block = C_in_block != 0 ? C_in_block : channels;
    TT_FATAL(channels % shape.channel_block == 0, "{}: C_in_block ({}) must divide the {} aligned input channels", op,
             C_in_block, channels);
    const Tensor matrix = prepared_weights(op, weight, {shape, false, channels}, device, std::nullopt);
    return matrix.reshape(matrix.logical_shape().to_rank(2));
}

Tensor experimental::conv3d(const Tensor& input, const Tensor& weight, MeshDevice* /*device*/,
                            const OptionalTensor& bias, const std::optional<Conv3dConfig>& config, DataType dtype,
                            uint32_t output_channels, std::array<uint32_t, 3> kernel_size,
                            std::array<uint32_t, 3> stride, std::array<uint32_t, 3> padding,
                            std::array<uint32_t, 3> dilation, const std::string& padding_mode, uint32_t groups,
                            const OptionalMemoryConfig& memory_config,
                            const OptionalComputeConfig& compute_kernel_config) {
    const MathScope math(math_of(compute_kernel_config, input));
    constexpr std::string_view op = "conv3d";
    require_on_device(op, input);
    const Shape& images = input.logical_shape();
    TT_FATAL(images.rank() == 5, "{}: the input must be [N, D, H, W, C], but is {}", op, images);
    require_images(op, input, images);
    TT_FATAL(padding_mode == "zeros" || padding_mode == "replicate",
             "{}: padding_mode must be 'zeros' or 'replicate', but is '{}'", op, padding_mode);
    require_float_result(op, dtype);
    const Conv3dConfig settings = config.value_or(Conv3dConfig{});
    // Either may set the dilation.
    dilation = dilation == Conv3dConfig{}.dilation ? settings.dilation : dilation;
    std::array<WindowAxis, 3> axes;
    for (uint32_t i = 0; i < axes.size(); ++i) {
        axes[i] = {images[i + 1], kernel_size[i], stride[i], dilation[i], padding[i], padding[i]};
    }
    // The prepared weights are dense, whatever the groups.
    Convolution shape = with_output_size(op, convolution_of(op, images[0], images[4], output_channels, 1, axes));
    shape.replicates_edges = padding_mode == "replicate";
    shape.channel_block = settings.C_in_block != 0 ? settings.C_in_block : images[4];
    TT_FATAL(images[4] % shape.channel_block == 0, "{}: C_in_block ({}) must divide the input's {} channels", op,
             settings.C_in_block, images[4]);

    const Tensor matrix = weight.logical_shape().rank() == 5
                              ? prepare_conv3d_weights(weight, groups, settings.C_in_block, images[4], input.device())
                              : weight;
    const Shape expected = weight_matrix_shape(op, {shape}).to_rank(2);
    require_on_device(op, matrix);
    require_floats(op, matrix);
    TT_FATAL(matrix.logical_shape() == expected,
             "{}: the prepared weights are {}, but the input and kernel size call for {}", op, matrix.logical_shape(),
             expected);
    const OptionalTensor row =
        bias ? OptionalTensor(prepared_bias(op, *bias, output_channels, input.device(), std::nullopt)) : std::nullopt;
    const Shape result{images[0], shape.out_size[0], shape.out_size[1], shape.out_size[2], output_channels};
    Tensor output =
        make_output(op, input, {result, dtype, settings.output_layout}, memory_config.value_or(DRAM_MEMORY_CONFIG));
    launch_convolution(op, shape, input, {matrix, row}, {}, output);
    return output;
}

}  // namespace ttnn::TILEWORK_CURRENT
