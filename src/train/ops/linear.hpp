#pragma once

#include "tilework/train/ops/optional.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace ops {

/// tensor [..., in] times the transpose of weight [1, 1, out, in], plus bias [1, 1, 1, out].
autograd::TensorPtr linear_op(const autograd::TensorPtr& tensor, const autograd::TensorPtr& weight,
                              const autograd::OptionalTensorPtr& bias = nullptr);

/// Adds to the three gradients from that of `out`. On a card the two differ in their kernels.
void ttnn_linear_backward(const autograd::TensorPtr& tensor, const autograd::TensorPtr& weight,
                          const autograd::TensorPtr& bias, const autograd::TensorPtr& out);
inline constexpr auto& moreh_linear_backward = ttnn_linear_backward;

/// The operands' batch dimensions are equal, or one's are all 1.
autograd::TensorPtr matmul_op(const autograd::TensorPtr& a, const autograd::TensorPtr& b, bool transpose_a = false,
                              bool transpose_b = false);

/// (silu(tensor w1) * (tensor w3)) w2. These weights are [1, 1, in, out].
autograd::TensorPtr swiglu(const autograd::TensorPtr& tensor, const autograd::TensorPtr& w1,
                           const autograd::TensorPtr& w2, const autograd::TensorPtr& w3);

}  // namespace ops
}  // namespace ttml

namespace tilework {

/// The backward pass of `matmul_op`, for the values `x` and `y` that the operands had.
void add_product_grads(const autograd::TensorPtr& a, const autograd::TensorPtr& b, const Tensor& x, const Tensor& y,
                       bool transpose_a, bool transpose_b, const Tensor& grad);

}  // namespace tilework

#pragma GCC visibility pop
