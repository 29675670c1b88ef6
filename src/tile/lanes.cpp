#include "tilework/tile/lanes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void fill_block(Lane* block, size_t stride, size_t rows, size_t cols, Lane value) {
    const hn::CappedTag<float, kLaneGroup> d;
    const size_t whole = cols - cols % hn::Lanes(d);
    for (Lane* row = block; rows > 0; --rows, row += stride) {
        for (size_t col = 0; col < whole; col += hn::Lanes(d)) {
            hn::StoreU(hn::Set(d, value), d, row + col);
        }
#if HWY_MEM_OPS_MIGHT_FAULT
        std::fill(row + whole, row + cols, value);
#else
        if (whole != cols) {
            hn::BlendedStore(hn::Set(d, value), hn::FirstN(d, cols - whole), d, row + whole);
        }
#endif
    }
}

void copy_block(const Lane* from, size_t from_stride, Lane* to, size_t to_stride, size_t rows, size_t cols) {
    const hn::CappedTag<float, kLaneGroup> d;
    const size_t width = hn::Lanes(d);
    for (; rows > 0; --rows, from += from_stride, to += to_stride) {
        if (cols < width) {
#if HWY_MEM_OPS_MIGHT_FAULT
            std::memcpy(to, from, cols * sizeof(Lane));
#else
            hn::BlendedStore(hn::MaskedLoad(hn::FirstN(d, cols), d, from), hn::FirstN(d, cols), d, to);
#endif
            continue;
        }
        // The last vector may overlap the one before. Rows are short, so this beats a call for each.
        for (size_t col = 0; col < cols; col += width) {
            const size_t at = std::min(col, cols - width);
            hn::StoreU(hn::LoadU(d, from + at), d, to + at);
        }
    }
}

#if HWY_TARGET == HWY_SCALAR
constexpr size_t kSquareSide = 1;
HWY_INLINE void transpose_square(const Lane* from, size_t /*from_stride*/, Lane* to, size_t /*to_stride*/) {
    *to = *from;
}
#else
using SquareTag = hn::CappedTag<float, 8>;
constexpr size_t kSquareSide = hn::MaxLanes(SquareTag());

/// Four lanes of a row and, in a 256-bit vector, those of the row four below: loads do the cross-half moves.
template <class D>
HWY_INLINE hn::Vec<D> load_quads(D d, const Lane* from, size_t stride) {
    if constexpr (hn::MaxLanes(D()) == 8) {
        const hn::Half<D> half;
        return hn::Combine(d, hn::LoadU(half, from + 4 * stride), hn::LoadU(half, from));
    } else {
        return hn::LoadU(d, from);
    }
}

HWY_INLINE void transpose_square(const Lane* from, size_t from_stride, Lane* to, size_t to_stride) {
    const SquareTag d;
    for (size_t col = 0; col < kSquareSide; col += 4, to += 4 * to_stride) {
        const auto row0 = load_quads(d, from + col, from_stride);
        const auto row1 = load_quads(d, from + col + from_stride, from_stride);
        const auto row2 = load_quads(d, from + col + 2 * from_stride, from_stride);
        const auto row3 = load_quads(d, from + col + 3 * from_stride, from_stride);
        const auto low02 = hn::InterleaveLower(d, row0, row2);
        const auto low13 = hn::InterleaveLower(d, row1, row3);
        const auto high02 = hn::InterleaveUpper(d, row0, row2);
        const auto high13 = hn::InterleaveUpper(d, row1, row3);
        hn::StoreU(hn::InterleaveLower(d, low02, low13), d, to);
        hn::StoreU(hn::InterleaveUpper(d, low02, low13), d, to + to_stride);
        hn::StoreU(hn::InterleaveLower(d, high02, high13), d, to + 2 * to_stride);
        hn::StoreU(hn::InterleaveUpper(d, high02, high13), d, to + 3 * to_stride);
    }
}
#endif

void transpose_block(const Lane* from, size_t from_stride, Lane* to, size_t to_stride, size_t rows, size_t cols) {
    const size_t whole_rows = rows - rows % kSquareSide;
    const size_t whole_cols = cols - cols % kSquareSide;
    for (size_t col = 0; col < whole_cols; col += kSquareSide) {
        for (size_t row = 0; row < whole_rows; row += kSquareSide) {
            transpose_square(from + row * from_stride + col, from_stride, to + col * to_stride + row, to_stride);
        }
    }
    for (size_t row = whole_cols == cols ? whole_rows : 0; row < rows; ++row) {
        for (size_t col = row < whole_rows ? whole_cols : 0; col < cols; ++col) {
            to[col * to_stride + row] = from[row * from_stride + col];
        }
    }
}

template <class Integer>
HWY_INLINE Lane saturated_integer(float value) {
    using Limits = std::numeric_limits<Integer>;
    constexpr auto kBeyond = static_cast<float>(Limits::max());  // which rounds up
    constexpr auto kLeast = static_cast<float>(Limits::min());
    const float held = value >= kLeast ? (value < kBeyond ? value : 0) : (value < kLeast ? kLeast : 0);
    return std::bit_cast<Lane>(value >= kBeyond ? Limits::max() : static_cast<Integer>(held));
}

void convert_block(Lane* lanes, size_t count, LaneKind from, LaneKind to) {
    const auto each = [&](auto convert) HWY_ATTR {
#pragma omp simd
        for (size_t i = 0; i < count; ++i) {
            lanes[i] = convert(lanes[i]);
        }
    };
    if (from == LaneKind::Signed && to == LaneKind::Float) {
        each([](Lane lane) { return static_cast<float>(std::bit_cast<int32_t>(lane)); });
    } else if (from == LaneKind::Unsigned && to == LaneKind::Float) {
        each([](Lane lane) { return static_cast<float>(bits_of(lane)); });
    } else if (from == LaneKind::Float && to == LaneKind::Signed) {
        each([](Lane lane) HWY_ATTR { return saturated_integer<int32_t>(lane); });
    } else if (from == LaneKind::Float && to == LaneKind::Unsigned) {
        each([](Lane lane) HWY_ATTR { return saturated_integer<uint32_t>(lane); });
    }
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(fill_block);
HWY_EXPORT(copy_block);
HWY_EXPORT(transpose_block);
HWY_EXPORT(convert_block);

void fill_lanes(Lane* block, size_t stride, size_t rows, size_t cols, Lane value) {
    HWY_DYNAMIC_DISPATCH(fill_block)(block, stride, rows, cols, value);
}

void copy_lanes(const Lane* from, size_t from_stride, Lane* to, size_t to_stride, size_t rows, size_t cols) {
    HWY_DYNAMIC_DISPATCH(copy_block)(from, from_stride, to, to_stride, rows, cols);
}

void transpose_lanes(const Lane* from, size_t from_stride, Lane* to, size_t to_stride, size_t rows, size_t cols) {
    HWY_DYNAMIC_DISPATCH(transpose_block)(from, from_stride, to, to_stride, rows, cols);
}

void convert_lanes(Lane* lanes, size_t count, LaneKind from, LaneKind to) {
    if (from != to) {
        HWY_DYNAMIC_DISPATCH(convert_block)(lanes, count, from, to);
    }
}

}  // namespace tilework
#endif
