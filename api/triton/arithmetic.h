#pragma once

#include "floats.h"

// Operations on one lane. None traps or is undefined, since a lane that is masked off may hold anything.

namespace tw {

template <class T>
inline constexpr int kBits = 8 * sizeof(T);

template <class T>
TW_INLINE T divide(T a, T b) {
    const bool negates = static_cast<T>(-1) < 0 && b == static_cast<T>(-1);
    return b == 0 ? static_cast<T>(-1) : negates ? static_cast<T>(0 - static_cast<u64>(a)) : a / b;
}
template <class T>
TW_INLINE T remainder(T a, T b) {
    return static_cast<T>(a - static_cast<u64>(divide(a, b)) * b);
}
template <class T>
TW_INLINE T divide_up(T a, T b) {
    return divide(a, b) + (remainder(a, b) != 0 && (a < 0) == (b < 0) ? 1 : 0);
}

template <class T>
TW_INLINE T shift_left(T a, T count) {
    return count < kBits<T> ? a << count : 0;
}
template <class T, class Count>
TW_INLINE T shift_right(T a, Count count) {
    return count < kBits<T> ? a >> count : a < 0 ? -1 : 0;
}

template <class T>
TW_INLINE T multiply_high(T a, T b) {
    if constexpr (kBits<T> == 64) {
        return static_cast<T>(static_cast<__int128_t>(static_cast<__uint128_t>(a) * b) >> 64);
    } else {
        return static_cast<T>(static_cast<u64>(a) * b >> kBits<T>);
    }
}

template <class T>
TW_INLINE auto is_nan(T value) {
    return value != value;  // NOLINT(misc-redundant-expression)
}

// These two skip a NaN, and work on vectors too.
template <class T>
TW_INLINE T larger(T a, T b) {
    const T other = is_nan(b) ? a : b;
    return a > other ? a : other;
}
template <class T>
TW_INLINE T smaller(T a, T b) {
    const T other = is_nan(b) ? a : b;
    return a < other ? a : other;
}

template <class T>
TW_INLINE T maximum(T a, T b) {
    return a > b || is_nan(a) || (a == b && __builtin_signbit(b) != 0) ? a : b;
}
template <class T>
TW_INLINE T minimum(T a, T b) {
    return a < b || is_nan(a) || (a == b && __builtin_signbit(a) != 0) ? a : b;
}

/// Truncates and saturates, as on a GPU. NaN gives 0, or only the highest bit if either type has 64.
template <class Integer, class Real>
TW_INLINE Integer to_integer(Real value) {
    constexpr bool kIsSigned = static_cast<Integer>(-1) < 0;
    constexpr auto kLargest = static_cast<Integer>(~u64{0} >> (64 - kBits<Integer> + (kIsSigned ? 1 : 0)));
    constexpr Real kBeyond = 2 * static_cast<Real>(kLargest / 2 + 1);
    constexpr Real kLeast = kIsSigned ? -kBeyond : 0;
    const auto inside = static_cast<Integer>(value > kLeast && value < kBeyond ? value : value <= kLeast ? kLeast : 0);
    constexpr auto kForNan =
        static_cast<Integer>(sizeof(Real) == 8 || kBits<Integer> == 64 ? u64{1} << (kBits<Integer> - 1) : 0);
    return value >= kBeyond ? kLargest : is_nan(value) ? kForNan : inside;
}

TW_INLINE float multiply_add(float a, float b, float c) {
#if defined(__FMA__) || defined(__aarch64__)
    return __builtin_fmaf(a, b, c);
#else
    return a * b + c;
#endif
}
template <class T>
TW_INLINE T multiply_add(T a, T b, T c) {
    return a * b + c;
}

/// What tensor cores take of a float.
TW_INLINE float as_tf32(float value) { return bit_cast<float>(bit_cast<u32>(value) & ~u32{0x1FFF}); }

}  // namespace tw
