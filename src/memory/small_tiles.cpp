// Pages that are tiles other than 32x32. Each 16 values of a row pass through the first row of a full tile, so that the
// codecs need know only that one shape.

#include <cstring>

#include "tilework/base/math.hpp"
#include "tilework/memory/pages.hpp"

namespace tilework {
namespace {

/// One row of a face, and the part of it that is in a block.
struct FaceRow {
    std::byte* exponent;  // null unless it is a block float
    std::byte* values;
    size_t bytes;
    uint32_t first;
    uint32_t count;
    uint32_t down;    // the block's rows above it
    uint32_t across;  // the block's columns to its left
};

class FullTile {
public:
    const std::byte* holding(const FaceRow& row) {
        std::memcpy(values_of(row), row.values, row.bytes);
        if (row.exponent != nullptr) {
            bytes_[0] = *row.exponent;
        }
        return bytes_.data();
    }
    void copy_to(const FaceRow& row) {
        std::memcpy(row.values, values_of(row), row.bytes);
        if (row.exponent != nullptr) {
            *row.exponent = bytes_[0];
        }
    }
    std::byte* data() { return bytes_.data(); }

    alignas(64) std::array<Lane, kTileSide> lanes{};

private:
    std::byte* values_of(const FaceRow& row) {
        return bytes_.data() + (row.exponent != nullptr ? constants::TILE_HW / kFaceSide : 0);
    }

    alignas(64) std::array<std::byte, constants::TILE_HW * sizeof(Lane)> bytes_{};
};

}  // namespace

template <class Visit>
void Pages::for_each_face_row(const Block& block, Visit visit) const {
    const uint32_t tile_height = layout_->small_tile_height;
    const uint32_t tile_width = layout_->page_width;
    const uint32_t face_height = std::min(tile_height, kFaceSide);
    const uint32_t face_rows = tile_height * tile_width / kFaceSide;
    const uint32_t header = codec_->unpack_run == nullptr ? round_up(face_rows, 16U) : 0;
    const size_t bytes = (layout_->placement.grid().page_bytes - header) / face_rows;
    const uint64_t top = first_row(block.matrix) + block.row;
    for (uint32_t down = 0; down < block.rows; ++down) {
        const uint64_t row = (top + down) % tile_height;
        for (uint32_t across = 0; across < block.cols;) {
            const uint32_t col = block.col + across;
            const uint32_t count = std::min(block.cols - across, kFaceSide - col % kFaceSide);
            const uint64_t face = row / face_height * (tile_width / kFaceSide) + col % tile_width / kFaceSide;
            const uint64_t index = face * face_height + row % face_height;
            std::byte* tile = page((top + down) / tile_height, col / tile_width);
            visit(FaceRow{header != 0 ? tile + index : nullptr, tile + header + index * bytes, bytes, col % kFaceSide,
                          count, down, across});
            across += count;
        }
    }
}

void Pages::read_small_tiles(const Block& block, Lane* to, size_t stride) const {
    FullTile tile;
    for_each_face_row(block, [&](const FaceRow& row) {
        codec_->unpack_tile(tile.holding(row), 0, 1, tile.lanes.data(), kTileSide, tile.data());
        std::memcpy(to + row.down * stride + row.across, &tile.lanes[row.first], row.count * sizeof(Lane));
    });
}

void Pages::store_small_tiles(const Block& block, const Lane* from, size_t stride) const {
    FullTile tile;
    for_each_face_row(block, [&](const FaceRow& row) {
        codec_->unpack_tile(tile.holding(row), 0, 1, tile.lanes.data(), kTileSide, tile.data());
        std::memcpy(&tile.lanes[row.first], from + row.down * stride + row.across, row.count * sizeof(Lane));
        if (block.col + row.across + row.count == width()) {
            std::fill(tile.lanes.begin() + row.first + row.count, tile.lanes.end(), 0);
        }
        codec_->pack_tile(tile.data(), 0, 1, tile.lanes.data(), kTileSide, tile.data());
        tile.copy_to(row);
    });
}

}  // namespace tilework
