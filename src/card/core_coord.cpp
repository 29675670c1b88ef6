#include "tilework/card/core_coord.hpp"

#include <algorithm>

#include "tilework/base/text.hpp"

namespace tt::tt_metal {
namespace {

/// Joins neighbours in a row, and then equal runs in neighbouring rows.
CoreRangeSet rectangles_of(std::vector<CoreCoord> cores) {
    std::ranges::sort(cores, {}, [](const CoreCoord& core) { return std::pair(core.y, core.x); });
    std::vector<CoreRange> runs;
    for (const CoreCoord& core : cores) {
        if (!runs.empty() && runs.back().end_coord.y == core.y && runs.back().end_coord.x + 1 >= core.x) {
            runs.back().end_coord = core;
        } else {
            runs.emplace_back(core);
        }
    }
    std::vector<CoreRange> ranges;
    for (const CoreRange& run : runs) {
        const auto above = std::ranges::find_if(ranges, [&](const CoreRange& range) {
            return range.start_coord.x == run.start_coord.x &&
                   CoreCoord(range.end_coord.x, range.end_coord.y + 1) == run.end_coord;
        });
        if (above == ranges.end()) {
            ranges.push_back(run);
        } else {
            above->end_coord = run.end_coord;
        }
    }
    return ranges;
}

}  // namespace

std::string describe(const CoreCoord& value) { return fmt::format("{}-{}", value.x, value.y); }
std::string describe(const CoreRange& value) { return fmt::format("[{} - {}]", value.start_coord, value.end_coord); }
std::string describe(const CoreRangeSet& value) { return fmt::format("{{{}}}", tilework::join(value.ranges())); }

std::string CoreCoord::str() const { return describe(*this); }
std::string CoreRange::str() const { return describe(*this); }
std::string CoreRangeSet::str() const { return describe(*this); }

CoreRange::CoreRange(const CoreCoord& start, const CoreCoord& end) : start_coord(start), end_coord(end) {
    CARD_REQUIRES(start.x <= end.x && start.y <= end.y, "Invalid core range: the end {} lies before the start {}", end,
                  start);
}

bool CoreRange::contains(const CoreRange& other) const {
    return start_coord.x <= other.start_coord.x && other.end_coord.x <= end_coord.x &&
           start_coord.y <= other.start_coord.y && other.end_coord.y <= end_coord.y;
}

bool CoreRange::intersects(const CoreRange& other) const {
    return start_coord.x <= other.end_coord.x && other.start_coord.x <= end_coord.x &&
           start_coord.y <= other.end_coord.y && other.start_coord.y <= end_coord.y;
}

std::optional<CoreRange> CoreRange::intersection(const CoreRange& other) const {
    if (!intersects(other)) {
        return std::nullopt;
    }
    return CoreRange({std::max(start_coord.x, other.start_coord.x), std::max(start_coord.y, other.start_coord.y)},
                     {std::min(end_coord.x, other.end_coord.x), std::min(end_coord.y, other.end_coord.y)});
}

bool CoreRange::adjacent(const CoreRange& other) const {
    const auto touches = [](const CoreRange& first, const CoreRange& second) {
        const auto [x, y] = first.end_coord;
        return second.intersects({first.start_coord, {x + 1, y}}) || second.intersects({first.start_coord, {x, y + 1}});
    };
    return !intersects(other) && (touches(*this, other) || touches(other, *this));
}

std::optional<CoreRange> CoreRange::merge(const CoreRange& other) const {
    const bool line_up = (start_coord.x == other.start_coord.x && end_coord.x == other.end_coord.x) ||
                         (start_coord.y == other.start_coord.y && end_coord.y == other.end_coord.y);
    if (!line_up || !(intersects(other) || adjacent(other))) {
        return std::nullopt;
    }
    return CoreRange(std::min(start_coord, other.start_coord), std::max(end_coord, other.end_coord));
}

void CoreRangeSet::require_disjoint() const {
    for (size_t later = 0; later < ranges_.size(); ++later) {
        for (size_t earlier = 0; earlier < later; ++earlier) {
            CARD_REQUIRES(!ranges_[earlier].intersects(ranges_[later]),
                          "CoreRangeSet: the core ranges {} and {} overlap", ranges_[earlier], ranges_[later]);
        }
    }
}

uint32_t CoreRangeSet::num_cores() const {
    size_t count = 0;
    for (const CoreRange& range : ranges_) {
        count += range.size();
    }
    return static_cast<uint32_t>(count);
}

bool CoreRangeSet::contains(const CoreCoord& core) const {
    return std::ranges::any_of(ranges_, [&](const CoreRange& range) { return range.contains(core); });
}

bool CoreRangeSet::contains(const CoreRange& range) const { return contains(CoreRangeSet(range)); }
bool CoreRangeSet::contains(const CoreRangeSet& other) const {
    return intersection(other).num_cores() == other.num_cores();
}
bool CoreRangeSet::intersects(const CoreRangeSet& other) const { return !intersection(other).empty(); }

CoreRangeSet CoreRangeSet::intersection(const CoreRangeSet& other) const {
    CoreRangeSet shared;
    for (const CoreRange& ours : ranges_) {
        for (const CoreRange& theirs : other.ranges_) {
            if (const auto both = ours.intersection(theirs)) {
                shared.ranges_.push_back(*both);
            }
        }
    }
    return shared;
}

CoreRangeSet CoreRangeSet::subtract(const CoreRangeSet& other) const {
    std::vector<CoreCoord> cores = corerange_to_cores(*this);
    std::erase_if(cores, [&](const CoreCoord& core) { return other.contains(core); });
    return rectangles_of(std::move(cores));
}

CoreRangeSet CoreRangeSet::merge(const CoreRangeSet& other) const {
    std::vector<CoreCoord> cores = corerange_to_cores(*this);
    std::ranges::copy(corerange_to_cores(other), std::back_inserter(cores));
    return rectangles_of(std::move(cores));
}

CoreRange CoreRangeSet::bounding_box() const {
    CARD_REQUIRES(!empty(), "CoreRangeSet: an empty set has no bounding box");
    CoreRange box = ranges_.front();
    for (const auto& [start, end] : ranges_) {
        box.start_coord = {std::min(box.start_coord.x, start.x), std::min(box.start_coord.y, start.y)};
        box.end_coord = {std::max(box.end_coord.x, end.x), std::max(box.end_coord.y, end.y)};
    }
    return box;
}

std::vector<CoreCoord> corerange_to_cores(const CoreRangeSet& cores, std::optional<uint32_t> max_cores, bool row_wise) {
    std::vector<CoreCoord> listed;
    for (const CoreRange& range : cores.ranges()) {
        const auto [width, height] = range.grid_size();
        for (size_t i = 0; i < range.size() && listed.size() != max_cores; ++i) {
            listed.emplace_back(range.start_coord.x + (row_wise ? i % width : i / height),
                                range.start_coord.y + (row_wise ? i / width : i % height));
        }
    }
    return listed;
}

std::vector<CoreCoord> grid_to_cores(uint32_t count, uint32_t grid_x, uint32_t grid_y, bool row_wise) {
    return corerange_to_cores(num_cores_to_corerangeset(count, {grid_x, grid_y}, row_wise), std::nullopt, row_wise);
}

std::vector<CoreCoord> grid_to_cores(const CoreCoord& start, const CoreCoord& end, bool row_wise) {
    return corerange_to_cores(CoreRange(start, end), std::nullopt, row_wise);
}

CoreRangeSet num_cores_to_corerangeset(uint32_t count, const CoreCoord& grid, bool row_wise) {
    CARD_REQUIRES(count <= grid.x * grid.y, "num_cores_to_corerangeset: a {}x{} grid does not have {} cores", grid.x,
                  grid.y, count);
    const size_t line_length = std::max<size_t>(row_wise ? grid.x : grid.y, 1);
    const size_t whole_lines = count / line_length;
    const size_t rest = count % line_length;
    const auto core = [&](size_t line, size_t along) {
        return row_wise ? CoreCoord(along, line) : CoreCoord(line, along);
    };
    std::vector<CoreRange> ranges;
    if (whole_lines > 0) {
        ranges.emplace_back(core(0, 0), core(whole_lines - 1, line_length - 1));
    }
    if (rest > 0) {
        ranges.emplace_back(core(whole_lines, 0), core(whole_lines, rest - 1));
    }
    return ranges;
}

}  // namespace tt::tt_metal
