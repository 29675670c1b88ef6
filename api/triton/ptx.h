#pragma once

#include "arithmetic.h"
#include "tilework/triton/abi.h"

// What PTX's instructions and libdevice's need beyond C++'s operators.

namespace tw {

/// `compute(values...)` with a mode of `tw_triton_set_rounding`.
template <class Compute, class... Values>
[[gnu::noinline]] auto rounded(u32 mode, Compute compute, Values... values) {
    // The compiler takes arithmetic to depend on no mode, and would move it out from between the calls.
    const auto pin = [](auto& value) { asm volatile("" : "+m"(value) : : "memory"); };
    tw_triton_set_rounding(mode);
    (pin(values), ...);
    auto result = compute(values...);
    pin(result);
    tw_triton_set_rounding(0);
    return result;
}

/// The whole number that the thread's mode rounds to.
TW_INLINE double nearest(double value) { return __builtin_rint(value); }

/// Rounds once, in any mode.
template <class Real>
TW_INLINE Real from_unsigned(u64 value) {
    return value >> 63 == 0 ? static_cast<Real>(static_cast<s64>(value))
                            : 2 * static_cast<Real>(static_cast<s64>(value >> 1 | (value & 1)));
}

template <class To, class From>
TW_INLINE To saturated(From value) {
    constexpr __int128_t kBeyond = __int128_t{1} << (kBits<To> - (static_cast<To>(-1) < 0 ? 1 : 0));
    return static_cast<To>(smaller(larger<__int128_t>(value, static_cast<To>(-1) < 0 ? -kBeyond : 0), kBeyond - 1));
}

TW_INLINE float flushed(float value) {
    return __builtin_fabsf(value) < __FLT_MIN__ ? __builtin_copysignf(0, value) : value;
}

/// Each nibble of `selectors` chooses one of the eight bytes, or with its highest bit, that byte's sign.
TW_INLINE u32 permute_bytes(u32 low, u32 high, u32 selectors) {
    u32 result = 0;
    for (int i = 0; i < 4; ++i) {
        const u32 selector = selectors >> (4 * i);
        const u32 byte = ((selector & 4) != 0 ? high : low) >> (8 * (selector & 3)) & 255;
        result |= ((selector & 8) != 0 ? (byte >> 7) * 255 : byte) << (8 * i);
    }
    return result;
}

/// Any function of three bits, given its table.
TW_INLINE u32 by_truth_table(u32 a, u32 b, u32 c, u32 table) {
    u32 result = 0;
    for (u32 row = 0; row < 8; ++row) {
        const u32 matches = ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
        result |= (table >> row & 1) != 0 ? matches : 0;
    }
    return result;
}

template <class T>
TW_INLINE T low_bits(u32 count) {
    return static_cast<T>(count >= kBits<T> ? ~u64{0} : (u64{1} << count) - 1);
}

/// A signed field is extended with its highest bit.
template <class T>
TW_INLINE T extract_bits(T value, u32 first, u32 count) {
    const T field = shift_right(value, first) & low_bits<T>(count);
    const bool is_negative = static_cast<T>(-1) < 0 && count != 0 && (shift_right(value, first + count - 1) & 1) != 0;
    return is_negative ? field | ~low_bits<T>(count) : field;
}

template <class T>
TW_INLINE T insert_bits(T field, T into, u32 first, u32 count) {
    const T mask = shift_left<T>(low_bits<T>(count), first);
    return (into & ~mask) | (shift_left<T>(field, first) & mask);
}

/// To nearest even, saturating at 6.
TW_INLINE u8 to_e2m1(float value) {
    const float size = __builtin_fabsf(value);
    const int code = static_cast<int>(size > 0.25F) + static_cast<int>(size >= 0.75F) + static_cast<int>(size > 1.25F) +
                     static_cast<int>(size >= 1.75F) + static_cast<int>(size > 2.5F) + static_cast<int>(size >= 3.5F) +
                     static_cast<int>(size > 5.0F);
    return is_nan(value) ? 7 : code | (__builtin_signbit(value) != 0 ? 8 : 0);
}

/// Ties go away from zero, or else to even.
TW_INLINE float round_to_tf32(float value, bool ties_away) {
    const u32 bits = bit_cast<u32>(value);
    return is_nan(value) ? value : as_tf32(bit_cast<float>(bits + 0xFFF + (ties_away ? 1 : bits >> 13 & 1)));
}

}  // namespace tw
