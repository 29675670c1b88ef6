#pragma once

#include "tilework/tile/card_math.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {

/// What a call says about approximating. Most functions have a flag, and a few follow math_approx_mode.
enum class Approximation : uint8_t { Unsaid, No, Yes };

/// How a function fits its result to a 16-bit DST. The store itself cuts short, so rounding costs instructions.
enum class Storing : uint8_t { CutShort, NearestAway, NearestEven };

/// A card's vector engine with its library of functions, on floats. Users' kernels and built-in ops share it. Results
/// are as DST holds them, and counts are whole lane groups.
struct CardSfpu {
    CardMath math;
    bool approx_mode = false;
    bool for_float32 = false;  // selects the longer series of erf and softplus

    void store(Storing storing, Lane* lanes, size_t count) const;

    void apply(UnaryOpType op, Lane* lanes, size_t count, Approximation approximation = Approximation::Unsaid,
               float first = 0, float second = 0) const;
    /// The same before the store, and how that would round. None if the function only moves bits.
    std::optional<Storing> evaluate(UnaryOpType op, Lane* lanes, size_t count, Approximation approximation, float first,
                                    float second) const;
    /// The approximate exp(scale * x). Unless `clamped`, only inputs from -88 to 0.72 give an exponential.
    void rough_exp(Lane* lanes, size_t count, float scale, bool clamped) const;
    void inverse_erf(Lane* lanes, size_t count) const;

    /// Of two tiles. `out` may be `a` or `b`.
    void combine(BinaryOpType op, const Lane* a, const Lane* b, Lane* out, size_t count) const;
    /// The same where one operand repeats a number, for which the library has other functions.
    void combine_with_number(BinaryOpType op, const Lane* a, const Lane* b, Lane* out, size_t count,
                             bool number_is_first) const;
    /// out = a * log(b)
    void times_log(const Lane* a, const Lane* b, Lane* out, size_t count) const;
};

}  // namespace tilework
