#pragma once

// Functions of integer tiles. Older kernels name the type in the function, newer ones in a template argument.

#include "define.h"

namespace tw {

inline float zero_point;
inline float lowest_code;
inline float highest_code;

inline void start_quantizing(uint32_t zero_point_bits, float lowest, float highest) {
    zero_point = float_of(zero_point_bits);
    lowest_code = lowest;
    highest_code = highest;
}
inline int32_t quantized(float x, float scale) {
    return static_cast<int32_t>(__builtin_roundf(clamped(x * scale + zero_point, lowest_code, highest_code)));
}

constexpr uint32_t magnitude(int32_t x) { return x < 0 ? 0U - x : x; }
constexpr uint32_t common_divisor(uint32_t a, uint32_t b) { return b == 0 ? a : common_divisor(b, a % b); }
constexpr uint32_t common_multiple(uint32_t a, uint32_t b) { return a == 0 ? 0 : a / common_divisor(a, b) * b; }

}  // namespace tw

namespace ckernel {

#define TW_INTEGER_UNARY(name, OP, lanes) \
    TW_INLINE void name(uint32_t dst) { tw_sfpu_unary(TW_UNARY_##OP, lanes, dst, 0, 0, TW_ALL_FACES); }
TW_INTEGER_UNARY(abs_tile_int32, ABS, TW_SIGNED)
TW_INTEGER_UNARY(negative_tile_int32, NEG, TW_SIGNED)
TW_INTEGER_UNARY(relu_tile_int32, RELU, TW_SIGNED)
TW_INTEGER_UNARY(signbit_tile_int32, LTZ, TW_SIGNED)
TW_INTEGER_UNARY(eqz_tile_int32, EQZ, TW_SIGNED)
TW_INTEGER_UNARY(nez_tile_int32, NEZ, TW_SIGNED)
TW_INTEGER_UNARY(ltz_tile_int32, LTZ, TW_SIGNED)
TW_INTEGER_UNARY(lez_tile_int32, LEZ, TW_SIGNED)
TW_INTEGER_UNARY(gtz_tile_int32, GTZ, TW_SIGNED)
TW_INTEGER_UNARY(gez_tile_int32, GEZ, TW_SIGNED)
TW_INTEGER_UNARY(logical_not_unary_tile_int32, EQZ, TW_SIGNED)
TW_INTEGER_UNARY(eqz_tile_uint16, EQZ, TW_UNSIGNED)
TW_INTEGER_UNARY(eqz_tile_uint32, EQZ, TW_UNSIGNED)
TW_INTEGER_UNARY(nez_tile_uint16, NEZ, TW_UNSIGNED)
TW_INTEGER_UNARY(nez_tile_uint32, NEZ, TW_UNSIGNED)
TW_INTEGER_UNARY(identity_tile_uint32, IDENTITY, TW_UNSIGNED)
#undef TW_INTEGER_UNARY
TW_SFPU_INIT(signbit_tile_int32_init)

#define TW_INTEGER_SCALAR(name, OP, lanes) \
    TW_SFPU_INIT(name##_init)              \
    TW_INLINE void name(uint32_t dst, uint32_t value) { tw::with_scalar(TW_BINARY_##OP, lanes, dst, value); }
TW_INTEGER_SCALAR(add_unary_tile_int32, ADD, TW_SIGNED)
TW_INTEGER_SCALAR(sub_unary_tile_int32, SUB, TW_SIGNED)
TW_INTEGER_SCALAR(rsub_unary_int32_tile, RSUB, TW_SIGNED)
TW_INTEGER_SCALAR(unary_eq_tile_int32, EQ, TW_SIGNED)
TW_INTEGER_SCALAR(unary_ne_tile_int32, NE, TW_SIGNED)
TW_INTEGER_SCALAR(unary_gt_tile_int32, GT, TW_SIGNED)
TW_INTEGER_SCALAR(unary_ge_tile_int32, GE, TW_SIGNED)
TW_INTEGER_SCALAR(unary_lt_tile_int32, LT, TW_SIGNED)
TW_INTEGER_SCALAR(unary_le_tile_int32, LE, TW_SIGNED)
TW_INTEGER_SCALAR(unary_max_int32_tile, MAXIMUM, TW_SIGNED)
TW_INTEGER_SCALAR(unary_min_int32_tile, MINIMUM, TW_SIGNED)
TW_INTEGER_SCALAR(unary_max_uint32_tile, MAXIMUM, TW_UNSIGNED)
TW_INTEGER_SCALAR(unary_min_uint32_tile, MINIMUM, TW_UNSIGNED)
TW_INTEGER_SCALAR(relu_min_tile_int32, MAXIMUM, TW_SIGNED)
TW_INTEGER_SCALAR(relu_min_tile_uint32, MAXIMUM, TW_UNSIGNED)
TW_INTEGER_SCALAR(relu_min_tile_uint16, MAXIMUM, TW_UNSIGNED)
TW_INTEGER_SCALAR(relu_max_tile_uint32, MINIMUM, TW_UNSIGNED)
TW_INTEGER_SCALAR(relu_max_tile_uint16, MINIMUM, TW_UNSIGNED)
TW_INTEGER_SCALAR(remainder_tile_uint32, REMAINDER, TW_UNSIGNED)
#undef TW_INTEGER_SCALAR

TW_INLINE void clamp_tile_int32(uint32_t dst, uint32_t lowest, uint32_t highest) {
    unary_max_int32_tile(dst, lowest);
    unary_min_int32_tile(dst, highest);
}
TW_INLINE void relu_max_tile_int32(uint32_t dst, uint32_t highest) {
    unary_min_int32_tile(dst, highest);
    relu_tile_int32(dst);
}
template <auto...>
TW_INLINE void fill_tile_int(uint32_t dst, uint32_t value) {
    tw::each_lane(dst, [=] { return value; });
}

#define TW_SCALAR_BY_FORMAT(name, OP)                                      \
    TW_SFPU_INIT(name##_init)                                              \
    template <DataFormat Format = DataFormat::Int32>                       \
    TW_INLINE void name(uint32_t dst, uint32_t value) {                    \
        tw::with_scalar(TW_BINARY_##OP, tw::lanes_of(Format), dst, value); \
    }
TW_SCALAR_BY_FORMAT(bitwise_and_tile, BITWISE_AND)
TW_SCALAR_BY_FORMAT(bitwise_or_tile, BITWISE_OR)
TW_SCALAR_BY_FORMAT(bitwise_xor_tile, BITWISE_XOR)
TW_SCALAR_BY_FORMAT(left_shift_tile, LEFT_SHIFT)
TW_SCALAR_BY_FORMAT(right_shift_tile, RIGHT_SHIFT)
#undef TW_SCALAR_BY_FORMAT

#define TW_BINARY_BY_FORMAT(name, OP)                                                  \
    TW_SFPU_INIT(name##_init)                                                          \
    template <DataFormat Format = DataFormat::Int32>                                   \
    TW_INLINE void name(uint32_t a, uint32_t b, uint32_t out) {                        \
        tw_sfpu_binary(TW_BINARY_##OP, tw::lanes_of(Format), a, b, out, TW_ALL_FACES); \
    }                                                                                  \
    TW_INLINE void name(uint32_t a, uint32_t b) { name(a, b, a); }
TW_BINARY_BY_FORMAT(add_int_tile, ADD)
TW_BINARY_BY_FORMAT(sub_int_tile, SUB)
TW_BINARY_BY_FORMAT(rsub_int_tile, RSUB)
TW_BINARY_BY_FORMAT(mul_int_tile, MUL)
TW_BINARY_BY_FORMAT(eq_int_tile, EQ)
TW_BINARY_BY_FORMAT(ne_int_tile, NE)
TW_BINARY_BY_FORMAT(lt_int_tile, LT)
TW_BINARY_BY_FORMAT(le_int_tile, LE)
TW_BINARY_BY_FORMAT(gt_int_tile, GT)
TW_BINARY_BY_FORMAT(ge_int_tile, GE)
TW_BINARY_BY_FORMAT(bitwise_and_binary_tile, BITWISE_AND)
TW_BINARY_BY_FORMAT(bitwise_or_binary_tile, BITWISE_OR)
TW_BINARY_BY_FORMAT(bitwise_xor_binary_tile, BITWISE_XOR)
TW_BINARY_BY_FORMAT(binary_left_shift_tile, LEFT_SHIFT)
TW_BINARY_BY_FORMAT(binary_right_shift_tile, RIGHT_SHIFT)
#undef TW_BINARY_BY_FORMAT
TW_SFPU_INIT(binary_bitwise_tile_init)
TW_SFPU_INIT(binary_shift_tile_init)

TW_SFPU_BINARY_ROW(binary_logical_right_shift_tile, RIGHT_SHIFT, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(add_int32_tile, ADD, TW_SIGNED)
TW_SFPU_BINARY_ROW(add_uint32_tile, ADD, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(add_uint16_tile, ADD, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(sub_int32_tile, SUB, TW_SIGNED)
TW_SFPU_BINARY_ROW(sub_uint32_tile, SUB, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(sub_uint16_tile, SUB, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(mul_int32_tile, MUL, TW_SIGNED)
TW_SFPU_BINARY_ROW(mul_uint16_tile, MUL, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(bitwise_and_uint16_binary_tile, BITWISE_AND, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(bitwise_or_uint16_binary_tile, BITWISE_OR, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(bitwise_xor_uint16_binary_tile, BITWISE_XOR, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(binary_max_int32_tile, MAXIMUM, TW_SIGNED)
TW_SFPU_BINARY_ROW(binary_min_int32_tile, MINIMUM, TW_SIGNED)
TW_SFPU_BINARY_ROW(binary_max_uint32_tile, MAXIMUM, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(binary_min_uint32_tile, MINIMUM, TW_UNSIGNED)
TW_SFPU_BINARY_ROW(div_int32_floor_tile, DIV_FLOOR, TW_SIGNED)
TW_SFPU_BINARY_ROW(div_int32_trunc_tile, DIV_TRUNC, TW_SIGNED)
TW_SFPU_BINARY_ROW(fmod_int32_tile, FMOD, TW_SIGNED)
TW_SFPU_BINARY_ROW(remainder_int32_tile, REMAINDER, TW_SIGNED)
TW_SFPU_BINARY_ROW(remainder_uint32_tile, REMAINDER, TW_UNSIGNED)

/// From an expression in the signed lanes `x` and `y`. One of type float gives a tile of floats.
#define TW_INTEGER_FORMULA(name, formula) \
    TW_SFPU_BINARY(name, tw::each_lane<int32_t>(out, [](int32_t x, int32_t y) { return formula; }, a, b))
TW_INTEGER_FORMULA(div_int32_tile, static_cast<float>(x) / static_cast<float>(y))
TW_INTEGER_FORMULA(gcd_tile, tw::common_divisor(tw::magnitude(x), tw::magnitude(y)))
TW_INTEGER_FORMULA(lcm_tile, tw::common_multiple(tw::magnitude(x), tw::magnitude(y)))

// The second tile holds the scale. dequant_tile_init is given the zero point negated.
TW_INTEGER_FORMULA(quant_tile, tw::quantized(tw::float_of(x), tw::float_of(y)))
TW_INTEGER_FORMULA(requant_tile, tw::quantized(static_cast<float>(x), tw::float_of(y)))
TW_INTEGER_FORMULA(dequant_tile, (static_cast<float>(x) + tw::zero_point) * tw::float_of(y))
#undef TW_INTEGER_FORMULA
inline void quant_tile_init(uint32_t zero_point) { tw::start_quantizing(zero_point, -127, 127); }
inline void requant_tile_init(uint32_t zero_point) { tw::start_quantizing(zero_point, -127, 127); }
inline void quant_uint8_tile_init(uint32_t zero_point) { tw::start_quantizing(zero_point, 0, 255); }
inline void requant_uint8_tile_init(uint32_t zero_point) { tw::start_quantizing(zero_point, 0, 255); }
inline void dequant_tile_init(uint32_t zero_point) { tw::zero_point = tw::float_of(zero_point); }

}  // namespace ckernel
