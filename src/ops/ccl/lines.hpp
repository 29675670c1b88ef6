#pragma once

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// A tensor's chips, as the lines along which a collective runs. Chips are counted over the whole mesh.
class Lines {
public:
    /// Throws for an axis that the mesh lacks, or a tensor that is on only a part of a line.
    Lines(const Tensor& tensor, std::optional<uint32_t> cluster_axis);

    uint32_t length() const { return length_; }
    uint32_t place_of(uint32_t chip) const { return (chip - first_) / step_ % length_; }
    /// The chip at a place of the line that `chip` is in.
    uint32_t peer(uint32_t chip, uint32_t place) const { return chip - place_of(chip) * step_ + place * step_; }

private:
    uint32_t first_ = 0;
    uint32_t step_ = 1;
    uint32_t length_;
};

/// The dimension that a collective cuts or joins, counted from the front.
uint32_t split_axis(int32_t dim, const Shape& shape);

}  // namespace tilework

#pragma GCC visibility pop
