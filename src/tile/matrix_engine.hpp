#pragma once

#include "tilework/tile/card_math.hpp"
#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/product.hpp"

// A card's matrix engine, bit for bit. The lanes of a 16-bit DST hold bfloat16 values.

#pragma GCC visibility push(default)

namespace tilework {

/// As `multiply_by_panel`, in the order of `matmul_tiles`: for each 32 of depth, each phase takes one 16 and then the
/// other. The left operand is SrcB. Only the first `cols` columns are computed, on to the end of their lane group.
void multiply_exactly(const Product& product, const Lane* panel, const CardMath& math, uint32_t cols = 32);

/// dst = a op b, or dst += a op b, for ADD, SUB and MUL. `a` is SrcA.
void combine_exactly(BinaryOpType op, const Lane* a, const Lane* b, Lane* dst, size_t count, bool accumulates,
                     const CardMath& math);

}  // namespace tilework

#pragma GCC visibility pop
