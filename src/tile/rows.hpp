#pragma once

#include "tilework/tile/lanes.hpp"

// Routines over one non-empty row of floats. Each may overwrite the lanes up to the end of the last lane group, and
// none lets what they held reach a result.

#pragma GCC visibility push(default)

namespace tilework {

void softmax_row(Lane* row, size_t count);

struct Normalization {
    bool subtract_mean;  // layer norm does, RMS norm does not
    float epsilon;
    const Lane* weight;
    const Lane* bias;
};
void normalize_row(Lane* row, size_t count, const Normalization& how);

/// Replaces `grad`, the gradient of `normalize_row`'s result, with that of `row`. The bias is not read.
void normalize_row_backward(Lane* row, Lane* grad, size_t count, const Normalization& how);

/// Replaces `grad`, the gradient of a softmax's `weights`, with that of its scores.
void softmax_row_backward(Lane* weights, Lane* grad, size_t count);

/// log(sum(exp(row))), which does not overflow.
double log_sum_exp_row(Lane* row, size_t count);

/// The position of the first NaN, or else of the first largest value.
size_t argmax_row(Lane* row, size_t count);

}  // namespace tilework

#pragma GCC visibility pop
