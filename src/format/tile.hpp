#pragma once

#include <array>
#include <optional>

#include "tilework/format/constants.hpp"
#include "tilework/format/data_format.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

/// A tile's height and width. Most built-in ops take only 32x32 ones.
class Tile {
public:
    Tile() = default;
    Tile(const std::array<uint32_t, 2>& tile_shape, bool transpose_tile = false);

    std::array<uint32_t, 2> get_tile_shape() const { return shape_; }
    uint32_t get_height() const { return shape_[0]; }
    uint32_t get_width() const { return shape_[1]; }
    uint32_t get_tile_hw() const { return shape_[0] * shape_[1]; }
    uint32_t get_tile_size(DataFormat format) const;
    bool operator==(const Tile&) const = default;

private:
    std::array<uint32_t, 2> shape_{tilework::kTileSide, tilework::kTileSide};
};

}  // namespace tt::tt_metal::TILEWORK_CURRENT

namespace tilework {

void require_full_tile(const std::optional<Tile>& tile);

}  // namespace tilework
