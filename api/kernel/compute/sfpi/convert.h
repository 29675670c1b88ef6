#pragma once

// convert<To>, and the types that say what a vector's bits mean to it.

#pragma clang system_header

#include "library.h"

namespace tw {

/// A float with only the mantissa bits of a shorter format.
template <int DroppedBits>
struct ShortFloat : sfpi::vFloat {
    static constexpr int kDroppedBits = DroppedBits;
    using vFloat::vFloat;
};

/// A sign bit, unless `Sign` is zero, and a magnitude up to `Largest`.
template <uint32_t Largest, uint32_t Sign>
struct Magnitude : sfpi::vUInt {
    static constexpr uint32_t kLargest = Largest;
    static constexpr uint32_t kSign = Sign;
    using sfpi::vUInt::vUInt;
};

}  // namespace tw

namespace sfpi {

using vFloat16a = tw::ShortFloat<13>;
using vFloat16b = tw::ShortFloat<16>;
using vSMag = tw::Magnitude<0x7FFFFFFF, tw::kSignBit>;
using vSMag16 = tw::Magnitude<32767, tw::kSignBit>;
using vSMag8 = tw::Magnitude<127, tw::kSignBit>;
using vUInt16 = tw::Magnitude<65535, 0>;
using vUInt8 = tw::Magnitude<255, 0>;
using vMag = vUInt;

enum class RoundMode { Nearest, NearestEven = Nearest, NearestAway = Nearest, Stochastic };

template <class To, class From>
TW_INLINE To convert(const From& v, RoundMode = RoundMode::Nearest) {
    constexpr bool kFromFloats = __is_base_of(vFloat, From);
    constexpr bool kFromMagnitudes = requires { From::kSign; };
    if constexpr (requires { To::kDroppedBits; }) {
        return as<To>(tw::shortened(convert<vFloat>(v), To::kDroppedBits));
    } else if constexpr (__is_same(To, vFloat) && kFromFloats) {
        return v;
    } else if constexpr (__is_same(To, vFloat)) {
        return kFromMagnitudes ? int32_to_float(v) : vFloat::of(__builtin_convertvector(v.lanes(), tw::Floats));
    } else if constexpr (kFromFloats) {
        static_assert(requires { To::kSign; } && !__is_same(To, vSMag), "a float converts to 8 or 16 bits");
        return as<To>(tw::small_integer(v, To::kLargest, To::kSign));
    } else if constexpr (kFromMagnitudes && __is_same(To, vInt)) {
        const vInt magnitude = v & ~tw::kSignBit;
        return vInt::of((tw::Ints)v.bits < 0 ? -magnitude.bits : magnitude.bits);
    } else {
        static_assert(__is_same(From, vInt) && __is_same(To, vSMag), "there is no conversion between these vectors");
        return as<To>(abs(v) | (v & tw::kSignBit));
    }
}

}  // namespace sfpi
