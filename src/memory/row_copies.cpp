#include "tilework/memory/row_copies.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "tilework/base/math.hpp"
#include "tilework/base/per_thread.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/tile/bytes.hpp"

namespace tilework {
namespace {

constexpr size_t kCopiedValues = 16384;  // in a block
constexpr size_t kRowsFetchedAhead = 4;
constexpr size_t kLongRowBytes = 512;
constexpr size_t kFaceValues = size_t{kFaceSide} * kFaceSide;

/// Finds pages by their number. Loops take a copy, which no store can be taken to change.
class PageFinder {
public:
    explicit PageFinder(const Pages& pages)
        : memory_(pages.memory()),
          shards_(pages.layout().placement.sharding() != nullptr ? &pages.layout().placement : nullptr),
          interleaving_(pages.layout().placement.interleaving()),
          bytes_(pages.value_bytes()),
          page_width_(pages.layout().page_width) {}

    uint64_t number(uint64_t row, uint64_t col) const { return row * interleaving_.cols + col; }
    std::byte* page(uint64_t number) const {
        return memory_ + (shards_ == nullptr ? interleaving_.offset(0, number) : in_shards(*shards_, number));
    }
    /// Of pages that are parts of rows.
    std::byte* value(uint64_t row, uint32_t col) const {
        return col < page_width_ ? page(number(row, 0)) + col * bytes_
                                 : page(number(row, col / page_width_)) + col % page_width_ * bytes_;
    }

private:
    [[gnu::noinline]] static uint64_t in_shards(const Placement& placement, uint64_t number) {
        return placement.offset(number / placement.grid().cols, number % placement.grid().cols);
    }

    std::byte* memory_;
    const Placement* shards_;
    Interleaving interleaving_;
    size_t bytes_;
    uint32_t page_width_;
};

/// Whether stretches of `cols` values that start there are whole face rows, or lie in one page each.
bool suits_stored_copies(const Pages& pages, std::span<const RowStart> starts, uint32_t cols) {
    const uint32_t width = pages.layout().page_width;
    if (!pages.tiled()) {
        return pages.layout().small_tile_height == 0 &&
               (pages.layout().placement.grid().cols == 1 ||
                std::ranges::all_of(starts, [&](const RowStart& start) { return start.col % width + cols <= width; }));
    }
    uint32_t any_col = 0;
    for (const RowStart& start : starts) {
        any_col |= start.col;
    }
    return any_col % kTileSide == 0;
}

/// How many rows from the first on follow one another in the source.
uint32_t consecutive_rows(std::span<const RowStart> starts) {
    uint32_t rows = 1;
    while (rows < starts.size() && starts[rows].row == starts[0].row + rows && starts[rows].col == starts[0].col) {
        ++rows;
    }
    return rows;
}

class RowCopier {
public:
    RowCopier(const Pages& from, const Pages& to)
        : from_(from.with_padding()),
          to_(to.copying_from(from)),
          source_(from),
          result_(to),
          bytes_(from.format() == to.format() ? to.value_bytes() : 0) {}

    void copy(std::span<const RowStart> starts, Block block) const {
        if (starts.empty() || (from_.tiled() && to_.tiled() && consecutive_rows(starts) == starts.size() &&
                               to_.copy_tiles(block, from_, block_at(starts[0], block.rows, block.cols)))) {
            return;
        }
        if (const uint32_t done = copy_stored(starts, block); done != block.cols) {
            copy_as_lanes(starts, done, {block.matrix, block.row, block.col + done, block.rows, block.cols - done});
        }
    }

private:
    Block block_at(const RowStart& start, uint32_t rows, uint32_t cols) const {
        return {start.row / from_.height(), static_cast<uint32_t>(start.row % from_.height()), start.col, rows, cols};
    }

    /// Gives how many of the block's columns it has done.
    uint32_t copy_stored(std::span<const RowStart> starts, Block block) const {
        if (bytes_ == 0 || !suits_stored_copies(from_, starts, block.cols) ||
            !suits_stored_copies(to_, std::array{RowStart{0, block.col}}, block.cols)) {
            return 0;
        }
        if (!from_.tiled() && !to_.tiled()) {
            copy_stretches(starts, block);
            return block.cols;
        }
        if (bytes_ == 1) {
            return 0;
        }
        block.cols = round_down(block.cols, kTileSide);
        bytes_ == 2 ? copy_face_rows<2>(starts, block) : copy_face_rows<4>(starts, block);
        return block.cols;
    }

    void copy_stretches(std::span<const RowStart> starts, const Block& block) const {
        const PageFinder source = source_;
        const PageFinder result = result_;
        const uint64_t top = to_.first_row(block.matrix) + block.row;
        const size_t bytes = block.cols * bytes_;
        for (size_t i = 0; i < starts.size(); ++i) {
            std::byte* place = result.value(top + i, block.col);
            const std::byte* values = source.value(starts[i].row, starts[i].col);
            if (bytes < kLongRowBytes) {  // rows mostly come in order, and so does each bank
                move_bytes(place, values, bytes, place + to_.layout().placement.page_stride(),
                           values + from_.layout().placement.page_stride());
            } else {
                const size_t ahead = std::min(i + kRowsFetchedAhead, starts.size() - 1);
                move_bytes(place, values, bytes, result.value(top + ahead, block.col),
                           source.value(starts[ahead].row, starts[ahead].col));
            }
        }
    }

    template <size_t kBytes>
    void copy_face_rows(std::span<const RowStart> starts, const Block& block) const {
        const uint64_t top = to_.first_row(block.matrix) + block.row;
        for (size_t first = 0, rows = 0; first < starts.size(); first += rows) {
            rows = std::min<size_t>(starts.size() - first, kFaceSide - (top + first) % kFaceSide);
            const auto face = starts.subspan(first, rows);
            !from_.tiled() ? copy_face<kBytes, false, true>(face, top + first, block)
            : to_.tiled()  ? copy_face<kBytes, true, true>(face, top + first, block)
                           : copy_face<kBytes, true, false>(face, top + first, block);
        }
    }

    /// Rows that follow one another in a face of the result, for whole widths of tiles.
    template <size_t kBytes, bool kFromTiles, bool kToTiles>
    void copy_face(std::span<const RowStart> starts, uint64_t top, Block block) const {
        constexpr size_t kHalf = kFaceSide * kBytes;
        const PageFinder source = source_;
        const PageFinder result = result_;
        const uint64_t first_tile = result.number(top / kTileSide, block.col / kTileSide);
        std::array<std::byte*, kFaceSide> lines;  // of whichever side has no tiles
        for (size_t i = 0; !(kFromTiles && kToTiles) && i < starts.size(); ++i) {
            lines[i] = kToTiles ? source.value(starts[i].row, starts[i].col) : result.value(top + i, block.col);
        }
        for (uint32_t tile = 0; tile < block.cols / kTileSide; ++tile) {
            const size_t within = face_row_index(top % kTileSide, 0) * kHalf;
            std::byte* face = kToTiles ? result.page(first_tile + tile) + within : nullptr;
            for (size_t i = 0; i < starts.size(); ++i) {
                const auto [row, col] = starts[i];
                const std::byte* values = kFromTiles
                                              ? source.page(source.number(row / kTileSide, col / kTileSide + tile)) +
                                                    face_row_index(row % kTileSide, 0) * kHalf
                                              : lines[i] + 2 * kHalf * tile;
                std::byte* place = kToTiles ? face + i * kHalf : lines[i] + 2 * kHalf * tile;
                if constexpr (!kFromTiles) {
                    __builtin_prefetch(values + 8 * kHalf);
                }
                std::memcpy(place, values, kHalf);
                std::memcpy(place + (kToTiles ? kFaceValues * kBytes : kHalf),
                            values + (kFromTiles ? kFaceValues * kBytes : kHalf), kHalf);
            }
        }
    }

    void copy_as_lanes(std::span<const RowStart> starts, uint32_t skipped, const Block& block) const {
        const size_t stride = round_up(size_t{block.cols}, kLaneGroup);
        const Scratch lanes(block.rows * stride);
        for (uint32_t row = 0, rows = 0; row < block.rows; row += rows) {
            rows = consecutive_rows(starts.subspan(row));
            from_.read(block_at({starts[row].row, starts[row].col + skipped}, rows, block.cols),
                       lanes.data() + row * stride, stride);
        }
        to_.write(block, lanes.data(), stride);
    }

    Pages from_;
    Pages to_;
    PageFinder source_;
    PageFinder result_;
    size_t bytes_;  // of a value, or zero if stored values cannot be moved singly
};

}  // namespace

void copy_block(const Pages& from, const Block& source, const Pages& to, const Block& block, uint32_t row_step) {
    if (row_step == 1 && to.copying_from(from).copy_tiles(block, from, source)) {
        return;
    }
    auto& starts = per_thread<std::vector<RowStart>, struct StartsOfABlock>();
    starts.resize(block.rows);
    uint64_t row = from.first_row(source.matrix) + source.row;
    for (RowStart& start : starts) {
        start = {std::exchange(row, row + row_step), source.col};
    }
    RowCopier(from, to).copy(starts, block);
}

void copy_rows(const Pages& from, const Pages& to, uint32_t width,
               FunctionRef<void(const Block&, std::span<RowStart>)> find) {
    const size_t least_rows = from.tiled() || to.tiled() ? std::clamp(to.height(), 1U, kTileSide) : 1;
    const auto widest = static_cast<uint32_t>(round_down(kCopiedValues / least_rows, kTileSide));
    const uint32_t cols =
        width <= widest || width >= to.width() ? std::min(width, widest) : std::gcd(width, 8 * kTileSide);
    const auto rows = static_cast<uint32_t>(round_down(kCopiedValues / std::max(cols, kTileSide), least_rows));
    const BlockGrid grid(to.shape(), rows, cols);
    const RowCopier copier(from, to);
    run_ranges(grid.size(), grid.lanes(), [&](size_t begin, size_t end) {
        std::vector<RowStart> starts;
        for (size_t index = begin; index < end; ++index) {
            const Block block = grid[index];
            starts.resize(block.rows);
            find(block, starts);
            copier.copy(starts, block);
        }
    });
}

}  // namespace tilework
