// Makes a FormulaRoutine of a formula over vectors of doubles or of floats. Compiled once per SIMD target.

#if defined(TILEWORK_TILE_FORMULA_LOOP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWORK_TILE_FORMULA_LOOP_INL
#undef TILEWORK_TILE_FORMULA_LOOP_INL
#else
#define TILEWORK_TILE_FORMULA_LOOP_INL
#endif

#include "tilework/tile/formulas.hpp"
#include "tilework/tile/maths-inl.hpp"
#include "tilework/tile/special-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE::wide {

/// Floats, as the compiler's own vector.
using Singles [[gnu::vector_size(sizeof(Floats))]] = float;
HWY_INLINE Singles singles(Floats x) { return __builtin_bit_cast(Singles, x); }
HWY_INLINE Floats floats(Singles x) { return __builtin_bit_cast(Floats, x); }
HWY_INLINE void store(Singles x, Lane* to) { HWY_NAMESPACE::store(floats(x), to); }
HWY_INLINE Singles abs(Singles x) { return singles(hn::Abs(floats(x))); }
HWY_INLINE Singles copysign(Singles size, Singles sign) { return singles(hn::CopySign(floats(size), floats(sign))); }

template <class Vector>
struct Point {
    Vector first, second, third, fourth, p, q;
};

/// The compiler drops the loads of operands that the formula does not use.
template <class Vector, class Of>
void over_operands(const FormulaArguments& given, Lane* out, size_t count) {
    constexpr bool kIsWide = std::is_same_v<Vector, Doubles>;
    const auto vector_of = [](const Lane* lanes, double number) HWY_ATTR {
        if constexpr (kIsWide) {
            return lanes != nullptr ? load(lanes) : all(number);
        } else {
            return singles(lanes != nullptr ? HWY_NAMESPACE::load(lanes) : splat(static_cast<float>(number)));
        }
    };
    const FormulaArguments arguments = given;  // which no store can then be taken to change
    const Vector p = vector_of(nullptr, arguments.parameters[0]);
    const Vector q = vector_of(nullptr, arguments.parameters[1]);
    for (size_t i = 0; i < count; i += kIsWide ? kLanes : kVectorLanes) {
        const auto operand = [&](size_t n) HWY_ATTR {
            return arguments.lanes[n] != nullptr ? vector_of(arguments.lanes[n] + i, 0)
                                                 : vector_of(nullptr, arguments.numbers[n]);
        };
        store(Of()(Point<Vector>{operand(0), operand(1), operand(2), operand(3), p, q}), out + i);
    }
}

}  // namespace tilework::HWY_NAMESPACE::wide
HWY_AFTER_NAMESPACE();

#endif
