#include "tilework/format/shape.hpp"

#include "tilework/base/text.hpp"

namespace tt::tt_metal {

uint64_t Shape::volume() const {
    // Zeros are set aside, so that the product of any of the dimensions is known to fit as well.
    uint64_t product = 1;
    for (const uint32_t dim : *this) {
        CARD_REQUIRES(!__builtin_mul_overflow(product, std::max(dim, 1U), &product), "the size of {} overflows", *this);
    }
    return std::ranges::find(*this, 0U) == end() ? product : 0;
}

Shape Shape::to_rank(size_t rank) const {
    for (size_t n = rank + 1; n <= rank_; ++n) {
        CARD_REQUIRES(from_end(n) == 1, "Can't convert shape rank: {} cannot have rank {}", *this, rank);
    }
    Shape result;
    for (size_t n = rank; n > 0; --n) {
        result.push_back(from_end(n));
    }
    return result;
}

std::array<uint32_t, 4> Shape::to_array_4D() const {
    const Shape four = to_rank(4);
    return {four[0], four[1], four[2], four[3]};
}

void Shape::push_back(uint32_t dim) {
    TILEWORK_REQUIRES(rank_ < tilework::kMaxRank, "Shape: the rank can be at most {}, but more dimensions follow {}",
                      tilework::kMaxRank, *this);
    dims_[rank_++] = dim;
}

uint32_t& Shape::implied_one() {
    thread_local uint32_t one = 1;
    return one = 1;
}

void Shape::refuse_index(int64_t index) const { CARD_REFUSES("Shape: index {} is out of range for {}", index, *this); }

std::string describe(const Shape& value) { return fmt::format("Shape([{}])", tilework::join(value)); }

std::string describe(const Shape2D& value) { return fmt::format("({}, {})", value.height(), value.width()); }

Strides compute_strides(const Shape& shape) {
    Strides strides(shape.rank(), 1);
    for (size_t axis = shape.rank(); axis > 1; --axis) {
        strides[axis - 2] = strides[axis - 1] * shape.view()[axis - 1];
    }
    return strides;
}

}  // namespace tt::tt_metal

namespace tilework {

Index matrix_position(const Shape& shape, uint64_t matrix) {
    Index position{};
    for (int axis = static_cast<int>(shape.rank()) - 3; axis >= 0 && matrix != 0; --axis) {
        position[axis] = static_cast<int64_t>(matrix % shape[axis]);
        matrix /= shape[axis];
    }
    return position;
}

uint64_t matrix_at(const Shape& shape, const Index& position) {
    uint64_t matrix = 0;
    for (int axis = 0; axis < static_cast<int>(shape.rank()) - 2; ++axis) {
        matrix = matrix * shape[axis] + position[axis];
    }
    return matrix;
}

uint64_t broadcast_matrix(const Shape& operand, const Shape& result, uint64_t matrix) {
    uint64_t found = 0;
    uint64_t stride = 1;
    for (uint32_t n = 3; n <= operand.rank() && matrix != 0; ++n) {
        if (operand.from_end(n) != 1) {
            found += matrix % result.from_end(n) * stride;
        }
        stride *= operand.from_end(n);
        matrix /= result.from_end(n);
    }
    return found;
}

}  // namespace tilework
