#include "tilework/op/topology.hpp"

namespace tilework {

std::shared_ptr<const Spread> spread_of_results(const AnyOp& op, std::span<const Tensor* const> operands) {
    std::shared_ptr<const Spread> found;
    for (const Tensor* operand : operands) {
        const std::shared_ptr<const Spread>& spread = operand->storage().spread;
        if (!found || (spread && spread->dims.size() > found->dims.size())) {
            found = spread;
        } else if (spread && spread->dims.size() == found->dims.size() && spread->dims != found->dims) {
            Spread merged = *found;
            std::ranges::transform(found->dims, spread->dims, merged.dims.begin(),
                                   [](auto first, auto later) { return first ? first : later; });
            found = std::make_shared<Spread>(std::move(merged));
        }
    }
    const std::optional<MeshCut> cut = found ? op.cut() : std::nullopt;
    if (!cut) {
        return found;
    }
    Spread changed = *found;
    for (uint32_t axis = 0; axis < changed.dims.size(); ++axis) {
        if (changed.dims.size() == 1 || axis == cut->axis.value_or(axis)) {
            changed.dims[axis] = cut->dim;
        }
    }
    return std::make_shared<Spread>(std::move(changed));
}

}  // namespace tilework
