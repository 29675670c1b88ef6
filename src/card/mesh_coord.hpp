#pragma once

#include <functional>
#include <vector>

#include "tilework/card/board.hpp"
#include "tilework/format/shape.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT::distributed {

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
    static MeshCoordinate zero_coordinate(size_t dims) { return dims == 1 ? MeshCoordinate(0) : MeshCoordinate(0, 0); }

    size_t dims() const { return dims_.rank(); }
    uint32_t operator[](int64_t index) const { return dims_[index]; }
    std::span<const uint32_t> coords() const { return dims_.view(); }
    uint32_t row() const { return dims() == 2 ? dims_[0] : 0; }
    uint32_t col() const { return dims_[-1]; }

    /// The chip's place in row-major order. Throws if the mesh has no such chip.
    uint32_t to_linear_index(const MeshShape& shape) const;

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
    bool intersects(const MeshCoordinateRange& other) const;
    auto begin() const { return chips_.begin(); }
    auto end() const { return chips_.end(); }
    auto operator<=>(const MeshCoordinateRange&) const = default;

private:
    std::vector<MeshCoordinate> chips_;
};
TILEWORK_DESCRIBED(MeshCoordinateRange)

}  // namespace tt::tt_metal::TILEWORK_CURRENT::distributed

TILEWORK_FORMATTED(tt::tt_metal::current::distributed::MeshShape);
TILEWORK_FORMATTED(tt::tt_metal::current::distributed::MeshCoordinate);
TILEWORK_FORMATTED(tt::tt_metal::current::distributed::MeshCoordinateRange);

template <>
struct std::hash<tt::tt_metal::current::distributed::MeshCoordinate> {
    size_t operator()(const tt::tt_metal::current::distributed::MeshCoordinate& chip) const {
        return size_t{chip.row()} << 16 ^ chip.col();
    }
};

template <>
struct std::hash<tt::tt_metal::current::distributed::MeshCoordinateRange> {
    size_t operator()(const tt::tt_metal::current::distributed::MeshCoordinateRange& range) const {
        return std::hash<tt::tt_metal::current::distributed::MeshCoordinate>()(range.start_coord());
    }
};

namespace tilework {

using tt::tt_metal::current::distributed::MeshCoordinate;
using tt::tt_metal::current::distributed::MeshCoordinateRange;
using tt::tt_metal::current::distributed::MeshShape;

/// A range's chips, as runs of consecutive ones. Throws unless all are in the mesh.
std::vector<ChipRange> chip_runs(const MeshCoordinateRange& range, const MeshShape& shape);

}  // namespace tilework
