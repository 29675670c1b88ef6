#pragma once

#include "tilework/memory/pages.hpp"
#include "tilework/tile/product.hpp"
#include "tilework/tile/target.hpp"

namespace tilework {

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
    void multiply(const Product& product, const Lane* panel, uint32_t columns) const;

private:
    const Pages& right_;
    const CardMath* card_;
    bool paired_;
    bool exact_;
};

}  // namespace tilework
