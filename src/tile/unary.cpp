#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/forms.hpp"
#include "tilework/tile/stored_arithmetic.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/unary.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/maths-inl.hpp"
#include "tilework/tile/stored-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace unary {
namespace {

// A routine is named as its row in the table. It has a vector form for floats, an `integer` form, or both.

#define TILEWORK_FLOAT_FORM(name, expression)                                                 \
    struct name##_floats {                                                                    \
        static HWY_INLINE Floats of([[maybe_unused]] Floats x, [[maybe_unused]] Floats first, \
                                    [[maybe_unused]] Floats second) {                         \
            return expression;                                                                \
        }                                                                                     \
    }
#define TILEWORK_INTEGER_FORM(name, expression) \
    struct name##_integers {                    \
        template <class T>                      \
        static HWY_INLINE T of(T x) {           \
            return static_cast<T>(expression);  \
        }                                       \
    }
#define TILEWORK_WIDE(...) [](wide::Doubles v) HWY_ATTR { return __VA_ARGS__; }
#define TILEWORK_WITHIN(low, high, Fast, exact, x) \
    within(low, high, x, [](FloatTag d, Floats v) HWY_ATTR { return hn::Fast(d, v); }, TILEWORK_WIDE(exact))

constexpr float kTiny = std::numeric_limits<float>::min();
constexpr float kHuge = std::numeric_limits<float>::max();

HWY_INLINE Floats log_one_plus(Floats x) { return TILEWORK_WITHIN(-0.5F, 1e30F, Log1p, wide::log1p(v), x); }
HWY_INLINE Floats exp_minus_one(Floats x) { return TILEWORK_WITHIN(-80, 80, Expm1, wide::expm1(v), x); }
HWY_INLINE Floats hard_logistic(Floats x) { return clamped(x + splat(3), 0, 6) / splat(6); }

HWY_INLINE Floats hyperbolic_tangent(Floats x) {
    // Beyond 10 the result rounds to 1.
    return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(FloatTag(), clamped(x, -10, 10)));
}

HWY_INLINE Floats soft_plus(Floats x) {
    return at_least(x, splat(0)) + log_one_plus(decaying_exponential(hn::Neg(hn::Abs(x))));
}

HWY_INLINE Floats rounded_to(Floats x, Floats decimals) {
    if (hn::GetLane(decimals) == 0) {
        return hn::Round(x);
    }
    const double scale = std::pow(10.0, hn::GetLane(decimals));
    return in_doubles([scale](wide::Doubles v) HWY_ATTR { return wide::nearest(v * scale) / scale; }, x);
}

TILEWORK_FLOAT_FORM(abs, hn::Abs(x));
TILEWORK_FLOAT_FORM(acos, TILEWORK_WITHIN(-1, 1, Acos, wide::all(wide::kNan) + v, x));
TILEWORK_FLOAT_FORM(acosh, in_doubles(TILEWORK_WIDE(wide::acosh(v)), x));
TILEWORK_FLOAT_FORM(asin, TILEWORK_WITHIN(-1, 1, Asin, wide::all(wide::kNan) + v, x));
TILEWORK_FLOAT_FORM(asinh, in_doubles(TILEWORK_WIDE(wide::asinh(v)), x));
TILEWORK_FLOAT_FORM(atan, in_doubles(TILEWORK_WIDE(wide::atan2(v, wide::all(1))), x));
TILEWORK_FLOAT_FORM(atanh, in_doubles(TILEWORK_WIDE(wide::atanh(v)), x));
TILEWORK_FLOAT_FORM(cbrt, in_doubles(TILEWORK_WIDE(wide::cbrt(v)), x));
TILEWORK_FLOAT_FORM(ceil, hn::Ceil(x));
TILEWORK_FLOAT_FORM(celu, hn::IfThenElse(x > splat(0), x, first* exp_minus_one(x / first)));
TILEWORK_FLOAT_FORM(cos, TILEWORK_WITHIN(-1000, 1000, Cos, wide::cos(v), x));
TILEWORK_FLOAT_FORM(cosh, in_doubles(TILEWORK_WIDE(wide::cosh(v)), x));
TILEWORK_FLOAT_FORM(elu, hn::IfThenElse(x > splat(0), x, first* exp_minus_one(x)));
TILEWORK_FLOAT_FORM(eqz, one_if(x == splat(0)));
TILEWORK_FLOAT_FORM(erf, error_function(x));
TILEWORK_FLOAT_FORM(erfc, complementary_error_function(x));
TILEWORK_FLOAT_FORM(exp, exponential(x));
TILEWORK_FLOAT_FORM(exp2, binary_exponential(x));
TILEWORK_FLOAT_FORM(expm1, exp_minus_one(x));
TILEWORK_FLOAT_FORM(floor, hn::Floor(x));
TILEWORK_FLOAT_FORM(frac, x - hn::Trunc(x));
TILEWORK_FLOAT_FORM(gelu, hn::Mul(x, normal_cdf(x)));
// (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative x.
TILEWORK_FLOAT_FORM(gelu_tanh, hn::Mul(x, logistic(x* polynomial(x* x, 0.0713548163F, 1.59576912F))));
TILEWORK_FLOAT_FORM(gez, one_if(x >= splat(0)));
TILEWORK_FLOAT_FORM(gtz, one_if(x > splat(0)));
TILEWORK_FLOAT_FORM(hardsigmoid, hard_logistic(x));
TILEWORK_FLOAT_FORM(hardswish, hn::Mul(x, hard_logistic(x)));
TILEWORK_FLOAT_FORM(hardtanh, at_most(at_least(x, first), second));
TILEWORK_FLOAT_FORM(heaviside, hn::IfThenElse(x == splat(0), first, one_if(x > splat(0))));
TILEWORK_FLOAT_FORM(identity, x);
TILEWORK_FLOAT_FORM(isfinite, one_if(hn::Abs(x) <= splat(kHuge)));
TILEWORK_FLOAT_FORM(isinf, one_if(hn::Abs(x) == splat(kInfinity)));
TILEWORK_FLOAT_FORM(isnan, one_if(hn::IsNaN(x)));
TILEWORK_FLOAT_FORM(isneginf, one_if(x == splat(-kInfinity)));
TILEWORK_FLOAT_FORM(isposinf, one_if(x == splat(kInfinity)));
TILEWORK_FLOAT_FORM(leaky_relu, hn::IfThenElse(x > splat(0), x, first* x));
TILEWORK_FLOAT_FORM(lez, one_if(x <= splat(0)));
TILEWORK_FLOAT_FORM(log, TILEWORK_WITHIN(kTiny, kHuge, Log, wide::log(v), x));
TILEWORK_FLOAT_FORM(log10, TILEWORK_WITHIN(kTiny, kHuge, Log10, wide::log(v) / wide::ln10, x));
TILEWORK_FLOAT_FORM(log1p, log_one_plus(x));
TILEWORK_FLOAT_FORM(log2, in_doubles(TILEWORK_WIDE(wide::log2(v)), x));
TILEWORK_FLOAT_FORM(log_sigmoid, hn::Neg(soft_plus(hn::Neg(x))));
TILEWORK_FLOAT_FORM(logical_not, one_if(x == splat(0)));
TILEWORK_FLOAT_FORM(ltz, one_if(x < splat(0)));
TILEWORK_FLOAT_FORM(mish, hn::Mul(x, hyperbolic_tangent(soft_plus(x))));
TILEWORK_FLOAT_FORM(neg, hn::Neg(x));
TILEWORK_FLOAT_FORM(nez, one_if(hn::Not(x == splat(0))));
TILEWORK_FLOAT_FORM(reciprocal, splat(1) / x);
TILEWORK_FLOAT_FORM(relu, at_least(x, splat(0)));
TILEWORK_FLOAT_FORM(relu6, clamped(x, 0, 6));
TILEWORK_FLOAT_FORM(relu_max, at_least(at_most(x, first), splat(0)));
TILEWORK_FLOAT_FORM(relu_min, at_least(x, first));
TILEWORK_FLOAT_FORM(round, rounded_to(x, first));
TILEWORK_FLOAT_FORM(rsqrt, splat(1) / hn::Sqrt(x));
TILEWORK_FLOAT_FORM(sigmoid, logistic(x));
TILEWORK_FLOAT_FORM(sign, one_if(x > splat(0)) - one_if(x < splat(0)));
TILEWORK_FLOAT_FORM(silu, hn::Mul(x, logistic(x)));
TILEWORK_FLOAT_FORM(sin, TILEWORK_WITHIN(-1000, 1000, Sin, wide::sin(v), x));
TILEWORK_FLOAT_FORM(sinh, in_doubles(TILEWORK_WIDE(wide::sinh(v)), x));
TILEWORK_FLOAT_FORM(softplus, hn::IfThenElse(first* x > second, x, soft_plus(first* x) / first));
TILEWORK_FLOAT_FORM(softsign, x / (splat(1) + hn::Abs(x)));
TILEWORK_FLOAT_FORM(sqrt, hn::Sqrt(x));
TILEWORK_FLOAT_FORM(square, hn::Mul(x, x));
TILEWORK_FLOAT_FORM(tan, in_doubles(TILEWORK_WIDE(wide::tan(v)), x));
TILEWORK_FLOAT_FORM(tanh, hyperbolic_tangent(x));
TILEWORK_FLOAT_FORM(threshold, hn::IfThenElse(x <= first, second, x));
TILEWORK_FLOAT_FORM(trunc, hn::Trunc(x));

// Unsigned arithmetic wraps, as the card's does.
TILEWORK_INTEGER_FORM(abs, x > 0 ? static_cast<uint32_t>(x) : 0U - static_cast<uint32_t>(x));
TILEWORK_INTEGER_FORM(bitwise_not, ~x);
TILEWORK_INTEGER_FORM(eqz, x == 0);
TILEWORK_INTEGER_FORM(gez, int64_t{x} >= 0);
TILEWORK_INTEGER_FORM(gtz, x > 0);
TILEWORK_INTEGER_FORM(identity, x);
TILEWORK_INTEGER_FORM(lez, x <= 0);
TILEWORK_INTEGER_FORM(logical_not, x == 0);
TILEWORK_INTEGER_FORM(ltz, int64_t{x} < 0);
TILEWORK_INTEGER_FORM(neg, 0U - static_cast<uint32_t>(x));
TILEWORK_INTEGER_FORM(nez, x != 0);
TILEWORK_INTEGER_FORM(relu, std::max<T>(x, 0));
TILEWORK_INTEGER_FORM(relu6, std::clamp<T>(x, 0, 6));
TILEWORK_INTEGER_FORM(sign, std::clamp<int64_t>(x, -1, 1));
TILEWORK_INTEGER_FORM(square, static_cast<uint32_t>(x) * static_cast<uint32_t>(x));

struct Loops {
    using Routine = UnaryRoutine;

    template <class Form>
    static void over_floats(Lane* lanes, size_t count, float first, float second) {
#pragma GCC unroll 2
        for (size_t i = 0; i < count; i += kVectorLanes) {
            store(Form::of(load(lanes + i), splat(first), splat(second)), lanes + i);
        }
    }

    template <class Form, class T>
    static void over_integers(Lane* lanes, size_t count, float /*first*/, float /*second*/) {
#pragma omp simd
        for (size_t i = 0; i < count; ++i) {
            lanes[i] = std::bit_cast<Lane>(Form::of(std::bit_cast<T>(lanes[i])));
        }
    }
};

template <class Form>
void over_stored(const std::byte* values, std::byte* out, size_t count, float first, float second) {
    const auto of = [=](Floats x) HWY_ATTR { return Form::of(x, splat(first), splat(second)); };
    for (size_t at = 0; at < count * sizeof(uint16_t); at += kStoredVectorBytes) {
        __builtin_prefetch(values + at + kBytesFetchedAhead);
        __builtin_prefetch(out + at + kBytesFetchedAhead);
        map_stored(of, out + at, load_stored(values + at));
    }
}

template <class Form>
StoredUnary stored_form() {
    if constexpr (requires { sizeof(Form); }) {
        return over_stored<Form>;
    }
    return nullptr;
}

#define TILEWORK_DECLARE_FORMS(name, ...) \
    struct name##_floats;                 \
    struct name##_integers;
TILEWORK_UNARY_OPS(TILEWORK_DECLARE_FORMS)

}  // namespace
}  // namespace unary

UnaryRoutine find_unary_routine(UnaryOpType op, LaneKind kind) {
#define TILEWORK_CASE(name, TYPE, ...) \
    case UnaryOpType::TYPE: return routine_of_forms<unary::Loops, unary::name##_floats, unary::name##_integers>(kind);
    switch (op) { TILEWORK_UNARY_OPS(TILEWORK_CASE) }
    return nullptr;
}

#undef TILEWORK_CASE

StoredUnary find_stored_unary(UnaryOpType op) {
#define TILEWORK_CASE(name, TYPE, ...) \
    case UnaryOpType::TYPE: return unary::stored_form<unary::name##_floats>();
    switch (op) { TILEWORK_UNARY_OPS(TILEWORK_CASE) }
    return nullptr;
}

#undef TILEWORK_CASE
#undef TILEWORK_DECLARE_FORMS
#undef TILEWORK_FLOAT_FORM
#undef TILEWORK_INTEGER_FORM
#undef TILEWORK_WIDE
#undef TILEWORK_WITHIN

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(find_unary_routine);
HWY_EXPORT(find_stored_unary);

StoredUnary stored_unary_routine(UnaryOpType op) { return HWY_DYNAMIC_DISPATCH(find_stored_unary)(op); }

UnaryRoutine unary_routine(UnaryOpType op, LaneKind kind) { return HWY_DYNAMIC_DISPATCH(find_unary_routine)(op, kind); }

const char* name_of(UnaryOpType op) {
#define TILEWORK_NAME(name, ...) #name,
    static constexpr std::array kNames{TILEWORK_UNARY_OPS(TILEWORK_NAME)};
#undef TILEWORK_NAME
    return kNames.at(static_cast<size_t>(op));
}

}  // namespace tilework
#endif
