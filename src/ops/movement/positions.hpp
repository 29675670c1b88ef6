#pragma once

#include <algorithm>

#include "tilework/memory/pages.hpp"

// Whole rows by their position. A tensor of rank 0 or 1 counts as a matrix of one row.

namespace tilework {

inline Shape as_matrices(const Shape& shape) { return shape.to_rank(std::max<size_t>(shape.rank(), 2)); }

/// The number that `axis` has in `as_matrices(shape)`.
inline uint32_t axis_in_matrices(const Shape& shape, uint32_t axis) { return shape.rank() < 2 ? 1 : axis; }

/// The position of the first value in one of a block's rows.
inline Index row_position(const Shape& matrices, const Block& block, uint32_t row) {
    Index position = matrix_position(matrices, block.matrix);
    position[matrices.rank() - 2] = block.row + row;
    position[matrices.rank() - 1] = block.col;
    return position;
}

/// The block of `cols` values in one row that starts at `position`.
inline Block run_at(const Shape& matrices, const Index& position, uint32_t cols) {
    return {matrix_at(matrices, position), static_cast<uint32_t>(position[matrices.rank() - 2]),
            static_cast<uint32_t>(position[matrices.rank() - 1]), 1, cols};
}

/// Reads the given columns of a block's rows, whatever its own columns are.
void read_columns(const Pages& source, Block rows, std::span<const uint32_t> cols, Lane* lanes, size_t stride);

}  // namespace tilework
