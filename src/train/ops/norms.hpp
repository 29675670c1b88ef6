#pragma once

#include "tilework/train/ops/optional.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace ops {

/// Over the last dimension, with an epsilon of 1e-6. `gamma` and `beta` are one row.
autograd::TensorPtr layernorm(const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma,
                              const autograd::OptionalTensorPtr& beta = nullptr);
autograd::TensorPtr rmsnorm(const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma, float epsilon);

// Other ways for a card to compute the same.
inline autograd::TensorPtr composite_layernorm(const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma,
                                               const autograd::OptionalTensorPtr& beta = nullptr) {
    return layernorm(tensor, gamma, beta);
}
inline autograd::TensorPtr layernorm_moreh(const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma,
                                           const autograd::TensorPtr& beta) {
    return layernorm(tensor, gamma, beta);
}
inline autograd::TensorPtr rmsnorm_composite(const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma,
                                             float epsilon) {
    return rmsnorm(tensor, gamma, epsilon);
}

}  // namespace ops
}  // namespace ttml

#pragma GCC visibility pop
