#pragma once

#include <cstdint>

namespace tilework {

/// How a product's sums are cut into tasks. No result depends on it.
struct Cuts {
    uint64_t down;
    uint64_t across;
};

/// The cuts, no coarser than `coarsest`, with which the workers finish `groups` such products soonest. Columns are cut
/// in whole tiles, and rows into at most `most_down` parts.
Cuts cut_among_workers(uint64_t groups, uint64_t rows, uint64_t cols, Cuts coarsest, uint64_t most_down);

}  // namespace tilework
