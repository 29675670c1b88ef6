// The calls by which compiled kernels reach the routines of src/tile/.

#include <algorithm>
#include <array>
#include <cfenv>

#include "tilework/base/math.hpp"
#include "tilework/format/constants.hpp"
#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/product.hpp"
#include "tilework/triton/abi.h"

using namespace tilework;

namespace {

// A product goes in steps of a panel by a few rows, with a little prefetching before each. These are whole multiples of
// the rows that the routines keep in registers, on any target.
constexpr uint32_t kRowsAStep = 24;

// Out of line, GCC would take it to have no effect and drop the call.
[[gnu::always_inline]] inline void prefetch_share(const TwUpcoming& upcoming, size_t first_row, size_t rows) {
    constexpr uintptr_t kLine = 64;
    const size_t end = upcoming.distance != 0 ? std::min<size_t>(first_row + rows, upcoming.count) : 0;
    for (size_t row = first_row; row < end; ++row) {
        const uintptr_t start = reinterpret_cast<uintptr_t>(upcoming.rows[row]) + upcoming.distance;
        for (uintptr_t line = start & -kLine; line < start + upcoming.bytes; line += kLine) {
            __builtin_prefetch(std::bit_cast<const void*>(line));
        }
    }
}

/// Of operands that are upright, with whole panels.
void multiply_in_steps(const TwProduct& product) {
    const uint32_t height = kRowsAStep;
    const uint32_t width = product.columns % (2 * kTileSide) == 0 && product.rows > 8 ? 2 * kTileSide : kTileSide;
    const size_t steps = div_up(size_t{product.rows}, height) * (product.columns / width);
    const std::array shares{div_up(size_t{product.upcoming[0].count}, steps),
                            div_up(size_t{product.upcoming[1].count}, steps)};
    size_t step = 0;
    for (size_t row = 0; row < product.rows; row += height) {
        for (size_t column = 0; column < product.columns; column += width, ++step) {
            prefetch_share(product.upcoming[0], step * shares[0], shares[0]);
            prefetch_share(product.upcoming[1], step * shares[1], shares[1]);
            multiply_by_panels(
                {product.left + row * product.depth, product.depth, product.sums + row * product.columns + column,
                 product.columns, std::min<uint32_t>(product.rows - row, height), product.depth},
                product.right + column * product.depth, product.is_paired != 0, width);
        }
    }
}

}  // namespace

void tw_triton_dot(const TwProduct* product) {
    const size_t rows = product->rows;
    const size_t depth = product->depth;
    const size_t width = std::min<size_t>(product->columns, kTileSide);
    const bool is_narrow = width < kTileSide;
    TwProduct upright = *product;
    upright.columns = std::max<uint32_t>(product->columns, kTileSide);

    const Scratch left(product->is_left_turned != 0 ? rows * depth : 0);
    if (product->is_left_turned != 0) {
        transpose_lanes(product->left, rows, left.data(), depth, depth, rows);
        upright.left = left.data();
    }
    const Scratch right(product->is_right_turned != 0 || is_narrow ? depth * upright.columns : 0);
    const Scratch sums(is_narrow ? rows * kTileSide : 0);
    if (is_narrow) {
        std::fill_n(right.data(), depth * kTileSide, 0.0F);
        std::fill_n(sums.data(), rows * kTileSide, 0.0F);
        copy_lanes(product->sums, width, sums.data(), kTileSide, rows, width);
        upright.sums = sums.data();
    }
    if (product->is_right_turned != 0) {
        for (size_t start = 0; start < depth * product->columns; start += depth * kTileSide) {
            transpose_lanes(product->right + start, depth, right.data() + start, kTileSide, width, depth);
        }
        upright.right = right.data();
    } else if (is_narrow) {
        copy_lanes(product->right, width, right.data(), kTileSide, depth, width);
        upright.right = right.data();
    }
    multiply_in_steps(upright);
    if (is_narrow) {
        copy_lanes(sums.data(), kTileSide, product->sums, width, rows, width);
    }
}

void tw_triton_set_rounding(TwU32 mode) {
    std::fesetround(std::array{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD}.at(mode));
}

void tw_triton_maths(TwU32 op, float* values, TwU64 count) {
    unary_routine(static_cast<UnaryOpType>(op), LaneKind::Float)(values, count, 0, 0);
}
