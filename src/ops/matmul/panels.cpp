#include "tilework/ops/matmul/panels.hpp"

#include "tilework/base/math.hpp"
#include "tilework/base/per_thread.hpp"
#include "tilework/tile/card_product.hpp"
#include "tilework/tile/matrix_engine.hpp"

namespace tilework {

namespace {

constexpr size_t kFetchedLine = 64;
// Smaller operands mostly stay in the cache.
constexpr uint64_t kLeastFetchedValues = 64 << 10;

}  // namespace

UpcomingPanels::UpcomingPanels(const Pages& right, Block block, uint32_t rows)
    : tiles_(per_thread<std::vector<std::byte*>, UpcomingPanels>()),
      lines_a_tile_(right.layout().placement.grid().page_bytes / kFetchedLine) {
    if (!right.tiled() || right.shape().volume() < kLeastFetchedValues || block.row >= right.height() ||
        block.col >= right.width()) {
        return;
    }
    block.rows = std::min(block.rows, right.height() - block.row);
    block.cols = std::min(block.cols, right.width() - block.col);
    right.list_tiles(block, Pages::Onward::Down, tiles_);
    lines_ = (tiles_.size() - kUpcomingTiles) * lines_a_tile_;
    lines_a_row_ = div_up(lines_, std::max(rows, 1U));
}

void UpcomingPanels::fetch_for(uint32_t rows) {
    const size_t end = std::min(lines_, fetched_ + rows * lines_a_row_);
    for (size_t tile = fetched_ / lines_a_tile_, line = fetched_ % lines_a_tile_; fetched_ < end; ++fetched_) {
        __builtin_prefetch(tiles_[tile] + line * kFetchedLine, 0, 2);
        if (++line == lines_a_tile_) {
            line = 0;
            ++tile;
        }
    }
}

PanelMultiplier::PanelMultiplier(const Pages& left, const Pages& right, const Pages& out, bool may_pair)
    : right_(right),
      card_(out.card()),
      paired_(may_pair && card_ == nullptr && multiplies_pairs(left.format(), right.format())),
      // Only a float32 result shows how the products themselves are rounded.
      exact_(card_ != nullptr && card_->wide_dst && out.format() == DataFormat::Float32) {}

void PanelMultiplier::read(const Pages& pages, bool transposed, Pairing pairing, const Block& block, Lane* lanes,
                           size_t stride) const {
    const auto read_upright = [&](Pairing along, const Block& what, Lane* to, size_t pitch) {
        paired_ ? pages.read_pairs(along, what, to, pitch) : pages.read(what, to, pitch);
    };
    if (!transposed) {
        read_upright(pairing, block, lanes, stride);
        return;
    }
    const bool across = pairing == Pairing::Across;
    const uint32_t rows = across ? block.rows : lanes_for(block.rows);
    const uint32_t cols = across ? lanes_for(block.cols) : block.cols;
    const Scratch stored(size_t{rows} * cols);
    read_upright(across ? Pairing::Down : Pairing::Across, {block.matrix, block.col, block.row, block.cols, block.rows},
                 stored.data(), rows);
    transpose_lanes(stored.data(), rows, lanes, stride, cols, rows);
}

void PanelMultiplier::read_panel(const Block& block, bool transposed, Lane* panel) const {
    read(right_, transposed, Pairing::Down, block, panel, kTileSide);
    // Stale lanes might be slow denormals, or not finite, which changes a card's routine.
    if (block.cols != kTileSide) {
        fill_lanes(panel + block.cols, kTileSide, lanes_for(block.rows), kTileSide - block.cols, 0);
    }
}

void PanelMultiplier::multiply(const Product& product, const Lane* panel, uint32_t columns,
                               UpcomingPanels& upcoming) const {
    if (card_ == nullptr) {
        // In bands of a register block or two, since a burst of fetches would stall.
        const uint32_t bands =
            upcoming.is_empty() ? 1 : div_up(product.rows, uses_avx512() && columns <= kTileSide ? 8U : 6U);
        Product band = product;
        for (uint32_t left = product.rows, i = 0; i < bands; ++i, left -= band.rows) {
            band.rows = div_up(left, bands - i);
            upcoming.fetch_for(band.rows);
            multiply_by_panels(band, panel, paired_, std::max(std::bit_ceil(columns), kFaceSide));
            band.left += band.rows * band.left_stride;
            band.sums += band.rows * band.sums_stride;
        }
    } else if (exact_) {
        multiply_exactly(product, panel, *card_);
    } else {
        multiply_by_panel(product, panel, card_);
    }
}

}  // namespace tilework
