// The derivatives, as PyTorch defines them where they jump.

#include <cmath>
#include <numbers>

#include "tilework/ops/backward/gradients.hpp"
#include "tilework/tile/special.hpp"

namespace tilework {
namespace {

using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::pi;
constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;
constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluAlpha = 1.6732632423543772;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double squared(double x) { return x * x; }
double only_if(bool holds, double value) { return holds ? value : 0; }

double gelu_slope(double x, bool by_tanh) {
    if (!by_tanh) {
        return std::erfc(-x / std::numbers::sqrt2) / 2 + x * std::exp(-x * x / 2) / std::sqrt(2 * pi);
    }
    constexpr double kCubic = 0.044715;
    const double scale = std::sqrt(2 / pi);
    const double inner = std::tanh(scale * (x + kCubic * x * x * x));
    return (1 + inner) / 2 + x * (1 - inner * inner) * scale * (1 + 3 * kCubic * x * x) / 2;
}

double erfinv_slope(double x) { return std::exp(squared(inverse_erf(x))) / kErfSlope; }
double logit_slope(double x) { return x < 0 || x > 1 ? NAN : 1 / (x * (1 - x)); }
double multigammaln_slope(double x) {
    return polygamma(0, x) + polygamma(0, x - 0.5) + polygamma(0, x - 1) + polygamma(0, x - 1.5);
}
/// Equal operands share the gradient.
double share_of_larger(double mine, double other) { return mine == other ? 0.5 : only_if(!(mine < other), 1); }

#define BY(step, ...)                                              \
    GradientRule::Part {                                           \
        GradientRule::Step::step, [](GradientPoint at) -> double { \
            [[maybe_unused]] const auto [g, a, b, c, p, q] = at;   \
            return __VA_ARGS__;                                    \
        }                                                          \
    }

std::vector<GradientRule> all_rules() {
    const auto zero = BY(Unary, 0);
    const auto same = BY(Same, g);
    const auto copied = BY(Copy, g);
    return {
        {"abs_bw", {BY(Product, a == 0 ? 0 : g * std::copysign(1, a))}},
        {"acos_bw", {BY(Choice, -g / std::sqrt(1 - a * a))}},
        {"acosh_bw", {BY(Choice, g / std::sqrt(a * a - 1))}},
        {"asin_bw", {BY(Choice, g / std::sqrt(1 - a * a))}},
        {"asinh_bw", {BY(Product, g / std::hypot(a, 1))}},
        {"atan_bw", {BY(Product, g / (1 + a * a))}},
        {"atanh_bw", {BY(Choice, g / (1 - a * a))}},
        {"ceil_bw", {zero}},
        {"celu_bw", {BY(Choice, a > 0 ? g : g * std::exp(a / p))}},
        {"cos_bw", {BY(Product, -g * std::sin(a))}},
        {"cosh_bw", {BY(Product, g * std::sinh(a))}},
        {"deg2rad_bw", {BY(Scale, g * pi / 180)}},
        {"digamma_bw", {BY(Choice, g * polygamma(1, a))}},
        {"div_no_nan_bw", {BY(Product, p == 0 ? 0 : g / p)}},
        {"elu_bw", {BY(Choice, a > 0 ? g : g * p * std::exp(a))}},
        {"erf_bw", {BY(Product, g * kErfSlope * std::exp(-a * a))}},
        {"erfc_bw", {BY(Product, -g * kErfSlope * std::exp(-a * a))}},
        {"erfinv_bw", {BY(Choice, g * erfinv_slope(a))}},
        {"exp_bw", {BY(Product, g * std::exp(a))}, true},
        {"exp2_bw", {BY(Product, g * std::exp2(a) * ln2)}},
        {"expm1_bw", {BY(Product, g * std::exp(a))}},
        {"fill_bw", {zero}},
        {"fill_zero_bw", {zero}},
        {"floor_bw", {zero}},
        {"frac_bw", {same}},
        {"gelu_bw", {BY(Product, g * gelu_slope(a, q != 0))}},
        {"hardshrink_bw", {BY(Product, only_if(std::abs(a) > p, g))}},
        {"hardsigmoid_bw", {BY(Choice, only_if(std::abs(a) < 3, g / 6))}},
        {"hardswish_bw",
         {BY(Choice, a <= -3 ? 0
                     : a < 3 ? g * (a / 3 + 0.5)
                             : g)}},
        {"hardtanh_bw", {BY(Product, only_if(a > p && a < q, g))}},
        {"i0_bw", {BY(Product, g * bessel_i(1, a))}},
        {"leaky_relu_bw", {BY(Choice, a > 0 ? g : g * p)}},
        {"lgamma_bw", {BY(Product, g * polygamma(0, a))}},
        {"log_bw", {BY(Choice, g / a)}},
        {"log10_bw", {BY(Choice, g / (a * ln10))}},
        {"log1p_bw", {BY(Choice, g / (a + 1))}},
        {"log2_bw", {BY(Choice, g / (a * ln2))}},
        {"log_sigmoid_bw", {BY(Product, g * logistic(-a))}},
        {"logit_bw", {BY(Choice, g * logit_slope(a))}},
        {"logiteps_bw", {BY(Choice, p < 0 || (a >= p && a <= 1 - p) ? g * logit_slope(a) : 0)}},
        {"multigammaln_bw", {BY(Product, g * multigammaln_slope(a))}},
        {"neg_bw", {BY(Unary, -g)}},
        {"polygamma_bw", {BY(Choice, g * polygamma(static_cast<int>(p) + 1, a))}},
        {"pow_bw", {BY(Product, p == 0 ? 0 : g * p * std::pow(a, p - 1))}},
        {"rad2deg_bw", {BY(Scale, g * 180 / pi)}},
        {"rdiv_bw", {BY(Product, q != 0 ? 0 : -g * p / (a * a))}},
        {"reciprocal_bw", {BY(Choice, -g / (a * a))}},
        {"relu_bw", {BY(Product, only_if(a > 0, g))}},
        {"relu6_bw", {BY(Choice, only_if(a > 0 && a < 6, g))}},
        {"round_bw", {zero}},
        {"rpow_bw", {BY(Product, g * std::pow(p, a) * std::log(p))}},
        {"rsqrt_bw", {BY(Choice, -g / (2 * a * std::sqrt(a)))}, true},
        {"selu_bw", {BY(Choice, g * kSeluScale * (a > 0 ? 1 : kSeluAlpha * std::exp(a)))}},
        {"sigmoid_bw", {BY(Product, g * logistic(a) * logistic(-a))}},
        {"sign_bw", {zero}},
        {"silu_bw", {BY(Product, g * logistic(a) * (1 + a * logistic(-a)))}, true},
        {"sin_bw", {BY(Product, g * std::cos(a))}},
        {"sinh_bw", {BY(Product, g * std::cosh(a))}},
        {"softplus_bw", {BY(Choice, a * p > q ? g : g * logistic(a * p))}},
        {"softshrink_bw", {BY(Product, only_if(std::abs(a) > p, g))}},
        {"softsign_bw", {BY(Product, g / squared(1 + std::abs(a)))}},
        {"sqrt_bw", {BY(Choice, g / (2 * std::sqrt(a)))}, true},
        {"square_bw", {BY(Product, 2 * g * a)}},
        {"tan_bw", {BY(Product, g / squared(std::cos(a)))}},
        {"tanh_bw", {BY(Product, g / squared(std::cosh(a)))}},
        {"tanhshrink_bw", {BY(Product, g * squared(std::tanh(a)))}},
        {"threshold_bw", {BY(Product, only_if(a > p, g))}},
        {"trunc_bw", {zero}},

        {"add_bw", {copied, BY(Scale, g)}, true},
        {"addalpha_bw", {copied, BY(Scale, g * p)}, true},
        {"assign_bw", {copied, copied}},
        {"atan2_bw",
         {BY(Product, only_if(a != 0 || b != 0, g * b / (a * a + b * b))),
          BY(Product, only_if(a != 0 || b != 0, -g * a / (a * a + b * b)))}},
        {"bias_gelu_bw", {BY(Product, g * gelu_slope(a + b, q != 0)), BY(Product, g * gelu_slope(a + b, q != 0))}},
        {"div_bw", {BY(Scale, q != 0 ? 0 : g / b), BY(Product, q != 0 ? 0 : -g * a / (b * b))}, true},
        {"fmod_bw", {same, BY(Product, -g * std::trunc(a / b))}},
        {"hypot_bw", {BY(Choice, g * a / std::hypot(a, b)), BY(Choice, g * b / std::hypot(a, b))}},
        {"ldexp_bw", {BY(Product, g * std::exp2(b)), BY(Product, g * a * std::exp2(b) * ln2)}},
        {"logaddexp_bw", {BY(Product, g * logistic(a - b)), BY(Product, g * logistic(b - a))}},
        {"logaddexp2_bw", {BY(Product, g * logistic((a - b) * ln2)), BY(Product, g * logistic((b - a) * ln2))}},
        {"max_bw", {BY(Choice, g * share_of_larger(a, b)), BY(Choice, g * share_of_larger(b, a))}},
        {"min_bw", {BY(Choice, g * share_of_larger(b, a)), BY(Choice, g * share_of_larger(a, b))}},
        {"mul_bw", {BY(Scale, g * b), BY(Product, g * a)}},
        {"remainder_bw", {same, BY(Product, -g * std::floor(a / b))}},
        {"rsub_bw", {BY(Unary, -g), copied}},
        {"squared_difference_bw", {BY(Product, 2 * g * (a - b)), BY(Product, 2 * g * (b - a))}},
        {"sub_bw", {copied, BY(Scale, -g)}, true},
        {"subalpha_bw", {copied, BY(Scale, -g * p)}, true},
        {"xlogy_bw", {BY(Choice, only_if(a != 0 || b > 0, g * std::log(b))), BY(Choice, g * a / b)}},

        {"addcdiv_bw", {same, BY(Choice, g * p / c), BY(Choice, -g * p * b / (c * c))}},
        {"addcmul_bw", {same, BY(Product, g * p * c), BY(Product, g * p * b)}},
        {"clamp_bw", {BY(Choice, only_if(a >= b && a <= c, g))}},
        {"clip_bw", {BY(Choice, only_if(a >= b && a <= c, g))}},
        {"lerp_bw", {BY(Scale, g * (1 - c)), BY(Scale, g * c), BY(Product, g * (b - a))}},
        {"where_bw", {BY(Product, only_if(a != 0, g)), BY(Product, only_if(a == 0, g))}},
    };
}

#undef BY

}  // namespace

const GradientRule& gradient_rule(std::string_view name) {
    static const auto& rules = *new std::vector(all_rules());  // ops may run in static destructors
    const auto found = std::ranges::find(rules, name, &GradientRule::name);
    TILEWORK_ASSERT(found != rules.end(), "{} has no rule", name);
    return *found;
}

}  // namespace tilework
