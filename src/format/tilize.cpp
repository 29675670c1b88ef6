#include "tilework/format/tilize.hpp"

#include <cstring>

namespace tilework {
namespace {

/// Where the 16 values from (row, col) on lie, in matrices stacked on each other.
size_t position(TensorLayoutType layout, size_t row, size_t col, size_t cols) {
    const size_t tile = (row / kTileSide * (cols / kTileSide) + col / kTileSide) * constants::TILE_HW;
    const auto tile_row = static_cast<uint32_t>(row % kTileSide);
    const auto half = static_cast<uint32_t>(col % kTileSide / kFaceSide);
    switch (layout) {
        case TensorLayoutType::TILED_SWIZZLED: return tile + size_t{tile_row} * kTileSide + col % kTileSide;
        case TensorLayoutType::TILED_NFACES: return tile + size_t{face_row_index(tile_row, half)} * kFaceSide;
        case TensorLayoutType::LIN_ROW_MAJOR: break;
    }
    return row * cols + col;
}

}  // namespace

void reorder_values(const void* from, void* to, size_t count, size_t value_bytes, uint32_t rows, uint32_t cols,
                    TensorLayoutType from_layout, TensorLayoutType to_layout) {
    CARD_REQUIRES(rows != 0 && cols != 0 && rows % kTileSide == 0 && cols % kTileSide == 0,
                  "tilize and untilize need sides that are positive multiples of 32, but the matrix is {}x{}", rows,
                  cols);
    CARD_REQUIRES(count % (size_t{rows} * cols) == 0,
                  "tilize and untilize need whole matrices of {}x{}, but there are {} values", rows, cols, count);
    for (size_t row = 0; row < count / cols; ++row) {
        for (size_t col = 0; col < cols; col += kFaceSide) {
            std::memcpy(static_cast<std::byte*>(to) + position(to_layout, row, col, cols) * value_bytes,
                        static_cast<const std::byte*>(from) + position(from_layout, row, col, cols) * value_bytes,
                        kFaceSide * value_bytes);
        }
    }
}

}  // namespace tilework
