#include "tilework/ops/ccl/lines.hpp"

namespace tilework {

Lines::Lines(const Tensor& tensor, std::optional<uint32_t> cluster_axis) : length_(tensor.shard_count()) {
    const ChipRange chips = tensor.storage().chips;
    first_ = chips.first;
    if (!cluster_axis) {
        return;
    }
    const MeshShape& mesh = tensor.device()->shape();
    CARD_REQUIRES(*cluster_axis < mesh.dims(), "cluster_axis is {}, but a {} has only axes 0 to {}", *cluster_axis,
                  mesh, mesh.dims() - 1);
    length_ = mesh[*cluster_axis];
    step_ = *cluster_axis + 1 == mesh.dims() ? 1 : mesh[1];
    CARD_REQUIRES(length_ == 1 || (chips.first % (length_ * step_) == 0 && chips.count % (length_ * step_) == 0),
                  "cluster_axis {} needs whole lines of the {}, but the tensor is on only {} of its chips",
                  *cluster_axis, mesh, chips.count);
}

uint32_t split_axis(int32_t dim, const Shape& shape) {
    const auto rank = static_cast<int32_t>(shape.rank());
    CARD_REQUIRES(dim >= -rank && dim < rank, "dimension {} is out of range for {}", dim, shape);
    return static_cast<uint32_t>(dim < 0 ? dim + rank : dim);
}

}  // namespace tilework
