#pragma once

#include "tilework/train/autograd/tensor.hpp"

#pragma GCC visibility push(default)

// These broadcast as NumPy does. An operand that is not a TensorPtr is a constant.
namespace ttml {
namespace ops {

autograd::TensorPtr add(const autograd::TensorPtr& a, const autograd::TensorPtr& b);
autograd::TensorPtr sub(const autograd::TensorPtr& a, const autograd::TensorPtr& b);
autograd::TensorPtr mul(const autograd::TensorPtr& a, const autograd::TensorPtr& b);
autograd::TensorPtr mul(const autograd::TensorPtr& a, float b);
autograd::TensorPtr div(const autograd::TensorPtr& a, const autograd::TensorPtr& b);
/// Equal operands share the gradient.
autograd::TensorPtr min(const autograd::TensorPtr& a, const autograd::TensorPtr& b);
autograd::TensorPtr max(const autograd::TensorPtr& a, const autograd::TensorPtr& b);

inline autograd::TensorPtr add(const autograd::TensorPtr& a, const ttnn::Tensor& b) {
    return add(a, autograd::create_tensor(b));
}
inline autograd::TensorPtr add(const autograd::TensorPtr& a, const autograd::AutocastTensor& b) {
    return add(a, b.get_tensor());
}

inline autograd::TensorPtr operator+(const autograd::TensorPtr& a, const autograd::TensorPtr& b) { return add(a, b); }
inline autograd::TensorPtr operator+(const autograd::TensorPtr& a, const ttnn::Tensor& b) { return add(a, b); }
inline autograd::TensorPtr operator+(const autograd::TensorPtr& a, const autograd::AutocastTensor& b) {
    return add(a, b);
}
inline autograd::TensorPtr operator-(const autograd::TensorPtr& a, const autograd::TensorPtr& b) { return sub(a, b); }
inline autograd::TensorPtr operator*(const autograd::TensorPtr& a, const autograd::TensorPtr& b) { return mul(a, b); }
inline autograd::TensorPtr operator*(const autograd::TensorPtr& a, float b) { return mul(a, b); }
inline autograd::TensorPtr operator/(const autograd::TensorPtr& a, const autograd::TensorPtr& b) { return div(a, b); }

}  // namespace ops

// Where argument-dependent lookup finds them.
namespace autograd {
// NOLINTBEGIN(misc-unused-using-decls)
using ops::operator+;
using ops::operator-;
using ops::operator*;
using ops::operator/;
// NOLINTEND(misc-unused-using-decls)
}  // namespace autograd
}  // namespace ttml

#pragma GCC visibility pop
