#include "tilework/memory/slabs.hpp"

#include "tilework/base/math.hpp"

namespace tilework {
namespace {

constexpr uint32_t kSlabLanes = 16384;

Shape with_one_position(Shape shape, uint32_t axis) {
    shape[axis] = 1;
    return shape;
}

BlockGrid patches_of(const Shape& flattened, uint32_t length) {
    const uint32_t face_rows = std::bit_floor(std::clamp(kSlabLanes / kTileSide / std::max(length, 1U), 1U, kTileSide));
    const uint32_t rows = std::clamp(flattened.from_end(2), 1U, face_rows);
    return {flattened, rows, face_rows / rows * kTileSide};
}

}  // namespace

Slabs::Slabs(const Shape& shape, uint32_t axis, uint32_t length)
    : flattened_(with_one_position(shape, axis)), axis_(axis), grid_(patches_of(flattened_, length)) {}

template <class Visit>
void Slabs::for_each_block(const Pages& pages, Block patch, Visit visit) const {
    const Shape& shape = pages.shape();
    Index position = matrix_position(flattened_, patch.matrix);
    if (axis_ + 2 == shape.rank()) {
        visit(Block{matrix_at(shape, position), 0, patch.col, pages.height(), patch.cols}, 0);
        return;
    }
    for (; position[axis_] < shape[axis_]; ++position[axis_]) {
        patch.matrix = matrix_at(shape, position);
        visit(patch, position[axis_] * pitch());
    }
}

void Slabs::read(const Pages& pages, const Block& patch, Lane* lanes) const {
    for_each_block(pages, patch, [&](const Block& block, size_t at) { pages.read(block, lanes + at, stride()); });
}

void Slabs::write(const Pages& pages, const Block& patch, const Lane* lanes) const {
    for_each_block(pages, patch, [&](const Block& block, size_t at) { pages.write(block, lanes + at, stride()); });
}

}  // namespace tilework
