// The derivatives, as PyTorch defines them where they jump.

#include "tilework/tile/gradient_table.hpp"

#include <algorithm>

#include "tilework/base/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/gradient_table.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/formula_loop-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace wide {
namespace {

using Step = GradientRule::Step;

constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;
constexpr float kSeluScale = 1.05070099F;
constexpr float kSeluAlpha = 1.67326324F;

HWY_INLINE Doubles logistic_slope(Doubles x) {
    const Doubles decayed = exp(-abs(x));
    return decayed / squared(1 + decayed);
}

Doubles gelu_slope(Doubles x, Doubles by_tanh) {
    if (by_tanh[0] == 0) {
        return normal_cdf(x) + x * exp(-0.5 * x * x) * (std::numbers::inv_sqrtpi / sqrt2);
    }
    constexpr double kCubic = 0.044715;
    constexpr double kScale = sqrt2 * std::numbers::inv_sqrtpi;
    const Doubles inner = tanh(kScale * (x + kCubic * x * x * x));
    return (1 + inner) / 2 + x * (1 - inner * inner) * kScale * (1 + 3 * kCubic * x * x) / 2;
}

HWY_INLINE Doubles erfinv_slope(Doubles x) { return exp(squared(inverse_erf(x))) * (1 / kErfSlope); }
HWY_INLINE Doubles multigammaln_slope(Doubles x) {
    return digamma(x) + digamma(x - 0.5) + digamma(x - 1) + digamma(x - 1.5);
}
/// The usual exponents need no logarithm.
HWY_INLINE Doubles power_by_number(Doubles x, Doubles exponent) {
    const double n = exponent[0];
    if (n == 1 || n == 2) {
        return n == 1 ? x : x * x;
    }
    return std::abs(n) != 0.5 ? pow(x, exponent) : n > 0 ? sqrt(x) : 1 / sqrt(x);
}
/// Equal operands share the gradient.
HWY_INLINE Doubles share_of_larger(Doubles mine, Doubles other) {
    return mine == other ? all(0.5) : one_if(!(mine < other));
}

// Where nothing cancels or overflows on the way, floats are exact enough, and twice as quick.
using wide::exp, wide::logistic, wide::only_if;
HWY_INLINE Singles exp(Singles x) { return singles(exponential(floats(x))); }
HWY_INLINE Singles logistic(Singles x) { return singles(HWY_NAMESPACE::logistic(floats(x))); }
HWY_INLINE Singles only_if(decltype(Singles() < 0) holds, Singles x) { return holds ? x : 0; }
HWY_INLINE Singles logit_slope(Singles x) { return x < 0 || x > 1 ? NAN : 1 / (x * (1 - x)); }

#define BY(step, ...) TILEWORK_PART(Doubles, step, __VA_ARGS__)
#define IN_FLOATS(step, ...) TILEWORK_PART(Singles, step, __VA_ARGS__)
#define TILEWORK_PART(Vector, step, ...)                                                                        \
    part_of<Vector>(Step::step, [](const Point<Vector>& at) HWY_ATTR __attribute__((always_inline)) -> Vector { \
        [[maybe_unused]] const auto& [g, a, b, c, p, q] = at;                                                   \
        return __VA_ARGS__;                                                                                     \
    })

template <class Vector, class Of>
GradientRule::Part part_of(Step step, Of /*formula*/) {
    return {step, over_operands<Vector, Of>};
}

std::vector<GradientRule> all_rules() {
    const GradientRule::Part zero{Step::Unary, nullptr, 0};
    const GradientRule::Part same{Step::Same, nullptr};
    const GradientRule::Part copied{Step::Copy, nullptr};
    return {
        {"abs_bw", {BY(Product, a == 0 ? 0 : g * copysign(all(1), a))}},
        {"acos_bw", {BY(Choice, -g / sqrt(1 - a * a))}},
        {"acosh_bw", {BY(Choice, g / sqrt(a * a - 1))}},
        {"asin_bw", {BY(Choice, g / sqrt(1 - a * a))}},
        {"asinh_bw", {BY(Product, g / sqrt(a * a + 1))}},
        {"atan_bw", {BY(Product, g / (1 + a * a))}},
        {"atanh_bw", {BY(Choice, g / (1 - a * a))}},
        {"ceil_bw", {zero}},
        {"celu_bw", {IN_FLOATS(Choice, a > 0 ? g : g * exp(a / p))}},
        {"cos_bw", {BY(Product, -g * sin(a))}},
        {"cosh_bw", {BY(Product, g * sinh(a))}},
        {"deg2rad_bw", {IN_FLOATS(Scale, g * float{pi / 180})}},
        {"digamma_bw", {BY(Choice, g * polygamma(1, a))}},
        {"div_no_nan_bw", {IN_FLOATS(Product, p == 0 ? 0 : g / p)}},
        {"elu_bw", {IN_FLOATS(Choice, a > 0 ? g : g * p * exp(a))}},
        {"erf_bw", {BY(Product, g * kErfSlope * exp(-a * a))}},
        {"erfc_bw", {BY(Product, -g * kErfSlope * exp(-a * a))}},
        {"erfinv_bw", {BY(Choice, g * erfinv_slope(a))}},
        {"exp_bw", {BY(Product, g * exp(a))}, true},
        {"exp2_bw", {BY(Product, g * exp2(a) * ln2)}},
        {"expm1_bw", {BY(Product, g * exp(a))}},
        {"fill_bw", {zero}},
        {"fill_zero_bw", {zero}},
        {"floor_bw", {zero}},
        {"frac_bw", {same}},
        {"gelu_bw", {BY(Product, g * gelu_slope(a, q))}},
        {"hardshrink_bw", {IN_FLOATS(Product, only_if(abs(a) > p, g))}},
        {"hardsigmoid_bw", {IN_FLOATS(Choice, only_if(abs(a) < 3, g * (1.0F / 6)))}},
        {"hardswish_bw",
         {IN_FLOATS(Choice, a <= -3 ? 0
                            : a < 3 ? g * (a * (1.0F / 3) + 0.5F)
                                    : g)}},
        {"hardtanh_bw", {IN_FLOATS(Product, only_if(a > p && a < q, g))}},
        {"i0_bw", {BY(Product, g * bessel_i(1, a))}},
        {"leaky_relu_bw", {IN_FLOATS(Choice, a > 0 ? g : g * p)}},
        {"lgamma_bw", {BY(Product, g * digamma(a))}},
        {"log_bw", {IN_FLOATS(Choice, g / a)}},
        {"log10_bw", {IN_FLOATS(Choice, g / (a * float{ln10}))}},
        {"log1p_bw", {IN_FLOATS(Choice, g / (a + 1))}},
        {"log2_bw", {IN_FLOATS(Choice, g / (a * float{ln2}))}},
        {"log_sigmoid_bw", {BY(Product, g * logistic(-a))}},
        {"logit_bw", {IN_FLOATS(Choice, g * logit_slope(a))}},
        {"logiteps_bw", {IN_FLOATS(Choice, p < 0 || (a >= p && a <= 1 - p) ? g * logit_slope(a) : 0)}},
        {"multigammaln_bw", {BY(Product, g * multigammaln_slope(a))}},
        {"neg_bw", {GradientRule::Part{Step::Unary, nullptr, -1}}},
        {"polygamma_bw", {BY(Choice, g * polygamma(static_cast<int>(p[0]) + 1, a))}},
        {"pow_bw", {BY(Product, p == 0 ? 0 : g * p * power_by_number(a, p - 1))}},
        {"rad2deg_bw", {IN_FLOATS(Scale, g * float{180 / pi})}},
        {"rdiv_bw", {BY(Product, q != 0 ? 0 : -g * p / (a * a))}},
        {"reciprocal_bw", {BY(Choice, -g / (a * a))}},
        {"relu_bw", {IN_FLOATS(Product, only_if(a > 0, g))}},
        {"relu6_bw", {IN_FLOATS(Choice, only_if(a > 0 && a < 6, g))}},
        {"round_bw", {zero}},
        {"rpow_bw", {BY(Product, g * pow(p, a) * log(p))}},
        {"rsqrt_bw", {BY(Choice, -g / (2 * a * sqrt(a)))}, true},
        {"selu_bw", {IN_FLOATS(Choice, g * kSeluScale * (a > 0 ? 1 : kSeluAlpha * exp(a)))}},
        {"sigmoid_bw", {BY(Product, g * logistic_slope(a))}},
        {"sign_bw", {zero}},
        {"silu_bw", {BY(Product, g * logistic(a) * (1 + a * logistic(-a)))}, true},
        {"sin_bw", {BY(Product, g * cos(a))}},
        {"sinh_bw", {BY(Product, g * cosh(a))}},
        {"softplus_bw", {IN_FLOATS(Choice, a * p > q ? g : g * logistic(a * p))}},
        {"softshrink_bw", {IN_FLOATS(Product, only_if(abs(a) > p, g))}},
        {"softsign_bw", {BY(Product, g / squared(1 + abs(a)))}},
        {"sqrt_bw", {BY(Choice, g / (2 * sqrt(a)))}, true},
        {"square_bw", {IN_FLOATS(Product, 2 * g * a)}},
        {"tan_bw", {BY(Product, g / squared(cos(a)))}},
        {"tanh_bw", {BY(Product, 4 * g * logistic_slope(2 * a))}},
        {"tanhshrink_bw", {BY(Product, g * squared(tanh(a)))}},
        {"threshold_bw", {IN_FLOATS(Product, only_if(a > p, g))}},
        {"trunc_bw", {zero}},

        {"add_bw", {copied, {Step::Scale, nullptr}}, true},
        {"addalpha_bw", {copied, IN_FLOATS(Scale, g * p)}, true},
        {"assign_bw", {copied, copied}},
        {"atan2_bw",
         {BY(Product, only_if(a != 0 || b != 0, g * b / (a * a + b * b))),
          BY(Product, only_if(a != 0 || b != 0, -g * a / (a * a + b * b)))}},
        {"bias_gelu_bw", {BY(Product, g * gelu_slope(a + b, q)), BY(Product, g * gelu_slope(a + b, q))}},
        {"div_bw", {BY(Scale, q != 0 ? 0 : g / b), BY(Product, q != 0 ? 0 : -g * a / (b * b))}, true},
        {"fmod_bw", {same, BY(Product, -g * trunc(a / b))}},
        {"hypot_bw", {BY(Choice, g * a / hypot(a, b)), BY(Choice, g * b / hypot(a, b))}},
        {"ldexp_bw", {BY(Product, g * exp2(b)), BY(Product, g * a * exp2(b) * ln2)}},
        {"logaddexp_bw", {BY(Product, g * logistic(a - b)), BY(Product, g * logistic(b - a))}},
        {"logaddexp2_bw", {BY(Product, g * logistic((a - b) * ln2)), BY(Product, g * logistic((b - a) * ln2))}},
        {"max_bw", {BY(Choice, g * share_of_larger(a, b)), BY(Choice, g * share_of_larger(b, a))}},
        {"min_bw", {BY(Choice, g * share_of_larger(b, a)), BY(Choice, g * share_of_larger(a, b))}},
        {"mul_bw", {IN_FLOATS(Scale, g * b), IN_FLOATS(Product, g * a)}},
        {"remainder_bw", {same, BY(Product, -g * floor(a / b))}},
        {"rsub_bw", {{Step::Unary, nullptr, -1}, copied}},
        {"squared_difference_bw", {IN_FLOATS(Product, 2 * g * (a - b)), IN_FLOATS(Product, 2 * g * (b - a))}},
        {"sub_bw", {copied, {Step::Scale, nullptr, -1}}, true},
        {"subalpha_bw", {copied, IN_FLOATS(Scale, -g * p)}, true},
        {"xlogy_bw", {BY(Choice, only_if(a != 0 || b > 0, g * log(b))), BY(Choice, g * a / b)}},

        {"addcdiv_bw", {same, BY(Choice, g * p / c), BY(Choice, -g * p * b / (c * c))}},
        {"addcmul_bw", {same, IN_FLOATS(Product, g * p * c), IN_FLOATS(Product, g * p * b)}},
        {"clamp_bw", {IN_FLOATS(Choice, only_if(a >= b && a <= c, g))}},
        {"clip_bw", {IN_FLOATS(Choice, only_if(a >= b && a <= c, g))}},
        {"lerp_bw", {IN_FLOATS(Scale, g * (1 - c)), IN_FLOATS(Scale, g * c), IN_FLOATS(Product, g * (b - a))}},
        {"where_bw", {IN_FLOATS(Product, only_if(a != 0, g)), IN_FLOATS(Product, only_if(a == 0, g))}},
    };
}

#undef TILEWORK_PART
#undef IN_FLOATS
#undef BY

}  // namespace
}  // namespace wide

std::vector<GradientRule> make_gradient_rules() { return wide::all_rules(); }

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(make_gradient_rules);

const GradientRule& gradient_rule(std::string_view name) {
    // Ops may run in static destructors.
    static const auto& rules = *new std::vector(HWY_DYNAMIC_DISPATCH(make_gradient_rules)());
    const auto found = std::ranges::find(rules, name, &GradientRule::name);
    TILEWORK_ASSERT(found != rules.end(), "{} has no rule", name);
    return *found;
}

}  // namespace tilework
#endif
