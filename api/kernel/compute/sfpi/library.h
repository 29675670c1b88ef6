#pragma once

// SFPI's functions. Its stochastic rounding is replaced by rounding to nearest.

#pragma clang system_header

#include "vectors.h"

namespace tw {

constexpr uint32_t kSignBit = 0x80000000;
constexpr uint32_t kExponentBits = 0x7F800000;
constexpr uint32_t kMantissaBits = 0x007FFFFF;

TW_INLINE sfpi::vFloat with_field(sfpi::vBase v, uint32_t field, Bits value) {
    return sfpi::vFloat(sfpi::vBase{(v.bits & ~field) | (value & field)});
}

/// Drops a float's lowest bits, to nearest with ties away from zero.
TW_INLINE sfpi::vUInt shortened(sfpi::vFloat v, int dropped) {
    return sfpi::vUInt::of((v.bits + (1U << (dropped - 1))) >> dropped << dropped);
}

/// A sign and a magnitude, which saturates.
TW_INLINE sfpi::vUInt small_integer(sfpi::vFloat v, float largest, uint32_t sign) {
    const Floats magnitude = __builtin_elementwise_min(__builtin_elementwise_abs(v.lanes()) + 0.5F, Floats(largest));
    const Bits whole = (Bits) __builtin_convertvector(magnitude, Ints);
    return sfpi::vUInt::of(whole != 0 ? whole | (v.bits & sign) : whole);
}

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

}  // namespace tw

namespace sfpi {

template <class To>
TW_INLINE To reinterpret(const vBase& v) {
    return To(v);
}
template <class To>
TW_INLINE To as(const vBase& v) {
    return To(v);
}

TW_INLINE vInt exexp_nodebias(vFloat v) { return vInt::of(v.bits >> 23 & 0xFF); }
enum class ExponentMode { Unbiased, Biased };
TW_INLINE vInt exexp(vFloat v, ExponentMode mode = ExponentMode::Unbiased) {
    return exexp_nodebias(v) - (mode == ExponentMode::Biased ? 0 : 127);
}
TW_INLINE vInt exman9(vFloat v) { return vInt::of(v.bits & tw::kMantissaBits); }
TW_INLINE vInt exman8(vFloat v) { return exman9(v) | (1 << 23); }
enum class MantissaMode { FractionOnly, ImplicitOne };
TW_INLINE vInt exman(vFloat v, MantissaMode mode = MantissaMode::FractionOnly) {
    return mode == MantissaMode::ImplicitOne ? exman8(v) : exman9(v);
}

TW_INLINE vFloat setexp(vFloat v, vUInt exponent) { return tw::with_field(v, tw::kExponentBits, exponent.bits << 23); }
TW_INLINE vFloat setman(vFloat v, vUInt mantissa) { return tw::with_field(v, tw::kMantissaBits, mantissa.bits); }
TW_INLINE vFloat copyexp(vFloat v, vFloat from) { return tw::with_field(v, tw::kExponentBits, from.bits); }
TW_INLINE vFloat copyman(vFloat v, vFloat from) { return tw::with_field(v, tw::kMantissaBits, from.bits); }
TW_INLINE vFloat addexp(vFloat v, int32_t amount) {
    const vInt exponent = exexp_nodebias(v);
    return setexp(v, vInt::of(exponent.bits == 255 ? exponent.bits : (exponent + amount).bits));
}

TW_INLINE vFloat setsgn(vFloat v, const vBase& sign) { return tw::with_field(v, tw::kSignBit, sign.bits); }
TW_INLINE vFloat setsgn(vFloat v, int32_t negative) { return setsgn(v, vInt(negative) << 31); }
template <bool Signed, class Sign>
TW_INLINE vInteger<Signed> setsgn(vInteger<Signed> v, Sign sign) {
    return as<vInteger<Signed>>(setsgn(as<vFloat>(v), sign));
}
TW_INLINE vFloat copysgn(vFloat v, const vBase& sign) { return setsgn(v, sign); }

// Templates, so that abs, min and max of scalars never come here.
template <class T>
    requires(__is_base_of(vFloat, T))
TW_INLINE vFloat abs(const T& v) {
    return setsgn(v, 0);
}
template <bool Signed>
TW_INLINE vInt abs(const vInteger<Signed>& v) {
    return vInt::of((tw::Ints)v.bits < 0 ? -v.bits : v.bits);
}

template <class A, class B>
    requires(__is_base_of(vBase, A) || __is_base_of(vBase, B))
TW_INLINE auto min(const A& a, const B& b) {
    using Vector = decltype(a + b);
    return Vector(vBase{(a < b).holds ? Vector(a).bits : Vector(b).bits});
}
template <class A, class B>
    requires(__is_base_of(vBase, A) || __is_base_of(vBase, B))
TW_INLINE auto max(const A& a, const B& b) {
    using Vector = decltype(a + b);
    return Vector(vBase{(a > b).holds ? Vector(a).bits : Vector(b).bits});
}
template <class T, class Lowest, class Highest>
    requires(__is_base_of(vBase, T))
TW_INLINE auto clamp(const T& v, const Lowest& lowest, const Highest& highest) {
    return min(max(v, lowest), highest);
}

TW_INLINE vCond is_nan(vFloat v) { return v != v; }
TW_INLINE vFloat approx_recip(vFloat v) { return vFloat::of(1.0F / v.lanes()); }

TW_INLINE vInt lz(const vBase& v) {
    vInt zeros;
    for (int lane = 0; lane < 32; ++lane) {
        zeros.bits[lane] = v.bits[lane] == 0 ? 32 : __builtin_clz(v.bits[lane]);
    }
    return zeros;
}
TW_INLINE vInt lz_nosgn(const vBase& v) { return lz(vBase{v.bits & ~tw::kSignBit}); }

enum class ShiftMode { Logical, Arithmetic };
/// Left by a positive amount, right by a negative one.
TW_INLINE vUInt shft(vUInt v, vInt amount, ShiftMode mode = ShiftMode::Logical) {
    const tw::Bits right = mode == ShiftMode::Logical ? (v >> -amount).bits : (vInt(v) >> -amount).bits;
    return vUInt::of(amount.lanes() < 0 ? right : (v << amount).bits);
}

/// The integer is a sign and a magnitude.
TW_INLINE vFloat int32_to_float(vInt v, int = 1) {
    return setsgn(vFloat::of(__builtin_convertvector((tw::Ints)(v.bits & ~tw::kSignBit), tw::Floats)), v);
}
TW_INLINE vUInt float_to_fp16a(vFloat v, int = 1) { return tw::shortened(v, 13); }
TW_INLINE vUInt float_to_fp16b(vFloat v, int = 1) { return tw::shortened(v, 16); }
TW_INLINE vUInt float_to_uint8(vFloat v, int = 1) { return tw::small_integer(v, 255, 0); }
TW_INLINE vUInt float_to_int8(vFloat v, int = 1) { return tw::small_integer(v, 127, tw::kSignBit); }
TW_INLINE vUInt float_to_uint16(vFloat v, int = 1) { return tw::small_integer(v, 65535, 0); }
TW_INLINE vUInt float_to_int16(vFloat v, int = 1) { return tw::small_integer(v, 32767, tw::kSignBit); }
TW_INLINE vUInt int32_to_uint8(vInt v, vUInt descale, int = 1) {
    return float_to_uint8(int32_to_float(v) * setexp(1.0F, 127 - descale));
}
TW_INLINE vUInt int32_to_int8(vInt v, vUInt descale, int = 1) {
    return float_to_int8(int32_to_float(v) * setexp(1.0F, 127 - descale));
}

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

TW_INLINE void vec_swap(vBase& a, vBase& b) {
    const tw::Bits old = a.bits;
    a.assign(b.bits);
    b.assign(old);
}

/// Leaves the smaller in `a`, comparing as signs and magnitudes, which orders floats too.
TW_INLINE void vec_min_max(vBase& a, vBase& b) {
    const auto key = [](const vBase& v) { return (tw::Ints)v.bits ^ ((tw::Ints)v.bits >> 31 & 0x7FFFFFFF); };
    Branches branches;
    branches.narrow(vCond{key(a) > key(b)});
    vec_swap(a, b);
}

/// A vector is four groups of eight lanes. This transposes the four vectors' groups as a 4x4 matrix.
TW_INLINE void subvec_transp(vBase& v0, vBase& v1, vBase& v2, vBase& v3) {
    const tw::Bits before[] = {v0.bits, v1.bits, v2.bits, v3.bits};
    vBase* const vectors[] = {&v0, &v1, &v2, &v3};
    for (int vector = 0; vector < 4; ++vector) {
        tw::Bits after;
        for (int lane = 0; lane < 32; ++lane) {
            after[lane] = before[lane / 8][vector * 8 + lane % 8];
        }
        vectors[vector]->assign(after);
    }
}

/// Rotates each group by one lane.
template <class Vector>
TW_INLINE Vector subvec_shflror1(const Vector& v) {
    Vector rotated = v;
    for (int lane = 0; lane < 32; ++lane) {
        rotated.bits[lane] = v.bits[lane / 8 * 8 + (lane + 7) % 8];
    }
    return rotated;
}
template <class Vector>
TW_INLINE Vector subvec_shflshr1(const Vector& v) {
    Vector shifted = subvec_shflror1(v);
    for (int lane = 0; lane < 32; lane += 8) {
        shifted.bits[lane] = 0;
    }
    return shifted;
}

}  // namespace sfpi
