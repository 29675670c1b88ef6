#include "tilework/tile/columns.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/columns.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/maths-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {

void softmax_down(const LaneBlock& given) {
    // Partial sums of this many, so that rounding error does not grow with the column.
    constexpr size_t kStretch = 128;
    const auto [lanes, stride, rows, cols] = given;
    for (Lane* column = lanes; column < lanes + cols; column += kVectorLanes) {
        Floats largest = splat(-kInfinity);
        for (size_t row = 0; row < rows; ++row) {
            largest = hn::Max(largest, load(column + row * stride));
        }
        Floats total = splat(0);
        for (size_t first = 0; first < rows; first += kStretch) {
            Floats sum = splat(0);
            for (size_t row = first; row < std::min(rows, first + kStretch); ++row) {
                const Floats weight = decaying_exponential(load(column + row * stride) - largest);
                store(weight, column + row * stride);
                sum = sum + weight;
            }
            total = total + sum;
        }
        const Floats scale = splat(1) / total;
        for (size_t row = 0; row < rows; ++row) {
            store(load(column + row * stride) * scale, column + row * stride);
        }
    }
}

void add_moments_down(const LaneBlock& given, double* sums, double* squares) {
    const auto [lanes, stride, rows, cols] = given;
    const wide::Tag d;
    // Two vectors at a time hide the sums' latency, and are never more than a lane group.
    for (size_t col = 0; col < cols; col += 2 * wide::kLanes) {
        std::array<wide::Doubles, 2> sum{};
        std::array<wide::Doubles, 2> square{};
        for (size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 2
            for (size_t i = 0; i < 2; ++i) {
                const wide::Doubles x = wide::load(lanes + row * stride + col + i * wide::kLanes);
                sum[i] += x;
                square[i] = wide::mul_add(x, x, square[i]);
            }
        }
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; ++i) {
            const size_t at = col + i * wide::kLanes;
            hn::StoreU(hn::Add(hn::LoadU(d, sums + at), wide::to_highway(sum[i])), d, sums + at);
            hn::StoreU(hn::Add(hn::LoadU(d, squares + at), wide::to_highway(square[i])), d, squares + at);
        }
    }
}

void rescale_down(const LaneBlock& given, const Lane* centres, const Lane* scales, const Lane* shifts) {
    const auto [lanes, stride, rows, cols] = given;
    for (size_t col = 0; col < cols; col += kVectorLanes) {
        const Floats centre = load(centres + col);
        const Floats scale = load(scales + col);
        const Floats shift = load(shifts + col);
#pragma GCC unroll 4
        for (size_t row = 0; row < rows; ++row) {
            store(hn::MulAdd(load(lanes + row * stride + col) - centre, scale, shift), lanes + row * stride + col);
        }
    }
}

void blend_two(const Lane* first, float first_weight, const Lane* second, float second_weight, Lane* out,
               size_t count) {
    for (size_t i = 0; i < count; i += kVectorLanes) {
        const Floats term = first_weight != 0 ? load(first + i) * splat(first_weight) : splat(0);
        store(second_weight != 0 ? hn::MulAdd(load(second + i), splat(second_weight), term) : term, out + i);
    }
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(softmax_down);
HWY_EXPORT(add_moments_down);
HWY_EXPORT(rescale_down);
HWY_EXPORT(blend_two);

void softmax_columns(const LaneBlock& block) { HWY_DYNAMIC_DISPATCH(softmax_down)(block); }

void add_column_moments(const LaneBlock& block, double* sums, double* squares) {
    HWY_DYNAMIC_DISPATCH(add_moments_down)(block, sums, squares);
}

void rescale_columns(const LaneBlock& block, const Lane* centres, const Lane* scales, const Lane* shifts) {
    HWY_DYNAMIC_DISPATCH(rescale_down)(block, centres, scales, shifts);
}

void blend_lanes(const Lane* first, float first_weight, const Lane* second, float second_weight, Lane* out,
                 size_t count) {
    HWY_DYNAMIC_DISPATCH(blend_two)(first, first_weight, second, second_weight, out, count);
}

}  // namespace tilework
#endif
