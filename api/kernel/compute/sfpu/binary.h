#pragma once

// Functions of two or more tiles of floats in DST.

#include "define.h"

namespace tw {

/// log(exp(a) + exp(b)) in the base whose natural logarithm is `unit`.
TW_INLINE void add_logarithms(uint32_t a, uint32_t b, uint32_t out, float unit) {
    around(
        TW_UNARY_SOFTPLUS, a, b, out, [=](float x, float y) { return x == y ? 0 : -__builtin_fabsf(x - y) * unit; },
        [=](float gain, float x, float y) { return (x > y ? x : y) + gain / unit; });
}

/// The neighbour of `from` toward `to`, in a format whose last place is `step` in a float's bits.
inline float next_toward(float from, float to, uint32_t step) {
    if (!(from < to || from > to)) {
        return from == to ? to : from + to;
    }
    if (from == 0) {
        return __builtin_copysignf(float_of(step), to);
    }
    return float_of((from < to) == (from > 0) ? bits_of(from) + step : bits_of(from) - step);
}

/// A sum or a difference, which a card cuts short unless a flag asks for rounding.
template <auto... Flags>
TW_INLINE void sum(TwBinaryOp op, uint32_t a, uint32_t b, uint32_t out) {
    if constexpr (flag_or<Flags...>(ckernel::DstRoundingMode::Default) == ckernel::DstRoundingMode::NearestEven) {
        tw_sfpu_binary_rounded(op, a, b, out);
    } else {
        tw_sfpu_binary(op, TW_FLOAT, a, b, out, TW_ALL_FACES);
    }
}

constexpr TwDependence choice_by(DataFormat format) {
    return lanes_of(format) == TW_FLOAT ? TW_ON_FLOAT_CHOICE : TW_ON_INTEGER_CHOICE;
}

}  // namespace tw

namespace ckernel {

TW_SFPU_BINARY(add_binary_tile, tw::sum<Flags...>(TW_BINARY_ADD, a, b, out))
TW_SFPU_BINARY(sub_binary_tile, tw::sum<Flags...>(TW_BINARY_SUB, a, b, out))
TW_SFPU_BINARY_ROW(mul_binary_tile, MUL, TW_FLOAT)
TW_SFPU_BINARY_ROW(div_binary_tile, DIV, TW_FLOAT)
TW_SFPU_BINARY(rsub_binary_tile, tw::sum<Flags...>(TW_BINARY_RSUB, a, b, out))
TW_SFPU_BINARY_ROW(power_binary_tile, POWER, TW_FLOAT)
TW_SFPU_BINARY_ROW(eq_binary_tile, EQ, TW_FLOAT)
TW_SFPU_BINARY_ROW(ne_binary_tile, NE, TW_FLOAT)
TW_SFPU_BINARY_ROW(lt_binary_tile, LT, TW_FLOAT)
TW_SFPU_BINARY_ROW(le_binary_tile, LE, TW_FLOAT)
TW_SFPU_BINARY_ROW(gt_binary_tile, GT, TW_FLOAT)
TW_SFPU_BINARY_ROW(ge_binary_tile, GE, TW_FLOAT)
TW_SFPU_BINARY_ROW(atan2_binary_tile, ATAN2, TW_FLOAT)
TW_SFPU_BINARY_ROW(fmod_binary_tile, FMOD, TW_FLOAT)
TW_SFPU_BINARY_ROW(remainder_binary_tile, REMAINDER, TW_FLOAT)
TW_SFPU_BINARY_ROW(binary_max_tile, MAXIMUM, TW_FLOAT)
TW_SFPU_BINARY_ROW(binary_min_tile, MINIMUM, TW_FLOAT)
TW_SFPU_BINARY_ROW(max_tile, MAXIMUM, TW_FLOAT)

TW_INLINE void binary_max_tile(uint32_t a, uint32_t b, uint32_t out, int mode) {
    tw_sfpu_binary(TW_BINARY_MAXIMUM, TW_FLOAT, a, b, out, tw::faces_of(mode));
}
TW_INLINE void binary_min_tile(uint32_t a, uint32_t b, uint32_t out, int mode) {
    tw_sfpu_binary(TW_BINARY_MINIMUM, TW_FLOAT, a, b, out, tw::faces_of(mode));
}

TW_SFPU_BINARY(logaddexp_binary_tile, tw::add_logarithms(a, b, out, 1))
TW_SFPU_BINARY(logaddexp2_binary_tile, tw::add_logarithms(a, b, out, 0.6931471806F))
TW_SFPU_BINARY(xlogy_binary_tile, tw_sfpu_times_log(a, b, out))
TW_SFPU_BINARY(nextafter_binary_tile,
               tw::each_lane(out, [](float x, float y) { return tw::next_toward(x, y, 1); }, a, b))
TW_SFPU_BINARY(nextafter_bf16_binary_tile,
               tw::each_lane(out, [](float x, float y) { return tw::next_toward(x, y, 1 << 16); }, a, b))

/// The second tile holds exp(-x), which is not needed here.
TW_SFPU_BINARY(logsigmoid_tile, tw::around(
                                    TW_UNARY_LOGSIGMOID, a, b, out, [](float x, float) { return x; },
                                    [](float y, float, float) { return y; }, TW_CUT_SHORT))

// Gated activations of a gate and an up projection, with the limits that upstream fixes.
TW_SFPU_BINARY(clamped_silu_glu_tile,
               tw::around(
                   TW_UNARY_SILU, a, b, out, [](float gate, float) { return gate > 10 ? 10 : gate; },
                   [](float gated, float, float up) { return gated * tw::clamped(up, -10.0F, 10.0F); }))
TW_SFPU_BINARY(situ_glu_tile, tw::around(
                                  TW_UNARY_SIGMOID, a, b, out, [](float gate, float) { return gate; },
                                  [](float open, float gate, float up) {
                                      return 4 * __builtin_tanhf(gate / 4) * open * 25 * __builtin_tanhf(up / 25);
                                  }))

TW_SFPU_INIT(isclose_binary_tile_init)
template <bool equal_nan = false>
TW_INLINE void isclose_binary_tile(uint32_t a, uint32_t b, uint32_t out, uint32_t relative, uint32_t absolute) {
    const auto is_close = [=](float x, float y) -> float {
        const float gap = __builtin_fabsf(x - y);
        const float allowed = tw::float_of(absolute) + tw::float_of(relative) * __builtin_fabsf(y);
        return x == y || (equal_nan && x != x && y != y) || (__builtin_isfinite(gap) && gap <= allowed);
    };
    tw::each_lane(out, is_close, a, b);
}

TW_SFPU_INIT(copy_dest_values_init)
template <auto...>
TW_INLINE void copy_dest_values(uint32_t in, uint32_t out) {
    tw::each_lane(out, [](float x) { return x; }, in);
}

// As on a card, the mask is the tile after the data, whatever the second argument says.
TW_SFPU_INIT(mask_tile_init)
TW_INLINE void mask_tile(uint32_t data, uint32_t, DataFormat format = DataFormat::Float16_b) {
    const uint32_t tested = tw::lanes_of(format) == TW_FLOAT ? 0x7FFFFFFF : 0xFFFFFFFF;
    tw::depends(data, tw::choice_by(format), data + 1, data);
    tw::fill_lanes<uint32_t>(
        data, [=](uint32_t x, uint32_t mask) { return (mask & tested) != 0 ? x : 0; }, data, data + 1);
}
TW_INLINE void mask_posinf_tile(uint32_t data, uint32_t) {
    tw::depends(data, TW_ON_FLOAT_CHOICE, data + 1, data);
    tw::fill_lanes(data, [](float x, float mask) { return mask != 0 ? x : __builtin_inff(); }, data, data + 1);
}

TW_SFPU_INIT(where_tile_init)
template <DataFormat Format = DataFormat::Float16_b>
TW_INLINE void where_tile(uint32_t condition, uint32_t if_true, uint32_t if_false, uint32_t out) {
    constexpr uint32_t kTested = tw::lanes_of(Format) == TW_FLOAT ? 0x7FFFFFFF : 0xFFFFFFFF;
    tw::depends(out, tw::choice_by(Format), condition, if_true, if_false);
    tw::fill_lanes<uint32_t>(
        out, [](uint32_t test, uint32_t x, uint32_t y) { return (test & kTested) != 0 ? x : y; }, condition, if_true,
        if_false);
}

#define TW_TERNARY(name, formula, STORING, dependence, ...)                                                         \
    TW_SFPU_INIT(name##_tile_init)                                                                                  \
    template <DataFormat Format = DataFormat::Float16_b, auto...>                                                   \
    TW_INLINE void name##_tile(uint32_t in0, uint32_t in1, uint32_t in2, uint32_t out __VA_OPT__(, ) __VA_ARGS__) { \
        static_assert(tw::lanes_of(Format) == TW_FLOAT, #name "_tile takes floats");                                \
        tw::depends(out, TW_UNPARENTHESIZED dependence);                                                            \
        tw::fill_lanes(out, [=](float a, float b, float c) { return formula; }, in0, in1, in2);                     \
        tw_sfpu_stored(out, TW_NEAREST_##STORING);                                                                  \
    }
TW_TERNARY(addcmul, a + tw::float_of(value) * b * c, AWAY, (TW_ON_PRODUCT, in1, in2, in0), uint32_t value)
TW_TERNARY(addcdiv, a + tw::float_of(value) * b / c, EVEN, (TW_ON_PRODUCT, in1, in2, in0), uint32_t value)
TW_TERNARY(lerp, a + c * (b - a), EVEN, (TW_ON_PRODUCT, in1, in2, in0))
TW_TERNARY(mac, a* b + c, AWAY, (TW_ON_PRODUCT, in0, in1, in2))
TW_TERNARY(snake_beta, a + __builtin_sinf(a * b) * __builtin_sinf(a * b) / c, AWAY, (TW_ON_ALL, in0, in1, in2))
#undef TW_TERNARY

/// Combines a tile with the first column or first row of another.
template <BroadcastType Dim, EltwiseBinaryType Op, auto...>
TW_INLINE void sfpu_bcast(uint32_t data, uint32_t repeated) {
    static_assert(Dim == COL || Dim == ROW, "sfpu_bcast repeats a column or a row");
    tw_sfpu_broadcast(tw::binary_op_of<Op>(), static_cast<TwBroadcast>(Dim), data, repeated);
}
TW_SFPU_INIT(sfpu_bcast_init)
TW_SFPU_INIT(sfpu_bcast_col_init)
TW_SFPU_INIT(sfpu_bcast_row_init)

#define TW_SFPU_BROADCAST(name, DIM, OP)                    \
    TW_SFPU_INIT(name##_init)                               \
    template <auto...>                                      \
    TW_INLINE void name(uint32_t data, uint32_t repeated) { \
        sfpu_bcast<DIM, OP>(data, repeated);                \
    }
TW_SFPU_BROADCAST(sfpu_add_bcast_col, COL, ELWADD)
TW_SFPU_BROADCAST(sfpu_sub_bcast_col, COL, ELWSUB)
TW_SFPU_BROADCAST(sfpu_mul_bcast_col, COL, ELWMUL)
TW_SFPU_BROADCAST(sfpu_add_bcast_row, ROW, ELWADD)
TW_SFPU_BROADCAST(sfpu_sub_bcast_row, ROW, ELWSUB)
TW_SFPU_BROADCAST(sfpu_mul_bcast_row, ROW, ELWMUL)
#undef TW_SFPU_BROADCAST

// data = (data - mean) * factor, by the first column or the first element of those tiles.
TW_INLINE void sfpu_normalize_bcast_col(uint32_t data, uint32_t mean, uint32_t factor) {
    sfpu_sub_bcast_col(data, mean);
    sfpu_mul_bcast_col(data, factor);
}
TW_INLINE void sfpu_normalize_bcast_col_two_tiles(uint32_t data, uint32_t more_data, uint32_t mean, uint32_t factor) {
    sfpu_normalize_bcast_col(data, mean, factor);
    sfpu_normalize_bcast_col(more_data, mean, factor);
}
TW_INLINE void sfpu_residual_normalize_bcast_col(uint32_t data, uint32_t residual, uint32_t mean, uint32_t factor) {
    add_binary_tile(data, residual, data);
    sfpu_normalize_bcast_col(data, mean, factor);
}
TW_SFPU_INIT(sfpu_normalize_bcast_scalar_init)
TW_INLINE void sfpu_normalize_bcast_scalar(uint32_t data, uint32_t mean, uint32_t factor) {
    tw_sfpu_broadcast(TW_BINARY_SUB, TW_BROADCAST_SCALAR, data, mean);
    tw_sfpu_broadcast(TW_BINARY_MUL, TW_BROADCAST_SCALAR, data, factor);
}

}  // namespace ckernel
