#pragma once

#include <cstdint>

#include "tilework/base/api.hpp"

#pragma GCC visibility push(default)

namespace tt::constants {

inline constexpr uint32_t TILE_HEIGHT = 32;
inline constexpr uint32_t TILE_WIDTH = 32;
inline constexpr uint32_t TILE_HW = TILE_HEIGHT * TILE_WIDTH;
inline constexpr uint32_t FACE_HEIGHT = 16;
inline constexpr uint32_t FACE_WIDTH = 16;
inline constexpr uint32_t FACE_HW = FACE_HEIGHT * FACE_WIDTH;

}  // namespace tt::constants

namespace tilework {

inline constexpr uint32_t kTileSide = constants::TILE_WIDTH;
inline constexpr uint32_t kFaceSide = constants::FACE_WIDTH;

/// A tile is four row-major faces. This is the position, among its 64 face rows, of the left (0) or right (1) half of
/// a tile row.
constexpr uint32_t face_row_index(uint32_t row, uint32_t half) {
    return (row / kFaceSide * 2 + half) * kFaceSide + row % kFaceSide;
}

}  // namespace tilework

#pragma GCC visibility pop
