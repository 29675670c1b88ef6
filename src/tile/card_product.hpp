#pragma once

#include "tilework/tile/card_math.hpp"
#include "tilework/tile/product.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// As `multiply_exactly`, but quicker, with errors of the same size and not the same bits: the sixteen products of a
/// step are summed in fp32. It also adds in L1 if `math` says so, with a block starting at the product's first term.
void multiply_like_card(const Product& product, const Lane* panel, const CardMath& math);

/// For built-in ops. `card` is null under `fast` numerics.
inline void multiply_by_panel(const Product& product, const Lane* panel, const CardMath* card) {
    card != nullptr ? multiply_like_card(product, panel, *card) : multiply_by_panel(product, panel);
}

}  // namespace tilework

#pragma GCC visibility pop
