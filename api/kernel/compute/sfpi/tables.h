#pragma once

// SFPI's tables of straight lines.

#pragma clang system_header

#include "library.h"

namespace tw {

/// A table's coefficient in 8 bits: a sign, a negated exponent of 3 bits and a mantissa of 4. 0xFF is zero.
TW_INLINE Floats byte_coefficient(Bits code) {
    const Bits bits = (code & 0x80) << 24 | (127 - (code >> 4 & 7)) << 23 | (code & 15) << 19;
    return (Floats)((code & 0xFF) == 0xFF ? Bits(0) : bits);
}

/// One in 16 bits, where the largest exponent means zero.
TW_INLINE Floats half_coefficient(Bits code) {
    const Bits bits = (code & 0x8000) << 16 | (((code & 0x7FFF) << 13) + (112 << 23));
    return (Floats)((code & 0x7C00) == 0x7C00 ? Bits(0) : bits);
}

/// A table's entry by |x|: below 1, below 2, or the rest.
TW_INLINE Bits entry_for(Floats magnitude, sfpi::vBase low, sfpi::vBase middle, sfpi::vBase high) {
    return magnitude < 1.0F ? low.bits : magnitude < 2.0F ? middle.bits : high.bits;
}

/// The nearest code of 16 or 8 bits.
constexpr uint32_t coefficient_code(float value, bool is_half) {
    const uint32_t sign = bits_of(value) >> 31;
    const int dropped = is_half ? 13 : 19;
    const uint32_t rounded = ((bits_of(value) & ~kSignBit) + (1U << (dropped - 1))) >> dropped;
    const uint32_t exponent = rounded >> (23 - dropped);
    if (is_half) {
        return sign << 15 | (exponent < 112 ? 0x7C00 : exponent > 142 ? 0x7BFF : rounded - (112 << 10));
    }
    return sign << 7 | (exponent < 121 ? 0xFF : exponent > 127 ? 0x0F : (127 - exponent) << 4 | (rounded & 15));
}

/// What a register of a table holds: a slope and an intercept, or two of either.
enum class Pair { Bytes, Halves, Slopes, Intercepts };

}  // namespace tw

namespace sfpi {

// Piecewise linear functions of |v|. The forms without `_sign` give the result v's sign.
TW_INLINE vFloat lut_sign(vFloat v, vUInt low, vUInt middle, vUInt high) {
    const tw::Floats x = abs(v).lanes();
    const tw::Bits entry = tw::entry_for(x, low, middle, high);
    return vFloat::of(tw::byte_coefficient(entry >> 8) * x + tw::byte_coefficient(entry));
}
TW_INLINE vFloat lut2_sign(vFloat v, vUInt low, vUInt middle, vUInt high) {
    const tw::Floats x = abs(v).lanes();
    const tw::Bits entry = tw::entry_for(x, low, middle, high);
    return vFloat::of(tw::half_coefficient(entry >> 16) * x + tw::half_coefficient(entry));
}
TW_INLINE vFloat lut2_sign(vFloat v, vFloat a0, vFloat a1, vFloat a2, vFloat b0, vFloat b1, vFloat b2) {
    const tw::Floats x = abs(v).lanes();
    return vFloat::of((tw::Floats)tw::entry_for(x, a0, a1, a2) * x + (tw::Floats)tw::entry_for(x, b0, b1, b2));
}
/// Six pieces, two to a register, cut at 0.5, 1, 1.5, 2, and 3 in mode 1 or else 4.
TW_INLINE vFloat lut2_sign(vFloat v, vUInt a01, vUInt a23, vUInt a45, vUInt b01, vUInt b23, vUInt b45, int mode = 1) {
    const tw::Floats x = abs(v).lanes();
    const tw::Floats cut = (tw::Floats)tw::entry_for(x, vFloat(0.5F), vFloat(1.5F), vFloat(mode == 1 ? 3.0F : 4.0F));
    const tw::Bits shift = x < cut ? tw::Bits(0) : tw::Bits(16);
    return vFloat::of(tw::half_coefficient(tw::entry_for(x, a01, a23, a45) >> shift) * x +
                      tw::half_coefficient(tw::entry_for(x, b01, b23, b45) >> shift));
}
TW_INLINE vFloat lut(vFloat v, vUInt low, vUInt middle, vUInt high) {
    return setsgn(lut_sign(v, low, middle, high), v);
}
template <class... Table>
TW_INLINE vFloat lut2(vFloat v, Table... table) {
    return setsgn(lut2_sign(v, table...), v);
}

template <tw::Pair Kind>
struct sLut {
    constexpr sLut(float first, float second)
        : sLut(tw::coefficient_code(first, Kind != tw::Pair::Bytes),
               tw::coefficient_code(second, Kind != tw::Pair::Bytes)) {}
    template <tw::Whole T>
    constexpr sLut(T first, T second)
        : code(Kind == tw::Pair::Bytes    ? first << 8 | second
               : Kind == tw::Pair::Halves ? first << 16 | second
                                          : second << 16 | first) {}
    constexpr uint32_t get() const { return code; }

    uint32_t code;
};
template <tw::Pair Kind>
struct vLut : vUInt {
    using vUInt::vUInt;
    TW_INLINE explicit vLut(sLut<Kind> pair) : vUInt(pair.code) {}
    template <class First, class Second>
    TW_INLINE vLut(First first, Second second) : vLut(sLut<Kind>(first, second)) {}
};
using sLut8si = sLut<tw::Pair::Bytes>;
using sLut16si = sLut<tw::Pair::Halves>;
using sLut16ss = sLut<tw::Pair::Slopes>;
using sLut16ii = sLut<tw::Pair::Intercepts>;
using vLut8si = vLut<tw::Pair::Bytes>;
using vLut16si = vLut<tw::Pair::Halves>;
using vLut16ss = vLut<tw::Pair::Slopes>;
using vLut16ii = vLut<tw::Pair::Intercepts>;

enum class LutSign { Retain, Update };
enum class LutMode { Fp8x3, Fp16x3, Fp32x3, Fp16x6_HWM3, Fp16x6_HWM4 };

template <tw::Pair Kind>
TW_INLINE vFloat lut(vFloat v, vLut<Kind> low, vLut<Kind> middle, vLut<Kind> high, LutSign sign = LutSign::Retain) {
    const vFloat y = Kind == tw::Pair::Bytes ? lut_sign(v, low, middle, high) : lut2_sign(v, low, middle, high);
    return sign == LutSign::Retain ? setsgn(y, v) : y;
}
template <LutMode Mode = LutMode::Fp16x6_HWM3>
TW_INLINE vFloat lut(vFloat v, vLut16ss a01, vLut16ii b01, vLut16ss a23, vLut16ii b23, vLut16ss a45, vLut16ii b45,
                     LutSign sign = LutSign::Retain) {
    const vFloat y = lut2_sign(v, a01, a23, a45, b01, b23, b45, Mode == LutMode::Fp16x6_HWM3 ? 1 : 0);
    return sign == LutSign::Retain ? setsgn(y, v) : y;
}

}  // namespace sfpi
