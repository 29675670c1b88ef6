#pragma once

#include <ostream>

#include "tilework/format/bfloat16.hpp"

/// A float is truncated, an integer is taken as the bits, and nothing converts back without being asked.
class bfloat16 {
public:
    bfloat16() = default;
    template <std::floating_point T>
    constexpr bfloat16(T value) : bits_(tilework::bfloat16::truncate(static_cast<float>(value)).to_uint16()) {}
    template <std::integral T>
    constexpr bfloat16(T bits) : bits_(static_cast<uint16_t>(bits)) {}

    constexpr float to_float() const { return tilework::bfloat16::from_bits(bits_); }
    constexpr uint16_t to_uint16() const { return bits_; }
    constexpr uint16_t to_packed() const { return bits_; }

    constexpr bfloat16 operator*(bfloat16 other) const { return to_float() * other.to_float(); }
    constexpr bool operator==(const bfloat16&) const = default;
    friend std::ostream& operator<<(std::ostream& out, bfloat16 value) { return out << value.to_float(); }

    static constexpr size_t SIZEOF = 2;

private:
    uint16_t bits_;
};
