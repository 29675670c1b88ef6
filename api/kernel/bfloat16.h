#pragma once

#include <cstdint>

inline constexpr uint16_t NEG_INF_BFLOAT16 = 0xFF80;
inline constexpr uint16_t POS_INF_BFLOAT16 = 0x7F80;
inline constexpr uint16_t NAN_BFLOAT16 = 0x7FFF;
inline constexpr uint16_t BFLOAT16_SIGN_MASK = 0x8000;
inline constexpr uint16_t BFLOAT16_EXPONENT_MASK = 0x7F80;
inline constexpr uint16_t BFLOAT16_MANTISSA_MASK = 0x007F;
inline constexpr uint16_t BFLOAT16_MAGNITUDE_MASK = 0x7FFF;

struct FloatBits {
    explicit FloatBits(float value)
        : high16(__builtin_bit_cast(uint32_t, value) >> 16), low16(__builtin_bit_cast(uint32_t, value)) {}

    uint16_t high16;
    uint16_t low16;
};

inline float bf16_to_fp32(uint16_t bits) { return __builtin_bit_cast(float, uint32_t{bits} << 16); }
inline uint16_t fp32_to_bf16_truncate(float value) { return __builtin_bit_cast(uint32_t, value) >> 16; }

/// Rounds to nearest, ties to even.
inline uint16_t fp32_to_bf16(float value) {
    const auto bits = __builtin_bit_cast(uint32_t, value);
    return value != value ? NAN_BFLOAT16 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

/// Compares stored bits as sign and magnitude.
inline bool bfloat16_greater(uint16_t a, uint16_t b) {
    const auto ordered = [](uint16_t bits) { return (bits & 0x8000) != 0 ? ~bits & 0xFFFF : bits | 0x8000; };
    return ordered(a) > ordered(b);
}
