#pragma once

#include <limits>

#include "tilework/tile/lanes.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// The softmax of a row whose scores come a stretch at a time. `total` is the sum of exp(score - largest) so far.
struct RunningSoftmax {
    float largest = -std::numeric_limits<float>::infinity();
    float total = 0;
};

/// Takes in `count` more scores and replaces each with its weight, exp(score - largest). The `width` `sums` that were
/// weighted against the old largest are rescaled to the new one. Both counts are whole lane groups.
void weigh_scores(RunningSoftmax& softmax, Lane* scores, size_t count, Lane* sums, size_t width);

}  // namespace tilework

#pragma GCC visibility pop
