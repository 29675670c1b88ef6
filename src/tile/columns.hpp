#pragma once

#include "tilework/tile/lanes.hpp"

// Routines down the columns of a block of floats. Each works on to the end of a row's last lane group.

namespace tilework {

struct LaneBlock {
    Lane* lanes;
    size_t stride;
    size_t rows;
    size_t cols;
};

void softmax_columns(const LaneBlock& block);

/// Adds each column's values and their squares to its two sums.
void add_column_moments(const LaneBlock& block, double* sums, double* squares);

/// Makes each value (value - centre) * scale + shift, by its column's.
void rescale_columns(const LaneBlock& block, const Lane* centres, const Lane* scales, const Lane* shifts);

/// out[i] = first[i] * first_weight + second[i] * second_weight, where a weight of zero leaves its term out.
void blend_lanes(const Lane* first, float first_weight, const Lane* second, float second_weight, Lane* out,
                 size_t count);

}  // namespace tilework
