// Elementary functions over vectors of doubles, for formulas whose results are then rounded to floats once. They are
// good to about 1e-10, keep IEEE's special values, and assume arguments that came from floats. Compiled once per SIMD
// target. The polynomials are Chebyshev fits over the stated ranges.
//
// The vectors are the compiler's own, so a formula reads as it would for one value: `x > 0 ? x : 2 * expm1(x)`.

#if defined(TILEWORK_TILE_DOUBLES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWORK_TILE_DOUBLES_INL
#undef TILEWORK_TILE_DOUBLES_INL
#else
#define TILEWORK_TILE_DOUBLES_INL
#endif

#include <hwy/highway.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "tilework/tile/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE::wide {
namespace hn = hwy::HWY_NAMESPACE;

using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::pi;
using std::numbers::sqrt2;
constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

using Tag = hn::CappedTag<double, 8>;
constexpr size_t kLanes = hn::MaxLanes(Tag());
using Doubles [[gnu::vector_size(kLanes * sizeof(double))]] = double;
using Bits = decltype(Doubles() < Doubles());  // also what a comparison gives
using UnsignedBits [[gnu::vector_size(kLanes * sizeof(double))]] = uint64_t;

HWY_INLINE hn::Vec<Tag> to_highway(Doubles x) { return __builtin_bit_cast(hn::Vec<Tag>, x); }
HWY_INLINE Doubles from_highway(hn::Vec<Tag> x) { return __builtin_bit_cast(Doubles, x); }
HWY_INLINE Bits bits(Doubles x) { return __builtin_bit_cast(Bits, x); }
HWY_INLINE Doubles from_bits(Bits x) { return __builtin_bit_cast(Doubles, x); }

HWY_INLINE Doubles all(double x) { return from_highway(hn::Set(Tag(), x)); }
HWY_INLINE Doubles all(Doubles x) { return x; }
HWY_INLINE Doubles load(const Lane* from) {
    return from_highway(hn::PromoteTo(Tag(), hn::LoadU(hn::Rebind<float, Tag>(), from)));
}
HWY_INLINE void store(Doubles x, Lane* to) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    for (size_t lane = 0; lane < kLanes; ++lane) {  // there Highway saturates, and never gives an infinity
        to[lane] = static_cast<Lane>(x[lane]);
    }
#else
    const hn::Rebind<float, Tag> d;
    hn::StoreU(hn::DemoteTo(d, to_highway(x)), d, to);
#endif
}
HWY_INLINE bool any(Bits mask) { return !hn::AllFalse(Tag(), hn::MaskFromVec(to_highway(from_bits(mask)))); }

HWY_INLINE Doubles mul_add(Doubles a, Doubles b, Doubles c) {
    return from_highway(hn::MulAdd(to_highway(a), to_highway(b), to_highway(c)));
}
HWY_INLINE Doubles abs(Doubles x) { return from_bits(bits(x) & INT64_MAX); }
HWY_INLINE Doubles copysign(Doubles size, Doubles sign) {
    return from_bits((bits(size) & INT64_MAX) | (bits(sign) & INT64_MIN));
}
HWY_INLINE Doubles sqrt(Doubles x) { return from_highway(hn::Sqrt(to_highway(x))); }
HWY_INLINE Doubles floor(Doubles x) { return from_highway(hn::Floor(to_highway(x))); }
HWY_INLINE Doubles trunc(Doubles x) { return from_highway(hn::Trunc(to_highway(x))); }
HWY_INLINE Doubles nearest(Doubles x) { return from_highway(hn::Round(to_highway(x))); }
HWY_INLINE Doubles squared(Doubles x) { return x * x; }
HWY_INLINE Doubles one_if(Bits holds) { return holds ? all(1) : all(0); }
HWY_INLINE Doubles only_if(Bits holds, Doubles x) { return holds ? x : all(0); }
HWY_INLINE Bits is_nan(Doubles x) { return x != x; }  // NOLINT(misc-redundant-expression)

/// These three pass on a NaN in `x`.
HWY_INLINE Doubles at_least(Doubles x, auto low) { return x < low ? all(low) : x; }
HWY_INLINE Doubles at_most(Doubles x, auto high) { return x > high ? all(high) : x; }
HWY_INLINE Doubles clamp(Doubles x, auto low, auto high) { return at_most(at_least(x, low), high); }

/// Coefficients from the highest power down.
template <class... Rest>
HWY_INLINE Doubles polynomial(Doubles x, double leading, Rest... rest) {
    Doubles sum = all(leading);
    ((sum = mul_add(sum, x, all(rest))), ...);
    return sum;
}

/// For the rare lanes that a vector form does not reach.
inline HWY_NOINLINE HWY_MAYBE_UNUSED Doubles redo(Bits rare, Doubles results, double (*exact)(double, double),
                                                  Doubles a, Doubles b) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
        results[lane] = rare[lane] != 0 ? exact(a[lane], b[lane]) : results[lane];
    }
    return results;
}

/// Adding this rounds to a whole number and leaves it in the low bits.
constexpr double kShifter = 0x1.8p52;

/// e^x as (1 + fraction) * power, for |x| <= 709.
struct SplitExp {
    Doubles fraction;
    Doubles power;
};

HWY_INLINE SplitExp split_exp(Doubles x) {
    const Doubles shifted = mul_add(x, all(1 / ln2), all(kShifter));
    const Doubles rest = mul_add(shifted - kShifter, all(-ln2), x);
    // (e^r - 1) / r for |r| <= ln(2) / 2.
    return {rest * polynomial(rest, 2.4867872634522084e-05, 0.00019907571766911045, 0.001388883910688638,
                              0.008333283535021089, 0.04166666678627901, 0.16666666786321874, 0.499999999999551,
                              0.9999999999955084),
            __builtin_bit_cast(Doubles, (__builtin_bit_cast(UnsignedBits, shifted) + 1023) << 52)};
}

HWY_INLINE Doubles exp(Doubles x) {
    const auto [fraction, power] = split_exp(x);
    return x < -708 ? all(0) : x > 709 ? all(kInf) : mul_add(fraction, power, power);
}

HWY_INLINE Doubles exp2(Doubles x) { return exp(x * ln2); }

HWY_INLINE Doubles expm1(Doubles x) {
    const auto [fraction, power] = split_exp(x);
    return x < -708 ? all(-1) : x > 709 ? all(kInf) : mul_add(fraction, power, power - 1);
}

HWY_INLINE Doubles logistic(Doubles x) { return 1 / (1 + exp(-x)); }

HWY_INLINE Doubles tanh(Doubles x) {
    const auto [fraction, power] = split_exp(2 * at_most(abs(x), 20.0));
    const Doubles grown = mul_add(fraction, power, power - 1);
    return copysign(grown / (grown + 2), x);
}

HWY_INLINE Doubles cosh(Doubles x) {
    const Doubles grown = exp(abs(x));
    return 0.5 * grown + 0.5 / grown;
}

HWY_INLINE Doubles sinh(Doubles x) {
    const Doubles grown = expm1(at_most(abs(x), 700.0));
    return abs(x) > 700 ? x * kInf : copysign(0.5 * (grown + grown / (grown + 1)), x);
}

/// log(x) as whole * ln(2) + rest, to 1e-15. The rest is not finite where the logarithm is not.
struct SplitLog {
    Doubles whole;
    Doubles rest;
};

HWY_INLINE SplitLog split_log(Doubles x) {
    // This carries into the exponent from sqrt(2) on.
    constexpr auto kCarry = std::bit_cast<uint64_t>(1.0) - std::bit_cast<uint64_t>(sqrt2 / 2);
    const auto word = __builtin_bit_cast(UnsignedBits, x);
    const UnsignedBits exponent = (word + kCarry) >> 52;
    const auto near_one = __builtin_bit_cast(Doubles, word - ((exponent - 1023) << 52));
    const Doubles s = (near_one - 1) / (near_one + 1);
    const Doubles z = s * s;
    // 2 atanh(s) / s for |s| <= 0.1716.
    const Doubles rest = s * polynomial(z, 0.16621938471804512, 0.18140185772958126, 0.22222862463799065,
                                        0.2857142413663627, 0.4000000001121182, 0.6666666666666208, 2.0);
    return {__builtin_bit_cast(Doubles, exponent + std::bit_cast<uint64_t>(kShifter)) - (kShifter + 1023),
            x > 0    ? (x < kInf ? rest : x)
            : x == 0 ? all(-kInf)
                     : all(kNan)};
}

HWY_INLINE Doubles log(Doubles x) {
    const auto [whole, rest] = split_log(x);
    return mul_add(whole, all(ln2), rest);
}

HWY_INLINE Doubles log2(Doubles x) {
    const auto [whole, rest] = split_log(x);
    return mul_add(rest, all(1 / ln2), whole);
}

HWY_INLINE Doubles log1p(Doubles x) { return abs(x) < 1e-5 ? x * (1 - 0.5 * x) : log(1 + x); }

HWY_INLINE Doubles asinh(Doubles x) { return abs(x) < 1e-5 ? x : copysign(log(abs(x) + sqrt(x * x + 1)), x); }
HWY_INLINE Doubles acosh(Doubles x) { return x < 1 ? all(kNan) : log(x + sqrt(x * x - 1)); }
HWY_INLINE Doubles atanh(Doubles x) { return abs(x) < 1e-5 ? x : 0.5 * log((1 + x) / (1 - x)); }
HWY_INLINE Doubles cbrt(Doubles x) { return copysign(exp(log(abs(x)) * (1.0 / 3)), x); }
HWY_INLINE Doubles hypot(Doubles a, Doubles b) {
    return abs(a) == kInf || abs(b) == kInf ? all(kInf) : sqrt(mul_add(a, a, b * b));
}

HWY_INLINE Doubles pow(Doubles a, Doubles b) {
    const Doubles size = b == 0 || abs(a) == 1 ? all(1) : exp(b * log(abs(a)));
    const Bits is_whole = trunc(b) == b;
    const Doubles of_sign = is_whole && trunc(0.5 * b) != 0.5 * b ? copysign(size, a) : size;
    return a < 0 && a > -kInf && !is_whole ? all(kNan) : of_sign;
}

/// Exact, of two floats.
HWY_INLINE Doubles fmod(Doubles a, Doubles b) {
    const Doubles times = trunc(a / b);
    const Doubles rest = times == 0 ? a : copysign(a - times * b, a);
    const Bits rare = abs(times) >= 0x1p28 && b != 0;
    return HWY_UNLIKELY(any(rare)) ? redo(rare, rest, ::fmod, a, b) : b == 0 ? all(kNan) : rest;
}

struct SinCos {
    Doubles sin;
    Doubles cos;
};

/// Of so many quarter turns, which are in the low bits, and at most an eighth of a turn more.
HWY_INLINE SinCos sin_cos_after(Bits quarters, Doubles rest) {
    const Doubles z = rest * rest;
    const Doubles sine = rest * polynomial(z, -2.4805616468180836e-08, 2.755599071608008e-06, -0.00019841266916280364,
                                           0.008333333331078498, -0.16666666666663885, 1.0);
    const Doubles cosine = polynomial(z, -2.7237114750035875e-07, 2.479986191302088e-05, -0.001388888509048323,
                                      0.041666666637386655, -0.4999999999996388, 1.0);
    const Doubles first = (quarters & 1) != 0 ? cosine : sine;
    const Doubles second = (quarters & 1) != 0 ? -sine : cosine;
    return {(quarters & 2) != 0 ? -first : first, (quarters & 2) != 0 ? -second : second};
}

HWY_INLINE SinCos sin_cos(Doubles x) {
    const Doubles shifted = mul_add(x, all(2 / pi), all(kShifter));
    const Doubles quarters = shifted - kShifter;
    // pi / 2 in two parts, the first short enough for an exact product.
    const Doubles rest = mul_add(quarters, all(-6.07710050650619224932e-11), x - quarters * 1.57079632673412561417);
    const SinCos near = sin_cos_after(bits(shifted), rest);
    if (const Bits rare = abs(x) > 1e6; HWY_UNLIKELY(any(rare))) {
        return {redo(
                    rare, near.sin, [](double angle, double) { return std::sin(angle); }, x, x),
                redo(rare, near.cos, [](double angle, double) { return std::cos(angle); }, x, x)};
    }
    return near;
}

/// Of pi times x, with no rounding of that product. For |x| < 2^50.
HWY_INLINE SinCos sin_cos_of_half_turns(Doubles x) {
    const Doubles shifted = 2 * x + kShifter;
    return sin_cos_after(bits(shifted), (x - 0.5 * (shifted - kShifter)) * pi);
}

HWY_INLINE Doubles sin(Doubles x) { return sin_cos(x).sin; }
HWY_INLINE Doubles cos(Doubles x) { return sin_cos(x).cos; }
HWY_INLINE Doubles tan(Doubles x) {
    const SinCos both = sin_cos(x);
    return x == 0 ? x : both.sin / both.cos;
}

HWY_INLINE Doubles atan2(Doubles y, Doubles x) {
    // Two infinities, or two zeros, have no quotient.
    const Doubles up = at_most(abs(y), 1e300);
    const Doubles across = at_least(at_most(abs(x), 1e300), 1e-250);
    const Doubles less = up > across ? across : up;
    const Doubles more = up > across ? up : across;
    const Bits is_steep = less > (sqrt2 - 1) * more;
    const Doubles t = (is_steep ? less - more : less) / (is_steep ? less + more : more);
    // atan(t) / t for |t| <= tan(pi / 8).
    const Doubles octant = mul_add(t,
                                   polynomial(t * t, 0.05048055010223574, -0.08624643784438364, 0.11071360682318138,
                                              -0.14284150959481018, 0.19999977254347343, -0.33333333279242233, 1.0),
                                   only_if(is_steep, all(pi / 4)));
    const Doubles quadrant = up > across ? pi / 2 - octant : octant;
    return copysign(bits(x) < 0 ? pi - quadrant : quadrant, y);
}

}  // namespace tilework::HWY_NAMESPACE::wide
HWY_AFTER_NAMESPACE();

#endif
