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

void run_cached_program(const std::type_info& op, const ProgramKey& key, const std::vector<Tensor>& tensors,
                        FunctionRef<KeptProgram()> create, FunctionRef<void(const KeptProgram&)> refresh) {
    const std::string name = boost::core::demangle(op.name());
    CARD_REQUIRES(!tensors.empty(), "{}: an op needs a tensor, to tell its device", name);
    const Tensor& first = tensors.front();
    for (const Tensor& tensor : tensors) {
        require_on_device(name, tensor);
        require_together(name, first, tensor);
    }
    MeshDevice& device = *first.device();
    // By address, since ops in the unnamed namespaces of two files may have one name.
    const auto slot = std::static_pointer_cast<const ProgramSlot>(device.state().find_or_make_plan(
        name, name + ProgramKey(&op).bytes() + key.bytes(),
        []() -> std::shared_ptr<const Plan> { return std::make_shared<ProgramSlot>(); }));

    const std::scoped_lock lock(slot->mutex);
    if (slot->kept.program == nullptr) {
        slot->kept = create();
    } else {
        refresh(slot->kept);
    }
    run_program(slot->kept.program->state().spec_for(device.chip_spec()), device, first.storage().chips,
                HostWaits::ForErrors);
}

}  // namespace tilework
