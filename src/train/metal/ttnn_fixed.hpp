#pragma once

#include "tilework/ops/types.hpp"

// TT-NN's ops with the settings that tt-train gives them. They record no gradient.

#pragma GCC visibility push(default)

namespace ttml::ttnn_fixed {

using ttnn::Tensor;

Tensor sum_moreh(const Tensor& t, int dim, bool keep_dim);
Tensor sum_ttnn(const Tensor& t, int dim, bool keep_dim);
Tensor mean_moreh(const Tensor& t, int dim, bool keep_dim);
Tensor mean_ttnn(const Tensor& t, int dim, bool keep_dim);
inline Tensor sum_over_dim(const Tensor& t, uint32_t dim) { return sum_moreh(t, static_cast<int>(dim), true); }
inline Tensor sum_over_batch(const Tensor& t) { return sum_over_dim(t, 0); }

Tensor softmax(const Tensor& t, int dim);
Tensor log_softmax(const Tensor& t, int dim);
Tensor divide(const Tensor& a, const Tensor& b);
/// As `ops::sample_op`.
Tensor sample(const Tensor& t, float temperature, uint32_t seed,
              const std::optional<Tensor>& logits_padding_mask = std::nullopt);

Tensor to_l1_interleaved(const Tensor& t);
Tensor to_dram_interleaved(const Tensor& t);

Tensor matmul(const Tensor& a, const Tensor& b, bool transpose_a = false, bool transpose_b = false);
/// The gradients of `a` and `b`.
std::pair<Tensor, Tensor> matmul_backward(const Tensor& a, const Tensor& b, const Tensor& out_grad,
                                          bool transpose_a = false, bool transpose_b = false);

}  // namespace ttml::ttnn_fixed

#pragma GCC visibility pop
