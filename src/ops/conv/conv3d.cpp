#include "tilework/base/math.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/conv/conv_op.hpp"
#include "tilework/ops/conv/weights.hpp"
#include "tilework/tensor/access.hpp"

namespace tilework {
namespace {

struct VolumeConv {
    static constexpr OpInfo kOp{.name = "conv3d"};
    Tensor input_tensor;
    Tensor weight_tensor;
    OptionalTensor bias_tensor;
    Convolution shape;
    DataType dtype;
    std::optional<Conv3dConfig> config;
    OptionalMemoryConfig memory_config;
    OptionalComputeConfig compute_kernel_config;
    TILEWORK_ARGUMENTS(input_tensor, weight_tensor, bias_tensor, shape, dtype, config, memory_config,
                       compute_kernel_config)

    CardMath math() const { return math_of(compute_kernel_config, input_tensor); }

    Tensor results() const {
        require_images(input_tensor, input_tensor.logical_shape());
        require_floats(kOp.name, weight_tensor);
        const Shape expected = weight_matrix_shape(kOp.name, {shape}).to_rank(2);
        CARD_REQUIRES(weight_tensor.logical_shape() == expected,
                      "the prepared weights are {}, but the input and kernel size call for {}",
                      weight_tensor.logical_shape(), expected);
        if (bias_tensor) {
            require_floats(kOp.name, *bias_tensor);
            const Shape& given = bias_tensor->logical_shape();
            CARD_REQUIRES(given.volume() != 0 && given.from_end(1) == shape.out_channels,
                          "Bias must match output channels ({}), but is {}", shape.out_channels, given);
        }
        const Shape result{shape.batch, shape.out_size[0], shape.out_size[1], shape.out_size[2], shape.out_channels};
        Shape padded = result;
        padded[-1] = round_up(shape.out_channels, kTileSide);
        return make_output(kOp.name, input_tensor, {result, dtype, Layout::ROW_MAJOR, padded},
                           memory_config.value_or(DRAM_MEMORY_CONFIG));
    }

    void check_operands() const {
        const DataType given = input_tensor.dtype();
        CARD_REQUIRES(input_tensor.layout() == Layout::ROW_MAJOR, "Activation tensor must be row-major");
        CARD_REQUIRES(weight_tensor.layout() == Layout::TILE && weight_tensor.dtype() == given,
                      "Weight tensor must be tile, and have the input's dtype {}, but is {}", given,
                      weight_tensor.tensor_spec());
        if (bias_tensor) {
            CARD_REQUIRES(bias_tensor->layout() == Layout::TILE && bias_tensor->dtype() == given &&
                              bias_tensor->logical_shape().rank() == 2,
                          "Bias tensor must be tiled, and have 2 dimensions and the input's dtype {}, but is {}", given,
                          bias_tensor->tensor_spec());
        }
    }

    Tensor plan(Planner& card) const {
        check_operands();
        Tensor result = results();
        const uint32_t outputs = round_up(shape.out_channels, kTileSide);
        const Conv3dConfig blocks = config.value_or(Conv3dConfig{
            .C_out_block = kTileSide, .C_in_block = kTileSide, .compute_with_storage_grid_size = card.grid()});
        const uint32_t block_outputs = blocks.C_out_block != 0 ? blocks.C_out_block : outputs;
        const uint32_t block_inputs = blocks.C_in_block != 0 ? blocks.C_in_block : shape.in_channels;
        const uint32_t input_blocks = div_up(shape.in_channels, block_inputs);
        const CoreCoord grid = blocks.compute_with_storage_grid_size;
        CARD_REQUIRES(block_outputs % kTileSide == 0 && outputs % block_outputs == 0,
                      "C_out_block ({}) must be a multiple of 32 and divide evenly into padded output channels ({})",
                      block_outputs, outputs);
        CARD_REQUIRES(blocks.C_in_block % kL1Alignment == 0, "C_in_block ({}) must be a multiple of {}",
                      blocks.C_in_block, kL1Alignment);
        CARD_REQUIRES(grid.x * grid.y != 0 && (!config || input_blocks <= grid.x * grid.y),
                      "Number of C_in blocks ({}) must be <= the number of cores ({})", input_blocks, grid.x * grid.y);

        const uint64_t patches = uint64_t{blocks.T_out_block} * blocks.H_out_block * blocks.W_out_block;
        const uint64_t rows = div_up(patches, kTileSide);
        const uint64_t depth = div_up(shape.taps() * block_inputs, kTileSide);
        const uint64_t cols = block_outputs / kTileSide;
        const uint64_t sums = rows * cols * (input_blocks > 1 ? 3 : 2);
        const uint64_t products =
            div_up(result.physical_volume() / kTileSide / kTileSide * depth * input_blocks, grid.x * grid.y);
        card.program("Conv3dDeviceOperation", CoreRange({0, 0}, {grid.x - 1, grid.y - 1}))
            .tiles(depth * (cols + 1) + sums + (bias_tensor ? cols : 0) + (input_blocks > 1 ? 1 : 0),
                   input_tensor.dtype())
            .buffer(std::min<uint64_t>(2 * patches, kTileSide) * shape.taps() * block_inputs *
                    input_tensor.element_size())
            .does({.matrix_tiles = products,
                   .fidelity = compute_kernel_config ? compute_kernel_config->math_fidelity : MathFidelity::HiFi2});
        return result;
    }

    void run(const Run& run) const {
        const UnaryChain nothing(kOp.name, {}, DataType::FLOAT32);
        convolve(shape, {run[input_tensor], run[weight_tensor], run[bias_tensor], run.result(), nothing});
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::experimental {

using namespace tilework;

Tensor prepare_conv3d_weights(const Tensor& weight, uint32_t groups, uint32_t C_in_block, uint32_t alignment,
                              MeshDevice* device) {
    constexpr std::string_view op = "prepare_conv3d_weights";
    const Shape& given = weight.logical_shape();
    CARD_REQUIRES(given.rank() == 5, "{}: the weights must be [out, in / groups, D, H, W], but are {}", op, given);
    Convolution shape = convolution_of(op, 1, given[1] * std::max(groups, 1U), given[0], groups,
                                       {WindowAxis{1, given[2]}, WindowAxis{1, given[3]}, WindowAxis{1, given[4]}});
    const uint32_t channels = round_up(shape.in_channels, std::max(alignment, 1U));
    shape.channel_block = C_in_block != 0 ? C_in_block : channels;
    CARD_REQUIRES(channels % shape.channel_block == 0, "{}: C_in_block ({}) must divide the {} aligned input channels",
                  op, C_in_block, channels);
    const Tensor matrix = prepared_weights(op, weight.cpu(), {shape, false, channels}, device, std::nullopt);
    return matrix.reshape(matrix.logical_shape().to_rank(2));
}

Tensor conv3d(const Tensor& input, const Tensor& weight, MeshDevice* /*device*/, const OptionalTensor& bias,
              const std::optional<Conv3dConfig>& config, DataType dtype, uint32_t output_channels,
              std::array<uint32_t, 3> kernel_size, std::array<uint32_t, 3> stride, std::array<uint32_t, 3> padding,
              std::array<uint32_t, 3> dilation, const std::string& padding_mode, uint32_t groups,
              const OptionalMemoryConfig& memory_config, const OptionalComputeConfig& compute_kernel_config) {
    constexpr std::string_view op = "conv3d";
    require_on_device(op, input);
    const Shape& images = input.logical_shape();
    CARD_REQUIRES(images.rank() == 5, "{}: the input must be [N, D, H, W, C], but is {}", op, images);
    CARD_REQUIRES(padding_mode == "zeros" || padding_mode == "replicate",
                  "{}: padding_mode must be 'zeros' or 'replicate', but is '{}'", op, padding_mode);
    require_float_result(op, dtype);
    const Conv3dConfig settings = config.value_or(Conv3dConfig{});
    const auto unset = Conv3dConfig{}.dilation;
    CARD_REQUIRES(dilation == unset || settings.dilation == unset || dilation == settings.dilation,
                  "{}: dilation in Conv3dConfig and op args must match when both are set", op);
    dilation = dilation == unset ? settings.dilation : dilation;
    std::array<WindowAxis, 3> axes;
    for (uint32_t i = 0; i < axes.size(); ++i) {
        axes[i] = {images[i + 1], kernel_size[i], stride[i], dilation[i], padding[i], padding[i]};
    }
    // The prepared weights are dense, whatever the groups.
    Convolution shape = with_output_size(op, convolution_of(op, images[0], images[4], output_channels, 1, axes));
    shape.replicates_edges = padding_mode == "replicate";
    shape.channel_block = settings.C_in_block != 0 ? settings.C_in_block : images[4];
    CARD_REQUIRES(images[4] % shape.channel_block == 0, "{}: C_in_block ({}) must divide the input's {} channels", op,
                  settings.C_in_block, images[4]);

    const Tensor matrix = weight.logical_shape().rank() == 5
                              ? prepare_conv3d_weights(weight, groups, settings.C_in_block, images[4], input.device())
                              : weight;
    return launch(VolumeConv{input, matrix, bias, shape, dtype, config, memory_config, compute_kernel_config});
}

}  // namespace ttnn_builtin::experimental
