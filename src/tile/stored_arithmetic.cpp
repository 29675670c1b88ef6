#include "tilework/tile/stored_arithmetic.hpp"

#include <cstring>

#include "tilework/tile/absorbing_product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/stored_arithmetic.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/formats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace {

constexpr size_t kStoredLine = 64;  // two rows of a face
constexpr size_t kLinesInFace = 8;

template <class V>
HWY_INLINE V absorbing_times(V a, V b) {
    const V zero = hn::Zero(hn::DFromV<V>());
    return hn::IfThenZeroElse(hn::Or(a == zero, b == zero), a * b);
}

/// Each 32-bit lane holds two values, which are taken in turn without moving them to other lanes.
template <BinaryOpType Op>
HWY_INLINE void combine_line(const std::byte* left, const std::byte* right, std::byte* out) {
    const StoreTag d;
    const hn::RebindToFloat<StoreTag> df;
    const auto upper_half = hn::Set(d, 0xFFFF0000);
    const auto combine = [&](auto a_bits, auto b_bits) HWY_ATTR {
        const auto a = hn::BitCast(df, a_bits);
        const auto b = hn::BitCast(df, b_bits);
        return rounded_for_bfloat16(hn::BitCast(d, Op == BinaryOpType::ADD   ? a + b
                                                   : Op == BinaryOpType::SUB ? a - b
                                                                             : absorbing_times(a, b)));
    };
#pragma GCC unroll 4
    for (size_t at = 0; at < kStoredLine; at += hn::Lanes(d) * sizeof(uint32_t)) {
        const auto a = hn::LoadU(d, reinterpret_cast<const uint32_t*>(left + at));
        const auto b = hn::LoadU(d, reinterpret_cast<const uint32_t*>(right + at));
        const auto upper = combine(hn::And(a, upper_half), hn::And(b, upper_half));
        const auto lower = combine(hn::ShiftLeft<16>(a), hn::ShiftLeft<16>(b));
        hn::StoreU(hn::OrAnd(hn::ShiftRight<16>(lower), upper, upper_half), d, reinterpret_cast<uint32_t*>(out + at));
    }
}

template <BinaryOpType Op>
void combine_stored_tiles(TileList left, TileList right, std::byte* const* out, size_t count, bool repeats_row) {
    for (; count > 0; --count, ++left, ++right, ++out) {
        const std::byte* a = *left;
        const std::byte* b = *right;
        std::byte* to = *out;
        for (size_t face = 0; face < 4; ++face) {
            alignas(kStoredLine) std::array<std::byte, kStoredLine> repeated;
            for (size_t row = 0; repeats_row && row < 2; ++row) {
                std::memcpy(&repeated[row * kStoredLine / 2], b + face % 2 * kLinesInFace * kStoredLine,
                            kStoredLine / 2);
            }
#pragma GCC unroll 8
            for (size_t i = 0; i < kLinesInFace; ++i) {
                const size_t line = face * kLinesInFace + i;
                __builtin_prefetch(upcoming_piece(left + 1, line, kStoredLine));
                __builtin_prefetch(upcoming_piece(out + 1, line, kStoredLine));
                if (!repeats_row) {
                    __builtin_prefetch(upcoming_piece(right + 1, line, kStoredLine));
                }
                const size_t at = line * kStoredLine;
                combine_line<Op>(a + at, repeats_row ? repeated.data() : b + at, to + at);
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
