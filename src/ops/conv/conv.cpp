#include "tilework/ops/conv/conv.hpp"

#include "tilework/base/math.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/conv/conv_op.hpp"
#include "tilework/ops/conv/weights.hpp"
#include "tilework/tensor/access.hpp"

namespace tilework {
namespace {

Convolution planar_convolution(std::string_view op, uint32_t batch, uint32_t in_channels, uint32_t out_channels,
                               uint32_t groups, const std::array<WindowAxis, 2>& axes) {
    return convolution_of(op, batch, in_channels, out_channels, groups, {WindowAxis{}, axes[0], axes[1]});
}

UnaryChain activation_of(const PlanarConv& conv, const CardMath* card = nullptr) {
    const auto& activation = conv.conv_config.activation;
    return {conv.called,       activation ? Activations{*activation} : Activations{},
            DataType::FLOAT32, UnaryChain::Use::Fused,
            nullptr,           sfpu_of(card, conv.compute_config)};
}

struct ConvCall {
    std::string_view op;
    const Tensor& input;
    const Tensor& weight;
    const OptionalTensor& bias;
    MeshDevice* device;
    const OptionalDataType& dtype;
    Conv2dConfig config;
    const OptionalComputeConfig& compute_config;
    const OptionalMemoryConfig& memory_config;
    const OptionalSliceConfig& slices;
    bool returns_size;
    bool returns_weights;
    bool reverses_taps = false;
};

template <class Size>
ConvResult<Size> convolved(const ConvCall& call, Convolution shape, const Size& size) {
    const std::string_view op = call.op;
    const Conv2dConfig& config = call.config;
    shape.replicates_edges = config.padding_mode == PaddingMode::Replicate;
    TILEWORK_REQUIRES(!shape.replicates_edges || !shape.transposed, "{}: only zero padding can be transposed", op);
    require_allocated(op, call.input);

    const bool is_prepared = are_prepared_weights(op, call.weight, shape, config.weights_dtype);
    CARD_REQUIRES(!shape.transposed || is_prepared || call.weight.device() == nullptr,
                  "{}: Weights should be in TILE layout and prepared if they are on the device, but these are {}", op,
                  call.weight.tensor_spec());
    const Tensor weights = is_prepared ? call.weight
                                       : prepared_weights(op, call.weight.cpu(), {shape, call.reverses_taps},
                                                          call.device, config.weights_dtype);
    OptionalTensor bias = call.bias;
    // Where a card chooses the shards, it holds the bias to the weights' dtype.
    const bool chooses_shards = !call.input.has_2d_shards() && !config.shard_layout;
    const OptionalDataType bias_dtype = chooses_shards ? weights.dtype() : config.weights_dtype;
    if (bias && !is_prepared_bias(*bias, shape.out_channels, shape.transposed ? std::nullopt : bias_dtype)) {
        CARD_REQUIRES(!shape.transposed || (!is_prepared && bias->device() == nullptr),
                      "{}: Bias should be on device and prepared, or else on the host with the weights", op);
        bias = prepared_bias(op, bias->cpu(), shape.out_channels, call.device, weights.dtype());
    }
    const WeightsAndBias parameters{weights, bias};
    const Tensor input =
        call.input.device() != nullptr ? call.input : call.input.to_device(call.device, DRAM_MEMORY_CONFIG);
    const PlanarConv conv{input,
                          weights,
                          bias,
                          op,
                          shape,
                          call.dtype.value_or(input.dtype()),
                          config,
                          call.compute_config,
                          call.memory_config,
                          call.slices,
                          !is_prepared};
    Tensor output = launch(conv);
    if (conv.frees_input()) {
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

Convolution convolution_of(std::string_view op, uint32_t batch, uint32_t in_channels, uint32_t out_channels,
                           uint32_t groups, const std::array<WindowAxis, 3>& axes) {
    groups = std::max(groups, 1U);
    CARD_REQUIRES(in_channels != 0 && out_channels != 0 && in_channels % groups == 0 && out_channels % groups == 0,
                  "{}: in_channels ({}) and out_channels ({}) must be positive and divisible by groups ({})", op,
                  in_channels, out_channels, groups);
    for (const WindowAxis& axis : axes) {
        axis.check(op);
    }
    return {batch, in_channels, out_channels, groups, axes, {1, 1, 1}, in_channels / groups};
}

Convolution with_output_size(std::string_view op, Convolution shape) {
    std::ranges::transform(shape.axes, shape.out_size.begin(),
                           [op](const WindowAxis& axis) { return axis.places(op); });
    return shape;
}

CardMath PlanarConv::math() const { return math_of(compute_config, input_tensor); }

bool PlanarConv::frees_input() const {
    const Shape& given = input_tensor.logical_shape();
    const bool is_flat =
        input_tensor.layout() == Layout::ROW_MAJOR || matrix_count(given) == 1 || given.from_end(2) % kTileSide == 0;
    return conv_config.deallocate_activation && input_tensor.memory_config().is_l1() && is_flat;
}

Tensor PlanarConv::results() const {
    require_images(input_tensor, {shape.batch, shape.axes[1].size, shape.axes[2].size, shape.in_channels});
    require_float_result(called, dtype);
    activation_of(*this);
    const Shape images{shape.batch, shape.out_size[1], shape.out_size[2], shape.out_channels};
    const Layout layout = is_block_float(dtype) ? Layout::TILE : conv_config.output_layout;
    return make_output(called, input_tensor, {flattened_images(images), dtype, layout},
                       memory_config.value_or(DRAM_MEMORY_CONFIG));
}

void PlanarConv::run(const Run& run) const {
    convolve(shape, {run[input_tensor], run[weight_tensor], run[bias_tensor], run.result(),
                     activation_of(*this, run.result().card())});
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

ConvResult<uint32_t> conv1d(const Tensor& input, const Tensor& weight, MeshDevice* device, uint32_t in_channels,
                            uint32_t out_channels, uint32_t batch_size, uint32_t input_length, uint32_t kernel_size,
                            uint32_t stride, std::variant<std::array<uint32_t, 2>, uint32_t> padding, uint32_t dilation,
                            uint32_t groups, const OptionalDataType& dtype, const OptionalTensor& bias,
                            const OptionalConvConfig& conv_config, const OptionalComputeConfig& compute_config,
                            const OptionalMemoryConfig& memory_config, const OptionalSliceConfig& slice_config,
                            bool return_output_dim, bool return_weights_and_bias) {
    constexpr std::string_view op = "conv1d";
    const auto* each = std::get_if<uint32_t>(&padding);
    const auto [before, after] = each != nullptr ? std::array{*each, *each} : std::get<0>(padding);
    const Convolution shape = with_output_size(
        op, planar_convolution(op, batch_size, in_channels, out_channels, groups,
                               {WindowAxis{}, WindowAxis{input_length, kernel_size, stride, dilation, before, after}}));
    return convolved({op, input, weight, bias, device, dtype, conv_config.value_or(Conv2dConfig{}), compute_config,
                      memory_config, slice_config, return_output_dim, return_weights_and_bias},
                     shape, shape.out_size[2]);
}

Conv2dResult conv2d(const Tensor& input, const Tensor& weight, MeshDevice* device, uint32_t in_channels,
                    uint32_t out_channels, uint32_t batch_size, uint32_t input_height, uint32_t input_width,
                    HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding, HeightWidth dilation,
                    uint32_t groups, const OptionalDataType& dtype, const OptionalTensor& bias,
                    const OptionalConvConfig& conv_config, const OptionalComputeConfig& compute_config,
                    const OptionalMemoryConfig& memory_config, const OptionalSliceConfig& slice_config,
                    bool return_output_dim, bool return_weights_and_bias) {
    constexpr std::string_view op = "conv2d";
    const Convolution shape = with_output_size(
        op, planar_convolution(op, batch_size, in_channels, out_channels, groups,
                               window_axes({input_height, input_width}, kernel_size, stride, dilation, padding)));
    return convolved({op, input, weight, bias, device, dtype, conv_config.value_or(Conv2dConfig{}), compute_config,
                      memory_config, slice_config, return_output_dim, return_weights_and_bias},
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
    constexpr std::string_view op = "conv_transpose2d";
    Convolution shape =
        planar_convolution(op, batch_size, in_channels, out_channels, groups,
                           window_axes({input_height, input_width}, kernel_size, stride, dilation, padding));
    shape.transposed = true;
    for (size_t i = 1; i < shape.axes.size(); ++i) {
        const WindowAxis& axis = shape.axes[i];
        const int64_t size =
            int64_t{axis.size - 1} * axis.stride + axis.extent() + output_padding[i - 1] - axis.before - axis.after;
        CARD_REQUIRES(size > 0 && std::in_range<int32_t>(size),
                      "{}: these sizes and paddings give an output of size {}", op, size);
        shape.out_size[i] = static_cast<uint32_t>(size);
    }
    return convolved({op, input, weight, bias, device, dtype, conv_config.value_or(Conv2dConfig{}), compute_config,
                      memory_config, slice_config, return_output_dim, return_weights_and_bias, !mirror_kernel},
                     shape, std::tuple{shape.out_size[1], shape.out_size[2]});
}

}  // namespace ttnn_builtin::ops
