#pragma once

#include "tilework/tile/lanes.hpp"

// Routines over one non-empty row of floats. Each may overwrite the lanes up to the end of the last lane group, and
// none lets what they held reach a result.

namespace tilework {

void softmax_row(Lane* row, size_t count);

struct Normalization {
    bool subtract_mean;  // layer norm does, RMS norm does not
    float epsilon;
    const Lane* weight;
    const Lane* bias;
};
void normalize_row(Lane* row, size_t count, const Normalization& how);

/// The position of the first NaN, or else of the first largest value.
size_t argmax_row(Lane* row, size_t count);

}  // namespace tilework
