#pragma once

#include "arithmetic.h"

// The functions of libdevice that the C library lacks. They are computed in double, one lane at a time.

extern "C" {
double j0(double) noexcept;
double j1(double) noexcept;
double jn(int, double) noexcept;
double y0(double) noexcept;
double y1(double) noexcept;
double yn(int, double) noexcept;
}

namespace tw {

inline constexpr double kPi = 3.141592653589793;

// Both bring the angle near zero before it is rounded, so their own zeros are exact.
inline double sine_of_half_turns(double x) {
    const double rest = __builtin_remainder(x, 2);
    const double size = smaller(__builtin_fabs(rest), 1 - __builtin_fabs(rest));
    return __builtin_copysign(__builtin_sin(kPi * size), size == 0 ? x : rest);
}
inline double cosine_of_half_turns(double x) {
    return __builtin_sin(kPi * (0.5 - __builtin_fabs(__builtin_remainder(x, 2))));
}

/// Newton's method, on erfc near 1 where erf has no digits left.
inline double inverse_erf(double y) {
    const double size = __builtin_fabs(y);
    if (!(size < 1)) {
        return size == 1 ? y * __builtin_inf() : __builtin_nan("");
    }
    double x = __builtin_sqrt(-__builtin_log1p(-size * size)) * 0.886;
    for (int step = 0; step < 16; ++step) {
        const double miss = size < 0.5 ? __builtin_erf(x) - size : (1 - size) - __builtin_erfc(x);
        x -= miss * 0.886226925452758 * __builtin_exp(x * x);
    }
    return __builtin_copysign(x, y);
}

/// exp(x^2) erfc(x). Where erfc would underflow, its asymptotic series has converged.
inline double scaled_erfc(double x) {
    if (!(x > 25)) {
        return x < -27 ? __builtin_inf() : __builtin_exp(x * x) * (1 + __builtin_fma(x, x, -x * x)) * __builtin_erfc(x);
    }
    double sum = 1;
    for (int term = 8; term > 0; --term) {
        sum = 1 - sum * (term - 0.5) / x / x;
    }
    return sum * 0.5641895835477563 / x;
}

/// In the tails, Newton's method on the logarithm of erfc.
inline double inverse_erfc(double y) {
    const double tail = y > 1 ? 2 - y : y;
    if (!(tail > 0 && tail < 0.5)) {
        return inverse_erf(1 - y) + (tail < 0 ? __builtin_nan("") : 0);
    }
    double x = __builtin_sqrt(-__builtin_log(tail));
    for (int step = 0; step < 8; ++step) {
        const double scaled = scaled_erfc(x);
        x += (__builtin_log(scaled) - x * x - __builtin_log(tail)) * scaled * 0.886226925452758;
    }
    return y > 1 ? -x : x;
}

/// Of the first kind and of order 0 or 1, by its series, whose terms all have one sign.
inline double modified_bessel(int order, double x) {
    double term = order == 0 ? 1 : x / 2;
    double sum = term;
    for (double k = 1; __builtin_fabs(term) > __builtin_fabs(sum) * 1e-17; ++k) {
        term *= x / 2 / k * (x / 2 / (k + order));
        sum += term;
    }
    return is_nan(x) ? x : sum;
}

inline double length(double x, double y, double z, double w = 0) {
    return __builtin_hypot(__builtin_hypot(x, y), __builtin_hypot(z, w));
}

TW_INLINE double high_word_of(double value) { return bit_cast<double>(bit_cast<u64>(value) >> 32 << 32); }

}  // namespace tw
