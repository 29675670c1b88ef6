#include "tilework/tile/stored_arithmetic.hpp"

#include <cstring>
#include <utility>

#include "tilework/tile/absorbing_product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/stored_arithmetic.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/stored-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace {

constexpr size_t kStoredLine = 64;  // two rows of a face
constexpr size_t kLinesInFace = 8;

/// With `RepeatsRow`, `right` is one row of a face.
template <BinaryOpType Op, bool RepeatsRow>
HWY_INLINE void combine_line(const std::byte* left, const std::byte* right, std::byte* out) {
    const auto combine = [](auto a, auto b) HWY_ATTR {
        return Op == BinaryOpType::ADD ? a + b : Op == BinaryOpType::SUB ? a - b : absorbing_times(a, b);
    };
#pragma GCC unroll 4
    for (size_t at = 0; at < kStoredLine; at += kStoredVectorBytes) {
#if HWY_TARGET == HWY_AVX3
        const hn::Vec<StoreTag> b =
            RepeatsRow ? hn::Vec<StoreTag>{_mm512_maskz_broadcast_i64x4(0xFF, _mm256_loadu_epi32(right))}
                       : load_stored(right);
#else
        const auto b = load_stored(right + (RepeatsRow ? at % (kStoredLine / 2) : at));
#endif
        map_stored(combine, out + at, load_stored(left + at), b);
    }
}

/// Fills each row of a tile, or only its first, with the first value of the same row of another.
HWY_INLINE void spread_first_column(const std::byte* tile, bool only_first_row, uint16_t* to) {
    const hn::CappedTag<uint16_t, kFaceSide> d;
    for (uint32_t row = 0; row < (only_first_row ? 1 : kTileSide); ++row) {
        uint16_t value = 0;
        std::memcpy(&value, tile + face_row_index(row, 0) * kStoredLine / 2, sizeof(value));
        for (size_t col = 0; col < kFaceSide; col += hn::Lanes(d)) {
            hn::StoreU(hn::Set(d, value), d, to + size_t{face_row_index(row, 0)} * kFaceSide + col);
            hn::StoreU(hn::Set(d, value), d, to + size_t{face_row_index(row, 1)} * kFaceSide + col);
        }
    }
}

template <BinaryOpType Op>
void combine_stored_tiles(TileList left, TileList right, std::byte* const* out, size_t count, Repeats repeats) {
    alignas(kStoredLine) std::array<uint16_t, constants::TILE_HW> spread;
    const std::byte* spread_from = nullptr;
    for (; count > 0; --count, ++left, ++right, ++out) {
        const std::byte* a = *left;
        const std::byte* b = *right;
        std::byte* to = *out;
        if (repeats.col) {
            if (std::exchange(spread_from, b) != b) {
                spread_first_column(b, repeats.row, spread.data());
            }
            b = reinterpret_cast<const std::byte*>(spread.data());
        }
        for (size_t face = 0; face < 4; ++face) {
#pragma GCC unroll 8
            for (size_t i = 0; i < kLinesInFace; ++i) {
                const size_t line = face * kLinesInFace + i;
                __builtin_prefetch(upcoming_piece(left + 1, line, kStoredLine));
                __builtin_prefetch(upcoming_piece(out + 1, line, kStoredLine));
                if (!repeats.row && !repeats.col) {
                    __builtin_prefetch(upcoming_piece(right + 1, line, kStoredLine));
                }
                const size_t at = line * kStoredLine;
                repeats.row ? combine_line<Op, true>(a + at, b + face % 2 * kLinesInFace * kStoredLine, to + at)
                            : combine_line<Op, false>(a + at, b + at, to + at);
            }
        }
    }
}

}  // namespace

void multiply_absorbing(const Lane* a, const Lane* b, Lane* out, size_t count) {
    const hn::CappedTag<float, kLaneGroup> d;
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
        hn::StoreU(absorbing_times(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
    }
}

StoredArithmetic find_stored_arithmetic(BinaryOpType op) {
    switch (op) {
        using enum BinaryOpType;
        case ADD: return combine_stored_tiles<ADD>;
        case SUB: return combine_stored_tiles<SUB>;
        case MUL: return combine_stored_tiles<MUL>;
        default: return nullptr;
    }
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(find_stored_arithmetic);
HWY_EXPORT(multiply_absorbing);

void absorbing_product(const Lane* a, const Lane* b, Lane* out, size_t count) {
    HWY_DYNAMIC_DISPATCH(multiply_absorbing)(a, b, out, count);
}

StoredArithmetic stored_arithmetic_for(BinaryOpType op) { return HWY_DYNAMIC_DISPATCH(find_stored_arithmetic)(op); }

}  // namespace tilework
#endif
