#include "tilework/ops/normalization/normalization.hpp"

#include "tilework/base/math.hpp"
#include "tilework/device/blocks.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/normalization/operands.hpp"
#include "tilework/tile/card_rows.hpp"
#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework {
namespace {

struct NormCall {
    std::string_view op;
    bool subtract_mean;
    float epsilon;
    const OptionalTensor& weight;
    const OptionalTensor& bias;
    const OptionalTensor& residual;
    const OptionalNormConfig& config;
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
    TT_FATAL(call.subtract_mean || !uses_welford(call.config), "{}: Welford's algorithm is not supported for RMSNorm",
             call.op);
    const bool in_place = check_norm_config(call.op, call.config, input, call.residual, memory_config);
    Tensor output =
        in_place ? input
                 : make_output(call.op, input, {input.logical_shape(), input.dtype(), input.layout()}, memory_config);

    OperandList inputs{{input}};
    const std::array places{inputs.add(call.op, call.weight), inputs.add(call.op, call.bias),
                            inputs.add(call.op, call.residual)};
    launch(call.op, inputs.tensors, output,
           [places, centres = call.subtract_mean, epsilon = call.epsilon](std::span<const Pages> in, const Pages& out) {
               const Scratch weight(round_up(size_t{out.width()}, kTileSide));
               const Scratch bias(round_up(size_t{out.width()}, kTileSide));
               read_parameter(places[0].in(in), out.width(), 1, weight.data());
               read_parameter(places[1].in(in), out.width(), 0, bias.data());
               const Pages* residual = places[2].in(in);

               const CardMath* card = out.card();
               // A card skips what was not given, where multiplying by one would round.
               const auto given = [&](size_t place, const Scratch& values) {
                   return card == nullptr || places[place].in(in) != nullptr ? values.data() : nullptr;
               };
               const Normalization how{centres, epsilon, given(0, weight), given(1, bias)};

               const auto add_residual = [&](const Block& block, Lane* lanes, size_t stride) {
                   if (residual != nullptr) {
                       const Scratch added(block.rows * stride);
                       residual->read(block, added.data(), stride);
                       binary_routine(BinaryOpType::ADD, LaneKind::Float)(lanes, added.data(), lanes,
                                                                          block.rows * stride);
                   }
               };
               map_rows(in[0], out, add_residual, [&](Lane* row) {
                   card != nullptr ? normalize_row(row, out.width(), how, *card) : normalize_row(row, out.width(), how);
               });
           });
    return output;
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor layer_norm(const Tensor& input, float epsilon, const OptionalTensor& weight, const OptionalTensor& bias,
                  const OptionalTensor& residual_input_tensor, const OptionalMemoryConfig& memory_config,
                  const OptionalNormConfig& program_config, const OptionalComputeConfig& compute_kernel_config) {
    const MathScope math(math_of(compute_kernel_config, kWideMath));
    return normalized({"layer_norm", true, epsilon, weight, bias, residual_input_tensor, program_config}, input,
                      memory_config);
}

Tensor rms_norm(const Tensor& input, float epsilon, const OptionalTensor& weight, const OptionalTensor& bias,
                const OptionalTensor& residual_input_tensor, const OptionalMemoryConfig& memory_config,
                const OptionalNormConfig& program_config, const OptionalComputeConfig& compute_kernel_config) {
    const MathScope math(math_of(compute_kernel_config, kNarrowMath));
    return normalized({"rms_norm", false, epsilon, weight, bias, residual_input_tensor, program_config}, input,
                      memory_config);
}

}  // namespace ttnn::TILEWORK_CURRENT
