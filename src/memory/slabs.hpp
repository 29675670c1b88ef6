#pragma once

#include "tilework/memory/blocks.hpp"

namespace tilework {

/// Cuts tensors into slabs, for work along an axis that is not the last. A slab is a patch of the other dimensions at
/// every position of that axis, so the work runs on whole vectors and nothing is transposed.
class Slabs {
public:
    /// `shape` has at least two dimensions. The patches are sized for a slab of `length` positions.
    Slabs(const Shape& shape, uint32_t axis, uint32_t length);

    /// The lanes from one position to the next: whole lane groups.
    size_t pitch() const { return grid_.lanes(); }
    /// The lanes from one row of a patch to the next.
    size_t stride() const { return grid_.stride(); }

    /// Shares the patches among the workers, each with scratch for `positions` positions.
    void for_each(size_t positions, FunctionRef<void(const Block& patch, Lane* scratch)> work) const {
        grid_.for_each(positions, work);
    }

    /// The tensor may be larger than `shape`, and has its own length along the axis.
    void read(const Pages& pages, const Block& patch, Lane* lanes) const;
    void write(const Pages& pages, const Block& patch, const Lane* lanes) const;

private:
    template <class Visit>
    void for_each_block(const Pages& pages, Block patch, Visit visit) const;

    Shape flattened_;
    uint32_t axis_;
    BlockGrid grid_;
};

}  // namespace tilework
