#pragma once

#include "tilework/train/autograd/tensor.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace ops {

autograd::TensorPtr relu(const autograd::TensorPtr& tensor);
/// The exact form, with erf.
autograd::TensorPtr gelu(const autograd::TensorPtr& tensor);
autograd::TensorPtr silu(const autograd::TensorPtr& tensor, bool use_composite_bw = false);

autograd::TensorPtr log_softmax(const autograd::TensorPtr& tensor, int dim);
inline autograd::TensorPtr log_softmax_moreh(const autograd::TensorPtr& tensor, int dim) {
    return log_softmax(tensor, dim);
}

/// Zeroes values with `probability` and scales the rest up. The seed comes from the context's generator, and with
/// `use_per_device_seed` each chip drops different values.
autograd::TensorPtr dropout(const autograd::TensorPtr& tensor, float probability, bool use_per_device_seed = true);

}  // namespace ops
}  // namespace ttml

#pragma GCC visibility pop
