#pragma once

#include <tuple>

#include "tilework/card/core_coord.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

/// The number of cores used, all of them, the group that does more units, the group that does one fewer (perhaps
/// empty), and the units for a core of each group.
using WorkSplit = std::tuple<uint32_t, CoreRangeSet, CoreRangeSet, CoreRangeSet, uint32_t, uint32_t>;

/// Cores are taken column by column unless `row_wise`.
WorkSplit split_work_to_cores(const CoreRangeSet& cores, uint32_t units, bool row_wise = false);
WorkSplit split_work_to_cores(const CoreCoord& grid, uint32_t units, bool row_wise = false);

/// `count` cores from `start` on.
CoreRangeSet num_cores_to_corerangeset(const CoreCoord& start, uint32_t count, const CoreCoord& grid,
                                       bool row_wise = false);
CoreRangeSet num_cores_to_corerangeset_in_subcoregrids(const CoreCoord& start, uint32_t count,
                                                       const CoreRangeSet& grids, bool row_wise = false);

/// The largest divisor of `value` that is at most `most`.
int find_max_block_size(uint32_t value, uint32_t most = 8);

}  // namespace tt::tt_metal

#pragma GCC visibility pop
