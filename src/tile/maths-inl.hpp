// Transcendental functions over vectors of floats, to a few ulp and with IEEE's special values. Compiled once per SIMD
// target. The polynomials are minimax fits in relative error over the stated ranges.

#if defined(TILEWORK_TILE_MATHS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWORK_TILE_MATHS_INL
#undef TILEWORK_TILE_MATHS_INL
#else
#define TILEWORK_TILE_MATHS_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "tilework/tile/doubles-inl.hpp"
#include "tilework/tile/lanes.hpp"
#include "tilework/tile/normal_tail.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kLaneGroup>;
using Floats = hn::Vec<FloatTag>;
using FloatMask = hn::Mask<FloatTag>;
constexpr size_t kVectorLanes = hn::MaxLanes(FloatTag());
constexpr float kInfinity = std::numeric_limits<float>::infinity();

HWY_INLINE Floats splat(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Floats load(const Lane* from) { return hn::LoadU(FloatTag(), from); }
HWY_INLINE void store(Floats value, Lane* to) { hn::StoreU(value, FloatTag(), to); }
HWY_INLINE Floats one_if(FloatMask condition) { return hn::IfThenElseZero(condition, splat(1)); }

/// These three pass a NaN in `x` on, which Highway's Min and Max leave to the target.
HWY_INLINE Floats at_least(Floats x, Floats bound) { return hn::IfThenElse(x < bound, bound, x); }
HWY_INLINE Floats at_most(Floats x, Floats bound) { return hn::IfThenElse(x > bound, bound, x); }
HWY_INLINE Floats clamped(Floats x, float low, float high) { return at_most(at_least(x, splat(low)), splat(high)); }

/// In every lane.
HWY_INLINE Floats largest_lane(Floats x) {
#if HWY_TARGET == HWY_EMU128
    // Highway 1.0 starts from the lowest finite number there, and so never gives minus infinity.
    return splat(*std::max_element(x.raw, x.raw + kVectorLanes));
#else
    return hn::MaxOfLanes(FloatTag(), x);
#endif
}

/// Coefficients from the highest power down.
template <class... Rest>
HWY_INLINE Floats polynomial(Floats x, float leading, Rest... rest) {
    Floats sum = splat(leading);
    ((sum = hn::MulAdd(sum, x, splat(rest))), ...);
    return sum;
}

/// Runs a function of doubles-inl.hpp on a vector of floats, or on two.
template <class Function, class... Vectors>
HWY_INLINE Floats in_doubles(Function function, Vectors... operands) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    const auto stored = [](Floats x) HWY_ATTR { return __builtin_bit_cast(std::array<float, kVectorLanes>, x); };
    std::array<float, kVectorLanes> results;
    for (size_t lane = 0; lane < kVectorLanes; lane += wide::kLanes) {
        wide::store(function(wide::load(stored(operands).data() + lane)...), results.data() + lane);
    }
    return load(results.data());
#else
    const hn::Half<FloatTag> half;
    const auto of = [&](auto... halves) HWY_ATTR __attribute__((always_inline)) {
        return hn::DemoteTo(half,
                            wide::to_highway(function(wide::from_highway(hn::PromoteTo(wide::Tag(), halves))...)));
    };
    return hn::Combine(FloatTag(), of(hn::UpperHalf(half, operands)...), of(hn::LowerHalf(half, operands)...));
#endif
}

/// Adding this rounds to a whole number and leaves it in the low bits.
constexpr float kRoundingShifter = 0x1.8p23F;

/// e^x as fraction * 2^power.
struct SplitExp {
    Floats fraction;
    Floats whole;  // the power, as a float
    hn::Vec<hn::RebindToSigned<FloatTag>> power;
};

HWY_INLINE SplitExp split_exp(Floats x) {
    const hn::RebindToSigned<FloatTag> di;
    const Floats shifter = splat(kRoundingShifter);
    const Floats shifted = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), shifter);
    const Floats whole = shifted - shifter;
    // ln 2 in two parts, the first short enough for an exact product.
    const Floats rest = hn::NegMulAdd(whole, splat(-2.12194440e-4F), hn::NegMulAdd(whole, splat(0.693359375F), x));
    // e^r for |r| <= ln(2) / 2.
    return {polynomial(rest, 0.00139013328F, 0.00836314587F, 0.041666853F, 0.166665773F, 0.5F, 1.0F, 1.0F), whole,
            hn::BitCast(di, shifted) - hn::BitCast(di, shifter)};
}

HWY_INLINE Floats power_of_two(hn::Vec<hn::RebindToSigned<FloatTag>> power) {
    return hn::BitCast(FloatTag(), hn::ShiftLeft<23>(power + hn::Set(hn::RebindToSigned<FloatTag>(), 127)));
}

HWY_INLINE Floats exponential(Floats x) {
#if HWY_TARGET == HWY_AVX3
    // These pass on a NaN that is their second operand.
    const SplitExp parts = split_exp(hn::Min(splat(89), hn::Max(splat(-104), x)));
    return {_mm512_maskz_scalef_ps(0xFFFF, parts.fraction.raw, parts.whole.raw)};
#else
    const SplitExp parts = split_exp(clamped(x, -104.0F, 89.0F));
    // Two factors reach both the denormals and infinity.
    const auto half = hn::ShiftRight<1>(parts.power);
    return parts.fraction * power_of_two(half) * power_of_two(parts.power - half);
#endif
}

HWY_INLINE Floats binary_exponential(Floats x) {
    const hn::RebindToSigned<FloatTag> di;
    const Floats held = clamped(x, -151.0F, 129.0F);
    const Floats shifter = splat(kRoundingShifter);
    const Floats shifted = held + shifter;
    const Floats whole = shifted - shifter;
    // 2^r for |r| <= 1 / 2.
    const Floats fraction = polynomial(held - whole, 0.000154531629F, 0.00133908634F, 0.00961808256F, 0.0555035711F,
                                       0.240226508F, 0.693147188F, 1.0F);
    const auto power = hn::BitCast(di, shifted) - hn::BitCast(di, shifter);
    const auto half = hn::ShiftRight<1>(power);
    return fraction * power_of_two(half) * power_of_two(power - half);
}

/// Cheaper, for x <= 0 or NaN; what would be a denormal is zero.
HWY_INLINE Floats decaying_exponential(Floats x) {
    const SplitExp parts = split_exp(x);
#if HWY_TARGET == HWY_AVX3
    return {_mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(x.raw, splat(-87.3F).raw, _CMP_NLT_UQ), parts.fraction.raw,
                                   parts.whole.raw)};
#else
    return hn::IfThenZeroElse(x < splat(-87.3F), parts.fraction * power_of_two(parts.power));
#endif
}

HWY_INLINE Floats logistic(Floats x) {
    const Floats decayed = decaying_exponential(hn::Neg(hn::Abs(x)));
    return hn::IfThenElse(x < splat(0), decayed, splat(1)) / (splat(1) + decayed);
}

/// factor * erfc(scale * a) for a >= 0, given -(scale * a)^2 as well, which callers can compute with less rounding.
/// The factor is a power of two.
HWY_INLINE Floats erfc_of_positive(Floats a, Floats minus_z_squared, float scale = 1, float factor = 1) {
    // erfc(z) e^(z^2) / t over z in [0, 10.5].
    const Floats t = splat(1) / hn::MulAdd(a, splat(0.4F * scale), splat(1));
    const auto scaled = [&](auto... terms) HWY_ATTR { return polynomial(t, factor * terms...); };
    return decaying_exponential(minus_z_squared) * t *
           scaled(0.0421188098F, -0.144552848F, 0.0927857422F, 0.0778417713F, 0.0867876801F, 0.190382741F, 0.202661249F,
                  0.226334287F, 0.225640633F);
}

HWY_INLINE Floats complementary_error_function(Floats x) {
    const Floats tail = erfc_of_positive(hn::Abs(x), hn::Neg(x * x));
    return hn::IfThenElse(x < splat(0), splat(2) - tail, tail);
}

HWY_INLINE Floats error_function(Floats x) {
    // erf(x) / x in x^2, over |x| <= 1.
    const Floats near_zero =
        x * polynomial(x * x, -0.0005631419F, 0.00491755062F, -0.0267113106F, 0.112801801F, -0.376123262F, 1.12837912F);
    const Floats far = hn::CopySign(splat(1) - erfc_of_positive(hn::Abs(x), hn::Neg(x * x)), x);
    return hn::IfThenElse(hn::Abs(x) < splat(1), near_zero, far);
}

/// The standard normal distribution's share above |x|.
HWY_INLINE Floats normal_tail(Floats x) {
    const auto anywhere = [x]() HWY_ATTR {
        return erfc_of_positive(hn::Abs(x), splat(-0.5F) * x * x, std::numbers::sqrt2_v<float> / 2, 0.5F);
    };
#if HWY_TARGET == HWY_AVX3
    const Floats steps = hn::Abs(x) * splat(1 / NormalTail::kStep);
    const Floats shifted = steps + splat(kRoundingShifter);
    const Floats offset = steps - (shifted - splat(kRoundingShifter));
    const auto term = [piece = _mm512_castps_si512(shifted.raw)](size_t n) HWY_ATTR {
        const float* row = kNormalTail.terms[n].data();
        return Floats{_mm512_permutex2var_ps(load(row).raw, piece, load(row + kVectorLanes).raw)};
    };
    Floats tail = term(0);
#pragma GCC unroll 8
    for (size_t n = 1; n < NormalTail::kTerms; ++n) {
        tail = hn::MulAdd(tail, offset, term(n));
    }
    const FloatMask fitted = steps < splat(NormalTail::kPieces - 0.5F);
    return HWY_LIKELY(hn::AllTrue(FloatTag(), fitted)) ? tail : hn::IfThenElse(fitted, tail, anywhere());
#else
    return anywhere();
#endif
}

/// Its share below x.
HWY_INLINE Floats normal_cdf(Floats x) {
    const Floats tail = normal_tail(x);
    return hn::IfThenElse(x < splat(0), tail, splat(1) - tail);
}

/// Highway's functions are accurate on a stated range only; lanes that leave it are computed in doubles.
template <class Fast, class Wide>
HWY_INLINE Floats within(float low, float high, Floats x, Fast fast, Wide anywhere) {
    const FloatMask inside = hn::And(x >= splat(low), x <= splat(high));
    if (HWY_LIKELY(hn::AllTrue(FloatTag(), inside))) {
        return fast(FloatTag(), x);
    }
    return hn::IfThenElse(inside, fast(FloatTag(), hn::IfThenElse(inside, x, splat(1))), in_doubles(anywhere, x));
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
