#pragma once

#include "tilework/train/ops/optional.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace ops {

/// softmax(query key^T / sqrt(D)) value, for query [B, heads, S, D], and key and value [B, groups, T, D]. A mask
/// [B or 1, heads or 1, S, T] is zero where a key is hidden; with none, attention is causal. A query that sees no key
/// gives zeros.
autograd::TensorPtr scaled_dot_product_attention(const autograd::TensorPtr& query, const autograd::TensorPtr& key,
                                                 const autograd::TensorPtr& value,
                                                 const autograd::OptionalTensorPtr& mask = nullptr);

/// The same, except that with no mask every query sees every key.
autograd::TensorPtr scaled_dot_product_attention_composite(const autograd::TensorPtr& query,
                                                           const autograd::TensorPtr& key,
                                                           const autograd::TensorPtr& value,
                                                           const autograd::OptionalTensorPtr& mask = nullptr);

}  // namespace ops
}  // namespace ttml

namespace tilework {

// The two passes, on plain tensors. `causal` counts only with no mask.
Tensor attention_result(const Tensor& q, const Tensor& k, const Tensor& v, const OptionalTensor& mask, bool causal);
std::array<Tensor, 3> attention_gradients(const Tensor& q, const Tensor& k, const Tensor& v, const OptionalTensor& mask,
                                          bool causal, const Tensor& grad);

}  // namespace tilework

#pragma GCC visibility pop
