#include "tilework/card/mesh_coord.hpp"

#include "tilework/base/text.hpp"

namespace tt::tt_metal::distributed {
namespace {

// Far more than any mesh, and few enough to list.
constexpr uint32_t kLongestSide = 1024;

MeshCoordinate last_of(const MeshShape& shape) {
    CARD_REQUIRES(shape.mesh_size() != 0, "MeshCoordinateRange: {} has no chips", shape);
    return shape.dims() == 1 ? MeshCoordinate(shape[0] - 1) : MeshCoordinate(shape[0] - 1, shape[1] - 1);
}

}  // namespace

Shape MeshShape::checked(const std::vector<uint32_t>& dims) {
    TILEWORK_REQUIRES(dims.size() == 1 || dims.size() == 2, "MeshShape: a mesh of {} dimensions is not implemented",
                      dims.size());
    return Shape(dims);
}

std::string describe(const MeshShape& value) { return fmt::format("MeshShape([{}])", tilework::join(value)); }
std::string describe(const MeshCoordinate& value) {
    return fmt::format("MeshCoordinate([{}])", tilework::join(value.coords()));
}
std::string describe(const MeshCoordinateRange& value) {
    return fmt::format("MeshCoordinateRange(start={}, end={})", value.start_coord(), value.end_coord());
}

uint32_t MeshCoordinate::to_linear_index(const MeshShape& shape) const {
    const uint32_t cols = shape.as_shape().from_end(1);
    CARD_REQUIRES(row() < shape.as_shape().from_end(2) && col() < cols, "{} is outside a {}", *this, shape);
    return row() * cols + col();
}

MeshCoordinateRange::MeshCoordinateRange(const MeshCoordinate& start, const MeshCoordinate& end) {
    CARD_REQUIRES(start.dims() == end.dims() && start.row() <= end.row() && start.col() <= end.col() &&
                      end.row() < kLongestSide && end.col() < kLongestSide,
                  "MeshCoordinateRange: {} and {} are not the first and last chip of a rectangle in a mesh", start,
                  end);
    for (uint32_t row = start.row(); row <= end.row(); ++row) {
        for (uint32_t col = start.col(); col <= end.col(); ++col) {
            chips_.push_back(start.dims() == 1 ? MeshCoordinate(col) : MeshCoordinate(row, col));
        }
    }
}

MeshCoordinateRange::MeshCoordinateRange(const MeshShape& shape)
    : MeshCoordinateRange(MeshCoordinate::zero_coordinate(shape.dims()), last_of(shape)) {}

bool MeshCoordinateRange::contains(const MeshCoordinate& chip) const {
    return std::ranges::find(chips_, chip) != chips_.end();
}

bool MeshCoordinateRange::intersects(const MeshCoordinateRange& other) const {
    return std::ranges::any_of(chips_, [&](const MeshCoordinate& chip) { return other.contains(chip); });
}

std::optional<MeshCoordinate> MeshCoordinate::get_neighbor(const MeshShape& shape, int32_t offset, int32_t axis,
                                                           BoundaryMode mode) const {
    const int64_t length = shape[axis];
    const int64_t place = int64_t{dims_[axis]} + offset;
    if (mode == BoundaryMode::NONE && (place < 0 || place >= length)) {
        return std::nullopt;
    }
    MeshCoordinate neighbour = *this;
    neighbour[axis] = static_cast<uint32_t>(mode == BoundaryMode::WRAP ? (place % length + length) % length
                                                                       : std::clamp<int64_t>(place, 0, length - 1));
    return neighbour;
}

std::optional<MeshCoordinateRange> MeshCoordinateRange::intersection(const MeshCoordinateRange& other) const {
    std::vector<MeshCoordinate> shared;
    std::ranges::set_intersection(chips_, other.chips_, std::back_inserter(shared));
    return shared.empty() ? std::nullopt : std::optional(MeshCoordinateRange(shared.front(), shared.back()));
}

MeshShape MeshCoordinateRange::shape() const {
    const uint32_t cols = end_coord().col() - start_coord().col() + 1;
    return dims() == 1 ? MeshShape(cols) : MeshShape(chips_.size() / cols, cols);
}

void MeshCoordinateRangeSet::merge(const MeshCoordinateRange& range) {
    const auto as_core = [](const MeshCoordinate& chip) { return CoreCoord(chip.col(), chip.row()); };
    const auto as_chip = [&](const CoreCoord& core) {
        return range.dims() == 1 ? MeshCoordinate(static_cast<uint32_t>(core.x)) : MeshCoordinate(core.y, core.x);
    };
    std::vector<CoreRange> rectangles{{as_core(range.start_coord()), as_core(range.end_coord())}};
    for (const MeshCoordinateRange& held : std::exchange(ranges_, {})) {
        rectangles.emplace_back(as_core(held.start_coord()), as_core(held.end_coord()));
    }
    const CoreRangeSet merged = CoreRangeSet().merge(rectangles);
    for (const auto& [start, end] : merged.ranges()) {
        ranges_.emplace_back(as_chip(start), as_chip(end));
    }
}

std::vector<MeshCoordinate> MeshCoordinateRangeSet::coords() const {
    std::vector<MeshCoordinate> chips;
    for (const MeshCoordinateRange& range : ranges_) {
        chips.insert(chips.end(), range.begin(), range.end());
    }
    std::ranges::sort(chips);
    return chips;
}

std::string describe(const MeshCoordinateRangeSet& value) {
    return fmt::format("MeshCoordinateRangeSet([{}])", tilework::join(value.ranges()));
}

}  // namespace tt::tt_metal::distributed

namespace tilework {

std::vector<ChipRange> chip_runs(const MeshCoordinateRange& range, const MeshShape& shape) {
    std::vector<ChipRange> runs;
    for (const MeshCoordinate& coordinate : range) {
        const uint32_t chip = coordinate.to_linear_index(shape);
        if (!runs.empty() && runs.back().first + runs.back().count == chip) {
            ++runs.back().count;
        } else {
            runs.push_back({chip, 1});
        }
    }
    return runs;
}

MeshCoordinateRangeSet coordinates_of(ChipRange chips, const MeshShape& shape) {
    const MeshCoordinateRange whole(shape);
    if (chips.count == shape.mesh_size()) {
        return MeshCoordinateRangeSet(whole);
    }
    MeshCoordinateRangeSet some;
    for (const MeshCoordinate& chip : std::span(whole).subspan(chips.first, chips.count)) {
        some.merge(MeshCoordinateRange(chip));
    }
    return some;
}

}  // namespace tilework
