#include "tilework/ops/normalization/normalization.hpp"

#include "tilework/base/math.hpp"
#include "tilework/device/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework {
namespace {

void softmax_rows(const Tensor& input, const Tensor& output) {
    launch("softmax", {input}, output, [](std::span<const Pages> inputs, const Pages& out) {
        const auto grid = BlockGrid::of_rows(out.shape());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            inputs[0].read(block, lanes, grid.stride());
            for (size_t row = 0; row < block.rows; ++row) {
                softmax_row(lanes + row * grid.stride(), block.cols);
            }
            out.write(block, lanes, grid.stride());
        });
    });
}

void check_parameter(std::string_view op, std::string_view role, const Tensor& parameter, const Shape& input) {
    require_on_device(op, parameter);
    require_floats(op, parameter);
    const Shape& shape = parameter.logical_shape();
    const uint64_t width = input.from_end(1);
    const bool one_row = shape.volume() == shape.from_end(1);
    const bool folded =
        parameter.layout() == Layout::ROW_MAJOR && shape.from_end(1) == kTileSide && matrix_count(shape) == 1;
    // Upstream reads the first row of a tiled parameter's padded tile row, so a taller one is accepted.
    const bool tile_row = parameter.layout() == Layout::TILE && matrix_count(shape) == 1 && shape.from_end(2) >= 1 &&
                          shape.from_end(2) <= kTileSide;
    const uint64_t values = folded ? shape.volume() : shape.from_end(1);
    TT_FATAL(
        (one_row || folded || tile_row) && values >= width && values <= round_up(width, kTileSide),
        "{}: the {} must have a value for each column of {}, in one row or as row-major rows of 32, but is {} in {}",
        op, role, input, shape, parameter.layout());
}

/// A parameter's values, or `otherwise` in every lane.
void read_parameter(const Pages* parameter, uint32_t width, Lane otherwise, Lane* lanes) {
    fill_lanes(lanes, 0, 1, round_up(size_t{width}, kTileSide), otherwise);
    if (parameter != nullptr) {
        parameter->read({0, 0, 0, parameter->tiled() ? 1 : parameter->height(), parameter->width()}, lanes,
                        parameter->width());
    }
}

struct NormCall {
    std::string_view op;
    bool subtract_mean;
    float epsilon;
    const OptionalTensor& weight;
    const OptionalTensor& bias;
    const OptionalTensor& residual;
};

void check_norm(const NormCall& call, const Tensor& input) {
    const std::string_view op = call.op;
    const Shape& shape = input.logical_shape();
    require_on_device(op, input);
    require_floats(op, input);
    TT_FATAL(input.layout() == Layout::TILE || shape.from_end(1) % kTileSide == 0,
             "{}: a ROW_MAJOR input's width must be a multiple of the tile's 32, but it is {}", op, shape);
    TT_FATAL(input.memory_config().memory_layout() != TensorMemoryLayout::HEIGHT_SHARDED,
             "{}: Height sharded inputs are not supported, but this {} is one", op, shape);
    if (call.weight) {
        check_parameter(op, "weight", *call.weight, shape);
    }
    if (call.bias) {
        check_parameter(op, "bias", *call.bias, shape);
    }
    if (call.residual) {
        require_on_device(op, *call.residual);
        require_floats(op, *call.residual);
        TT_FATAL(call.residual->logical_shape() == shape, "{}: the residual is {}, but the input is {}", op,
                 call.residual->logical_shape(), shape);
    }
}

Tensor normalized(const NormCall& call, const Tensor& input, const OptionalMemoryConfig& memory_config) {
    check_norm(call, input);
    Tensor output = make_output(call.op, input, {input.logical_shape(), input.dtype(), input.layout()}, memory_config);

    // Each optional operand's place among the inputs, or 0.
    std::vector<Tensor> inputs{input};
    const auto place = [&](const OptionalTensor& operand) {
        if (operand) {
            inputs.push_back(*operand);
        }
        return operand ? inputs.size() - 1 : 0;
    };
    const std::array places{place(call.weight), place(call.bias), place(call.residual)};
    launch(call.op, inputs, output,
           [places, centres = call.subtract_mean, epsilon = call.epsilon](std::span<const Pages> in, const Pages& out) {
               const auto operand = [&](size_t which) { return places[which] != 0 ? &in[places[which]] : nullptr; };
               const Scratch weight(round_up(size_t{out.width()}, kTileSide));
               const Scratch bias(round_up(size_t{out.width()}, kTileSide));
               read_parameter(operand(0), out.width(), 1, weight.data());
               read_parameter(operand(1), out.width(), 0, bias.data());
               const Pages* residual = operand(2);

               const auto grid = BlockGrid::of_rows(out.shape());
               grid.for_each(residual != nullptr ? 2 : 1, [&](const Block& block, Lane* lanes) {
                   in[0].read(block, lanes, grid.stride());
                   if (residual != nullptr) {
                       residual->read(block, lanes + grid.lanes(), grid.stride());
                       binary_routine(BinaryOpType::ADD, LaneKind::Float)(lanes, lanes + grid.lanes(), lanes,
                                                                          block.rows * grid.stride());
                   }
                   for (size_t row = 0; row < block.rows; ++row) {
                       normalize_row(lanes + row * grid.stride(), block.cols,
                                     {centres, epsilon, weight.data(), bias.data()});
                   }
                   out.write(block, lanes, grid.stride());
               });
           });
    return output;
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor softmax(const Tensor& input, int dim, const OptionalMemoryConfig& memory_config,
               const OptionalComputeConfig& /*compute_kernel_config*/, bool /*numeric_stable*/) {
    constexpr std::string_view op = "softmax";
    require_on_device(op, input);
    require_floats(op, input);
    require_tiled(op, input);
    const Shape& shape = input.logical_shape();
    const uint32_t axis = axis_of(op, dim, shape);
    Tensor output = make_output(op, input, {shape, input.dtype(), Layout::TILE}, memory_config);
    if (axis + 1 >= shape.rank()) {
        softmax_rows(input, output);
        return output;
    }
    const Tensor rows = swap_with_last(op, input, axis, DataType::FLOAT32);
    softmax_rows(rows, rows);
    return swap_with_last(op, rows, axis, output.dtype(), output);
}

Tensor layer_norm(const Tensor& input, float epsilon, const OptionalTensor& weight, const OptionalTensor& bias,
                  const OptionalTensor& residual_input_tensor, const OptionalMemoryConfig& memory_config,
                  std::nullopt_t /*program_config*/, const OptionalComputeConfig& /*compute_kernel_config*/) {
    return normalized({"layer_norm", true, epsilon, weight, bias, residual_input_tensor}, input, memory_config);
}

Tensor rms_norm(const Tensor& input, float epsilon, const OptionalTensor& weight, const OptionalTensor& bias,
                const OptionalTensor& residual_input_tensor, const OptionalMemoryConfig& memory_config,
                std::nullopt_t /*program_config*/, const OptionalComputeConfig& /*compute_kernel_config*/) {
    return normalized({"rms_norm", false, epsilon, weight, bias, residual_input_tensor}, input, memory_config);
}

}  // namespace ttnn::TILEWORK_CURRENT
