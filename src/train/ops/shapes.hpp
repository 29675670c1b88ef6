#pragma once

#include "tilework/train/autograd/tensor.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace ops {

/// Of all the values, as [1, 1, 1, 1].
autograd::TensorPtr sum(const autograd::TensorPtr& tensor);
autograd::TensorPtr mean(const autograd::TensorPtr& tensor);

/// Repeats a first dimension of 1.
autograd::TensorPtr broadcast_batch(const autograd::TensorPtr& tensor, uint32_t new_batch_dim);
autograd::TensorPtr reshape(const autograd::TensorPtr& tensor, std::span<const uint32_t> shape);

}  // namespace ops
}  // namespace ttml

namespace tilework {

/// `scale` times the sums over what broadcasting `shape` would repeat, in the precision that the tensor was given.
autograd::TensorPtr scaled_sum(const autograd::TensorPtr& tensor, const Shape& shape, float scale);

/// The first rows of each matrix.
autograd::TensorPtr leading_rows(const autograd::TensorPtr& tensor, uint32_t rows);

}  // namespace tilework

#pragma GCC visibility pop
