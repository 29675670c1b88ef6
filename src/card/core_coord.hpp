#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <set>
#include <vector>

#include "tilework/base/error.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

struct CoreCoord {
    constexpr CoreCoord() = default;
    constexpr CoreCoord(size_t column, size_t row) : x(column), y(row) {}

    size_t x = 0;
    size_t y = 0;

    std::string str() const;
    constexpr auto operator<=>(const CoreCoord&) const = default;
};
TILEWORK_DESCRIBED(CoreCoord)

class CoreRangeSet;

/// A rectangle of cores that includes both corners. It iterates row by row.
struct CoreRange {
    CoreRange(const CoreCoord& core) : start_coord(core), end_coord(core) {}
    CoreRange(const CoreCoord& start, const CoreCoord& end);

    CoreCoord start_coord;
    CoreCoord end_coord;

    CoreCoord grid_size() const { return {end_coord.x - start_coord.x + 1, end_coord.y - start_coord.y + 1}; }
    size_t size() const { return grid_size().x * grid_size().y; }
    bool contains(const CoreRange& other) const;
    template <std::same_as<CoreRangeSet> Cores>
    bool contains(const Cores& cores) const {
        return cores.empty() || contains(cores.bounding_box());
    }
    bool intersects(const CoreRange& other) const;
    /// Whether they share part of a side, and no core.
    bool adjacent(const CoreRange& other) const;
    /// None unless the two make a rectangle of the same columns or the same rows.
    std::optional<CoreRange> merge(const CoreRange& other) const;
    std::optional<CoreRange> intersection(const CoreRange& other) const;
    std::string str() const;
    auto operator<=>(const CoreRange&) const = default;

    struct Iterator {
        using value_type = CoreCoord;
        using difference_type = std::ptrdiff_t;

        CoreCoord core;
        size_t first_x = 0;
        size_t last_x = 0;

        const CoreCoord& operator*() const { return core; }
        Iterator& operator++() {
            core = core.x == last_x ? CoreCoord(first_x, core.y + 1) : CoreCoord(core.x + 1, core.y);
            return *this;
        }
        Iterator operator++(int) {
            const Iterator before = *this;
            ++*this;
            return before;
        }
        bool operator==(const Iterator&) const = default;
    };
    Iterator begin() const { return {start_coord, start_coord.x, end_coord.x}; }
    Iterator end() const { return {{start_coord.x, end_coord.y + 1}, start_coord.x, end_coord.x}; }
};
TILEWORK_DESCRIBED(CoreRange)

/// Rectangles that do not overlap, in the order given.
class CoreRangeSet {
public:
    CoreRangeSet() = default;
    CoreRangeSet(const CoreRange& range) : ranges_{range} {}
    explicit CoreRangeSet(const CoreCoord& core) : ranges_{core} {}

    // Templates, so that a braced pair of cores means one range and is not ambiguous.
    template <class Ranges>
        requires std::same_as<typename Ranges::value_type, CoreRange>
    CoreRangeSet(const Ranges& ranges) : ranges_(ranges.begin(), ranges.end()) {
        require_disjoint();
    }
    /// Neighbours are joined.
    template <class Cores>
        requires std::same_as<typename Cores::value_type, CoreCoord>
    CoreRangeSet(const Cores& cores) : ranges_(cores.begin(), cores.end()) {
        require_disjoint();
        *this = merge_ranges();
    }
    template <std::same_as<CoreRange> Range>
    CoreRangeSet(std::initializer_list<Range> ranges) : ranges_(ranges) {
        require_disjoint();
    }

    const std::vector<CoreRange>& ranges() const { return ranges_; }
    size_t size() const { return ranges_.size(); }
    bool empty() const { return ranges_.empty(); }
    uint32_t num_cores() const;
    bool contains(const CoreCoord& core) const;
    bool contains(const CoreRange& range) const;
    bool contains(const CoreRangeSet& other) const;
    bool core_coord_in_core_ranges(const CoreCoord& core) const { return contains(core); }
    bool intersects(const CoreRangeSet& other) const;
    bool intersects(const CoreCoord& core) const { return contains(core); }
    CoreRangeSet intersection(const CoreRangeSet& other) const;
    CoreRangeSet subtract(const CoreRangeSet& other) const;
    /// The cores of both, in as few rectangles as joining whole rows gives.
    CoreRangeSet merge(const CoreRangeSet& other) const;
    template <class Ranges>
        requires std::same_as<typename Ranges::value_type, CoreRange>
    CoreRangeSet merge(const Ranges& ranges) const {
        CoreRangeSet overlapping;
        overlapping.ranges_.assign(ranges.begin(), ranges.end());
        return merge(overlapping);
    }
    CoreRangeSet merge_ranges() const { return merge({}); }
    CoreRange bounding_box() const;
    std::string str() const;
    auto operator<=>(const CoreRangeSet&) const = default;

private:
    void require_disjoint() const;

    std::vector<CoreRange> ranges_;
};
TILEWORK_DESCRIBED(CoreRangeSet)

/// Each range's cores in turn, column by column unless `row_wise`.
std::vector<CoreCoord> corerange_to_cores(const CoreRangeSet& cores, std::optional<uint32_t> max_cores = std::nullopt,
                                          bool row_wise = false);

std::vector<CoreCoord> grid_to_cores(uint32_t count, uint32_t grid_x, uint32_t grid_y, bool row_wise = false);
std::vector<CoreCoord> grid_to_cores(const CoreCoord& start, const CoreCoord& end, bool row_wise = false);

/// The first `count` cores of a grid, column by column unless `row_wise`.
CoreRangeSet num_cores_to_corerangeset(uint32_t count, const CoreCoord& grid, bool row_wise = false);

}  // namespace tt::tt_metal

TILEWORK_FORMATTED(tt::tt_metal::CoreCoord);
TILEWORK_FORMATTED(tt::tt_metal::CoreRange);
TILEWORK_FORMATTED(tt::tt_metal::CoreRangeSet);

template <>
struct std::hash<tt::tt_metal::CoreCoord> {
    size_t operator()(const tt::tt_metal::CoreCoord& core) const { return core.y << 16 ^ core.x; }
};

#pragma GCC visibility pop
