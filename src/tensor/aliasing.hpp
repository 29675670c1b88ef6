#pragma once

#include "tilework/tensor/tensor.hpp"

// Tensors that lie on the same device memory. A view of a part has a buffer of its own, inside its owner's.

namespace tilework {

enum class Aliasing : uint8_t { None, Partial, Whole };

/// How much device memory two tensors have in common.
Aliasing aliasing_of(const Tensor& a, const Tensor& b);

/// A tensor on `whole`'s memory, from `offset` bytes past its address on. Deallocating either by force frees both.
Tensor view_at(const Tensor& whole, TensorSpec spec, uint64_t offset);

/// The buffer that was allocated for a device tensor, or for the one that it is a view of.
const std::shared_ptr<Buffer>& allocation_under(const Tensor& tensor);

}  // namespace tilework
