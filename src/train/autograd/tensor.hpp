#pragma once

#include <memory>
#include <optional>

#include "tilework/train/autograd/autocast_tensor.hpp"
#include "tilework/train/autograd/graph.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace autograd {

/// A value with its gradient, and the node of the op that made it.
class Tensor : public std::enable_shared_from_this<Tensor> {
public:
    Tensor() = default;
    explicit Tensor(const ttnn::Tensor& value, bool requires_grad = false)
        : value_(value), requires_grad_(requires_grad) {}

    void set_value(const ttnn::Tensor& value) {
        value_.set_tensor(value);
        is_known_alike_ = false;
    }
    const ttnn::Tensor& get_value(PreferredPrecision precision = PreferredPrecision::HALF) const {
        return value_.get_tensor(precision);
    }
    const ttnn::Shape& get_shape() const { return value_.unsettled().logical_shape(); }
    uint32_t get_rank() const { return get_shape().rank(); }

    const AutocastTensor& autocast() const { return value_; }
    AutocastTensor& autocast() { return value_; }

    /// Whether it is a model's weight: a module or an optimizer has it, or a backward pass has reached it. A tensor
    /// that only carries a number through `synchronize_gradients` is not.
    bool is_weight() const { return is_weight_; }
    void mark_as_weight() { is_weight_ = true; }
    /// Whether the ranks have compared it since its value was set.
    bool is_known_alike() const { return is_known_alike_; }
    void set_known_alike(bool is_known) { is_known_alike_ = is_known; }

    /// A gradient may share its memory with another tensor's, so replace it and never write to it in place.
    /// Setting a default-constructed one clears it.
    void set_grad(const ttnn::Tensor& grad);
    /// Does nothing unless the tensor requires a gradient.
    void add_grad(const ttnn::Tensor& grad);
    const ttnn::Tensor& get_grad() const { return grad_; }
    ttnn::Tensor& get_grad() { return grad_; }
    bool is_grad_initialized() const { return grad_.is_allocated(); }

    void set_requires_grad(bool requires_grad) { requires_grad_ = requires_grad; }
    bool get_requires_grad() const { return requires_grad_; }

    void set_node(const std::optional<NodeId>& node);
    void clean_node() { node_.reset(); }
    const std::optional<NodeId>& get_node() const { return node_; }

    /// Adds to the gradient of everything that this depends on, starting from its own gradient or else from ones.
    void backward(bool retain_graph = false);

private:
    AutocastTensor value_;
    ttnn::Tensor grad_;
    bool requires_grad_ = false;
    bool is_weight_ = false;
    bool is_known_alike_ = false;
    std::optional<NodeId> node_;
};

using TensorPtr = std::shared_ptr<Tensor>;

inline TensorPtr create_tensor() { return std::make_shared<Tensor>(); }
inline TensorPtr create_tensor(const ttnn::Tensor& value, bool requires_grad = false) {
    return std::make_shared<Tensor>(value, requires_grad);
}

}  // namespace autograd
}  // namespace ttml

#pragma GCC visibility pop
