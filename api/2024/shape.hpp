#pragma once

#include "tilework/api/2024/metalium.hpp"
// Today's headers are read before the old names exist, which would make theirs ambiguous.
// clang-format off
#include "tilework/api/2024/leave.hpp"
#include "tilework/api/ttnn/ttnn.hpp"
#include "tilework/api/2024/enter.hpp"
// clang-format on

// The shapes of 2024, which carried their padding.

namespace tt::tt_metal {

inline constexpr size_t MAX_NUM_DIMENSIONS = 8;

/// Its dimensions are the padded ones.
class LegacyShape {
public:
    LegacyShape(const current::Shape& logical, const current::Shape& padded)
        : logical_(logical.to_rank(padded.rank())), padded_(padded) {}
    LegacyShape(const std::vector<uint32_t>& logical, const std::vector<uint32_t>& padded)
        : LegacyShape(current::Shape(logical), current::Shape(padded)) {}
    template <size_t Rank>
    LegacyShape(const std::array<uint32_t, Rank>& logical, const std::array<uint32_t, Rank>& padded)
        : LegacyShape(current::Shape(logical), current::Shape(padded)) {}
    LegacyShape(std::initializer_list<uint32_t> dims) : LegacyShape(current::Shape(dims), current::Shape(dims)) {}
    LegacyShape(const std::vector<uint32_t>& dims) : LegacyShape(dims, dims) {}
    template <size_t Rank>
    LegacyShape(const std::array<uint32_t, Rank>& dims) : LegacyShape(dims, dims) {}

    size_t rank() const { return padded_.rank(); }
    size_t size() const { return rank(); }
    uint64_t volume() const { return padded_.volume(); }
    uint32_t operator[](int64_t index) const { return padded_[index]; }
    const uint32_t* begin() const { return padded_.begin(); }
    const uint32_t* end() const { return padded_.end(); }

    LegacyShape without_padding() const { return {logical_, logical_}; }
    const current::Shape& logical_shape() const { return logical_; }
    const current::Shape& padded_shape() const { return padded_; }

    bool operator==(const LegacyShape&) const = default;

    friend std::string describe(const LegacyShape& shape) {
        std::string dims;
        for (int axis = 0; axis < static_cast<int>(shape.rank()); ++axis) {
            dims += (axis == 0 ? "" : ", ") + std::to_string(shape.logical_[axis]);
            dims += shape[axis] == shape.logical_[axis] ? "" : '[' + std::to_string(shape[axis]) + ']';
        }
        return "Shape([" + dims + "])";
    }
    friend std::ostream& operator<<(std::ostream& out, const LegacyShape& shape) { return out << describe(shape); }

private:
    current::Shape logical_;
    current::Shape padded_;
};

using Shape = LegacyShape;
using SimpleShape = current::Shape;

inline uint64_t compute_volume(const LegacyShape& shape) { return shape.volume(); }

}  // namespace tt::tt_metal

namespace ttnn {

using tt::tt_metal::SimpleShape;

/// Its dimensions are the logical ones.
struct Shape {
    Shape(const tt::tt_metal::LegacyShape& shape) : value(shape) {}
    Shape(const SimpleShape& dims) : value(dims, dims) {}
    Shape(std::initializer_list<uint32_t> dims) : value(dims) {}
    Shape(const std::vector<uint32_t>& dims) : value(dims) {}
    template <size_t Rank>
    Shape(const std::array<uint32_t, Rank>& dims) : value(dims) {}
    template <std::ranges::range Dims>
    Shape(const Dims& logical, const Dims& padded) : value(SimpleShape(logical), SimpleShape(padded)) {}

    size_t rank() const { return value.rank(); }
    size_t size() const { return rank(); }
    uint64_t volume() const { return logical_shape().volume(); }
    uint32_t operator[](int64_t index) const { return logical_shape()[index]; }

    const SimpleShape& logical_shape() const { return value.logical_shape(); }
    const SimpleShape& padded_shape() const { return value.padded_shape(); }
    /// The padding that the tensor has, which in rows is usually none.
    Shape with_tile_padding() const { return padded_shape(); }
    bool has_tile_padding() const { return logical_shape() != padded_shape(); }

    bool operator==(const Shape&) const = default;

    friend std::string describe(const Shape& shape) { return "ttnn." + describe(shape.value); }
    friend std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << describe(shape); }

    tt::tt_metal::LegacyShape value;
};

}  // namespace ttnn

TILEWORK_FORMATTED(tt::tt_metal::LegacyShape);
TILEWORK_FORMATTED(ttnn::Shape);
