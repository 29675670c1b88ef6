#include "tilework/tile/formulas.hpp"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/formulas.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/formula_loop-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace wide {
namespace {

/// A negative `eps` means no clamping.
HWY_INLINE Doubles log_odds(Doubles x, Doubles eps) {
    const Doubles least = at_most(eps, 1 - eps);
    const Doubles held = eps < 0 ? x : clamp(x, least, at_least(eps, 1 - eps));
    return log(held / (1 - held));
}

/// log(base^a + base^b) to that base, without overflow.
HWY_INLINE Doubles log_of_sum(Doubles a, Doubles b, double log_base) {
    const Doubles gap = only_if(a != b, abs(a - b));  // equal infinities have no difference
    return at_least(a, b) + log1p(exp(-log_base * gap)) * (1 / log_base);
}

/// Near zero the two would cancel.
HWY_INLINE Doubles less_its_tanh(Doubles x) {
    return abs(x) < 0.125 ? x * x * x * polynomial(x * x, -62.0 / 2835, 17.0 / 315, -2.0 / 15, 1.0 / 3) : x - tanh(x);
}

/// The next value after `from` toward `to`, among floats with so many bits after the point. `least` is above zero.
HWY_INLINE Doubles next_toward(Doubles from, Doubles to, Doubles last_place, Doubles least) {
    constexpr int64_t kExponent = int64_t{0x7FF} << 52;
    const Doubles size = at_most(abs(from), 0x1p128);
    const Bits shrinks = from < to ? from < 0 : from > 0;
    const Doubles binade = from_bits((shrinks ? bits(size) - 1 : bits(size)) & kExponent);
    const Doubles moved = copysign(size, from) + copysign(at_least(binade * last_place, least), to - from);
    return is_nan(from) ? from : from < to || from > to ? (moved == 0 ? copysign(moved, from) : moved) : to;
}

/// A formula that rounds at most once gives the same bits in floats, and sooner.
template <class Of>
constexpr bool kRoundsOnce = false;

template <class Of>
void over_floats(Lane* lanes, size_t count, float first, float second) {
    if constexpr (kRoundsOnce<Of>) {
        for (size_t i = 0; i < count; i += kVectorLanes) {
            const Singles x = singles(HWY_NAMESPACE::load(lanes + i));
            store(Of::at(x, singles(splat(first)), singles(splat(second))), lanes + i);
        }
    } else {
        for (size_t i = 0; i < count; i += kLanes) {
            store(Of::at(load(lanes + i), all(first), all(second)), lanes + i);
        }
    }
}

template <class Of>
void over_float_pairs(const Lane* a, const Lane* b, Lane* out, size_t count) {
    for (size_t i = 0; i < count; i += kLanes) {
        store(Of::at(load(a + i), load(b + i)), out + i);
    }
}

template <class Of, class T>
void over_integer_pairs(const Lane* a, const Lane* b, Lane* out, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; ++i) {
        out[i] = lane_from_bits(Of::at(std::bit_cast<T>(a[i]), std::bit_cast<T>(b[i])));
    }
}

// clang-format off
#define TILEWORK_TWO(name, TYPE, doc, first, preset, second, other_preset, ...)                                 \
    struct name##_of_one {                                                                                      \
        template <class Vector>                                                                                 \
        static HWY_INLINE Vector at(Vector x, [[maybe_unused]] Vector first, [[maybe_unused]] Vector second) {  \
            return __VA_ARGS__;                                                                                 \
        }                                                                                                       \
    };
#define TILEWORK_ONE(name, TYPE, doc, first, preset, ...) TILEWORK_TWO(name, , , first, , unused, , __VA_ARGS__)
#define TILEWORK_PLAIN(name, TYPE, doc, ...) TILEWORK_ONE(name, , , none, , __VA_ARGS__)
#define TILEWORK_FLOATS(name, doc, ...) \
    struct name##_of_two { static HWY_INLINE Doubles at(Doubles a, Doubles b) { return __VA_ARGS__; } };
#define TILEWORK_INTEGERS(name, doc, ...) \
    struct name##_of_two { static HWY_INLINE uint32_t at(int64_t a, int64_t b) { return static_cast<uint32_t>(__VA_ARGS__); } };
#define TILEWORK_OTHER(name, ...)                                 \
    struct name##_of_several {                                    \
        HWY_INLINE Doubles operator()(const Point<Doubles>& point) const { \
            [[maybe_unused]] const auto& [a, b, c, d, p, q] = point; \
            return __VA_ARGS__;                                   \
        }                                                         \
    };
TILEWORK_PLAIN_FORMULAS(TILEWORK_PLAIN)
TILEWORK_ONE_PARAMETER_FORMULAS(TILEWORK_ONE)
TILEWORK_TWO_PARAMETER_FORMULAS(TILEWORK_TWO)
TILEWORK_IRREGULAR_FORMULAS(TILEWORK_TWO)
TILEWORK_BINARY_FLOAT_FORMULAS(TILEWORK_FLOATS)
TILEWORK_BINARY_INTEGER_FORMULAS(TILEWORK_INTEGERS)
TILEWORK_OTHER_FORMULAS(TILEWORK_OTHER)
#undef TILEWORK_OTHER
#undef TILEWORK_INTEGERS
#undef TILEWORK_FLOATS
#undef TILEWORK_PLAIN
#undef TILEWORK_ONE
#undef TILEWORK_TWO
// clang-format on

template <>
constexpr bool kRoundsOnce<hardshrink_of_one> = true;
template <>
constexpr bool kRoundsOnce<softshrink_of_one> = true;
template <>
constexpr bool kRoundsOnce<where_of_one> = true;

}  // namespace
}  // namespace wide

UnaryRoutine find_unary_formula(UnaryFormula formula) {
#define TILEWORK_ROUTINE(name, ...) wide::over_floats<wide::name##_of_one>,
    static constexpr std::array kRoutines{TILEWORK_UNARY_FORMULAS(TILEWORK_ROUTINE)};
#undef TILEWORK_ROUTINE
    return kRoutines.at(static_cast<size_t>(formula));
}

BinaryRoutine find_pair_formula(PairFormula formula, LaneKind kind) {
    using ByKind = std::array<BinaryRoutine, 3>;
#define TILEWORK_FLOATS(name, ...) ByKind{wide::over_float_pairs<wide::name##_of_two>},
#define TILEWORK_INTEGERS(name, ...)                                        \
    ByKind{nullptr, wide::over_integer_pairs<wide::name##_of_two, int32_t>, \
           wide::over_integer_pairs<wide::name##_of_two, uint32_t>},
    static constexpr std::array kRoutines{TILEWORK_BINARY_FLOAT_FORMULAS(TILEWORK_FLOATS)
                                              TILEWORK_BINARY_INTEGER_FORMULAS(TILEWORK_INTEGERS)};
#undef TILEWORK_INTEGERS
#undef TILEWORK_FLOATS
    return kRoutines.at(static_cast<size_t>(formula)).at(static_cast<size_t>(kind));
}

FormulaRoutine find_formula(Formula formula) {
#define TILEWORK_ROUTINE(name, ...) wide::over_operands<wide::Doubles, wide::name##_of_several>,
    static constexpr std::array kRoutines{TILEWORK_OTHER_FORMULAS(TILEWORK_ROUTINE)};
#undef TILEWORK_ROUTINE
    return kRoutines.at(static_cast<size_t>(formula));
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(find_unary_formula);
HWY_EXPORT(find_pair_formula);
HWY_EXPORT(find_formula);

UnaryRoutine unary_routine(UnaryFormula formula) { return HWY_DYNAMIC_DISPATCH(find_unary_formula)(formula); }

BinaryRoutine binary_routine(PairFormula formula, LaneKind kind) {
    return HWY_DYNAMIC_DISPATCH(find_pair_formula)(formula, kind);
}

FormulaRoutine formula_routine(Formula formula) { return HWY_DYNAMIC_DISPATCH(find_formula)(formula); }

}  // namespace tilework
#endif
