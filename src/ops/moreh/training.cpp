#include "tilework/ops/moreh/training.hpp"

#include <cmath>

#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/moreh/steps.hpp"
#include "tilework/ops/operands.hpp"

namespace tilework::moreh {
namespace {

/// Gives its input, unless that is infinite or NaN.
struct FiniteNorm {
    static constexpr OpInfo kOp{.name = "moreh_clip_grad_norm"};
    Tensor norm;
    TILEWORK_ARGUMENTS(norm)

    Tensor results() const { return norm; }
    Tensor plan(Planner& /*card*/) const { return norm; }
    void run(const Run& run) const {
        CARD_REQUIRES(std::isfinite(read_numbers(run[norm]).front()),
                      "The total norm of the gradients is non-finite, so it cannot be clipped");
    }
};

/// For scores [N, C, ...], the float32 [N, C, rest] that has each target's weight at its class, and zeros elsewhere.
struct TargetWeights {
    static constexpr OpInfo kOp{.name = "nll_loss"};
    Tensor targets;
    OptionalTensor weights;
    Shape scores;
    int32_t ignored;
    TILEWORK_ARGUMENTS(targets, weights, scores, ignored)

    Tensor results() const {
        CARD_REQUIRES(
            scores.rank() >= 2 && targets.logical_volume() * scores[1] == scores.volume() && scores.volume() != 0,
            "the targets {} do not suit the scores {}", targets.logical_shape(), scores);
        CARD_REQUIRES(targets.dtype() == DataType::INT32, "the targets must be int32, but are {}", targets.dtype());
        CARD_REQUIRES(!weights || weights->logical_volume() == scores[1],
                      "there must be a weight for each of {} classes", scores[1]);
        const Shape shape(std::array<uint64_t, 3>{scores[0], scores[1], targets.logical_volume() / scores[0]});
        return make_output(kOp.name, targets, {shape, DataType::FLOAT32, Layout::TILE}, std::nullopt);
    }
    Tensor plan(Planner& /*card*/) const { return results(); }
    void run(const Run& run) const {
        const Pages& out = run.result();
        const std::vector<double> classes = read_numbers(run[targets]);
        const std::vector<double> given = weights ? read_numbers(run[*weights]) : std::vector<double>(scores[1], 1);
        for (const double target : classes) {
            TT_FATAL(target == ignored || (target >= 0 && target < scores[1]), "the target {} is not one of {} classes",
                     target, scores[1]);
        }
        write_numbers(out, [&](uint64_t matrix, uint32_t row, uint32_t col) {
            const double target = classes[matrix * out.width() + col];
            return target == row && target != ignored ? given[row] : 0;
        });
    }
};

Tensor loss_gradient(const Tensor& weights, const Tensor& grad, const Tensor& output) {
    return delivered(ttnn::multiply(weights, ttnn::neg(grad)), output.dtype(), output);
}

}  // namespace

template <bool kIsDecoupled>
Tensors Adam<kIsDecoupled>::compose() const {
    using namespace ttnn;
    const Adam presets{};
    const auto value = [&](std::optional<float> Adam::* member) -> double {
        return (this->*member).value_or((presets.*member).value_or(0));
    };
    const double rate = value(&Adam::lr);
    const double first = value(&Adam::beta1);
    const double second = value(&Adam::beta2);
    const double decay = value(&Adam::weight_decay);
    const Tensor weights = widened(param_in);
    const Tensor g = kIsDecoupled ? widened(grad) : add(multiply(weights, decay), grad);
    const Tensor average = add(multiply(widened(exp_avg_in), first), multiply(g, 1 - first));
    const Tensor squares = add(multiply(widened(exp_avg_sq_in), second), multiply(square(g), 1 - second));
    const Tensor largest = gives()[3] ? maximum(squares, required(max_exp_avg_sq_in, "max_exp_avg_sq_in")) : squares;
    const Tensor spread = add(ttnn::sqrt(divide(largest, 1 - std::pow(second, step.value_or(0)))), value(&Adam::eps));
    const Tensor change = multiply(divide(average, spread), rate / (1 - std::pow(first, step.value_or(0))));
    const Tensor stepped = subtract(kIsDecoupled ? multiply(weights, 1 - rate * decay) : weights, change);
    const DataType dtype = param_in.dtype();
    Tensors made{delivered(stepped, dtype, param_out), delivered(average, dtype, exp_avg_out),
                 delivered(squares, dtype, exp_avg_sq_out)};
    if (gives()[3]) {
        made.push_back(delivered(largest, dtype, max_exp_avg_sq_out));
    }
    return made;
}

template <bool kIsDecoupled>
Tensors Adam<kIsDecoupled>::plan(Planner& card) const {
    return planned(card, *this, param_in, memory_config, 23, kNarrowFloats);
}

template struct Adam<false>;
template struct Adam<true>;

Tensors Sgd::compose() const {
    using namespace ttnn;
    CARD_REQUIRES(momentum_initialized.has_value(), "momentum_initialized must be given");
    const Tensor weights = widened(param_in);
    Tensor g = add(multiply(weights, weight_decay), grad);
    Tensor buffer = g;
    if (momentum != 0 && momentum_initialized == true) {
        buffer = add(multiply(widened(required(momentum_buffer_in, "momentum_buffer_in")), momentum),
                     multiply(g, 1 - dampening));
    }
    g = nesterov ? add(g, multiply(buffer, momentum)) : buffer;
    Tensors made{delivered(subtract(weights, multiply(g, lr)), param_in.dtype(), param_out)};
    if (momentum != 0) {
        made.push_back(delivered(buffer, param_in.dtype(), momentum_buffer_out));
    }
    return made;
}

Tensors Sgd::plan(Planner& card) const {
    return planned(card, *this, param_in, param_out_memory_config, 19, {DataType::BFLOAT16});
}

Tensor ClipGradNorm::compose() const {
    Tensor total;
    for (const Tensor& input : inputs) {
        const Tensor part = ttnn::reshape(ttnn::sum(ttnn::pow(ttnn::abs(widened(input)), norm_type)), Shape{1, 1});
        total = total.is_allocated() ? ttnn::add(total, part) : part;
    }
    Tensor norm = ttnn::pow(total, 1 / norm_type);
    norm = error_if_nonfinite ? launch(FiniteNorm{norm}) : norm;
    for (const Tensor& input : inputs) {
        map_values<2>(kOp.name, {input, norm}, input.dtype(), std::nullopt, input,
                      [most = max_norm](double x, double joint) { return x * std::min(most / (joint + 1e-6), 1.0); });
    }
    return delivered(norm, inputs.front().dtype(), total_norm);
}

Tensor ClipGradNorm::plan(Planner& card) const {
    for (const Tensor& input : inputs) {
        CARD_REQUIRES(input.logical_shape().rank() >= 4, "each tensor needs four dimensions, but one is {}",
                      input.logical_shape());
    }
    return planned(card, *this, inputs.front(), memory_config, 12);
}

Tensor NllLoss::compose() const {
    CARD_REQUIRES(reduction == "none" || reduction == "sum" || reduction == "mean",
                  "the reduction must be none, sum or mean, but is '{}'", reduction);
    const Shape& scores = input_tensor.logical_shape();
    const Tensor weights = launch(TargetWeights{target_tensor, weight_tensor, scores, ignore_index});
    // A log of zero for another class must not reach the sum.
    const Tensor terms = map_values<2>(kOp.name, {widened(input_tensor, weights.logical_shape()), weights},
                                       DataType::FLOAT32, std::nullopt, std::nullopt,
                                       [](double x, double weight) { return weight == 0 ? 0 : -x * weight; });
    if (reduction == "none") {
        std::vector<uint32_t> each(scores.begin(), scores.end());
        each.erase(each.begin() + 1);
        return delivered(
            ttnn::reshape(ttnn::sum(terms, 1, true), Shape(each).to_rank(std::max<size_t>(each.size(), 2))),
            input_tensor.dtype(), output_tensor);
    }
    Tensor loss = ttnn::reshape(ttnn::sum(terms), Shape{1, 1});
    if (reduction == "mean") {
        const Tensor divisor = ttnn::sum(weights);
        delivered(divisor, input_tensor.dtype(), required(divisor_tensor, "divisor_tensor"));
        loss = ttnn::divide(loss, divisor);
    }
    return delivered(loss, input_tensor.dtype(), output_tensor);
}

Tensor NllLoss::plan(Planner& card) const {
    return planned(card, *this, input_tensor, memory_config, reduction == "none" ? 9 : 10);
}

Tensor NllLossBackward::compose() const {
    const Tensor& output = required(input_grad_tensor, "input_grad_tensor");
    Tensor grad = widened(output_grad_tensor, {1, 1, 1});
    grad = divisor_tensor ? ttnn::divide(grad, widened(*divisor_tensor, {1, 1, 1})) : grad;
    TT_FATAL(divisor_tensor || !reduction_mean, "the gradient of a mean needs the divisor_tensor that the loss wrote");
    return loss_gradient(launch(TargetWeights{target_tensor, weight_tensor, output.logical_shape(), ignore_index}),
                         grad, output);
}

Tensor NllLossBackward::plan(Planner& card) const {
    return planned(card, *this, output_grad_tensor, memory_config, divisor_tensor ? 9 : 5);
}

Tensor NllLossUnreducedBackward::compose() const {
    const Tensor& output = required(input_grad_tensor, "input_grad_tensor");
    const Tensor weights = launch(TargetWeights{target_tensor, weight_tensor, output.logical_shape(), ignore_index});
    const Shape& shape = weights.logical_shape();
    return loss_gradient(weights, widened(output_grad_tensor, {shape[0], 1, shape[2]}), output);
}

Tensor NllLossUnreducedBackward::plan(Planner& card) const {
    const uint64_t held =
        target_tensor.logical_shape().rank() == 1 ? div_up(target_tensor.logical_volume(), kTileSide) : 1;
    return planned(card, *this, output_grad_tensor, memory_config, 4 + held);
}

}  // namespace tilework::moreh
