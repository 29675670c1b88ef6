#pragma once

#include "tilework/memory/pages.hpp"
#include "tilework/tile/product.hpp"
#include "tilework/tile/target.hpp"

namespace tilework {

/// The right operand's next panels, which are fetched from memory a little at a time while the present ones are used.
class UpcomingPanels {
public:
    /// The present panels will be multiplied by so many rows. What lies outside the operand is left out.
    UpcomingPanels(const Pages& right, Block block, uint32_t rows);

    bool is_empty() const { return lines_ == 0; }
    void fetch_for(uint32_t rows);

private:
    std::vector<std::byte*>& tiles_;
    size_t lines_a_tile_;
    size_t lines_ = 0;
    size_t lines_a_row_ = 0;
    size_t fetched_ = 0;
};

/// How a built-in op multiplies by panels of a stored operand: as lanes, as pairs, or as a card does.
class PanelMultiplier {
public:
    PanelMultiplier(const Pages& left, const Pages& right, const Pages& out, bool may_pair = true);

    bool is_paired() const { return paired_; }
    /// How many lanes hold that many terms.
    uint32_t lanes_for(uint32_t depth) const { return paired_ ? (depth + 1) / 2 : depth; }

    /// Reads a block of either operand, which may be stored transposed. `pairing` is along the depth.
    void read(const Pages& pages, bool transposed, Pairing pairing, const Block& block, Lane* lanes,
              size_t stride) const;
    /// Of the right operand, with zeros beyond the block's columns.
    void read_panel(const Block& block, bool transposed, Lane* panel) const;

    /// How many panels `multiply` had best be given at once.
    uint32_t panels_at_once() const { return card_ == nullptr && uses_avx512() ? 2 : 1; }
    /// The depth is in lanes. It may add to sums beyond `columns`, up to the end of their last panel.
    void multiply(const Product& product, const Lane* panel, uint32_t columns, UpcomingPanels& upcoming) const;

private:
    const Pages& right_;
    const CardMath* card_;
    bool paired_;
    bool exact_;
};

}  // namespace tilework
