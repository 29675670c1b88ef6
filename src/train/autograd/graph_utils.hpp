#pragma once

#include "tilework/train/autograd/auto_context.hpp"

// For writing a differentiable op. Null tensors stand for inputs that were left out.

#pragma GCC visibility push(default)

namespace tilework {

/// Given the gradient of a result, adds to those of the inputs.
using Backward = std::function<void(const Tensor& grad)>;

/// Makes an op's result. If gradients are enabled and an input requires one, `backward` is recorded, to be called once
/// the result's gradient is complete; it is not called if none arrives.
autograd::TensorPtr differentiable(const Tensor& value, std::initializer_list<autograd::TensorPtr> inputs,
                                   Backward backward);

inline bool wants_grad(const autograd::TensorPtr& tensor) { return tensor != nullptr && tensor->get_requires_grad(); }

/// An input's HALF value. Throws, naming the op, unless it is a tensor of floats on a device.
const Tensor& float_value(std::string_view op, const autograd::TensorPtr& tensor);

std::vector<autograd::NodeId> nodes_of(std::initializer_list<autograd::TensorPtr> tensors);

}  // namespace tilework

namespace ttml {
namespace autograd {

template <class... Tensors>
std::vector<NodeId> get_links(const Tensors&... tensors) {
    return tilework::nodes_of({tensors...});
}

template <class... Tensors>
bool any_requires_grad(const Tensors&... tensors) {
    return (tilework::wants_grad(tensors) || ...);
}

/// The caller gives the node to `output->set_node`.
template <class... Tensors>
std::optional<NodeId> add_backward_node_always(GradFunction&& grad_function, const TensorPtr& output,
                                               const Tensors&... inputs) {
    output->set_requires_grad(true);
    return ctx().add_backward_node(std::move(grad_function), get_links(inputs...));
}

/// The same, if any input requires a gradient.
template <class... Tensors>
std::optional<NodeId> add_backward_node(GradFunction&& grad_function, const TensorPtr& output,
                                        const Tensors&... inputs) {
    output->set_requires_grad(false);
    return any_requires_grad(inputs...) ? add_backward_node_always(std::move(grad_function), output, inputs...)
                                        : std::nullopt;
}

}  // namespace autograd
}  // namespace ttml

#pragma GCC visibility pop
