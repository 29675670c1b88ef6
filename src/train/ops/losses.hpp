#pragma once

#include "tilework/train/autograd/tensor.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace ops {

/// A reduced loss is [1, 1, 1, 1]. A loss's FULL value is float32.
enum ReduceType : uint8_t { NONE, MEAN, SUM };

autograd::TensorPtr mse_loss(const autograd::TensorPtr& prediction, const autograd::TensorPtr& target,
                             ReduceType reduce = MEAN);

/// Logits [B, 1, S, classes] against integer classes [B, S], or against probabilities of the logits' shape.
/// Unreduced, it is [B, 1, S, 1].
autograd::TensorPtr cross_entropy_loss(const autograd::TensorPtr& prediction, const autograd::TensorPtr& target,
                                       ReduceType reduce = MEAN);

/// The same for log-probabilities.
autograd::TensorPtr nll_loss(const autograd::TensorPtr& prediction, const autograd::TensorPtr& target,
                             ReduceType reduce = MEAN);

}  // namespace ops
}  // namespace ttml

namespace tilework {

/// `scale` times the gradient of each row's cross entropy.
Tensor cross_entropy_gradient(const Tensor& logits, const Tensor& classes, float scale);

}  // namespace tilework

#pragma GCC visibility pop
