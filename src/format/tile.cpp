#include "tilework/format/tile.hpp"

#include <bit>

#include "tilework/base/math.hpp"

namespace tt::tt_metal {

Tile::Tile(const std::array<uint32_t, 2>& tile_shape, bool transpose_tile) : shape_(tile_shape) {
    const auto [height, width] = tile_shape;
    TILEWORK_REQUIRES(!transpose_tile, "Tile: transposed {}x{} tiles are not implemented", height, width);
    CARD_REQUIRES(std::has_single_bit(height) && height <= 32 && (width == 16 || width == 32),
                  "Tile: the height must be 1, 2, 4, 8, 16 or 32 and the width 16 or 32, but the shape is {}x{}",
                  height, width);
}

uint32_t Tile::get_tile_size(DataFormat format) const {
    // Block floats have an exponent for each face row, padded to L1's alignment.
    const uint32_t exponents = tile_size(format) % 256;
    return (tile_size(format) - exponents) * get_tile_hw() / constants::TILE_HW +
           (exponents == 0 ? 0 : round_up(get_tile_hw() / tilework::kFaceSide, 16U));
}

void Tile::require_faces(const FaceShape& faces) const {
    TILEWORK_REQUIRES(faces == get_face_shape(), "Tile: {}x{} faces in a {}x{} tile are not implemented", faces[0],
                      faces[1], shape_[0], shape_[1]);
}

std::string describe(const Tile& value) {
    return fmt::format("Tile(shape=[{}, {}])", value.get_height(), value.get_width());
}

}  // namespace tt::tt_metal

namespace tilework {

void require_full_tile(const std::optional<Tile>& tile) {
    if (tile) {
        TILEWORK_REQUIRES(*tile == Tile(), "{}x{} tiles are not implemented here; only 32x32 ones are",
                          tile->get_height(), tile->get_width());
    }
}

}  // namespace tilework
