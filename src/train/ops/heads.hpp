#pragma once

#include <tuple>

#include "tilework/train/autograd/tensor.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace ops {

using QueryKeyValue = std::tuple<autograd::TensorPtr, autograd::TensorPtr, autograd::TensorPtr>;

/// From [B, 1, S, 3 * heads * D] to three of [B, heads, S, D].
QueryKeyValue heads_creation(const autograd::TensorPtr& qkv, uint32_t num_heads);

/// From qs [B, 1, S, heads * D] and kvs [B, 1, S, 2 * groups * D], which holds all the keys and then all the values.
QueryKeyValue grouped_heads_creation(const autograd::TensorPtr& qs, const autograd::TensorPtr& kvs, uint32_t num_heads,
                                     uint32_t num_groups);

/// From [B, heads, S, D] to [B, 1, S, heads * D].
autograd::TensorPtr heads_fusion(const autograd::TensorPtr& x);

}  // namespace ops
}  // namespace ttml

#pragma GCC visibility pop
