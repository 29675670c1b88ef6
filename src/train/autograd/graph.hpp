#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttml {}

namespace tilework {
using namespace ttml;
}

namespace ttml {
namespace autograd {

class Tensor;

/// Reads the gradient of an op's result, and adds to those of its inputs.
using GradFunction = std::function<void()>;

/// An op's place in the graph, until the graph is reset.
class NodeId {
public:
    size_t get_id() const { return id_; }

private:
    friend class Graph;
    explicit NodeId(size_t id) : id_(id) {}

    size_t id_;
};

/// The ops since the last reset, in the order that they ran. It owns their closures, and so their tensors.
class Graph {
public:
    /// `links` are the nodes that made the op's inputs. Those from before a reset count as leaves.
    NodeId add_node(GradFunction&& grad_function, std::span<const NodeId> links);
    bool contains(NodeId node) const { return node.id_ >= first_id_; }

    void add_result(NodeId node, std::weak_ptr<Tensor> result);

    /// Runs `root`, which made `start`, and all that it depends on, latest first. Unless retained, each is released
    /// once it has run. What an earlier pass left in the results on the way is dropped, so only leaves accumulate.
    void backward(NodeId root, const Tensor& start, bool retain);
    void reset();

private:
    struct Node {
        GradFunction grad_function;
        std::vector<size_t> links{};
        std::vector<std::weak_ptr<Tensor>> results{};
        bool has_run = false;
    };

    static void clear_results(const Node& node, const Tensor& kept);

    std::vector<Node> nodes_;
    size_t first_id_ = 0;  // ids are never reused
};

}  // namespace autograd
}  // namespace ttml

#pragma GCC visibility pop
