#include "tilework/device/core_coord.hpp"

#include <algorithm>

#include "tilework/base/text.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

std::string describe(const CoreCoord& value) { return fmt::format("{}-{}", value.x, value.y); }
std::string describe(const CoreRange& value) { return fmt::format("[{} - {}]", value.start_coord, value.end_coord); }
std::string describe(const CoreRangeSet& value) { return fmt::format("{{{}}}", tilework::join(value.ranges())); }

std::string CoreCoord::str() const { return describe(*this); }
std::string CoreRange::str() const { return describe(*this); }
std::string CoreRangeSet::str() const { return describe(*this); }

CoreRange::CoreRange(const CoreCoord& start, const CoreCoord& end) : start_coord(start), end_coord(end) {
    TT_FATAL(start.x <= end.x && start.y <= end.y, "Invalid core range: the end {} lies before the start {}", end,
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

void CoreRangeSet::require_disjoint() const {
    for (size_t later = 0; later < ranges_.size(); ++later) {
        for (size_t earlier = 0; earlier < later; ++earlier) {
            TT_FATAL(!ranges_[earlier].intersects(ranges_[later]), "CoreRangeSet: the core ranges {} and {} overlap",
                     ranges_[earlier], ranges_[later]);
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

CoreRange CoreRangeSet::bounding_box() const {
    TT_FATAL(!empty(), "CoreRangeSet: an empty set has no bounding box");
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

CoreRangeSet num_cores_to_corerangeset(uint32_t count, const CoreCoord& grid, bool row_wise) {
    TT_FATAL(count <= grid.x * grid.y, "num_cores_to_corerangeset: a {}x{} grid does not have {} cores", grid.x, grid.y,
             count);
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

}  // namespace tt::tt_metal::TILEWORK_CURRENT
