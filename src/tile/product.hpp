#pragma once

#include "tilework/format/data_format.hpp"
#include "tilework/tile/bytes.hpp"
#include "tilework/tile/lanes.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// sums[rows, 32] += left[rows, depth] * right[depth, 32]. Every sum takes its terms one by one in order of depth,
/// so a result does not depend on how a product is cut into calls.
struct Product {
    const Lane* left;
    size_t left_stride;
    Lane* sums;
    size_t sums_stride;
    uint32_t rows;
    uint32_t depth;
};

/// The right operand is `depth` consecutive rows of 32 lanes.
void multiply_by_panel(const Product& product, const Lane* panel);

/// The same of operands that are paired as in pairs.hpp, with the depth counted in pairs.
void multiply_pairs(const Product& product, const Lane* panel);

/// As either of those, for 16, 32 or 64 columns of sums. Panels follow one another. With AVX-512, two at once need a
/// third fewer loads. Elsewhere, 16 columns are taken as 32.
void multiply_by_panels(const Product& product, const Lane* panels, bool is_paired, uint32_t columns);

/// The right operand is the first `depth` rows of `count` tiles side by side, read in place.
using TileProduct = void (*)(const Product& product, TileList tiles, size_t count);
TileProduct tile_product_for(DataFormat format);

/// Adds the first `rows` rows of the first of the tiles to `sums`, reading it in place.
using TileSum = void (*)(TileList tiles, uint32_t rows, Lane* sums, size_t stride);
TileSum tile_sum_for(DataFormat format);

/// Runs multiply-adds on registers alone and returns how many floating-point operations that was, to find the peak.
/// They are of pairs where bfloat16 products are.
double run_multiply_adds(size_t rounds);

}  // namespace tilework

#pragma GCC visibility pop
