#include "tilework/train/autograd/graph.hpp"

#include <utility>

#include "tilework/train/autograd/tensor.hpp"

namespace ttml {
namespace autograd {

NodeId Graph::add_node(GradFunction&& grad_function, std::span<const NodeId> links) {
    TT_FATAL(grad_function != nullptr, "add_backward_node: the gradient function is empty");
    Node node{std::move(grad_function)};
    for (const NodeId link : links) {
        if (contains(link)) {
            node.links.push_back(link.id_ - first_id_);
        }
    }
    nodes_.push_back(std::move(node));
    return NodeId(first_id_ + nodes_.size() - 1);
}

void Graph::add_result(NodeId node, std::weak_ptr<Tensor> result) {
    if (contains(node)) {
        nodes_[node.id_ - first_id_].results.push_back(std::move(result));
    }
}

void Graph::clear_results(const Node& node, const Tensor& kept) {
    for (const std::weak_ptr<Tensor>& weak : node.results) {
        if (const TensorPtr result = weak.lock(); result != nullptr && result.get() != &kept) {
            result->set_grad({});
        }
    }
}

void Graph::backward(NodeId root, const Tensor& start, bool retain) {
    TT_FATAL(contains(root), "backward: the graph that made this tensor is gone: reset_graph was called since");
    std::vector<bool> needed(root.id_ - first_id_ + 1);
    needed.back() = true;
    std::vector<size_t> order;
    for (size_t index = needed.size(); index-- > 0;) {
        if (needed[index]) {
            TT_FATAL(nodes_[index].grad_function != nullptr,
                     "backward: an earlier backward released this graph; give that one retain_graph = true");
            order.push_back(index);
            for (const size_t link : nodes_[index].links) {
                needed[link] = true;
            }
        }
    }
    for (const size_t index : order) {
        if (std::exchange(nodes_[index].has_run, true)) {
            clear_results(nodes_[index], start);
        }
    }
    // A user's function may add nodes, or reset the graph, while it runs.
    const size_t first_id = first_id_;
    for (const size_t index : order) {
        TT_FATAL(first_id_ == first_id, "backward: a gradient function reset the graph");
        GradFunction& stored = nodes_[index].grad_function;
        const GradFunction function = retain ? stored : std::exchange(stored, nullptr);
        function();
    }
}

void Graph::reset() {
    first_id_ += nodes_.size();
    const std::vector<Node> released = std::exchange(nodes_, {});
}

}  // namespace autograd
}  // namespace ttml
