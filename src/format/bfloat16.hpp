#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "tilework/base/error.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// The upper half of an IEEE float. Arithmetic and comparison go through float.
class bfloat16 {
public:
    bfloat16() = default;

    /// Rounds to nearest, ties to even.
    template <class T>
        requires std::is_arithmetic_v<T>
    constexpr bfloat16(T value) : bits_(rounded(static_cast<float>(value))) {}

    static constexpr bfloat16 from_bits(uint16_t bits) { return std::bit_cast<bfloat16>(bits); }
    static constexpr bfloat16 truncate(float value) {
        return from_bits(static_cast<uint16_t>(std::bit_cast<uint32_t>(value) >> 16));
    }

    constexpr operator float() const { return to_float(); }
    constexpr float to_float() const { return std::bit_cast<float>(static_cast<uint32_t>(bits_) << 16); }
    constexpr uint16_t to_uint16() const { return bits_; }
    constexpr uint16_t to_packed() const { return bits_; }

    constexpr bfloat16& operator+=(float other) { return *this = to_float() + other; }
    constexpr bfloat16& operator-=(float other) { return *this = to_float() - other; }
    constexpr bfloat16& operator*=(float other) { return *this = to_float() * other; }
    constexpr bfloat16& operator/=(float other) { return *this = to_float() / other; }

    static constexpr uint32_t SIZEOF = 2;

private:
    static constexpr uint16_t rounded(float value) {
        const auto bits = std::bit_cast<uint32_t>(value);
        const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
        return static_cast<uint16_t>(is_nan ? 0x7FC0U : (bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16);
    }

    uint16_t bits_;
};

}  // namespace tilework

#ifndef TILEWORK_API_2024
using tilework::bfloat16;
#endif

#pragma GCC visibility pop
