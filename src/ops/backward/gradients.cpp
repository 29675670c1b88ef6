#include "tilework/ops/backward/gradients.hpp"

#include <complex>

#include "tilework/base/math.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/operands.hpp"
#include "tilework/ops/reduction/reduction.hpp"
#include "tilework/tile/gradients.hpp"

namespace tilework {
namespace {

using VectorSlope = void (*)(const Lane* x, Lane* grad, size_t count);

/// Training spends its time in these, so they have routines in floats, which are exact enough for bfloat16.
VectorSlope vector_slope_of(const Gradients& op) {
    if (op.name() == "gelu_bw" || op.name() == "bias_gelu_bw") {
        return op.parameters[1] == 0 ? gelu_backward : nullptr;
    }
    if (op.name() == "sigmoid_bw" || op.name() == "tanh_bw") {
        return op.name() == "tanh_bw" ? tanh_backward : sigmoid_backward;
    }
    if (op.name() == "relu_bw") {
        return relu_backward;
    }
    return op.name() == "silu_bw" ? silu_backward : nullptr;
}

Tensor gradient_by(const Gradients& op, const GradientRule::Part& part, DataType dtype, const OptionalTensor& output) {
    const auto mapped = [&](std::vector<Operand> operands, const LaneMap& map) {
        return map_lanes(op.name(), std::move(operands), dtype, op.memory_config, output, map);
    };
    if (const VectorSlope slope = vector_slope_of(op); slope != nullptr && dtype != DataType::FLOAT32) {
        if (op.name() != "bias_gelu_bw") {
            return mapped({op.grad, op.a},
                          [slope](Lane* lanes, size_t pitch, size_t count) { slope(lanes + pitch, lanes, count); });
        }
        return mapped({op.grad, op.a, op.b}, [](Lane* lanes, size_t pitch, size_t count) {
            binary_routine(BinaryOpType::ADD, LaneKind::Float)(lanes + pitch, lanes + 2 * pitch, lanes + pitch, count);
            gelu_backward(lanes + pitch, lanes, count);
        });
    }
    const std::vector<Operand> operands{op.grad, op.a, op.b, op.c};
    if (part.routine != nullptr) {
        return map_formula(op.name(), operands, dtype, op.memory_config, output, part.routine,
                           {op.parameters[0], op.parameters[1]});
    }
    if (broadcast_shape(operands) == op.grad.logical_shape() && dtype == op.grad.dtype()) {
        const FusableOp only = part.sign == 0 ? FusableOp::FILL : part.sign < 0 ? FusableOp::NEG : FusableOp::IDENTITY;
        return ttnn::unary_chain(op.grad, {part.sign == 0 ? UnaryWithParam(only, 0.0) : UnaryWithParam(only)},
                                 op.memory_config, output);
    }
    return mapped(operands, [sign = static_cast<float>(part.sign)](Lane* lanes, size_t /*pitch*/, size_t count) {
        sign == 0 ? fill_lanes(lanes, 0, 1, count, 0) : scale_lanes(lanes, count, sign);
    });
}

/// The operand of a product that a gradient is for, if it was broadcast.
const Tensor* broadcast_factor(const Gradients& op, size_t place) {
    const Tensor* factor = place == 0 ? &op.a : op.b.tensor();
    return op.name() == "mul_bw" && factor != nullptr && factor->logical_shape() != op.grad.logical_shape() ? factor
                                                                                                            : nullptr;
}

Tensor summed_to(const Tensor& terms, const Shape& shape, const OptionalMemoryConfig& memory) {
    const Shape& whole = terms.logical_shape();
    SmallVector<int> dims;
    for (uint32_t n = 1; n <= whole.rank(); ++n) {
        if (shape.from_end(n) != whole.from_end(n)) {
            dims.push_back(-static_cast<int>(n));
        }
    }
    return ttnn::reshape(dims.empty() ? terms : ttnn::sum(terms, dims, true, memory), shape);
}

/// With no `output` and nothing to compute, a card hands the gradient itself on.
bool is_handed_on(const Gradients& op, size_t place) {
    const bool is_only_assigned = op.name() == "assign_bw" && op.wanted.size() == 1;
    return (op.rule->parts[place].step == GradientRule::Step::Same || is_only_assigned) && !op.supplied[place];
}

Tensor plan_gradient(Planner& card, const Gradients& op, size_t place) {
    using enum GradientRule::Step;
    const OptionalMemoryConfig& memory = op.memory_config;
    const Tensor& like = place == 1 && op.b.tensor() != nullptr ? *op.b.tensor() : op.a;
    OptionalTensor output = op.supplied[place];
    if (!output && op.rule->preallocates) {
        output = card.allocate(like.tensor_spec().with_memory_config(memory.value_or(like.memory_config())));
    }
    switch (op.rule->parts[place].step) {
        case Same:
        case Copy: return ttnn::assign(op.grad, memory.value_or(op.grad.memory_config()), std::nullopt, output);
        case Unary: return ttnn::identity(op.grad, memory, output);
        case Scale: return ttnn::multiply(op.grad, 2.0F, std::nullopt, memory, output);
        case Product: return ttnn::multiply(op.grad, ttnn::identity(like, memory), std::nullopt, memory, output);
        case Choice: break;
    }
    return ttnn::where(ttnn::identity(like, memory), ttnn::multiply(op.grad, like, std::nullopt, memory), op.grad,
                       memory, output);
}

using Complex = std::complex<double>;

Complex complex_gradient(ComplexGradients::Of op, Complex g, Complex a) {
    using enum ComplexGradients::Of;
    switch (op) {
        case Abs: return a == 0.0 ? 0 : g.real() * a / std::abs(a);
        case Angle: return a == 0.0 ? 0 : g.real() * a * Complex(0, 1) / std::norm(a);
        case Real: return g.real();
        case Imag: return {0, g.real()};
        case Conj: return std::conj(g);
        case Polar: {
            const Complex along = std::conj(g) * std::polar(1.0, a.imag());
            return {along.real(), -a.real() * along.imag()};
        }
        case Reciprocal: return -g / std::conj(a * a);
        case Mul: return g * std::conj(a);
        case Div: return g / std::conj(a);
        default: return g;
    }
}

}  // namespace

Tensors Gradients::compose() const {
    CARD_REQUIRES(wanted.size() <= rule->parts.size() && std::ranges::count(wanted, true) != 0,
                  "are_required_outputs must ask for one of the {} gradients", rule->parts.size());
    require_floats(name(), grad);
    Tensors made;
    for (size_t i = 0; i < wanted.size(); ++i) {
        if (!wanted[i]) {
            continue;
        }
        const DataType dtype = result_dtype(std::nullopt, supplied[i], grad.dtype());
        if (const Tensor* factor = broadcast_factor(*this, i)) {
            const Tensor sum = summed_to(gradient_by(*this, rule->parts[i], DataType::FLOAT32, std::nullopt),
                                         factor->logical_shape(), memory_config);
            made.push_back(ttnn::typecast(sum, dtype, memory_config, supplied[i]));
        } else if (name() == "bias_gelu_bw" && !made.empty() && made[0].dtype() == dtype) {
            made.push_back(ttnn::identity(made[0], memory_config, supplied[i]));
        } else {
            made.push_back(is_handed_on(*this, i) ? grad : gradient_by(*this, rule->parts[i], dtype, supplied[i]));
        }
    }
    return made;
}

Tensors Gradients::plan(Planner& card) const {
    Tensors made;
    for (size_t i = 0; i < wanted.size(); ++i) {
        if (!wanted[i]) {
            continue;
        }
        if (const Tensor* factor = broadcast_factor(*this, i)) {
            const Tensor sum =
                summed_to(ttnn::multiply(grad, a, std::nullopt, memory_config), factor->logical_shape(), memory_config);
            made.push_back(supplied[i].value_or(sum));
        } else {
            made.push_back(is_handed_on(*this, i) ? grad : plan_gradient(card, *this, i));
        }
    }
    return made;
}

Tensors ConcatGradients::compose() const {
    const Shape& whole = grad_tensor.logical_shape();
    const Shape& first = input_tensor_a.logical_shape();
    const auto axis = static_cast<int>(axis_of(kOp.name, dim, whole));
    Shape rest = whole;
    rest[axis] -= std::min(first.from_end(whole.rank() - axis), whole[axis]);
    CARD_REQUIRES(rest == input_tensor_b.logical_shape() && first.rank() == whole.rank(),
                  "{} and {} do not join to the gradient, {}", first, input_tensor_b.logical_shape(), whole);
    CARD_REQUIRES(are_required_outputs.size() == 2, "are_required_outputs must be two");
    std::vector<int64_t> start(whole.rank());
    Tensors parts;
    if (are_required_outputs[0]) {
        parts.push_back(ttnn::slice(grad_tensor, start, first, {}, memory_config, input_a_grad));
    }
    start[axis] = first[axis];
    if (are_required_outputs[1]) {
        parts.push_back(ttnn::slice(grad_tensor, start, whole, {}, memory_config, input_b_grad));
    }
    return parts;
}

Tensors RepeatGradient::compose() const {
    const Shape& once = input_tensor.logical_shape();
    CARD_REQUIRES(once.rank() == 4 && shape.rank() == 4 && shape[2] * shape[3] == 1,
                  "only the first two of four dimensions may be repeated, but {} is repeated by {}", once, shape);
    for (int axis = 0; axis < 4; ++axis) {
        CARD_REQUIRES(shape[axis] == 1 || once[axis] == 1,
                      "a dimension that is repeated must be 1, but the input is {}", once);
        CARD_REQUIRES(grad_tensor.logical_shape().from_end(4 - axis) == once[axis] * shape[axis],
                      "the gradient is {}, which is not {} repeated by {}", grad_tensor.logical_shape(), once, shape);
    }
    return {summed_to(grad_tensor, once, memory_config)};
}

Tensors RepeatGradient::plan(Planner& /*card*/) const {
    const Shape& once = input_tensor.logical_shape();
    CARD_REQUIRES(grad_tensor.dtype() == DataType::BFLOAT16 || grad_tensor.dtype() == DataType::INT32,
                  "moreh_sum input only supports BFLOAT16 and INT32, but the gradient is {}", grad_tensor.dtype());
    CARD_REQUIRES(once.from_end(1) % kTileSide == 0 && once.from_end(2) % kTileSide == 0,
                  "the input must be whole tiles, but is {}", once);
    return compose();
}

Tensors ProductGradient::compose() const {
    const Tensor wide = ttnn::typecast(input_tensor, DataType::FLOAT32);
    const Shape& given = grad_tensor.logical_shape();
    const Tensor product = ttnn::prod(wide, dim, dim.has_value());
    // Of a whole tensor's product, the gradient is the first value of whatever is given.
    const Tensor grad =
        dim ? grad_tensor : ttnn::slice(grad_tensor, std::vector<int64_t>(given.rank()), Shape().to_rank(given.rank()));
    return {map_values<3>(kOp.name, {wide, product, ttnn::reshape(grad, product.logical_shape())}, input_tensor.dtype(),
                          memory_config, std::nullopt, [](double x, double all, double g) { return g * all / x; })};
}

Tensors ProductGradient::plan(Planner& card) const {
    Tensors results = fused_results(card, *this, memory_config.value_or(input_tensor.memory_config()));
    card.program("BinaryNgDeviceOperation", card.all_cores()).only_moves().tiles(8, input_tensor.dtype());
    return results;
}

Tensor EmbeddingGradient::results() const {
    const Shape& weight = weight_tensor.logical_shape();
    const Shape& grad = output_gradient_tensor.logical_shape();
    require_floats(kOp.name, output_gradient_tensor);
    CARD_REQUIRES(
        grad.volume() == input_tensor.logical_volume() * weight.from_end(1) && grad.from_end(1) == weight.from_end(1),
        "the gradient {} must have a row as wide as the weight {} for each of the tokens {}", grad, weight,
        input_tensor.logical_shape());
    return make_output(kOp.name, output_gradient_tensor,
                       {{1, 1, weight.from_end(2), weight.from_end(1)},
                        result_dtype(dtype, output_tensor, output_gradient_tensor.dtype()),
                        Layout::TILE},
                       memory_config.value_or(input_tensor.memory_config()), output_tensor);
}

Tensor EmbeddingGradient::plan(Planner& card) const {
    const Tensor& grad = output_gradient_tensor;
    require_tiled(kOp.name, grad);
    CARD_REQUIRES(grad.dtype() == DataType::BFLOAT16 || grad.dtype() == DataType::BFLOAT8_B,
                  "Output gradient tensor must be BFLOAT16 or BFLOAT8_B, but is {}", grad.dtype());
    CARD_REQUIRES(
        input_tensor.layout() == Layout::ROW_MAJOR && input_tensor.logical_shape().from_end(1) % kTileSide == 0,
        "the tokens must be row-major, and a multiple of 32 in each row, but are {}", input_tensor.tensor_spec());
    Tensor output = results();
    const uint64_t across = div_up(grad.logical_shape()[-1], kTileSide);
    const CoreRangeSet cores = card.cores_for(across);
    card.program("EmbeddingBackwardDeviceOperation", cores)
        .tiles(3 * div_up(across, cores.num_cores()), grad.dtype())
        .buffer(160);
    return output;
}

void EmbeddingGradient::run(const Run& run) const {
    const Pages& grad = run[output_gradient_tensor];
    const Pages& out = run.result();
    const std::vector<uint32_t> tokens = checked_indices(kOp.name, run[input_tensor], out.shape(), 2);
    produce(out, true, [&](const Block& block, Lane* sums, size_t stride) {
        const Scratch row(block.cols);
        std::fill_n(sums, block.rows * stride, 0);
        for (uint32_t i = 0; i < tokens.size(); ++i) {
            if (const uint32_t down = tokens[i] - block.row; down < block.rows) {
                grad.read({i / grad.height(), i % grad.height(), block.col, 1, block.cols}, row.data(), block.cols);
                std::transform(row.data(), row.data() + block.cols, sums + down * stride, sums + down * stride,
                               std::plus());
            }
        }
    });
}

std::string_view ComplexGradients::name() const {
    constexpr std::array kNames{"abs_bw",        "angle_bw", "real_bw", "imag_bw", "conj_bw", "polar_bw",
                                "reciprocal_bw", "add_bw",   "sub_bw",  "mul_bw",  "div_bw"};
    return kNames.at(static_cast<size_t>(op));
}

Tensors ComplexGradients::compose() const {
    using Parts = std::array<Tensor, 2>;
    const auto by = [&](Of rule, const Parts& g, const Parts& z, float scale, DataType dtype) {
        const auto part = [&](bool is_real) {
            return map_values<4>(name(), {g[0], g[1], z[0], z[1]}, dtype, memory_config, std::nullopt,
                                 [rule, scale, is_real](double gr, double gi, double zr, double zi) {
                                     const Complex value = complex_gradient(rule, {gr, gi}, {zr, zi});
                                     return scale * (is_real ? value.real() : value.imag());
                                 });
        };
        return Parts{part(true), part(false)};
    };
    const DataType dtype = grad[0].dtype();
    const Parts first = by(op, grad, op < Of::Add ? a : b, 1, dtype);
    if (op < Of::Add) {
        return {first[0], first[1]};
    }
    const Parts second = op == Of::Div   ? by(Of::Reciprocal, by(Of::Mul, grad, a, 1, DataType::FLOAT32), b, 1, dtype)
                         : op == Of::Mul ? by(op, grad, a, 1, dtype)
                                         : by(op, grad, b, op == Of::Add ? alpha : -alpha, dtype);
    return {first[0], first[1], second[0], second[1]};
}

Tensors ComplexGradients::plan(Planner& card) const {
    Tensors results = fused_results(card, *this, memory_config.value_or(a[0].memory_config()));
    card.program("BinaryNgDeviceOperation", card.all_cores()).only_moves().tiles(6, grad[0].dtype());
    return results;
}

}  // namespace tilework
