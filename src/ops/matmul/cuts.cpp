#include "tilework/ops/matmul/cuts.hpp"

#include <algorithm>

#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/format/constants.hpp"

namespace tilework {
namespace {

// With so many tasks each, the workers finish together anyway.
constexpr uint64_t kEnoughRounds = 8;
// Reading the right operand costs a task as much as this many more rows, and the left as many more columns.
constexpr uint64_t kRowsForReading = 16;
constexpr uint64_t kColumnsForReading = 12;

}  // namespace

Cuts cut_among_workers(uint64_t groups, uint64_t rows, uint64_t cols, Cuts coarsest, uint64_t most_down) {
    const uint64_t workers = worker_count();
    const uint64_t tiles = div_up(cols, kTileSide);
    const uint64_t least_rounds = div_up(groups * coarsest.down * coarsest.across, workers);
    if (workers == 1 || least_rounds >= kEnoughRounds) {
        return coarsest;
    }
    Cuts best = coarsest;
    uint64_t least_time = UINT64_MAX;
    for (uint64_t down = coarsest.down; down <= std::clamp(most_down, coarsest.down, coarsest.down + workers); ++down) {
        for (uint64_t rounds = least_rounds; rounds <= least_rounds + 1; ++rounds) {
            const uint64_t most_across = std::max(rounds * workers / (groups * down), coarsest.across);
            const uint64_t task_tiles = div_up(tiles, most_across);
            const uint64_t across = div_up(tiles, task_tiles);
            const uint64_t time = div_up(groups * down * across, workers) * (div_up(rows, down) + kRowsForReading) *
                                  (task_tiles * kTileSide + kColumnsForReading);
            if (time < least_time) {
                least_time = time;
                best = {down, across};
            }
        }
    }
    return best;
}

}  // namespace tilework
