#include "tilework/train/distributed/parallelism.hpp"

#include "tilework/train/autograd/auto_context.hpp"

namespace ttml {
namespace autograd {

ParallelismContext::ParallelismContext(const ttnn::MeshDevice& mesh_device, const DistributedConfig& config)
    : mesh_(mesh_device.shape()) {
    std::vector<Axis*> kinds;
    for (const auto& [enabled, axis] :
         {std::pair(config.enable_ddp, &ddp_), std::pair(config.enable_cp, &cp_), std::pair(config.enable_tp, &tp_)}) {
        if (enabled) {
            kinds.push_back(axis);
        }
    }
    std::vector<uint32_t> axes;
    for (uint32_t axis = 0; axis < mesh_.dims(); ++axis) {
        if (mesh_[axis] > 1) {
            axes.push_back(axis);
        }
    }
    if (axes.empty() && !kinds.empty()) {
        axes.push_back(0);
    }
    TT_FATAL(kinds.size() == axes.size(),
             "initialize_parallelism_context: a mesh of {} takes {} of enable_ddp, enable_tp and enable_cp, not {}",
             mesh_, axes.size(), kinds.size());
    for (size_t i = 0; i < kinds.size(); ++i) {
        *kinds[i] = axes[i];
    }
}

void AutoContext::initialize_parallelism_context(const DistributedConfig& config) {
    TT_FATAL(!parallelism_, "initialize_parallelism_context: this mesh has one already; call close_device first");
    parallelism_.emplace(get_device(), config);
}

const ParallelismContext& AutoContext::get_parallelism_context() const {
    if (!parallelism_) {
        TT_THROW("get_parallelism_context: call initialize_parallelism_context first");
    }
    return *parallelism_;
}

}  // namespace autograd
}  // namespace ttml
