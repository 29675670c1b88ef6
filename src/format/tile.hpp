#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "tilework/format/constants.hpp"
#include "tilework/format/data_format.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

/// A tile's height and width. Most built-in ops take only 32x32 ones.
class Tile {
public:
    using TileShape = std::array<uint32_t, 2>;
    using FaceShape = std::array<uint32_t, 2>;

    Tile() = default;
    Tile(const TileShape& tile_shape, bool transpose_tile = false);
    /// Only with the faces that the tile would have anyway.
    template <std::same_as<FaceShape> Faces = FaceShape>
    Tile(const TileShape& tile_shape, const Faces& face_shape, bool transpose_tile = false)
        : Tile(tile_shape, transpose_tile) {
        require_faces(face_shape);
    }
    static Tile from_face_grid(uint32_t down, uint32_t across,
                               FaceShape face = {tilework::kFaceSide, tilework::kFaceSide}) {
        return {{face[0] * down, face[1] * across}, face};
    }

    std::array<uint32_t, 2> get_tile_shape() const { return shape_; }
    uint32_t get_height() const { return shape_[0]; }
    uint32_t get_width() const { return shape_[1]; }
    uint32_t get_tile_hw() const { return shape_[0] * shape_[1]; }
    uint32_t get_tile_size(DataFormat format) const;
    FaceShape get_face_shape() const {
        return {std::min<uint32_t>(shape_[0], tilework::kFaceSide), tilework::kFaceSide};
    }
    uint32_t get_face_hw() const { return get_face_shape()[0] * get_face_shape()[1]; }
    uint32_t get_num_faces() const { return get_tile_hw() / get_face_hw(); }
    uint32_t get_partial_face() const { return shape_[0] < tilework::kTileSide ? 1 : 0; }
    uint32_t get_narrow_tile() const { return shape_[1] < tilework::kTileSide ? 1 : 0; }
    // A transposed tile cannot be made.
    static bool get_transpose_within_face() { return false; }
    static bool get_transpose_of_faces() { return false; }
    bool operator==(const Tile&) const = default;

private:
    void require_faces(const FaceShape& faces) const;

    std::array<uint32_t, 2> shape_{tilework::kTileSide, tilework::kTileSide};
};
TILEWORK_DESCRIBED(Tile)

/// The part of each page that the unpacker takes.
struct FaceGeometry {
    uint32_t face_r_dim = tilework::kFaceSide;
    uint32_t num_faces = 4;

    bool operator==(const FaceGeometry&) const = default;
};

}  // namespace tt::tt_metal

TILEWORK_FORMATTED(tt::tt_metal::Tile);

namespace tilework {

void require_full_tile(const std::optional<Tile>& tile);

}  // namespace tilework

#pragma GCC visibility pop
