#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "tilework/base/error.hpp"

#pragma GCC visibility push(default)

namespace tilework {
inline constexpr int kMaxRank = 12;
}

namespace tt::tt_metal {

/// Up to twelve dimensions, outermost first. A negative index counts from the end.
class Shape {
public:
    using coord_type = uint32_t;
    using Container = std::vector<uint32_t>;

    Shape() = default;
    Shape(std::initializer_list<uint32_t> dims) : Shape(std::span(dims)) {}

    template <std::ranges::range Dims>
        requires std::integral<std::ranges::range_value_t<Dims>>
    explicit Shape(const Dims& dims) {
        for (const auto dim : dims) {
            CARD_REQUIRES(std::in_range<uint32_t>(dim), "Shape: a dimension must be from 0 to 4294967295, but is {}",
                          dim);
            push_back(static_cast<uint32_t>(dim));
        }
    }

    size_t rank() const { return rank_; }
    size_t size() const { return rank_; }
    bool empty() const { return rank_ == 0; }

    /// Throws if the product does not fit.
    uint64_t volume() const;

    /// As upstream's, a shape of fewer than four dimensions has ones before them, which only negative indices reach.
    uint32_t operator[](int64_t index) const { return is_implied(index) ? 1 : dims_[get_normalized_index(index)]; }
    uint32_t& operator[](int64_t index) {
        return is_implied(index) ? implied_one() : dims_[get_normalized_index(index)];
    }
    uint32_t get_normalized_index(int64_t index) const {
        const int64_t position = index < 0 ? index + rank_ : index;
        if (position < 0 || position >= rank_) {
            refuse_index(index);
        }
        return static_cast<uint32_t>(position);
    }

    /// The n-th dimension from the end (the last is 1), or 1 if the rank is lower than that.
    uint32_t from_end(uint32_t n) const { return n <= rank_ ? dims_[rank_ - n] : 1; }

    /// Adds or drops leading ones.
    Shape to_rank(size_t rank) const;
    std::array<uint32_t, 4> to_array_4D() const;
    void push_back(uint32_t dim);

    std::span<const uint32_t> view() const { return {dims_.data(), rank_}; }
    const uint32_t* begin() const { return dims_.data(); }
    const uint32_t* end() const { return dims_.data() + rank_; }
    const uint32_t* cbegin() const { return begin(); }
    const uint32_t* cend() const { return end(); }

    bool operator==(const Shape&) const = default;
    template <std::ranges::range Dims>
        requires std::same_as<std::ranges::range_value_t<Dims>, uint32_t>
    bool operator==(const Dims& dims) const {
        return std::ranges::equal(view(), dims);
    }

private:
    bool is_implied(int64_t index) const { return index < -int64_t{rank_} && index >= -4; }
    static uint32_t& implied_one();
    [[noreturn]] void refuse_index(int64_t index) const;

    std::array<uint32_t, tilework::kMaxRank> dims_{};
    uint32_t rank_ = 0;
};
TILEWORK_DESCRIBED(Shape)

class Shape2D {
public:
    Shape2D(size_t height, size_t width) : height_(height), width_(width) {}
    Shape2D(const std::pair<size_t, size_t>& sides) : Shape2D(sides.first, sides.second) {}
    template <std::integral T>
    Shape2D(const std::array<T, 2>& sides) : Shape2D(sides[0], sides[1]) {}

    size_t height() const { return height_; }
    size_t width() const { return width_; }
    template <size_t Side>
    size_t get() const {
        return Side == 0 ? height_ : width_;
    }
    template <std::integral T>
    operator std::array<T, 2>() const {
        return {static_cast<T>(height_), static_cast<T>(width_)};
    }
    bool operator==(const Shape2D&) const = default;

private:
    size_t height_;
    size_t width_;
};
TILEWORK_DESCRIBED(Shape2D)

using Strides = std::vector<size_t>;
/// In values, of a dense row-major array.
Strides compute_strides(const Shape& shape);

}  // namespace tt::tt_metal

TILEWORK_FORMATTED(tt::tt_metal::Shape);
TILEWORK_FORMATTED(tt::tt_metal::Shape2D);

template <>
struct std::tuple_size<tt::tt_metal::Shape2D> : std::integral_constant<size_t, 2> {};
template <size_t Side>
struct std::tuple_element<Side, tt::tt_metal::Shape2D> : std::type_identity<size_t> {};

namespace tilework {

/// A position or a step along each dimension.
using Index = std::array<int64_t, kMaxRank>;

inline constexpr Index kUnitSteps = [] {
    Index steps{};
    steps.fill(1);
    return steps;
}();

/// How many matrices a shape holds: the product of all but its last two dimensions.
inline uint64_t matrix_count(const Shape& shape) {
    uint64_t count = 1;
    for (uint32_t n = 3; n <= shape.rank(); ++n) {
        count *= shape.from_end(n);
    }
    return count;
}

/// The position, along all but the last two dimensions, of a shape's n-th matrix.
Index matrix_position(const Shape& shape, uint64_t matrix);

/// The inverse of `matrix_position`.
uint64_t matrix_at(const Shape& shape, const Index& position);

/// The matrix of `operand` that NumPy's broadcasting pairs with a matrix of `result`.
uint64_t broadcast_matrix(const Shape& operand, const Shape& result, uint64_t matrix);

}  // namespace tilework

#pragma GCC visibility pop
