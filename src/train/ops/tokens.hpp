#pragma once

#include "tilework/train/ops/optional.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace ops {

/// The rows of weight [1, 1, V, E] for integer ids [B, 1, 1, S] or [B, S], as [B, 1, S, E].
autograd::TensorPtr embedding_op(const autograd::TensorPtr& tensor, const autograd::TensorPtr& weight);

/// Draws a column for each row from softmax(logits / temperature - mask), or takes the largest at a temperature of 0.
/// A seed of 0 is drawn from the context's generator. The result is uint32, and has no gradient.
autograd::TensorPtr sample_op(const autograd::TensorPtr& logits, float temperature, uint32_t seed,
                              const autograd::OptionalTensorPtr& logits_padding_mask = nullptr);

}  // namespace ops
}  // namespace ttml

#pragma GCC visibility pop
