#include "tilework/memory/pages.hpp"

#include <array>
#include <atomic>

#include "tilework/base/math.hpp"
#include "tilework/base/per_thread.hpp"
#include "tilework/tile/bytes.hpp"
#include "tilework/tile/card_packing.hpp"

namespace tilework {
namespace {

/// The part of a block that lies in one tile.
struct TilePart {
    std::byte* tile;
    const std::byte* upcoming;  // or the same
    uint32_t row;
    uint32_t col;
    uint32_t rows;
    uint32_t cols;
    uint32_t down;    // the block's rows above it
    uint32_t across;  // the block's columns to its left

    size_t lane(size_t stride) const { return down * stride + across; }
};

constexpr uint32_t kTilesAhead = 4;
constexpr size_t kCacheLine = 64;
// With its source, a copy this large would not stay in the last-level cache anyway.
constexpr uint64_t kLeastUncachedCopy = uint64_t{24} << 20;

std::atomic<Lane> padding_filler = 0;

}  // namespace

void set_padding_filler(Lane filler) { padding_filler = filler; }

Pages Pages::with_padding() const {
    Pages padded = *this;
    padded.shape_ = &layout_->padded;
    return padded;
}

Pages Pages::copying_from(const Pages& source) const {
    Pages copying = *this;
    if (source.format() == format()) {
        copying.codec_ = &copying_codec_of(format());
        copying.card_ = nullptr;
    }
    return copying;
}

Pages Pages::packed_by_card(const CardMath& math) const {
    Pages packed = *this;
    if (kind() == LaneKind::Float) {
        packed.codec_ = &card_codec_of(format());
        packed.card_ = &math;
    }
    return packed;
}

uint64_t Pages::first_row(uint64_t matrix) const {
    const Shape& padded = layout_->padded;
    for (uint32_t n = 3; n < shape_->rank(); ++n) {
        if (shape_->from_end(n) != padded.from_end(n)) {
            matrix = matrix_at(padded, matrix_position(*shape_, matrix));
            break;
        }
    }
    return matrix * padded.from_end(2);
}

template <class Visit>
void Pages::for_each_tile(const Block& block, Visit visit) const {
    const PageGrid& grid = layout_->placement.grid();
    const uint32_t tiles_across = div_up(block.cols, kTileSide);
    const uint64_t top = first_row(block.matrix) + block.row;
    for (uint32_t down = 0; down < block.rows;) {
        const uint64_t tile_row = (top + down) / kTileSide;
        const auto row = static_cast<uint32_t>((top + down) % kTileSide);
        const uint32_t rows = std::min(block.rows - down, kTileSide - row);
        for (uint32_t across = 0; across < block.cols;) {
            const uint64_t tile_col = (block.col + across) / kTileSide;
            const uint32_t col = (block.col + across) % kTileSide;
            const uint32_t cols = std::min(block.cols - across, kTileSide - col);

            // The next page is in another bank, where the hardware's prefetcher does not look. A tall block fetches the
            // one to its right, or its own next row if it is wide. A few long rows fetch farther ahead.
            uint64_t ahead = kTilesAhead;
            if (block.rows > kTileSide) {
                ahead = tiles_across <= kTilesAhead ? tiles_across : grid.cols;
            } else if (tiles_across > kTilesAhead * kTileSide) {
                ahead *= kTileSide / std::max(rows, 4U);
            }
            uint64_t ahead_row = tile_row;
            uint64_t ahead_col = tile_col + ahead;
            for (; ahead_col >= grid.cols; ahead_col -= grid.cols) {
                ++ahead_row;
            }
            std::byte* tile = page(tile_row, tile_col);
            visit(TilePart{tile, ahead_row < grid.rows ? page(ahead_row, ahead_col) : tile, row, col, rows, cols, down,
                           across});
            across += cols;
        }
        down += rows;
    }
}

template <class Visit>
void Pages::for_each_run(const Block& block, size_t stride, Visit visit) const {
    const uint32_t page_width = layout_->page_width;
    const uint64_t value_bytes = layout_->placement.grid().page_bytes / page_width;
    const uint64_t top = first_row(block.matrix) + block.row;
    for (uint32_t across = 0; across < block.cols;) {
        const uint32_t page_col = (block.col + across) / page_width;
        const uint32_t col = (block.col + across) % page_width;
        const uint32_t cols = std::min(block.cols - across, page_width - col);
        for (uint32_t down = 0; down < block.rows; ++down) {
            std::byte* values = page(top + down, page_col) + col * value_bytes;
            visit(values, cols, down * stride + across, values + cols * value_bytes);
        }
        across += cols;
    }
}

void Pages::read(const Block& block, Lane* to, size_t stride) const {
    if (layout_->small_tile_height != 0) {
        read_small_tiles(block, to, stride);
        return;
    }
    if (!tiled()) {
        for_each_run(block, stride, [&](const std::byte* values, size_t count, size_t lane, const std::byte* upcoming) {
            codec_->unpack_run(values, count, to + lane, upcoming);
        });
        return;
    }
    for_each_tile(block, [&](const TilePart& part) {
        if (part.cols == kTileSide) {
            codec_->unpack_tile(part.tile, part.row, part.rows, to + part.lane(stride), stride, part.upcoming);
        } else {
            alignas(64) std::array<Lane, constants::TILE_HW> whole;
            codec_->unpack_tile(part.tile, part.row, part.rows, whole.data(), kTileSide, part.upcoming);
            copy_lanes(whole.data() + part.col, kTileSide, to + part.lane(stride), stride, part.rows, part.cols);
        }
    });
}

void Pages::read_pairs(Pairing pairing, const Block& block, Lane* to, size_t stride) const {
    const bool across = pairing == Pairing::Across;
    const bool is_direct = layout_->small_tile_height == 0 && format() == DataFormat::Float16_b &&
                           (across ? block.col : block.row) % 2 == 0;
    if (is_direct && tiled()) {
        for_each_tile(block, [&](const TilePart& part) {
            Lane* first = to + (across ? part.down * stride + part.across / 2 : part.down / 2 * stride + part.across);
            if (part.cols == kTileSide && (across || part.rows % 2 == 0)) {
                pair_tile(pairing, part.tile, part.row, part.rows, first, stride, part.upcoming);
            } else {
                alignas(64) std::array<Lane, constants::TILE_HW> whole;
                codec_->unpack_tile(part.tile, part.row, part.rows, whole.data(), kTileSide, part.upcoming);
                pair_lanes(pairing, whole.data() + part.col, kTileSide, first, stride, part.rows, part.cols);
            }
        });
    } else if (is_direct && across && (layout_->page_width % 2 == 0 || block.col + block.cols <= layout_->page_width)) {
        for_each_run(block, 2 * stride, [&](const std::byte* values, size_t count, size_t lane, const std::byte*) {
            pair_run(values, count, to + lane / 2);
        });
    } else {
        const size_t pitch = round_up(size_t{block.cols}, kLaneGroup);
        const Scratch lanes(kTileSide * pitch);
        for (uint32_t done = 0; done < block.rows; done += kTileSide) {
            const uint32_t rows = std::min(block.rows - done, kTileSide);
            read({block.matrix, block.row + done, block.col, rows, block.cols}, lanes.data(), pitch);
            pair_lanes(pairing, lanes.data(), pitch, to + (across ? done : done / 2) * stride, stride, rows,
                       block.cols);
        }
    }
}

void Pages::list_tiles(const Block& block, Onward onward, std::vector<std::byte*>& tiles) const {
    const PageGrid& grid = layout_->placement.grid();
    uint64_t first = block.col / kTileSide;
    uint64_t end = first + div_up(block.cols, kTileSide);
    const size_t own = div_up(block.rows, kTileSide) * (end - first);
    tiles.resize(own + kUpcomingTiles);
    uint64_t row = (first_row(block.matrix) + block.row) / kTileSide;
    for (uint64_t i = 0, col = first; i < tiles.size(); ++i, ++col) {
        if (i == own && onward == Onward::Across) {
            first = 0;
            end = grid.cols;
        }
        if (col == end) {
            ++row;
            col = first;
        }
        tiles[i] = row < grid.rows && col < grid.cols ? page(row, col) : memory_;
    }
}

void Pages::prefetch(Block block) const {
    block.rows = layout_->small_tile_height != 0 ? 0 : std::min(block.rows, height() - std::min(block.row, height()));
    const auto fetch = [](const std::byte* first, size_t bytes) {
        for (size_t at = 0; at < bytes; at += kCacheLine) {
            __builtin_prefetch(first + at, 0, 2);
        }
        asm volatile("");  // GCC takes a function that only prefetches for one with no effect
    };
    const size_t page_bytes = layout_->placement.grid().page_bytes;
    if (!tiled()) {
        for_each_run(block, 0, [&](const std::byte* values, size_t count, size_t, const std::byte*) {
            fetch(values, count * (page_bytes / layout_->page_width));
        });
        return;
    }
    const size_t header = codec_->unpack_run == nullptr ? kCacheLine : 0;
    const size_t group_bytes = (page_bytes - header) / (constants::TILE_HW / kFaceSide);
    for_each_tile(block, [&](const TilePart& part) {
        for (uint32_t row = part.row; row < part.row + part.rows; row = round_down(row, kFaceSide) + kFaceSide) {
            const size_t bytes = std::min(part.row + part.rows - row, kFaceSide - row % kFaceSide) * group_bytes;
            fetch(part.tile + header + face_row_index(row, 0) * group_bytes, bytes);
            fetch(part.tile + header + face_row_index(row, 1) * group_bytes, bytes);
        }
    });
}

bool Pages::may_write_padding() const {
    const Shape& padded = layout_->padded;
    const uint64_t volume = shape_->volume();
    if (volume == padded.volume()) {
        return volume != 0;
    }
    return tiled() && padding_filler.load() == 0 && 2 * volume >= padded.volume() &&
           matrix_count(padded) == matrix_count(*shape_) && padded.from_end(2) - height() < kTileSide &&
           padded.from_end(1) - width() < kTileSide;
}

bool Pages::copy_tiles(const Block& to, const Pages& source, const Block& from) const {
    if (format() != source.format() || !tiled() || !source.tiled() || card_ != nullptr ||
        (to.row | to.col | to.cols | from.row | from.col) % kTileSide != 0 ||
        (to.rows % kTileSide != 0 && (to.row + to.rows != height() || !may_write_padding()))) {
        return false;
    }
    const size_t page_bytes = layout_->placement.grid().page_bytes;
    auto& [written, read] = per_thread<std::array<std::vector<std::byte*>, 2>, struct CopiedTiles>();
    list_tiles(to, Onward::Across, written);
    source.list_tiles(from, Onward::Across, read);
    tilework::copy_tiles(written.data(), read.data(), written.size() - kUpcomingTiles, page_bytes,
                         layout_->placement.grid().pages() * page_bytes >= kLeastUncachedCopy);
    return true;
}

void Pages::write(const Block& block, const Lane* from, size_t stride) const {
    if (card_ == nullptr) {
        store(block, from, stride);
        return;
    }
    const size_t count = size_t{block.rows} * block.cols;
    const Scratch rounded(count);
    copy_lanes(from, stride, rounded.data(), block.cols, block.rows, block.cols);
    round_for_packer(rounded.data(), count, format(), *card_);
    store(block, rounded.data(), block.cols);
}

void Pages::store(const Block& block, const Lane* from, size_t stride) const {
    if (layout_->small_tile_height != 0) {
        store_small_tiles(block, from, stride);
        return;
    }
    if (!tiled()) {
        for_each_run(block, stride, [&](std::byte* values, size_t count, size_t lane, const std::byte* upcoming) {
            codec_->pack_run(values, count, from + lane, upcoming);
        });
        return;
    }
    TT_FATAL(block.col % kTileSide == 0, "a write starts at column {}, inside a tile", block.col);
    for_each_tile(block, [&](const TilePart& part) {
        if (part.cols == kTileSide) {
            codec_->pack_tile(part.tile, part.row, part.rows, from + part.lane(stride), stride, part.upcoming);
        } else {
            alignas(64) std::array<Lane, constants::TILE_HW> whole;
            const bool shares_exponents = format() == DataFormat::Bfp8_b || format() == DataFormat::Bfp4_b;
            fill_lanes(whole.data(), 0, 1, size_t{part.rows} * kTileSide, shares_exponents ? 0 : padding_filler.load());
            copy_lanes(from + part.lane(stride), stride, whole.data(), kTileSide, part.rows, part.cols);
            codec_->pack_tile(part.tile, part.row, part.rows, whole.data(), kTileSide, part.upcoming);
        }
    });
}

}  // namespace tilework
