#include "tilework/train/autograd/auto_context.hpp"

#include "tilework/card/fabric.hpp"
#include "tilework/train/utils/memory_tracker.hpp"

namespace ttml {
namespace autograd {
namespace {

/// Gives a fabric to the meshes that open while it lives, and leaves the process's setting as it was.
class FabricLoan {
public:
    FabricLoan() { tt::tt_fabric::SetFabricConfig(before_ == Config::DISABLED ? Config::FABRIC_2D : before_); }
    ~FabricLoan() { tt::tt_fabric::SetFabricConfig(before_); }
    FabricLoan(const FabricLoan&) = delete;
    FabricLoan& operator=(const FabricLoan&) = delete;

private:
    using Config = tt::tt_fabric::FabricConfig;
    Config before_ = tt::tt_fabric::GetFabricConfig();
};

}  // namespace

AutoContext& AutoContext::get_instance() {
    // Never destroyed: its closures may hold objects of an interpreter that has ended.
    static auto* const instance = new AutoContext;
    return *instance;
}

void AutoContext::set_seed(uint32_t seed) {
    seed_ = seed;
    generator_.seed(seed);
}

std::optional<NodeId> AutoContext::add_backward_node(GradFunction&& grad_function, std::span<const NodeId> links) {
    if (gradient_mode_ == GradMode::DISABLED) {
        return std::nullopt;
    }
    return graph_.add_node(std::move(grad_function), links);
}

void AutoContext::open_device(const ttnn::MeshShape& mesh_shape, const std::vector<int>& device_ids) {
    TT_FATAL(device_ == nullptr,
             "open_device: a mesh of {} is already open (get_device opens one if none is); call close_device first",
             mesh_shape_);
    const FabricLoan fabric;
    device_ = ttnn::MeshDevice::create({mesh_shape, std::nullopt, device_ids});
    mesh_shape_ = mesh_shape;
    tilework::track_memory_of(device_);
}

void AutoContext::close_device() {
    reset_graph();
    parallelism_.reset();
    if (device_ != nullptr) {
        device_->close();
        device_.reset();
        mesh_shape_ = ttnn::MeshShape(1, 1);
    }
}

std::shared_ptr<ttnn::MeshDevice> AutoContext::get_device_ptr() {
    if (device_ == nullptr) {
        open_device(mesh_shape_);
    }
    return device_;
}

void AutoContext::set_mesh_shape(const ttnn::MeshShape& mesh_shape) {
    TT_FATAL(device_ == nullptr || mesh_shape == mesh_shape_,
             "set_mesh_shape: a mesh of {} is already open; call close_device first", mesh_shape_);
    mesh_shape_ = mesh_shape;
}

}  // namespace autograd
}  // namespace ttml
