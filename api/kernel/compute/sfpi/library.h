#pragma once

// SFPI's functions. Its stochastic rounding is replaced by rounding to nearest.

#pragma clang system_header

#include <type_traits>
#include <utility>

#include "vectors.h"

namespace sfpi {
enum class RoundMode {
    Nearest,
    NearestEven = Nearest,
    NearestAway = Nearest,
    NearestStochastic,
    Stochastic = NearestStochastic,
    Zero
};
}

namespace tw {

constexpr uint32_t kSignBit = 0x80000000;
constexpr uint32_t kExponentBits = 0x7F800000;
constexpr uint32_t kMantissaBits = 0x007FFFFF;

TW_INLINE sfpi::vFloat with_field(sfpi::vBase v, uint32_t field, Bits value) {
    return sfpi::vFloat(sfpi::vBase{(v.bits & ~field) | (value & field)});
}

/// Drops a float's lowest bits, to nearest with ties away from zero.
TW_INLINE sfpi::vUInt shortened(sfpi::vFloat v, int dropped, sfpi::RoundMode mode = {}) {
    return sfpi::vUInt::of((v.bits + (mode == sfpi::RoundMode::Zero ? 0 : 1U << (dropped - 1))) >> dropped << dropped);
}

/// A sign and a magnitude, which saturates.
TW_INLINE sfpi::vUInt small_integer(sfpi::vFloat v, float largest, uint32_t sign, sfpi::RoundMode mode = {}) {
    const float half = mode == sfpi::RoundMode::Zero ? 0 : 0x1.fffffep-2F;  // 0.5 itself would carry 0.49999997 up
    const Floats magnitude = __builtin_elementwise_min(__builtin_elementwise_abs(v.lanes()) + half, Floats(largest));
    const Bits whole = (Bits) __builtin_convertvector(magnitude, Ints);
    return sfpi::vUInt::of(whole != 0 ? whole | (v.bits & sign) : whole);
}

/// Orders signs and magnitudes, and so floats, with -0 below 0 and NaN beyond infinity.
TW_INLINE Ints rank_of(const sfpi::vBase& v) { return (Ints)v.bits ^ ((Ints)v.bits >> 31 & 0x7FFFFFFF); }

template <class A, class B>
using Common = std::conditional_t<__is_base_of(sfpi::vFloat, A) || __is_base_of(sfpi::vFloat, B), sfpi::vFloat,
                                  std::conditional_t<__is_base_of(sfpi::vBase, A), A, B>>;

template <class Vector>
TW_INLINE Ints is_below(const Vector& a, const Vector& b) {
    if constexpr (__is_same(Vector, sfpi::vFloat) || sfpi::vSignAndMagnitude<Vector>) {
        return rank_of(a) < rank_of(b);
    } else {
        return a.lanes() < b.lanes();
    }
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
enum class MantissaMode { FractionOnly, WithUnitBit, ImplicitOne = WithUnitBit };
TW_INLINE vMag exman(vFloat v, MantissaMode mode = MantissaMode::FractionOnly) {
    return vMag(mode == MantissaMode::ImplicitOne ? exman8(v) : exman9(v));
}
TW_INLINE vUInt exsgn(const vBase& v) { return vUInt::of(v.bits >> 31); }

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
template <vSignAndMagnitude T, class Sign>
TW_INLINE T setsgn(const T& v, const Sign& sign) {
    return as<T>(setsgn(as<vFloat>(v), sign));
}
TW_INLINE vSMag setsgn(const vMag& v, int32_t negative) { return setsgn(vSMag(v), negative); }
TW_INLINE vFloat copysgn(vFloat v, const vBase& sign) { return setsgn(v, sign); }
template <bool Signed>
TW_INLINE vSMag copysgn(const vInteger<Signed>& v, const vBase& sign) {
    return setsgn(as<vSMag>(v), sign);
}
/// The sign is the lowest bit of `sign`.
template <class T>
TW_INLINE auto setsgn2(const T& v, const vBase& sign) {
    return copysgn(v, vBase{sign.bits << 31});
}

// Templates, so that abs, min and max of scalars never come here.
template <class T>
    requires(__is_base_of(vFloat, T))
TW_INLINE vFloat abs(const T& v) {
    return setsgn(v, 0);
}
template <bool Signed>
TW_INLINE vMag abs(const vInteger<Signed>& v) {
    return vMag(vBase{(tw::Ints)v.bits < 0 ? -v.bits : v.bits});
}
template <vSignAndMagnitude T>
TW_INLINE vMag abs(const T& v) {
    return vMag(vBase{v.bits & ~tw::kSignBit});
}

template <class A, class B>
    requires(__is_base_of(vBase, A) || __is_base_of(vBase, B))
TW_INLINE auto min(const A& a, const B& b) {
    using Vector = tw::Common<A, B>;
    return Vector(vBase{tw::is_below<Vector>(a, b) ? Vector(a).bits : Vector(b).bits});
}
template <class A, class B>
    requires(__is_base_of(vBase, A) || __is_base_of(vBase, B))
TW_INLINE auto max(const A& a, const B& b) {
    using Vector = tw::Common<A, B>;
    return Vector(vBase{tw::is_below<Vector>(b, a) ? Vector(a).bits : Vector(b).bits});
}
/// The smaller and the larger, or the reverse in each group of eight lanes that has its bit or byte of `reversed`.
template <class T>
    requires(__is_base_of(vBase, T))
TW_INLINE std::pair<T, T> min_max(const T& a, const T& b, uint32_t reversed = 0) {
    tw::Ints swaps = tw::is_below<tw::Common<T, T>>(b, a);
    for (uint32_t lane = 0; reversed != 0 && lane < 32; ++lane) {
        swaps[lane] ^= -static_cast<int32_t>(reversed >> (reversed > 15 ? lane : lane / 8) & 1);
    }
    return {T(vBase{swaps ? b.bits : a.bits}), T(vBase{swaps ? a.bits : b.bits})};
}
template <class T, class Lowest, class Highest>
    requires(__is_base_of(vBase, T))
TW_INLINE auto clamp(const T& v, const Lowest& lowest, const Highest& highest) {
    return min(max(v, lowest), highest);
}

TW_INLINE vFloat symmetric_clamp(vFloat v, float bound) { return copysgn(min(abs(v), bound), v); }
TW_INLINE vFloat rectified_linear_unit(vFloat v) { return max(v, 0.0F); }

TW_INLINE vCond is_nan(vFloat v) { return v != v; }
TW_INLINE vCond is_finite(vFloat v) { return exexp_nodebias(v) != 255; }
TW_INLINE vCond is_inf(vFloat v) { return abs(v) == __builtin_inff(); }
TW_INLINE vCond is_zero(vFloat v) { return v == 0.0F; }
TW_INLINE vCond is_normal(vFloat v) { return is_finite(v) && exexp_nodebias(v) != 0; }
TW_INLINE vCond is_subnormal(vFloat v) { return exexp_nodebias(v) == 0 && exman9(v) != 0; }
TW_INLINE vCond is_neg(vFloat v) { return as<vInt>(v) < 0; }
TW_INLINE vCond is_pos(vFloat v) { return !is_neg(v); }

// Blackhole's estimates, which are accurate here.
enum class RecipMode { All, IfNegative };
TW_INLINE vFloat approx_recip(vFloat v, RecipMode mode = RecipMode::All) {
    const tw::Floats x = v.lanes();
    return vFloat::of(mode == RecipMode::All ? 1.0F / x : (tw::Ints)v.bits < 0 ? -1.0F / x : x);
}
TW_INLINE vFloat approx_exp(vFloat v) { return copysgn(vFloat::of(__builtin_elementwise_exp(abs(v).lanes())), v); }

enum class FractionalHalf { Low, High };
/// 23 bits of the product of each operand's lowest 23.
TW_INLINE vMag fractional_mul(const vBase& a, const vBase& b, FractionalHalf half = FractionalHalf::Low) {
    using Wide = uint64_t __attribute__((ext_vector_type(32)));
    const Wide product = __builtin_convertvector(a.bits & tw::kMantissaBits, Wide) *
                         __builtin_convertvector(b.bits & tw::kMantissaBits, Wide);
    return vMag(vBase{__builtin_convertvector(product >> (half == FractionalHalf::Low ? 0 : 23), tw::Bits) &
                      tw::kMantissaBits});
}

enum class LdexpMode { Correct, Fast };
TW_INLINE vFloat ldexp(vFloat v, vInt power, LdexpMode mode = LdexpMode::Correct) {
    return mode == LdexpMode::Fast ? setexp(v, exexp_nodebias(v) + power) : v * setexp(0.0F, power + 127);
}

/// The constant term comes first.
template <class... Higher>
TW_INLINE vFloat polynomial(vFloat x, vFloat lowest = 0.0F, Higher... higher) {
    if constexpr (sizeof...(higher) == 0) {
        return lowest;
    } else {
        return lowest + x * polynomial(x, higher...);
    }
}

/// SFPMAD. The mode's two bits negate the product and the addend.
TW_INLINE vUntyped multiply_add(const vBase& a, const vBase& b, const vBase& c, unsigned mode) {
    const vFloat left(a), right(b), added(c);
    return vUntyped(vFloat::of(__builtin_elementwise_fma((mode & 1) != 0 ? -left.lanes() : left.lanes(), right.lanes(),
                                                         (mode & 2) != 0 ? -added.lanes() : added.lanes()),
                               (left * right + added).origins));
}
/// SFPGT in the mode that gives all ones where it holds.
TW_INLINE vUntyped is_greater(const vBase& a, const vBase& b, unsigned mode) {
    if (mode != 8) {
        tw_fail("__builtin_rvtt_sfpgt is emulated only in mode 8");
    }
    return vUntyped(vBase{(tw::Bits)(tw::rank_of(a) > tw::rank_of(b))});
}
#define __builtin_rvtt_sfpmad ::sfpi::multiply_add
#define __builtin_rvtt_sfpgt ::sfpi::is_greater

enum class LZMode { All, IgnoreSign };
TW_INLINE vMag lz(const vBase& v, LZMode mode = LZMode::All) {
    const tw::Bits bits = mode == LZMode::All ? v.bits : v.bits & ~tw::kSignBit;
    vMag zeros;
    for (int lane = 0; lane < 32; ++lane) {
        zeros.bits[lane] = bits[lane] == 0 ? 32 : __builtin_clz(bits[lane]);
    }
    return zeros;
}
TW_INLINE vInt lz_nosgn(const vBase& v) { return lz(v, LZMode::IgnoreSign); }

enum class ShiftMode { Logical, Arithmetic };
/// Left by a positive amount, right by a negative one.
TW_INLINE vUInt shft(vUInt v, vInt amount, ShiftMode mode = ShiftMode::Logical) {
    const tw::Bits right = mode == ShiftMode::Logical ? (v >> -amount).bits : (vInt(v) >> -amount).bits;
    return vUInt::of(amount.lanes() < 0 ? right : (v << amount).bits);
}

/// Wormhole has no arithmetic shift, so there a kernel must say that this one is logical.
template <class T>
    requires(__is_base_of(vInt, T))
TW_INLINE vInt shft(const T& v, vInt amount, ShiftMode mode = ShiftMode::Arithmetic) {
    return shft(vUInt(v), amount, mode);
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
template <class Mode = int>
TW_INLINE vUInt int32_to_uint8(vInt v, vUInt descale, Mode = {}) {
    return float_to_uint8(int32_to_float(v) * setexp(1.0F, 127 - descale));
}
template <class Mode = int>
TW_INLINE vUInt int32_to_int8(vInt v, vUInt descale, Mode = {}) {
    return float_to_int8(int32_to_float(v) * setexp(1.0F, 127 - descale));
}

TW_INLINE void vec_swap(vBase& a, vBase& b) {
    const tw::Bits old = a.bits;
    a.assign(b.bits);
    b.assign(old);
}

template <class T>
    requires(__is_base_of(vBase, T))
TW_INLINE void swap(T& a, T& b) {
    vec_swap(a, b);
}

/// Leaves the smaller in `a`, comparing as signs and magnitudes, which orders floats too.
TW_INLINE void vec_min_max(vBase& a, vBase& b) {
    Branches branches;
    branches.narrow(vCond{tw::rank_of(a) > tw::rank_of(b)});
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
