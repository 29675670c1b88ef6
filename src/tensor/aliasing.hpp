#pragma once

#include "tilework/tensor/tensor.hpp"

namespace tilework {

enum class Aliasing : uint8_t { None, Partial, Whole };

/// How much device memory two tensors have in common. A view of a part has a buffer of its own, inside its owner's.
inline Aliasing aliasing_of(const Tensor& a, const Tensor& b) {
    const Buffer* first = a.buffer();
    const Buffer* second = b.buffer();
    if (first == nullptr || second == nullptr || first->serial() != second->serial()) {
        return Aliasing::None;
    }
    if (first->address() == second->address() && first->size() == second->size()) {
        return Aliasing::Whole;
    }
    const bool is_apart = first->address() + first->aligned_size_per_bank() <= second->address() ||
                          second->address() + second->aligned_size_per_bank() <= first->address();
    return is_apart ? Aliasing::None : Aliasing::Partial;
}

}  // namespace tilework
