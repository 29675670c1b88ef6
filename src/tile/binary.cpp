#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/forms.hpp"
#include "tilework/tile/stored_arithmetic.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/binary.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/maths-inl.hpp"
#include "tilework/tile/stored-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace binary {
namespace {

// A routine is named as its row in the table. It has a vector form for floats, an `integer` form, or both.

#define TILEWORK_FLOAT_FORM(name, expression)                                  \
    struct name##_floats {                                                     \
        static HWY_INLINE Floats of(Floats a, Floats b) { return expression; } \
    }
// The operands arrive widened, so nothing overflows before the result wraps to 32 bits.
#define TILEWORK_INTEGER_FORM(name, expression)                                                           \
    struct name##_integers {                                                                              \
        static HWY_INLINE uint32_t of(int64_t a, int64_t b) { return static_cast<uint32_t>(expression); } \
    }

HWY_INLINE FloatMask is_true(Floats x) { return hn::Not(x == splat(0)); }

#define TILEWORK_IN_DOUBLES(function) \
    in_doubles([](wide::Doubles x, wide::Doubles y) HWY_ATTR { return function(x, y); }, a, b)

HWY_INLINE wide::Doubles floored_remainder(wide::Doubles a, wide::Doubles b) {
    const wide::Doubles rest = wide::fmod(a, b);
    return (rest < 0 && b > 0) || (rest > 0 && b < 0) ? rest + b : rest;
}

/// Two floats' quotient is never so near a whole number below 2^28 that a double rounds up to it. A float would, and
/// give 10 for 1 / 0.1F. Infinities are as in Python.
HWY_INLINE wide::Doubles floored_quotient(wide::Doubles a, wide::Doubles b) {
    const wide::Doubles by_infinity = -wide::one_if(a * b < 0);
    const wide::Doubles quotient = wide::abs(b) == wide::kInf && a != 0 ? by_infinity + a / b : wide::floor(a / b);
    return wide::abs(a) == wide::kInf && b != 0 ? wide::all(wide::kNan) : quotient;
}

HWY_INLINE FloatMask is_two_or_three(Floats b) { return hn::Or(b == splat(2), b == splat(3)); }
HWY_INLINE Floats square_or_cube(Floats a, Floats b) { return hn::IfThenElse(b == splat(2), a * a, a * a * a); }

/// A lane's result does not depend on its neighbours' exponents.
HWY_NOINLINE Floats any_power(Floats a, Floats b) {
    const FloatMask is_root = hn::And(hn::Abs(b) == splat(0.5F), a > splat(0));
    const auto root = [&]() HWY_ATTR { return hn::IfThenElse(b > splat(0), hn::Sqrt(a), splat(1) / hn::Sqrt(a)); };
    if (hn::AllTrue(FloatTag(), is_root)) {
        return root();
    }
    const Floats other = hn::IfThenElse(is_two_or_three(b), square_or_cube(a, b), TILEWORK_IN_DOUBLES(wide::pow));
    return hn::AllFalse(FloatTag(), is_root) ? other : hn::IfThenElse(is_root, root(), other);
}

HWY_INLINE Floats power(Floats a, Floats b) {
    return hn::AllTrue(FloatTag(), is_two_or_three(b)) ? square_or_cube(a, b) : any_power(a, b);
}

// Division by zero gives what RISC-V gives: a quotient of all ones, and the dividend as the remainder.
HWY_INLINE int64_t truncated_quotient(int64_t a, int64_t b) { return b == 0 ? -1 : a / b; }
HWY_INLINE int64_t truncated_remainder(int64_t a, int64_t b) { return b == 0 ? a : a % b; }
HWY_INLINE bool rounds_up(int64_t a, int64_t b) { return b != 0 && a % b != 0 && (a < 0) != (b < 0); }
HWY_INLINE int64_t shift_count(int64_t b) { return b < 0 || b > 32 ? 32 : b; }

HWY_INLINE uint32_t integer_power(int64_t a, int64_t b) {
    if (b < 0 && a != 1 && a != -1) {
        return 0;
    }
    uint32_t result = 1;
    auto base = static_cast<uint32_t>(a);
    for (b = std::abs(b); b != 0; b >>= 1, base *= base) {
        result *= (b & 1) != 0 ? base : 1;
    }
    return result;
}

TILEWORK_FLOAT_FORM(add, a + b);
TILEWORK_FLOAT_FORM(atan2, TILEWORK_IN_DOUBLES(wide::atan2));
TILEWORK_FLOAT_FORM(divide, a / b);
TILEWORK_FLOAT_FORM(eq, one_if(a == b));
TILEWORK_FLOAT_FORM(floor_div, TILEWORK_IN_DOUBLES(floored_quotient));
TILEWORK_FLOAT_FORM(fmod, TILEWORK_IN_DOUBLES(wide::fmod));
TILEWORK_FLOAT_FORM(ge, one_if(a >= b));
TILEWORK_FLOAT_FORM(gt, one_if(a > b));
TILEWORK_FLOAT_FORM(hypot, TILEWORK_IN_DOUBLES(wide::hypot));
TILEWORK_FLOAT_FORM(le, one_if(a <= b));
TILEWORK_FLOAT_FORM(logical_and, one_if(hn::And(is_true(a), is_true(b))));
TILEWORK_FLOAT_FORM(logical_or, one_if(hn::Or(is_true(a), is_true(b))));
TILEWORK_FLOAT_FORM(logical_xor, one_if(hn::Xor(is_true(a), is_true(b))));
TILEWORK_FLOAT_FORM(lt, one_if(a < b));
TILEWORK_FLOAT_FORM(maximum, hn::IfThenElse(hn::IsNaN(b), b, at_least(a, b)));
TILEWORK_FLOAT_FORM(minimum, hn::IfThenElse(hn::IsNaN(b), b, at_most(a, b)));
TILEWORK_FLOAT_FORM(multiply, hn::Mul(a, b));
TILEWORK_FLOAT_FORM(ne, one_if(hn::Not(a == b)));
TILEWORK_FLOAT_FORM(pow, power(a, b));
TILEWORK_FLOAT_FORM(remainder, TILEWORK_IN_DOUBLES(floored_remainder));
TILEWORK_FLOAT_FORM(rsub, b - a);
TILEWORK_FLOAT_FORM(squared_difference, hn::Mul(a - b, a - b));
TILEWORK_FLOAT_FORM(subtract, a - b);
TILEWORK_FLOAT_FORM(trunc_div, hn::Trunc(a / b));

TILEWORK_INTEGER_FORM(add, a + b);
TILEWORK_INTEGER_FORM(bitwise_and, (a & b));
TILEWORK_INTEGER_FORM(bitwise_left_shift, a << shift_count(b));
TILEWORK_INTEGER_FORM(bitwise_or, a | b);
TILEWORK_INTEGER_FORM(bitwise_right_shift, a >> shift_count(b));
TILEWORK_INTEGER_FORM(bitwise_xor, a ^ b);
TILEWORK_INTEGER_FORM(eq, a == b);
TILEWORK_INTEGER_FORM(floor_div, truncated_quotient(a, b) - (rounds_up(a, b) ? 1 : 0));
TILEWORK_INTEGER_FORM(fmod, truncated_remainder(a, b));
TILEWORK_INTEGER_FORM(ge, a >= b);
TILEWORK_INTEGER_FORM(gt, a > b);
TILEWORK_INTEGER_FORM(le, a <= b);
TILEWORK_INTEGER_FORM(logical_and, a != 0 && b != 0);
TILEWORK_INTEGER_FORM(logical_or, a != 0 || b != 0);
TILEWORK_INTEGER_FORM(logical_xor, (a != 0) != (b != 0));
TILEWORK_INTEGER_FORM(lt, a < b);
TILEWORK_INTEGER_FORM(maximum, std::max(a, b));
TILEWORK_INTEGER_FORM(minimum, std::min(a, b));
TILEWORK_INTEGER_FORM(multiply, static_cast<uint32_t>(a) * static_cast<uint32_t>(b));
TILEWORK_INTEGER_FORM(ne, a != b);
TILEWORK_INTEGER_FORM(pow, integer_power(a, b));
TILEWORK_INTEGER_FORM(remainder, truncated_remainder(a, b) + (rounds_up(a, b) ? b : 0));
TILEWORK_INTEGER_FORM(rsub, b - a);
TILEWORK_INTEGER_FORM(squared_difference, static_cast<uint32_t>(a - b) * static_cast<uint32_t>(a - b));
TILEWORK_INTEGER_FORM(subtract, a - b);
TILEWORK_INTEGER_FORM(trunc_div, truncated_quotient(a, b));

struct Loops {
    using Routine = BinaryRoutine;

    template <class Form>
    static void over_floats(const Lane* a, const Lane* b, Lane* out, size_t count) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i += kVectorLanes) {
            store(Form::of(load(a + i), load(b + i)), out + i);
        }
    }

    template <class Form, class T>
    static void over_integers(const Lane* a, const Lane* b, Lane* out, size_t count) {
#pragma omp simd
        for (size_t i = 0; i < count; ++i) {
            out[i] = lane_from_bits(Form::of(std::bit_cast<T>(a[i]), std::bit_cast<T>(b[i])));
        }
    }
};

TILEWORK_FLOAT_FORM(absorbing, absorbing_times(a, b));

template <class Form>
void over_stored(const std::byte* a, const std::byte* b, float number, std::byte* out, size_t count) {
    for (size_t at = 0; at < count * sizeof(uint16_t); at += kStoredVectorBytes) {
        __builtin_prefetch(a + at + kBytesFetchedAhead);
        __builtin_prefetch(out + at + kBytesFetchedAhead);
        if (b == nullptr) {
            map_stored([=](Floats x) HWY_ATTR { return Form::of(x, splat(number)); }, out + at, load_stored(a + at));
        } else {
            __builtin_prefetch(b + at + kBytesFetchedAhead);
            map_stored([](Floats x, Floats y) HWY_ATTR { return Form::of(x, y); }, out + at, load_stored(a + at),
                       load_stored(b + at));
        }
    }
}

template <class Form>
StoredBinary stored_form() {
    if constexpr (requires { sizeof(Form); }) {
        return over_stored<Form>;
    }
    return nullptr;
}

#define TILEWORK_DECLARE_FORMS(name, ...) \
    struct name##_floats;                 \
    struct name##_integers;
TILEWORK_BINARY_OPS(TILEWORK_DECLARE_FORMS)

}  // namespace
}  // namespace binary

BinaryRoutine find_binary_routine(BinaryOpType op, LaneKind kind) {
#define TILEWORK_CASE(name, TYPE, ...) \
    case BinaryOpType::TYPE:           \
        return routine_of_forms<binary::Loops, binary::name##_floats, binary::name##_integers>(kind);
    switch (op) { TILEWORK_BINARY_OPS(TILEWORK_CASE) }
    return nullptr;
}

#undef TILEWORK_CASE

StoredBinary find_stored_binary(BinaryOpType op) {
    if (op == BinaryOpType::MUL) {
        return binary::over_stored<binary::absorbing_floats>;
    }
#define TILEWORK_CASE(name, TYPE, ...) \
    case BinaryOpType::TYPE: return binary::stored_form<binary::name##_floats>();
    switch (op) { TILEWORK_BINARY_OPS(TILEWORK_CASE) }
    return nullptr;
}

void select_by_bits(Lane* conditions, uint32_t tested_bits, const Lane* if_true, const Lane* if_false, size_t count) {
    const hn::RebindToUnsigned<FloatTag> du;
    for (size_t i = 0; i < count; i += kVectorLanes) {
        const auto is_zero = hn::And(hn::BitCast(du, load(conditions + i)), hn::Set(du, tested_bits)) == hn::Zero(du);
        store(hn::IfThenElse(hn::RebindMask(FloatTag(), is_zero), load(if_false + i), load(if_true + i)),
              conditions + i);
    }
}

#undef TILEWORK_CASE
#undef TILEWORK_DECLARE_FORMS
#undef TILEWORK_FLOAT_FORM
#undef TILEWORK_INTEGER_FORM
#undef TILEWORK_IN_DOUBLES

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(find_binary_routine);
HWY_EXPORT(find_stored_binary);
HWY_EXPORT(select_by_bits);

StoredBinary stored_binary_routine(BinaryOpType op) { return HWY_DYNAMIC_DISPATCH(find_stored_binary)(op); }

BinaryRoutine binary_routine(BinaryOpType op, LaneKind kind) {
    return HWY_DYNAMIC_DISPATCH(find_binary_routine)(op, kind);
}

void select_lanes(Lane* conditions, LaneKind condition_kind, const Lane* if_true, const Lane* if_false, size_t count) {
    const uint32_t tested_bits = condition_kind == LaneKind::Float ? 0x7FFFFFFF : 0xFFFFFFFF;  // -0.0 is false
    HWY_DYNAMIC_DISPATCH(select_by_bits)(conditions, tested_bits, if_true, if_false, count);
}

const char* name_of(BinaryOpType op) {
#define TILEWORK_NAME(name, ...) #name,
    static constexpr std::array kNames{TILEWORK_BINARY_OPS(TILEWORK_NAME)};
#undef TILEWORK_NAME
    return kNames.at(static_cast<size_t>(op));
}

}  // namespace tilework
#endif
