#pragma once

#include <cstdint>

inline constexpr uint16_t NEG_INF_BFLOAT16 = 0xFF80;
inline constexpr uint16_t POS_INF_BFLOAT16 = 0x7F80;
inline constexpr uint16_t NAN_BFLOAT16 = 0x7FFF;

/// Compares stored bits as sign and magnitude.
inline bool bfloat16_greater(uint16_t a, uint16_t b) {
    const auto ordered = [](uint16_t bits) { return (bits & 0x8000) != 0 ? ~bits & 0xFFFF : bits | 0x8000; };
    return ordered(a) > ordered(b);
}
