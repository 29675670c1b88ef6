#pragma once

// Functions of one tile of floats. Each row of the element-wise table gives one.

#include "define.h"

namespace tw {

/// What fmod_tile and remainder_tile divide by when only their init is told.
inline uint32_t divisor_bits;

/// exp(scale * x). The approximate form has its scale from its init. `scale` is the bits of a bfloat16.
template <auto... Flags>
TW_INLINE void exponential(uint32_t dst, int mode, uint32_t scale = 0x3F80) {
    constexpr bool kIsRough = flag_at<0, Flags...>(false);
    constexpr bool kClamps = flag_or<Flags...>(ckernel::InputClamping::ClampToNegative) != ckernel::InputClamping::None;
    const float given = flag_at<1, Flags...>(false) ? float_of(scale << 16) : 1;
    // A count of vectors beyond a face's 8 runs on into the next faces.
    constexpr int kVectors =
        sizeof...(Flags) > 3 ? flag_at<3, Flags...>(0) > 1 ? flag_at<3, Flags...>(0) : flag_at<4, Flags...>(8) : 8;
    const uint32_t faces = faces_of(mode) == 1 ? (1U << (kVectors + 7) / 8) - 1 : faces_of(mode);
    tw_sfpu_exp(dst, kIsRough && rough_exp_scale != 1 ? rough_exp_scale : given, kIsRough, kClamps,
                faces & TW_ALL_FACES);
}

template <auto First = false, auto...>
constexpr int vector_mode_in(int otherwise) {
    return __is_same(decltype(First), bool) ? otherwise : static_cast<int>(First);
}

/// Only these functions' flags choose a method. Others follow math_approx_mode, or have just one.
template <TwUnaryOp Op, auto... Flags>
constexpr TwApproximation approximation_in() {
    using Mode = ckernel::ReciprocalApproxMode;
    if constexpr (Op == TW_UNARY_RECIP) {
        constexpr Mode kMode = flag_or<Flags...>(Mode::Default);
        return kMode == Mode::Default ? TW_UNSAID : kMode == Mode::Precise ? TW_PRECISE : TW_APPROXIMATE;
    } else if constexpr (Op == TW_UNARY_SIGMOID) {
        return (sizeof...(Flags) == 1 ? flag_or<Flags...>(false) : flag_at<1, Flags...>(false)) ? TW_APPROXIMATE
                                                                                                : TW_PRECISE;
    } else {
        return sizeof...(Flags) == 0 ? TW_UNSAID : flag_at<0, Flags...>(false) ? TW_APPROXIMATE : TW_PRECISE;
    }
}

/// The table's row on floats, except where only the integer form exists or a flag names an integer format.
template <TwUnaryOp Op, auto... Flags>
TW_INLINE void flagged_unary(uint32_t dst, int mode) {
    constexpr TwLanes kLanes =
        lanes_of(flag_or<Flags...>(Op == TW_UNARY_BITWISE_NOT ? DataFormat::Int32 : DataFormat::Float32));
    if constexpr (Op == TW_UNARY_SIGMOID) {
        mode = vector_mode_in<Flags...>(mode);  // it alone takes its vector mode as a flag
    }
    if constexpr (Op == TW_UNARY_EXP) {
        exponential<Flags...>(dst, mode);
    } else if constexpr (kLanes == TW_FLOAT) {
        unary(Op, dst, 0, 0, mode, approximation_in<Op, Flags...>());
    } else {
        tw_sfpu_unary(Op, kLanes, dst, 0, 0, faces_of(mode));
    }
}

}  // namespace tw

namespace ckernel {

#define TW_PLAIN(name, OP, ...) TW_SFPU(name, (tw::flagged_unary<TW_UNARY_##OP, Flags...>(dst, mode)), int mode = RC)
#define TW_ONE_PARAMETER(name, OP, ...) \
    TW_SFPU(name, tw::unary(TW_UNARY_##OP, dst, tw::float_of(bits)), uint32_t bits, uint32_t /*reciprocal*/ = 0)

TILEWORK_PLAIN_UNARY_OPS(TW_PLAIN)
TILEWORK_APPROXIMABLE_UNARY_OPS(TW_PLAIN)
TILEWORK_ONE_PARAMETER_UNARY_OPS(TW_ONE_PARAMETER)
TW_PLAIN(gelu, GELU)
TW_PLAIN(gelu_tanh, GELU_TANH)
TW_PLAIN(tanh, TANH)

// Rows that kernels know by another name.
TW_PLAIN(recip, RECIP)
TW_PLAIN(negative, NEG)
TW_PLAIN(logical_not_unary, LOGICAL_NOT_UNARY)
TW_ONE_PARAMETER(prelu, LEAKY_RELU)

#undef TW_ONE_PARAMETER
#undef TW_PLAIN

TW_INLINE void ceil_tile_float32(uint32_t dst) { ceil_tile(dst); }
TW_INLINE void floor_tile_float32(uint32_t dst) { floor_tile(dst); }
TW_SFPU(round, tw::unary(TW_UNARY_ROUND, dst, static_cast<float>(decimals)), int32_t decimals)
TW_SFPU_INIT(rounding_op_tile_init)

template <auto... Flags>
TW_INLINE void exp_tile(uint32_t dst, int mode, uint16_t scale) {
    TW_NEEDS_INIT(exp_tile_init, Flags...)
    tw::exponential<Flags...>(dst, mode, scale);
}
template <auto... Flags>
TW_INLINE void exp_packthread_tile_init() {
    exp_tile_init<Flags...>();
}
template <auto... Flags>
TW_INLINE void exp_packthread_tile(uint32_t dst, int mode = RC, uint16_t scale = 0x3F80) {
    exp_tile<Flags...>(dst | TW_PACKERS_DST, mode, scale);
}

/// The factor is 1 / ln(base). Older kernels give it in 16 bits.
TW_SFPU(log_with_base,
        tw::around(
            TW_UNARY_LOG, dst, dst, dst, [](float x, float) { return x; },
            [=](float y, float, float) {
                return y * (factor >> 16 ? tw::float_of(factor) : tw::float_of_half(factor));
            }),
        uint32_t factor)

/// Older kernels give a whole number and newer ones a float's bits. No one raises to a denormal power.
TW_SFPU(power, tw::with_scalar(TW_BINARY_POWER, TW_FLOAT, dst, exponent >> 23 ? exponent : tw::bits_of(exponent)),
        uint32_t exponent)
TW_SFPU(power_iterative, tw::with_scalar(TW_BINARY_POWER, TW_FLOAT, dst, tw::bits_of(exponent)), uint32_t exponent)
TW_SFPU(rpow, tw_sfpu_scalar(TW_BINARY_POWER, TW_FLOAT, dst, base, true, tw::faces_of(mode)), uint32_t base,
        int mode = RC)

TW_SFPU_INIT(rdiv_tile_init)
template <RoundingMode Rounding = RoundingMode::None, auto...>
TW_INLINE void rdiv_tile(uint32_t dst, uint32_t bits, int mode = RC) {
    const TwBinaryOp op = Rounding == RoundingMode::None    ? TW_BINARY_DIV
                          : Rounding == RoundingMode::Trunc ? TW_BINARY_DIV_TRUNC
                                                            : TW_BINARY_DIV_FLOOR;
    tw_sfpu_scalar(op, TW_FLOAT, dst, bits, true, tw::faces_of(mode));
}

#define TW_WITH_SCALAR(name, OP) TW_SFPU(name, tw::with_scalar(TW_BINARY_##OP, TW_FLOAT, dst, bits), uint32_t bits)
TW_SFPU_INIT(binop_with_scalar_tile_init)
TW_WITH_SCALAR(add_unary, ADD)
TW_WITH_SCALAR(sub_unary, SUB)
TW_WITH_SCALAR(mul_unary, MUL)
TW_WITH_SCALAR(div_unary, MUL)  // the host passes the divisor's reciprocal
TW_WITH_SCALAR(rsub_unary, RSUB)
TW_WITH_SCALAR(rsub, RSUB)
TW_WITH_SCALAR(unary_eq, EQ)
TW_WITH_SCALAR(unary_ne, NE)
TW_WITH_SCALAR(unary_gt, GT)
TW_WITH_SCALAR(unary_ge, GE)
TW_WITH_SCALAR(unary_lt, LT)
TW_WITH_SCALAR(unary_le, LE)
TW_WITH_SCALAR(unary_max, MAXIMUM)
TW_WITH_SCALAR(unary_min, MINIMUM)
#undef TW_WITH_SCALAR

TW_SFPU(fmod, tw::with_scalar(TW_BINARY_FMOD, TW_FLOAT, dst, bits), uint32_t bits = tw::divisor_bits,
        uint32_t /*reciprocal*/ = 0)
TW_SFPU(remainder, tw::with_scalar(TW_BINARY_REMAINDER, TW_FLOAT, dst, bits), uint32_t bits = tw::divisor_bits,
        uint32_t /*reciprocal*/ = 0)
inline void fmod_tile_init(uint32_t bits, uint32_t) { tw::divisor_bits = bits; }
inline void remainder_tile_init(uint32_t bits, uint32_t) { tw::divisor_bits = bits; }

TW_SFPU(fill, (tw::each_lane(dst, [=] { return value; }), tw_sfpu_stored(dst, TW_CUT_SHORT)), float value)
TW_INLINE void fill_tile_bitcast(uint32_t dst, uint32_t bits) {
    tw::each_lane(dst, [=] { return bits; });
}
TW_SFPU_FORMULA(signbit, tw::bits_of(x) >> 31)

TW_SFPU(i0, tw_sfpu_special(TW_BESSEL_I0, dst, 0))
TW_SFPU(i1, tw_sfpu_special(TW_BESSEL_I1, dst, 0))
TW_SFPU(erfinv, tw_sfpu_special(TW_INVERSE_ERF, dst, 0))
TW_SFPU(digamma, tw_sfpu_special(TW_POLYGAMMA, dst, 0))
TW_SFPU(polygamma, tw_sfpu_special(TW_POLYGAMMA, dst, static_cast<uint32_t>(tw::float_of(order))), uint32_t order,
        uint32_t /*factorial*/)

/// lgamma(x) from 0.5 up and lgamma(1 - x) below, which lgamma_adjusted_tile reflects.
TW_SFPU(lgamma_stirling,
        (tw::each_lane(dst, [](float x) { return x < 0.5F ? 1 - x : x; }, dst), tw_sfpu_special(TW_LOG_GAMMA, dst, 0)))
TW_SFPU_INIT(lgamma_stirling_float_tile_init)
TW_INLINE void lgamma_stirling_float_tile(uint32_t in, uint32_t /*its_logarithm*/, uint32_t out) {
    tw::each_lane(out, [](float x) { return x; }, in);
    lgamma_stirling_tile(out);
}
TW_SFPU_INIT(lgamma_adjusted_tile_init)
template <auto...>
TW_INLINE void lgamma_adjusted_tile(uint32_t stirling, uint32_t log_sine, uint32_t in, uint32_t out) {
    constexpr float kLogPi = 1.1447298858F;
    tw::each_lane(
        out, [](float value, float sine, float x) { return x < 0.5F ? kLogPi - sine - value : value; }, stirling,
        log_sine, in);
    tw_sfpu_stored(out, TW_NEAREST_AWAY);
}

TW_SFPU_INIT(typecast_tile_init)
template <auto From, auto To, auto...>
TW_INLINE void typecast_tile(uint32_t dst) {
    tw_sfpu_typecast(dst, static_cast<uint32_t>(From), static_cast<uint32_t>(To));
}

/// Multiplies by i the complex numbers that neighbouring columns hold.
TW_SFPU_INIT(alt_complex_rotate90_tile_init)
TW_INLINE void alt_complex_rotate90_tile(uint32_t dst) {
    float* tile = tw::rewritten(dst);
    for (uint32_t i = 0; i < tw::kTileLanes; i += 2) {
        const float real = tile[i];
        tile[i] = -tile[i + 1];
        tile[i + 1] = real;
    }
}

}  // namespace ckernel
