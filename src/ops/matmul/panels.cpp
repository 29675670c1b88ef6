#include "tilework/ops/matmul/panels.hpp"

#include "tilework/tile/card_product.hpp"
#include "tilework/tile/matrix_engine.hpp"

namespace tilework {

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

void PanelMultiplier::multiply(const Product& product, const Lane* panel, uint32_t columns) const {
    if (card_ == nullptr) {
        multiply_by_panels(product, panel, paired_, std::max(std::bit_ceil(columns), kFaceSide));
    } else if (exact_) {
        multiply_exactly(product, panel, *card_);
    } else {
        multiply_by_panel(product, panel, card_);
    }
}

}  // namespace tilework
