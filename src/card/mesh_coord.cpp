#include "tilework/card/mesh_coord.hpp"

#include "tilework/base/text.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT::distributed {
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

}  // namespace tt::tt_metal::TILEWORK_CURRENT::distributed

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

}  // namespace tilework
