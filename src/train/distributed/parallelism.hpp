#pragma once

#include "tilework/train/autograd/graph.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace autograd {

/// Data, tensor and context parallelism.
struct DistributedConfig {
    bool enable_ddp = false;
    bool enable_tp = false;
    bool enable_cp = false;
};

/// Gives each long axis of a mesh to one kind of parallelism, in the order data, context, tensor.
class ParallelismContext {
public:
    using Axis = std::optional<uint32_t>;

    /// Throws unless as many kinds are enabled as the mesh has axes longer than one. One chip allows one kind.
    ParallelismContext(const ttnn::MeshDevice& mesh_device, const DistributedConfig& config);

    Axis get_ddp_axis() const { return ddp_; }
    Axis get_tp_axis() const { return tp_; }
    Axis get_cp_axis() const { return cp_; }
    uint32_t get_ddp_size() const { return size_along(ddp_); }
    uint32_t get_tp_size() const { return size_along(tp_); }
    uint32_t get_cp_size() const { return size_along(cp_); }
    bool is_ddp_enabled() const { return ddp_.has_value(); }
    bool is_tp_enabled() const { return tp_.has_value(); }
    bool is_cp_enabled() const { return cp_.has_value(); }

private:
    uint32_t size_along(Axis axis) const { return axis ? mesh_[*axis] : 1; }

    ttnn::MeshShape mesh_;
    Axis ddp_;
    Axis tp_;
    Axis cp_;
};

}  // namespace autograd
}  // namespace ttml

#pragma GCC visibility pop
