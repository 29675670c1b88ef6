#pragma once

// convert<To>, and the types that say what a vector's bits mean to it.

#pragma clang system_header

#include "library.h"
#include "tables.h"

namespace sfpi {

/// A float with only the mantissa bits of a shorter format.
template <int DroppedBits>
struct vShortFloat : vFloat {
    static constexpr int kDroppedBits = DroppedBits;
    using vFloat::vFloat;
};
using vFloat16a = vShortFloat<13>;
using vFloat16b = vShortFloat<16>;

template <class To, class From>
TW_INLINE To convert(const From& v, RoundMode mode = RoundMode::Nearest) {
    constexpr bool kFromFloats = __is_base_of(vFloat, From);
    constexpr bool kFromMagnitudes = requires { From::kSign; };
    if constexpr (__is_same(To, From)) {
        return v;
    } else if constexpr (requires { To::kDroppedBits; }) {
        return as<To>(tw::shortened(convert<vFloat>(v), To::kDroppedBits, mode));
    } else if constexpr (__is_same(To, vFloat) && kFromFloats) {
        return v;
    } else if constexpr (__is_same(To, vFloat)) {
        return kFromMagnitudes || __is_same(From, vMag) ? int32_to_float(v)
                                                        : vFloat::of(__builtin_convertvector(v.lanes(), tw::Floats));
    } else if constexpr (__is_same(From, vMag)) {
        return as<To>(v);
    } else if constexpr (kFromFloats) {
        static_assert(requires { To::kSign; } && !__is_same(To, vSMag), "a float converts to 8 or 16 bits");
        return as<To>(tw::small_integer(v, To::kLargest, To::kSign, mode));
    } else if constexpr (kFromMagnitudes && __is_same(To, vInt)) {
        const vInt magnitude = v & ~tw::kSignBit;
        return vInt::of((tw::Ints)v.bits < 0 ? -magnitude.bits : magnitude.bits);
    } else {
        static_assert(__is_same(From, vInt) && __is_same(To, vSMag), "there is no conversion between these vectors");
        return as<To>(vUInt(abs(v)) | (v & tw::kSignBit));
    }
}

}  // namespace sfpi
