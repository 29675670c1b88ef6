#pragma once

#include "tilework/tile/card_sfpu.hpp"
#include "tilework/tile/rows.hpp"

// The routines of rows.hpp as a card's kernels compose them from the matrix engine's steps.

namespace tilework {

Lane sum_row(const Lane* row, size_t count, const CardMath& math);
Lane sum_squares_of_row(const Lane* row, size_t count, const CardMath& math);

/// Adds `rows` rows of 32 lanes to `sums`.
void sum_columns(const Lane* panel, uint32_t rows, Lane* sums, const CardMath& math);

void softmax_row(Lane* row, size_t count, const CardSfpu& sfpu, Approximation of_exp = Approximation::No);
/// Without subtracting the largest value first. The sum of the exponentials must have a reciprocal.
void unstable_softmax_row(Lane* row, size_t count, const CardSfpu& sfpu, Approximation of_exp);

/// The weight and the bias may be null.
void normalize_row(Lane* row, size_t count, const Normalization& how, const CardSfpu& sfpu);

}  // namespace tilework
