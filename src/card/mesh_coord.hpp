#pragma once

#include <functional>
#include <vector>

#include "tilework/card/board.hpp"
#include "tilework/format/shape.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal::distributed {

class MeshShape {
public:
    explicit MeshShape(uint32_t length) : dims_{length} {}
    MeshShape(size_t rows, size_t cols) : dims_(std::array{rows, cols}) {}
    template <std::same_as<std::vector<uint32_t>> Dims>  // so that braces do not choose it
    explicit MeshShape(const Dims& dims) : dims_(checked(dims)) {}

    size_t dims() const { return dims_.rank(); }
    size_t mesh_size() const { return dims_.volume(); }
    uint32_t operator[](int64_t index) const { return dims_[index]; }
    const uint32_t* begin() const { return dims_.begin(); }
    const uint32_t* end() const { return dims_.end(); }
    std::span<const uint32_t> view() const { return dims_.view(); }
    size_t get_stride(size_t axis) const { return compute_strides(dims_).at(axis); }
    bool is_line_topology() const { return dims_.from_end(1) == 1 || dims_.from_end(2) == 1; }
    const Shape& as_shape() const { return dims_; }
    bool operator==(const MeshShape&) const = default;

private:
    static Shape checked(const std::vector<uint32_t>& dims);

    Shape dims_;
};
TILEWORK_DESCRIBED(MeshShape)

/// A chip's row and column, or its place in a line.
class MeshCoordinate {
public:
    explicit MeshCoordinate(uint32_t place) : dims_{place} {}
    MeshCoordinate(size_t row, size_t col) : dims_(std::array{row, col}) {}
    template <std::ranges::range Places>
    explicit MeshCoordinate(const Places& places)
        : dims_(MeshShape(std::vector<uint32_t>(places.begin(), places.end())).as_shape()) {}
    static MeshCoordinate zero_coordinate(size_t dims) { return dims == 1 ? MeshCoordinate(0) : MeshCoordinate(0, 0); }

    size_t dims() const { return dims_.rank(); }
    uint32_t operator[](int64_t index) const { return dims_[index]; }
    uint32_t& operator[](int64_t index) { return dims_[index]; }
    std::span<const uint32_t> coords() const { return dims_.view(); }
    uint32_t row() const { return dims() == 2 ? dims_[0] : 0; }
    uint32_t col() const { return dims_[-1]; }

    /// The chip's place in row-major order. Throws if the mesh has no such chip.
    uint32_t to_linear_index(const MeshShape& shape) const;

    enum class BoundaryMode : uint8_t { WRAP, CLAMP, NONE };
    std::optional<MeshCoordinate> get_neighbor(const MeshShape& shape, int32_t offset, int32_t axis,
                                               BoundaryMode mode = BoundaryMode::WRAP) const;

    bool operator==(const MeshCoordinate&) const = default;
    auto operator<=>(const MeshCoordinate& other) const {
        return std::pair(row(), col()) <=> std::pair(other.row(), other.col());
    }

private:
    Shape dims_;
};
TILEWORK_DESCRIBED(MeshCoordinate)

/// A rectangle of chips that includes both corners. It iterates row by row.
class MeshCoordinateRange {
public:
    MeshCoordinateRange(const MeshCoordinate& start, const MeshCoordinate& end);
    explicit MeshCoordinateRange(const MeshCoordinate& only) : MeshCoordinateRange(only, only) {}
    explicit MeshCoordinateRange(const MeshShape& shape);

    const MeshCoordinate& start_coord() const { return chips_.front(); }
    const MeshCoordinate& end_coord() const { return chips_.back(); }
    size_t dims() const { return start_coord().dims(); }
    bool contains(const MeshCoordinate& chip) const;
    bool contains(const MeshCoordinateRange& other) const {
        return contains(other.start_coord()) && contains(other.end_coord());
    }
    bool intersects(const MeshCoordinateRange& other) const;
    std::optional<MeshCoordinateRange> intersection(const MeshCoordinateRange& other) const;
    MeshShape shape() const;
    auto begin() const { return chips_.begin(); }
    auto end() const { return chips_.end(); }
    auto operator<=>(const MeshCoordinateRange&) const = default;

private:
    std::vector<MeshCoordinate> chips_;
};
TILEWORK_DESCRIBED(MeshCoordinateRange)

/// Rectangles that do not overlap.
class MeshCoordinateRangeSet {
public:
    MeshCoordinateRangeSet() = default;
    explicit MeshCoordinateRangeSet(const MeshCoordinateRange& range) : ranges_{range} {}

    void merge(const MeshCoordinateRange& range);
    size_t size() const { return ranges_.size(); }
    bool empty() const { return ranges_.empty(); }
    const std::vector<MeshCoordinateRange>& ranges() const { return ranges_; }
    /// In row-major order.
    std::vector<MeshCoordinate> coords() const;
    bool operator==(const MeshCoordinateRangeSet&) const = default;

private:
    std::vector<MeshCoordinateRange> ranges_;
};
TILEWORK_DESCRIBED(MeshCoordinateRangeSet)

}  // namespace tt::tt_metal::distributed

TILEWORK_FORMATTED(tt::tt_metal::distributed::MeshShape);
TILEWORK_FORMATTED(tt::tt_metal::distributed::MeshCoordinate);
TILEWORK_FORMATTED(tt::tt_metal::distributed::MeshCoordinateRange);
TILEWORK_FORMATTED(tt::tt_metal::distributed::MeshCoordinateRangeSet);

template <>
struct std::hash<tt::tt_metal::distributed::MeshCoordinate> {
    size_t operator()(const tt::tt_metal::distributed::MeshCoordinate& chip) const {
        return size_t{chip.row()} << 16 ^ chip.col();
    }
};

template <>
struct std::hash<tt::tt_metal::distributed::MeshCoordinateRange> {
    size_t operator()(const tt::tt_metal::distributed::MeshCoordinateRange& range) const {
        return std::hash<tt::tt_metal::distributed::MeshCoordinate>()(range.start_coord());
    }
};

namespace tilework {

using tt::tt_metal::distributed::MeshCoordinate;
using tt::tt_metal::distributed::MeshCoordinateRange;
using tt::tt_metal::distributed::MeshCoordinateRangeSet;
using tt::tt_metal::distributed::MeshShape;

/// A range's chips, as runs of consecutive ones. Throws unless all are in the mesh.
std::vector<ChipRange> chip_runs(const MeshCoordinateRange& range, const MeshShape& shape);

/// The inverse of `chip_runs`.
MeshCoordinateRangeSet coordinates_of(ChipRange chips, const MeshShape& shape);

}  // namespace tilework

#pragma GCC visibility pop
