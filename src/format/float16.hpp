#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace tilework {

/// An IEEE half. Not `_Float16`, which GCC lacks before 12 on x86-64 and before 13 on Arm.
struct float16 {
    constexpr float16() = default;
    explicit constexpr float16(uint16_t stored) : bits(stored) {}
    /// Rounds to nearest, ties to even.
    float16(float value) : bits(rounded(value)) {}

    operator float() const {
        const uint32_t sign = (bits & 0x8000U) << 16;
        const uint32_t rest = (bits & 0x7FFFU) << 13;
        const bool is_special = (bits & 0x7C00U) == 0x7C00U;
        return is_special ? std::bit_cast<float>(sign | rest | 0x7F800000U)
                          : std::bit_cast<float>(sign | rest) * 0x1p112F;
    }

    uint16_t bits = 0;

private:
    static uint16_t rounded(float value) {
        const int sign = std::signbit(value) ? 0x8000 : 0;
        if (!std::isfinite(value)) {
            return static_cast<uint16_t>(sign | (std::isnan(value) ? 0x7E00 : 0x7C00));
        }
        // A significand that rounds up carries into the exponent.
        const int exponent = std::max(std::ilogb(value), -14);
        const auto significand = static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), 10 - exponent)));
        return static_cast<uint16_t>(sign | std::min((exponent + 14) * 0x400 + significand, 0x7C00));
    }
};

}  // namespace tilework
