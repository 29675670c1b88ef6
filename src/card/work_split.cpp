#include "tilework/card/work_split.hpp"

#include <algorithm>
#include <span>

namespace tt::tt_metal {
namespace {

/// Rectangles that list the same cores in the same order.
CoreRangeSet in_order(std::span<const CoreCoord> cores, bool row_wise) {
    const auto along = [&](CoreCoord core) {
        return row_wise ? CoreCoord(core.x + 1, core.y) : CoreCoord(core.x, core.y + 1);
    };
    const auto beside = [&](CoreCoord core) {
        return row_wise ? CoreCoord(core.x, core.y + 1) : CoreCoord(core.x + 1, core.y);
    };
    std::vector<CoreRange> lines;
    for (const CoreCoord& core : cores) {
        if (!lines.empty() && along(lines.back().end_coord) == core) {
            lines.back().end_coord = core;
        } else {
            lines.emplace_back(core);
        }
    }
    std::vector<CoreRange> ranges;
    for (size_t i = 0; i < lines.size(); ++i) {
        if (i > 0 && CoreRange(beside(lines[i - 1].start_coord), beside(lines[i - 1].end_coord)) == lines[i]) {
            ranges.back().end_coord = lines[i].end_coord;
        } else {
            ranges.push_back(lines[i]);
        }
    }
    return ranges;
}

CoreRangeSet whole(const CoreCoord& grid) {
    return num_cores_to_corerangeset(static_cast<uint32_t>(grid.x * grid.y), grid);
}

}  // namespace

WorkSplit split_work_to_cores(const CoreRangeSet& cores, uint32_t units, bool row_wise) {
    CARD_REQUIRES(!cores.empty(), "split_work_to_cores: there are no cores to share {} units", units);
    if (units == 0) {
        return {};
    }
    const std::vector<CoreCoord> listed = corerange_to_cores(cores, units, row_wise);
    const std::span used(listed);
    const auto count = static_cast<uint32_t>(used.size());
    const CoreRangeSet all = in_order(used, row_wise);
    const uint32_t busier = units % count;
    if (busier == 0) {
        return {count, all, all, {}, units / count, 0};
    }
    return {count,
            all,
            in_order(used.first(busier), row_wise),
            in_order(used.subspan(busier), row_wise),
            units / count + 1,
            units / count};
}

WorkSplit split_work_to_cores(const CoreCoord& grid, uint32_t units, bool row_wise) {
    return split_work_to_cores(whole(grid), units, row_wise);
}

CoreRangeSet num_cores_to_corerangeset(const CoreCoord& start, uint32_t count, const CoreCoord& grid, bool row_wise) {
    return num_cores_to_corerangeset_in_subcoregrids(start, count, whole(grid), row_wise);
}

CoreRangeSet num_cores_to_corerangeset_in_subcoregrids(const CoreCoord& start, uint32_t count,
                                                       const CoreRangeSet& grids, bool row_wise) {
    const std::vector<CoreCoord> listed = corerange_to_cores(grids, std::nullopt, row_wise);
    const std::span rest(std::ranges::find(listed, start), listed.end());
    CARD_REQUIRES(count <= rest.size(), "num_cores_to_corerangeset: {} has {} cores from {} on, not {}", grids,
                  rest.size(), start, count);
    return in_order(rest.first(count), row_wise);
}

int find_max_block_size(uint32_t value, uint32_t most) {
    uint32_t size = std::max(most, 1U);
    while (value % size != 0) {
        --size;
    }
    return static_cast<int>(size);
}

}  // namespace tt::tt_metal
