#pragma once

#include "tilework/train/autograd/tensor.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace autograd {

/// An input that may be left out, in any of the ways that upstream's callers say so.
struct OptionalTensorPtr : TensorPtr {
    OptionalTensorPtr(TensorPtr tensor) : TensorPtr(std::move(tensor)) {}
    OptionalTensorPtr(const std::optional<TensorPtr>& tensor) : TensorPtr(tensor.value_or(nullptr)) {}
    OptionalTensorPtr(std::nullopt_t /*none*/) {}
    OptionalTensorPtr(std::nullptr_t /*none*/) {}
};

}  // namespace autograd
}  // namespace ttml

#pragma GCC visibility pop
