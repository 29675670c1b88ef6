#include "tilework/train/autograd/tensor.hpp"

#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/train/autograd/auto_context.hpp"

namespace ttml {
namespace autograd {

void Tensor::set_grad(const ttnn::Tensor& grad) {
    TT_FATAL(!grad.is_allocated() || grad.logical_shape() == get_shape(),
             "set_grad: the gradient is {} but the value is {}", grad.logical_shape(), get_shape());
    grad_ = grad;
}

void Tensor::add_grad(const ttnn::Tensor& grad) {
    if (requires_grad_) {
        TT_FATAL(grad.logical_shape() == get_shape(), "add_grad: the gradient is {} but the value is {}",
                 grad.logical_shape(), get_shape());
        grad_ = is_grad_initialized() ? ttnn::add(grad_, grad) : grad;
        mark_as_weight();
    }
}

void Tensor::set_node(const std::optional<NodeId>& node) {
    TT_FATAL(!node_ || !ctx().get_graph().contains(*node_),
             "set_node: the tensor is already the result of an op; call clean_node first");
    node_ = node;
    if (node) {
        ctx().get_graph().add_result(*node, weak_from_this());
    }
}

void Tensor::backward(bool retain_graph) {
    if (!node_) {
        TT_THROW(
            "backward: this tensor has no gradient function: none of its inputs requires a gradient, or it was made "
            "with GradMode::DISABLED");
    }
    if (!is_grad_initialized()) {
        grad_ = ttnn::ones_like(get_value());
    }
    const WithoutGradients unrecorded;
    ctx().get_graph().backward(*node_, *this, retain_graph);
}

}  // namespace autograd
}  // namespace ttml
