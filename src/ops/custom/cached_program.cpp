#include "tilework/ops/custom/cached_program.hpp"

#include <boost/core/demangle.hpp>

#include "tilework/device/mesh_state.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/tensix/host/program_state.hpp"

namespace tilework {
namespace {

/// Filled after the cache has let go of its lock, since a user's code may call other ops.
struct ProgramSlot : Plan {
    mutable std::mutex mutex;
    mutable KeptProgram kept;
};

}  // namespace

void require_op_tensors(const std::type_info& op, const std::vector<Tensor>& tensors) {
    const std::string name = boost::core::demangle(op.name());
    for (const Tensor& tensor : tensors) {
        require_on_device(name, tensor);
        require_together(name, tensors.front(), tensor);
    }
}

void run_cached_program(const std::type_info& op, const ProgramKey& key, const OpTensors& tensors,
                        FunctionRef<KeptProgram()> create, FunctionRef<void(const KeptProgram&)> refresh) {
    const std::string name = boost::core::demangle(op.name());
    CARD_REQUIRES(!tensors.all.empty() || tensors.named != nullptr,
                  "{}: an op needs a tensor or a MeshDevice* attribute, to tell its device", name);
    require_op_tensors(op, tensors.all);
    MeshDevice& device = tensors.device();
    // By address, since ops in the unnamed namespaces of two files may have one name.
    const auto slot = std::static_pointer_cast<const ProgramSlot>(device.state().find_or_make_plan(
        name, name + ProgramKey(&op, tensors.range()).bytes() + key.bytes(),
        []() -> std::shared_ptr<const Plan> { return std::make_shared<ProgramSlot>(); }));

    const std::scoped_lock lock(slot->mutex);
    if (slot->kept.owner == nullptr) {
        slot->kept = create();
    } else {
        refresh(slot->kept);
    }
    if (slot->kept.workload != nullptr) {
        run_workload(*slot->kept.workload, device, HostWaits::ForErrors);
    } else {
        run_program(slot->kept.program->state().spec_for(device.chip_spec()), device, tensors.range(),
                    HostWaits::ForErrors);
    }
}

}  // namespace tilework
