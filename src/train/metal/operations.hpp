#pragma once

#include <tuple>

#include "tilework/ops/types.hpp"

// The ops for which tt-train has kernels of its own, on plain tensors. Each is made here of other ops, so the
// programs and the temporary tensors are not a card's. Results are bfloat16.

#pragma GCC visibility push(default)

namespace ttml::metal {

using ttnn::Tensor;
using Results = std::vector<std::optional<Tensor>>;

enum class AttentionMaskType : uint8_t { None, Causal, Arbitrary };
enum class StochasticRounding : bool { Disabled, Enabled };

/// For logits [B, 1, S, classes] and classes [B, S], the loss of each row.
Tensor cross_entropy_fw(const Tensor& input, const Tensor& target);
Tensor cross_entropy_bw(const Tensor& input, const Tensor& target, const Tensor& grad, float scaler);

Tensor softmax(const Tensor& input, int32_t dim);
Tensor softmax_backward(const Tensor& softmax_output, const Tensor& grad, int32_t dim,
                        const std::optional<ttnn::CoreRangeSet>& sub_core_grids = std::nullopt);
Tensor silu_bw(const Tensor& input, const Tensor& grad);
Tensor swiglu_fw(const Tensor& input, const Tensor& w1, const Tensor& w2, const Tensor& w3);

/// The result and, if asked, each row's mean and reciprocal deviation.
Results layernorm_fw(const Tensor& input, const Tensor& gamma, const Tensor& beta, float epsilon = 1e-5F,
                     bool return_mean_rstd = false);
/// The gradients of the input, gamma and beta.
Results layernorm_bw(const Tensor& input, const Tensor& gamma, const Tensor& mean, const Tensor& rstd,
                     const Tensor& grad);
/// The result and, if asked, each row's root mean square.
Results rmsnorm_fw(const Tensor& input, const Tensor& gamma, bool return_intermediates = true, float epsilon = 1e-6F);
/// The gradients of the input and gamma.
Results rmsnorm_bw(const Tensor& input, const Tensor& gamma, const Tensor& rms, const Tensor& grad);

/// The result and, if asked, [B, heads, S, 64] with each row's largest score in column 0 and the reciprocal of its
/// sum of exponentials in column 32.
Results sdpa_fw(const Tensor& query, const Tensor& key, const Tensor& value,
                AttentionMaskType mask_type = AttentionMaskType::Causal,
                const std::optional<Tensor>& mask = std::nullopt, float dropout_probability = 0,
                bool return_intermediates = false);
/// The gradients of the query, the key and the value.
std::tuple<Tensor, Tensor, Tensor> sdpa_bw(const Tensor& grad_output, const Tensor& attn_output, const Tensor& query,
                                           const Tensor& key, const Tensor& value, const Tensor& intermediates,
                                           AttentionMaskType mask_type = AttentionMaskType::Arbitrary,
                                           const std::optional<Tensor>& attn_mask = std::nullopt,
                                           float dropout_probability = 0);

// These update the parameter and the moments in place.
Tensor adamw(const Tensor& param, const Tensor& grad, const Tensor& exp_avg, const Tensor& exp_avg_sq,
             const std::optional<Tensor>& max_exp_avg_sq, float lr, float beta1, float beta2, float beta1_pow,
             float beta2_pow, float epsilon, float weight_decay,
             StochasticRounding stochastic_rounding = StochasticRounding::Disabled);
Tensor sgd(const Tensor& param, const Tensor& grad, float lr, float momentum, float dampening, float weight_decay,
           bool nesterov, const std::optional<Tensor>& momentum_buffer);

/// A program that does nothing, so that its name marks a place in a profile.
Tensor profiler_no_op(const Tensor& input, const std::string& identifier);

}  // namespace ttml::metal

#pragma GCC visibility pop
