#include "tilework/train/metal/operations.hpp"

#include <cmath>

#include "tilework/ops/backward/gradients.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/triangles.hpp"
#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/movement/rearrange.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/normalization/softmax.hpp"
#include "tilework/ops/reduction/reduction.hpp"
#include "tilework/train/core/compute_kernel_config.hpp"
#include "tilework/train/ops/ops.hpp"
#include "tilework/train/ops/support.hpp"
#include "tilework/train/optimizers/fused_optimizer.hpp"

namespace tilework {
namespace {

using ttml::metal::AttentionMaskType;

template <class Formula, class... Operands>
Tensor formula_in(DataType dtype, Formula formula, const Operands&... operands) {
    return map_values<sizeof...(Operands)>("ttml::metal", {operands...}, dtype, DRAM_MEMORY_CONFIG, std::nullopt,
                                           formula);
}

template <class Formula, class... Operands>
Tensor exactly(Formula formula, const Operands&... operands) {
    return formula_in(DataType::FLOAT32, formula, operands...);
}

template <class Formula, class... Operands>
Tensor in_bfloat16(Formula formula, const Operands&... operands) {
    return formula_in(DataType::BFLOAT16, formula, operands...);
}

Tensor as_bfloat16(const Tensor& tensor) { return ttnn::typecast(tensor, DataType::BFLOAT16); }

Tensor sums_along(const Tensor& tensor, int dim, float scale = 1) {
    Shape shape = tensor.logical_shape();
    shape[dim] = 1;
    return sum_to_shape(tensor, shape, scale);
}

Tensor row_means(const Tensor& tensor) {
    return sums_along(tensor, -1, 1 / static_cast<float>(tensor.logical_shape()[-1]));
}

/// What both norms' gradients share. `unit` is the normalized input, and `factor` what each row was scaled by.
ttml::metal::Results norm_gradients(const Tensor& unit, const Tensor& gamma, const Tensor& factor, const Tensor& grad,
                                    bool subtracts_mean) {
    require_row("the norm's gradient", "gamma", gamma, unit.logical_shape()[-1]);
    const Tensor scaled = exactly(std::multiplies<>(), grad, gamma);
    const Tensor along = row_means(exactly(std::multiplies<>(), scaled, unit));
    const Operand mean = subtracts_mean ? Operand(row_means(scaled)) : Operand(0);
    return {in_bfloat16([](double g, double m, double u, double a, double f) { return (g - m - u * a) * f; }, scaled,
                        mean, unit, along, factor),
            as_bfloat16(sum_to_shape(exactly(std::multiplies<>(), grad, unit), gamma.logical_shape()))};
}

OptionalTensor checked_mask(std::string_view op, AttentionMaskType type, const OptionalTensor& mask, float dropout) {
    CARD_REQUIRES(dropout == 0, "{}: a card's kernel has no dropout, but the probability is {}", op, dropout);
    CARD_REQUIRES(mask.has_value() == (type == AttentionMaskType::Arbitrary),
                  "{}: a mask is given with AttentionMaskType::Arbitrary, and only then", op);
    return mask;
}

Tensor softmax_statistics(const Tensor& query, const Tensor& key, const OptionalTensor& mask, bool is_causal) {
    const Shape& shape = query.logical_shape();
    const Tensor keys = ttnn::repeat_interleave(key, shape[1] / key.logical_shape()[1], 1);
    const Tensor products = ttnn::matmul(query, keys, false, true, std::nullopt, DataType::FLOAT32, std::nullopt,
                                         std::nullopt, ttml::core::ComputeKernelConfig::matmul());
    Operand shown = mask ? Operand(*mask) : Operand(1);
    if (is_causal) {
        shown = ttnn::tril(ttnn::ones({1, 1, shape[2], shape[2]}, DataType::BFLOAT16, Layout::TILE, *query.device()));
    }
    const Tensor scores =
        exactly([scale = 1 / std::sqrt(shape[3])](double product,
                                                  double is_shown) { return is_shown != 0 ? product * scale : -1e9; },
                products, shown);
    const Tensor largest = ttnn::max(scores, -1, true);
    const Tensor total =
        sums_along(exactly([](double x, double top) { return std::exp(x - top); }, scores, largest), -1);
    const auto in_first_column = [](const Tensor& column) {
        return ttnn::pad(column, {{0, 0}, {0, 0}, {0, 0}, {0, kTileSide - 1}}, 0);
    };
    return ttnn::concat({in_first_column(as_bfloat16(largest)),
                         in_first_column(in_bfloat16([](double sum) { return 1 / sum; }, total))},
                        3);
}

struct ProfileMarker {
    static constexpr OpInfo kOp{.name = "profiler_no_op"};
    Tensor input;
    std::string identifier;
    TILEWORK_ARGUMENTS(input, identifier)

    Tensor results() const { return input; }
    Tensor plan(Planner& card) const {
        card.program("ProfilerNoopOperation " + identifier, card.cores_for(1));
        return input;
    }
    void run(const Run& /*run*/) const {}
};

}  // namespace
}  // namespace tilework

namespace ttml::metal {

using namespace tilework;
using autograd::create_tensor;

Tensor cross_entropy_fw(const Tensor& input, const Tensor& target) {
    return ops::cross_entropy_loss(create_tensor(input), create_tensor(target), ops::NONE)->get_value();
}

Tensor cross_entropy_bw(const Tensor& input, const Tensor& target, const Tensor& grad, float scaler) {
    return ttnn::multiply(cross_entropy_gradient(input, target, scaler), grad);
}

Tensor softmax(const Tensor& input, int32_t dim) {
    return ttnn::softmax(input, dim, std::nullopt, core::ComputeKernelConfig::precise());
}

Tensor softmax_backward(const Tensor& softmax_output, const Tensor& grad, int32_t dim,
                        const std::optional<CoreRangeSet>& sub_core_grids) {
    require_on_device("softmax_backward", grad);
    const CoreCoord grid = grad.device()->compute_with_storage_grid_size();
    CARD_REQUIRES(
        !sub_core_grids || CoreRangeSet(CoreRange({0, 0}, {grid.x - 1, grid.y - 1})).contains(*sub_core_grids),
        "softmax_backward: sub_core_grids must be among the chip's {} by {} cores", grid.x, grid.y);
    const Tensor along = sums_along(exactly(std::multiplies<>(), softmax_output, grad), dim);
    return formula_in(
        softmax_output.dtype(), [](double y, double g, double a) { return y * (g - a); }, softmax_output, grad, along);
}

Tensor silu_bw(const Tensor& input, const Tensor& grad) {
    return launch(Gradients{&gradient_rule("silu_bw"), grad, input}).front().value_or(Tensor());
}

Tensor swiglu_fw(const Tensor& input, const Tensor& w1, const Tensor& w2, const Tensor& w3) {
    return ops::swiglu(create_tensor(input), create_tensor(w1), create_tensor(w2), create_tensor(w3))->get_value();
}

Results layernorm_fw(const Tensor& input, const Tensor& gamma, const Tensor& beta, float epsilon,
                     bool return_mean_rstd) {
    require_row("layernorm_fw", "gamma", gamma, input.logical_shape()[-1]);
    require_row("layernorm_fw", "beta", beta, input.logical_shape()[-1]);
    const Tensor mean = row_means(exactly([](double x) { return x; }, input));
    const Tensor variance = row_means(exactly([](double x, double m) { return (x - m) * (x - m); }, input, mean));
    const Tensor rstd = exactly([epsilon](double v) { return 1 / std::sqrt(v + epsilon); }, variance);
    const Tensor result =
        in_bfloat16([](double x, double m, double r, double g, double b) { return (x - m) * r * g + b; }, input, mean,
                    rstd, gamma, beta);
    return return_mean_rstd ? Results{result, as_bfloat16(mean), as_bfloat16(rstd)}
                            : Results{result, std::nullopt, std::nullopt};
}

Results layernorm_bw(const Tensor& input, const Tensor& gamma, const Tensor& mean, const Tensor& rstd,
                     const Tensor& grad) {
    const Tensor unit = exactly([](double x, double m, double r) { return (x - m) * r; }, input, mean, rstd);
    Results grads = norm_gradients(unit, gamma, rstd, grad, true);
    grads.emplace_back(sum_to_shape(grad, gamma.logical_shape()));
    return grads;
}

Results rmsnorm_fw(const Tensor& input, const Tensor& gamma, bool return_intermediates, float epsilon) {
    Results results{ops::rmsnorm(create_tensor(input), create_tensor(gamma), epsilon)->get_value(), std::nullopt};
    if (return_intermediates) {
        results[1] = in_bfloat16([epsilon](double square) { return std::sqrt(square + epsilon); },
                                 row_means(exactly([](double x) { return x * x; }, input)));
    }
    return results;
}

Results rmsnorm_bw(const Tensor& input, const Tensor& gamma, const Tensor& rms, const Tensor& grad) {
    return norm_gradients(exactly(std::divides<>(), input, rms), gamma, exactly([](double r) { return 1 / r; }, rms),
                          grad, false);
}

Results sdpa_fw(const Tensor& query, const Tensor& key, const Tensor& value, AttentionMaskType mask_type,
                const std::optional<Tensor>& mask, float dropout_probability, bool return_intermediates) {
    const bool is_causal = mask_type == AttentionMaskType::Causal;
    Results results{
        attention_result(query, key, value, checked_mask("sdpa_fw", mask_type, mask, dropout_probability), is_causal),
        std::nullopt};
    if (return_intermediates) {
        results[1] = softmax_statistics(query, key, mask, is_causal);
    }
    return results;
}

std::tuple<Tensor, Tensor, Tensor> sdpa_bw(const Tensor& grad_output, const Tensor& attn_output, const Tensor& query,
                                           const Tensor& key, const Tensor& value, const Tensor& intermediates,
                                           AttentionMaskType mask_type, const std::optional<Tensor>& attn_mask,
                                           float dropout_probability) {
    // The weights are computed again here, but a card reads both.
    Shape statistics = query.logical_shape();
    statistics[-1] = 2 * kTileSide;
    CARD_REQUIRES(
        attn_output.logical_shape() == grad_output.logical_shape() && intermediates.logical_shape() == statistics,
        "sdpa_bw: attn_output must be {} and intermediates {}, but they are {} and {}", grad_output.logical_shape(),
        statistics, attn_output.logical_shape(), intermediates.logical_shape());
    const std::array grads =
        attention_gradients(query, key, value, checked_mask("sdpa_bw", mask_type, attn_mask, dropout_probability),
                            mask_type == AttentionMaskType::Causal, grad_output);
    return {grads[0], grads[1], grads[2]};
}

Tensor adamw(const Tensor& param, const Tensor& grad, const Tensor& exp_avg, const Tensor& exp_avg_sq,
             const std::optional<Tensor>& max_exp_avg_sq, float lr, float beta1, float beta2, float beta1_pow,
             float beta2_pow, float epsilon, float weight_decay, StochasticRounding stochastic_rounding) {
    TILEWORK_REQUIRES(stochastic_rounding == StochasticRounding::Disabled,
                      "metal::adamw: stochastic rounding is not implemented");
    std::vector moments{exp_avg, exp_avg_sq};
    if (max_exp_avg_sq) {
        moments.push_back(*max_exp_avg_sq);
    }
    update_tensors(
        {param}, moments, grad,
        AdamWRule{1 - lr * weight_decay, beta1, beta2, epsilon, lr / (1 - beta1_pow), 1 / std::sqrt(1 - beta2_pow)});
    return param;
}

Tensor sgd(const Tensor& param, const Tensor& grad, float lr, float momentum, float dampening, float weight_decay,
           bool nesterov, const std::optional<Tensor>& momentum_buffer) {
    CARD_REQUIRES(momentum == 0 || momentum_buffer, "metal::sgd: a momentum needs its buffer");
    update_tensors({param}, momentum != 0 ? std::vector{momentum_buffer.value()} : std::vector<Tensor>(), grad,
                   SgdRule{lr, momentum, 1 - dampening, weight_decay, nesterov});
    return param;
}

Tensor profiler_no_op(const Tensor& input, const std::string& identifier) {
    return launch(ProfileMarker{input, identifier});
}

}  // namespace ttml::metal
