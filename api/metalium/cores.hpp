#pragma once

// Upstream's ways to choose cores and divide work, beyond those that built-in ops use.

#include <algorithm>

#include "tilework/base/math.hpp"
#include "tilework/card/work_split.hpp"

namespace tt::tt_metal {

/// The used cores, and then the others column by column.
inline std::vector<CoreCoord> grid_to_cores_with_noop(const CoreRangeSet& used, const CoreRangeSet& all,
                                                      bool row_wise = false) {
    std::vector<CoreCoord> cores = corerange_to_cores(used, std::nullopt, row_wise);
    std::vector<CoreCoord> idle = corerange_to_cores(all.subtract(used));
    std::ranges::sort(idle);
    cores.insert(cores.end(), idle.begin(), idle.end());
    return cores;
}

/// The cores up to the corner; then the columns beside them, and then the rows below.
inline std::vector<CoreCoord> grid_to_cores_with_noop(uint32_t last_x, uint32_t last_y, uint32_t grid_x,
                                                      uint32_t grid_y, bool row_wise = false) {
    std::vector<CoreCoord> cores = grid_to_cores({0, 0}, {last_x, last_y}, row_wise);
    if (last_x + 1 < grid_x) {
        std::ranges::copy(grid_to_cores({last_x + 1, 0}, {grid_x - 1, grid_y - 1}), std::back_inserter(cores));
    }
    if (last_y + 1 < grid_y) {
        std::ranges::copy(grid_to_cores({0, last_y + 1}, {last_x, grid_y - 1}, true), std::back_inserter(cores));
    }
    return cores;
}

/// A range for each core from `first` to `last`, both included.
inline CoreRangeSet select_from_corerangeset(const CoreRangeSet& cores, uint32_t first, uint32_t last,
                                             bool row_wise = false) {
    const std::vector<CoreCoord> listed = corerange_to_cores(cores, last + 1, row_wise);
    CARD_REQUIRES(first <= last + 1 && listed.size() == last + 1, "select_from_corerangeset: {} has no cores {} to {}",
                  cores, first, last);
    return std::vector<CoreRange>(listed.begin() + first, listed.end());
}

/// `x` and `y` are the last core's offset from the first.
inline std::optional<CoreRange> select_contiguous_range_from_corerangeset(const CoreRangeSet& cores, uint32_t x,
                                                                          uint32_t y) {
    for (const CoreRange& range : cores.ranges()) {
        if (const CoreCoord last(range.start_coord.x + x, range.start_coord.y + y); range.contains(last)) {
            return CoreRange(range.start_coord, last);
        }
    }
    return std::nullopt;
}

/// The largest divisor that is at most `most`, and is not 5 or 7.
inline int find_max_divisor(uint32_t value, uint32_t most) {
    int divisor = find_max_block_size(value, most);
    while (divisor == 5 || divisor == 7) {
        divisor = find_max_block_size(value, divisor - 1);
    }
    return divisor;
}

/// How many reads there are if each takes as many whole sticks as it can, and all the same number.
inline uint32_t merge_num_sticks_to_read(uint32_t sticks, uint32_t stick_bytes, uint32_t most_bytes) {
    return sticks / static_cast<uint32_t>(find_max_block_size(sticks, std::max(most_bytes / stick_bytes, 1U)));
}

/// The cores, and the tiles for each.
inline std::tuple<uint32_t, uint32_t> get_max_cores_divisible_by_tiles_per_core_tiles(uint32_t tiles,
                                                                                      uint32_t most_cores,
                                                                                      bool request_even = false) {
    auto cores = static_cast<uint32_t>(find_max_block_size(tiles, most_cores));
    cores -= request_even && cores > 1 ? cores % 2 : 0;
    return {cores, div_up(tiles, cores)};
}

namespace experimental {

template <class... Args>
auto grid_to_nodes(const Args&... args) {
    return grid_to_cores(args...);
}
template <class... Args>
auto grid_to_nodes_with_noop(const Args&... args) {
    return grid_to_cores_with_noop(args...);
}
inline auto node_range_to_nodes(const CoreRangeSet& nodes, std::optional<uint32_t> most = std::nullopt,
                                bool row_wise = false) {
    return corerange_to_cores(nodes, most, row_wise);
}
inline auto select_from_node_range_set(const CoreRangeSet& nodes, uint32_t first, uint32_t last,
                                       bool row_wise = false) {
    return select_from_corerangeset(nodes, first, last, row_wise);
}
inline auto select_contiguous_range_from_node_range_set(const CoreRangeSet& nodes, uint32_t x, uint32_t y) {
    return select_contiguous_range_from_corerangeset(nodes, x, y);
}

}  // namespace experimental
}  // namespace tt::tt_metal

template <>
struct std::hash<tt::tt_metal::CoreRange> {
    size_t operator()(const tt::tt_metal::CoreRange& range) const { return std::hash<std::string>()(range.str()); }
};
template <>
struct std::hash<tt::tt_metal::CoreRangeSet> {
    size_t operator()(const tt::tt_metal::CoreRangeSet& cores) const { return std::hash<std::string>()(cores.str()); }
};
