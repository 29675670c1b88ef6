#include "tilework/ops/conv/prepare.hpp"

#include "tilework/ops/conv/conv_op.hpp"
#include "tilework/ops/conv/weights.hpp"

namespace tilework {
namespace {

struct WeightsCall {
    std::string_view op;
    uint32_t in_channels;
    uint32_t out_channels;
    HeightWidth kernel_size;
    uint32_t groups;
    const OptionalConvConfig& config;
    bool transposed = false;
    bool reverses_taps = false;

    Tensor prepare(const Tensor& weight, const std::string& format, MeshDevice* device) const {
        const std::string_view supported = transposed ? "IOHW" : "OIHW";
        TT_FATAL(format == supported, "{}: weights_format must be '{}', but is '{}'", op, supported, format);
        Convolution shape =
            convolution_of(op, 1, in_channels, out_channels, groups,
                           {WindowAxis{}, WindowAxis{1, kernel_size[0]}, WindowAxis{1, kernel_size[1]}});
        shape.transposed = transposed;
        return prepared_weights(op, weight, {shape, reverses_taps}, device,
                                config ? config->weights_dtype : std::nullopt);
    }
};

DataType required_weights_dtype(std::string_view op, const OptionalConvConfig& config) {
    const OptionalDataType dtype = config ? config->weights_dtype : std::nullopt;
    CARD_REQUIRES(dtype.has_value(), "{}: requires conv_config.weights_dtype to be set", op);
    return *dtype;
}

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor prepare_conv_weights(const Tensor& weight, const MemoryConfig& /*input_memory_config*/, Layout /*input_layout*/,
                            const std::string& weights_format, uint32_t in_channels, uint32_t out_channels,
                            uint32_t /*batch_size*/, uint32_t /*input_height*/, uint32_t /*input_width*/,
                            HeightWidth kernel_size, HeightWidth /*stride*/, const Padding2D& /*padding*/,
                            HeightWidth /*dilation*/, bool /*has_bias*/, uint32_t groups, MeshDevice* device,
                            DataType /*input_dtype*/, const OptionalDataType& /*output_dtype*/,
                            const OptionalConvConfig& conv_config, const OptionalComputeConfig& /*compute_config*/,
                            const OptionalSliceConfig& /*slice_config*/) {
    const WeightsCall call{"prepare_conv_weights", in_channels, out_channels, kernel_size, groups, conv_config};
    return call.prepare(weight, weights_format, device);
}

Tensor prepare_conv_bias(const Tensor& bias, const MemoryConfig& /*input_memory_config*/, Layout /*input_layout*/,
                         uint32_t /*in_channels*/, uint32_t out_channels, uint32_t /*batch_size*/,
                         uint32_t /*input_height*/, uint32_t /*input_width*/, HeightWidth /*kernel_size*/,
                         HeightWidth /*stride*/, const Padding2D& /*padding*/, HeightWidth /*dilation*/,
                         uint32_t /*groups*/, MeshDevice* device, DataType /*input_dtype*/,
                         const OptionalDataType& /*output_dtype*/, const OptionalConvConfig& conv_config,
                         const OptionalComputeConfig& /*compute_config*/, const OptionalSliceConfig& /*slice_config*/) {
    constexpr std::string_view op = "prepare_conv_bias";
    return prepared_bias(op, bias, out_channels, device, required_weights_dtype(op, conv_config));
}

Tensor prepare_conv_transpose2d_weights(const Tensor& weight, const MemoryConfig& input_memory_config,
                                        Layout /*input_layout*/, const std::string& weights_format,
                                        uint32_t in_channels, uint32_t out_channels, uint32_t /*batch_size*/,
                                        uint32_t /*input_height*/, uint32_t /*input_width*/, HeightWidth kernel_size,
                                        HeightWidth /*stride*/, const Padding2D& /*padding*/,
                                        HeightWidth /*output_padding*/, HeightWidth /*dilation*/, bool /*has_bias*/,
                                        uint32_t groups, MeshDevice* device, DataType /*input_dtype*/,
                                        const OptionalDataType& /*output_dtype*/, const OptionalConvConfig& conv_config,
                                        const OptionalComputeConfig& /*compute_config*/,
                                        const OptionalSliceConfig& slice_config, bool mirror_kernel) {
    const WeightsCall call{"prepare_conv_transpose2d_weights",
                           in_channels,
                           out_channels,
                           kernel_size,
                           groups,
                           conv_config,
                           true,
                           !mirror_kernel};
    if (input_memory_config.is_dram() && !slice_config) {
        required_weights_dtype(call.op, conv_config);
    }
    return call.prepare(weight, weights_format, device);
}

Tensor prepare_conv_transpose2d_bias(const Tensor& bias, const MemoryConfig& /*input_memory_config*/,
                                     Layout /*input_layout*/, uint32_t /*in_channels*/, uint32_t out_channels,
                                     uint32_t /*batch_size*/, uint32_t /*input_height*/, uint32_t /*input_width*/,
                                     HeightWidth /*kernel_size*/, HeightWidth /*stride*/, const Padding2D& /*padding*/,
                                     HeightWidth /*dilation*/, uint32_t /*groups*/, MeshDevice* device,
                                     DataType /*input_dtype*/, const OptionalDataType& /*output_dtype*/,
                                     const OptionalConvConfig& conv_config,
                                     const OptionalComputeConfig& /*compute_config*/,
                                     const OptionalSliceConfig& /*slice_config*/) {
    constexpr std::string_view op = "prepare_conv_transpose2d_bias";
    return prepared_bias(op, bias, out_channels, device, required_weights_dtype(op, conv_config));
}

}  // namespace ttnn_builtin::ops
