#include "tilework/tile/elementwise.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <numbers>

#include "support/support.hpp"

namespace tilework::test {
namespace {

TILEWORK_ON_EACH_TARGET(Elementwise);

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr double kUlp = 0x1p-23;
constexpr float kFirst = 0.75F;
constexpr float kSecond = 2.5F;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double flag(bool condition) { return condition ? 1 : 0; }

/// The scalar twin, in float64. Its error may be `ulps` of the result, plus as much as moving the input by `input_ulps`
/// does.
struct UnaryTwin {
    double (*exact)(double);
    double ulps = 0.5;
    double input_ulps = 0;
};

#define TWIN(expression) [](double x) -> double { return expression; }

const std::map<std::string, UnaryTwin>& unary_twins() {
    static const std::map<std::string, UnaryTwin> twins{
        {"abs", {TWIN(std::abs(x))}},
        {"acos", {TWIN(std::acos(x)), 2}},
        {"acosh", {TWIN(std::acosh(x)), 2}},
        {"asin", {TWIN(std::asin(x)), 2}},
        {"asinh", {TWIN(std::asinh(x)), 2}},
        {"atan", {TWIN(std::atan(x)), 2}},
        {"atanh", {TWIN(std::atanh(x)), 2}},
        {"cbrt", {TWIN(std::cbrt(x)), 2}},
        {"ceil", {TWIN(std::ceil(x))}},
        {"celu", {TWIN(x > 0 ? x : kFirst * std::expm1(x / kFirst)), 5}},
        {"cos", {TWIN(std::cos(x)), 4, 0.01}},
        {"cosh", {TWIN(std::cosh(x)), 2}},
        {"elu", {TWIN(x > 0 ? x : kFirst * std::expm1(x)), 5}},
        {"eqz", {TWIN(flag(x == 0))}},
        {"erf", {TWIN(std::erf(x)), 3}},
        {"erfc", {TWIN(std::erfc(x)), 5, 0.5}},
        {"exp", {TWIN(std::exp(x)), 2}},
        {"exp2", {TWIN(std::exp2(x)), 2}},
        {"expm1", {TWIN(std::expm1(x)), 4}},
        {"floor", {TWIN(std::floor(x))}},
        {"frac", {TWIN(x - std::trunc(x))}},
        {"gelu", {TWIN(x * 0.5 * std::erfc(-x / std::numbers::sqrt2)), 6, 0.5}},
        {"gelu_tanh", {TWIN(x * sigmoid(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x))), 4, 1}},
        {"gez", {TWIN(flag(x >= 0))}},
        {"gtz", {TWIN(flag(x > 0))}},
        {"hardsigmoid", {TWIN(std::clamp(x / 6 + 0.5, 0.0, 1.0)), 2}},
        {"hardswish", {TWIN(x * std::clamp(x / 6 + 0.5, 0.0, 1.0)), 2}},
        {"hardtanh", {TWIN(std::clamp<double>(x, kFirst, kSecond))}},
        {"heaviside", {TWIN(x == 0 ? kFirst : flag(x > 0))}},
        {"identity", {TWIN(x)}},
        {"isfinite", {TWIN(flag(std::isfinite(x)))}},
        {"isinf", {TWIN(flag(std::isinf(x)))}},
        {"isnan", {TWIN(flag(std::isnan(x)))}},
        {"isneginf", {TWIN(flag(x == -kInf))}},
        {"isposinf", {TWIN(flag(x == kInf))}},
        {"leaky_relu", {TWIN(x > 0 ? x : kFirst * x)}},
        {"lez", {TWIN(flag(x <= 0))}},
        {"log", {TWIN(std::log(x)), 4}},
        {"log10", {TWIN(std::log10(x)), 4}},
        {"log1p", {TWIN(std::log1p(x)), 4}},
        {"log2", {TWIN(std::log2(x)), 2}},
        {"log_sigmoid", {TWIN(-softplus(-x)), 5}},
        {"logical_not", {TWIN(flag(x == 0))}},
        {"ltz", {TWIN(flag(x < 0))}},
        {"mish", {TWIN(x * std::tanh(softplus(x))), 8}},
        {"neg", {TWIN(-x)}},
        {"nez", {TWIN(flag(x != 0))}},
        {"reciprocal", {TWIN(1 / x)}},
        {"relu", {TWIN(std::max(x, 0.0))}},
        {"relu6", {TWIN(std::clamp(x, 0.0, 6.0))}},
        {"relu_max", {TWIN(std::clamp<double>(x, 0, kFirst))}},
        {"relu_min", {TWIN(std::max<double>(x, kFirst))}},
        {"round", {TWIN(std::nearbyint(x))}},
        {"rsqrt", {TWIN(1 / std::sqrt(x)), 2}},
        {"sigmoid", {TWIN(sigmoid(x)), 3}},
        {"sign", {TWIN(flag(x > 0) - flag(x < 0))}},
        {"silu", {TWIN(x * sigmoid(x)), 4}},
        {"sin", {TWIN(std::sin(x)), 4, 0.01}},
        {"sinh", {TWIN(std::sinh(x)), 2}},
        {"softplus", {TWIN(kFirst * x > kSecond ? x : softplus(kFirst * x) / kFirst), 5, 1}},
        {"softsign", {TWIN(x / (1 + std::abs(x))), 2}},
        {"sqrt", {TWIN(std::sqrt(x))}},
        {"square", {TWIN(x * x)}},
        {"tan", {TWIN(std::tan(x)), 2}},
        {"tanh", {TWIN(std::tanh(x)), 4}},
        {"threshold", {TWIN(x <= kFirst ? kSecond : x)}},
        {"trunc", {TWIN(std::trunc(x))}},
    };
    return twins;
}

#undef TWIN

using BinaryTwin = double (*)(double, double);
using IntegerTwin = int64_t (*)(int64_t, int64_t);

#define TWIN(expression) [](auto a, [[maybe_unused]] auto b) -> decltype(a) { return expression; }
#define TWINS(name, expression)                      \
    {                                                \
        name, { TWIN(expression), TWIN(expression) } \
    }

int64_t floored(int64_t a, int64_t b) { return static_cast<int64_t>(std::floor(static_cast<long double>(a) / b)); }

const std::map<std::string, std::pair<BinaryTwin, IntegerTwin>>& binary_twins() {
    static const std::map<std::string, std::pair<BinaryTwin, IntegerTwin>> twins{
        TWINS("add", a + b),
        TWINS("subtract", a - b),
        TWINS("rsub", b - a),
        TWINS("eq", a == b),
        TWINS("ne", a != b),
        TWINS("lt", a < b),
        TWINS("le", a <= b),
        TWINS("gt", a > b),
        TWINS("ge", a >= b),
        TWINS("logical_and", a != 0 && b != 0),
        TWINS("logical_or", a != 0 || b != 0),
        TWINS("logical_xor", (a != 0) != (b != 0)),
        TWINS("maximum", std::isnan(b) ? b : std::max(a, b)),
        TWINS("minimum", std::isnan(b) ? b : std::min(a, b)),
        {"multiply", {TWIN((a * b)), TWIN(uint64_t(a) * b)}},
        {"squared_difference", {TWIN((a - b) * (a - b)), TWIN(uint64_t(a - b) * (a - b))}},
        {"atan2", {TWIN(std::atan2(a, b)), nullptr}},
        {"divide", {TWIN(a / b), nullptr}},
        {"hypot", {TWIN(std::hypot(a, b)), nullptr}},
        {"fmod", {TWIN(std::fmod(a, b)), TWIN(b == 0 ? a : a % b)}},
        {"remainder",
         {TWIN(std::fmod(a, b) + (std::fmod(a, b) * b < 0 ? b : 0)), TWIN(b == 0 ? a : a - floored(a, b) * b)}},
        {"floor_div", {TWIN(std::floor(a / b)), TWIN(b == 0 ? -1 : floored(a, b))}},
        {"trunc_div", {TWIN(std::trunc(a / b)), TWIN(b == 0 ? -1 : a / b)}},
        {"pow",
         {TWIN(std::pow(a, b)),
          TWIN(std::abs(a) < 9 && std::abs(b) < 9 && (a != 0 || b >= 0) ? std::pow(a, b) : INT64_MIN)}},
        {"bitwise_and", {nullptr, TWIN((a & b))}},
        {"bitwise_or", {nullptr, TWIN(a | b)}},
        {"bitwise_xor", {nullptr, TWIN(a ^ b)}},
        {"bitwise_left_shift", {nullptr, TWIN(b < 0 || b > 31 ? 0 : a << b)}},
        {"bitwise_right_shift", {nullptr, TWIN(a >> (b < 0 || b > 31 ? 63 : b))}},
    };
    return twins;
}

const std::map<std::string, IntegerTwin>& unary_integer_twins() {
    static const std::map<std::string, IntegerTwin> twins{
        {"abs", TWIN(std::abs(a))},
        {"bitwise_not", TWIN(~a)},
        {"eqz", TWIN(a == 0)},
        {"gez", TWIN(a >= 0)},
        {"gtz", TWIN(a > 0)},
        {"identity", TWIN(a)},
        {"lez", TWIN(a <= 0)},
        {"logical_not", TWIN(a == 0)},
        {"ltz", TWIN(a < 0)},
        {"neg", TWIN(-a)},
        {"nez", TWIN(a != 0)},
        {"relu", TWIN(a < 0 ? 0 : a)},
        {"relu6", TWIN(std::clamp<int64_t>(a, 0, 6))},
        {"sign", TWIN((a > 0) - (a < 0))},
        {"square", TWIN(uint64_t(a) * a)},
    };
    return twins;
}

#undef TWINS
#undef TWIN

#define TYPE_OF(name, TYPE, ...) Op::TYPE,
template <class Op = UnaryOpType>
constexpr std::array kUnaryOps{TILEWORK_UNARY_OPS(TYPE_OF)};
template <class Op = BinaryOpType>
constexpr std::array kBinaryOps{TILEWORK_BINARY_OPS(TYPE_OF)};
#undef TYPE_OF

const std::vector<float> kSpecials{0.0F, -0.0F, 1,   -1,    0.5F,   1.5F,   2,     -2.5F,
                                   kInf, -kInf, NAN, 3e38F, -3e38F, 1e-30F, 88.7F, 1e-40F};
const std::vector<uint32_t> kIntegers{0,  1,    2,          3,          7,   8,   31,  32,
                                      33, 1000, 0x7FFFFFFF, 0x80000000, ~0U, ~1U, ~6U, 0xDEADBEEF};

int64_t widened(uint32_t bits, LaneKind kind) {
    return kind == LaneKind::Signed ? int64_t{static_cast<int32_t>(bits)} : bits;
}

testing::AssertionResult is_near(float actual, double exact, double tolerance) {
    const auto rounded = static_cast<float>(exact);
    // Results near the denormals may be flushed.
    if (actual == rounded || (std::isnan(actual) && std::isnan(exact)) ||
        std::abs(actual - exact) <= tolerance + 1e-35) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << actual << " is " << std::abs(actual / exact - 1) / kUlp << " ulp from "
                                       << exact;
}

TEST_P(Elementwise, UnaryFloatRoutinesMatchTheirTwins) {
    std::vector<float> inputs = kSpecials;
    for (const float size : {1e-4F, 1.0F, 6.0F, 100.0F, 1e6F}) {
        for (const float low : {-size, 0.0F}) {
            const std::vector<float> more = uniform_values(512, low, size);
            inputs.insert(inputs.end(), more.begin(), more.end());
        }
    }
    for (const UnaryOpType op : kUnaryOps<>) {
        const UnaryRoutine routine = unary_routine(op, LaneKind::Float);
        ASSERT_EQ(routine != nullptr, unary_twins().contains(name_of(op))) << name_of(op);
        if (routine == nullptr) {
            continue;
        }
        std::vector<Lane> lanes = inputs;
        routine(lanes.data(), lanes.size(), op == UnaryOpType::ROUND ? 0 : kFirst, kSecond);
        const UnaryTwin& twin = unary_twins().at(name_of(op));
        for (size_t i = 0; i < inputs.size(); ++i) {
            const double exact = twin.exact(inputs[i]);
            const double drift = std::abs(twin.exact(inputs[i] * (1 + twin.input_ulps * kUlp)) - exact);
            const auto result =
                is_near(lanes[i], exact, std::isfinite(exact) ? twin.ulps * kUlp * std::abs(exact) + drift : 0);
            EXPECT_TRUE(result) << name_of(op) << " of " << inputs[i];
            if (!result) {
                break;
            }
        }
    }
}

TEST_P(Elementwise, BinaryFloatRoutinesMatchTheirTwins) {
    std::vector<float> a = uniform_values(256, -8, 8, 1);
    std::vector<float> b = uniform_values(256, -8, 8, 2);
    for (size_t i = 0; i < kSpecials.size() * kSpecials.size(); ++i) {
        a.push_back(kSpecials[i / kSpecials.size()]);
        b.push_back(kSpecials[i % kSpecials.size()]);
    }
    for (const BinaryOpType op : kBinaryOps<>) {
        const BinaryRoutine routine = binary_routine(op, LaneKind::Float);
        const BinaryTwin twin = binary_twins().at(name_of(op)).first;
        ASSERT_EQ(routine != nullptr, twin != nullptr) << name_of(op);
        std::vector<Lane> out(routine != nullptr ? a.size() : 0);
        if (routine != nullptr) {
            routine(a.data(), b.data(), out.data(), a.size());
        }
        for (size_t i = 0; i < out.size(); ++i) {
            const double exact = twin(a[i], b[i]);
            // As in Python, infinities make a floored quotient NaN or -1.
            if (op != BinaryOpType::DIV_FLOOR || (std::isfinite(a[i]) && std::isfinite(b[i]))) {
                ASSERT_TRUE(is_near(out[i], exact, std::isfinite(exact) ? 2 * kUlp * std::abs(exact) : 0))
                    << name_of(op) << " of " << a[i] << " and " << b[i];
            }
        }
    }
}

TEST_P(Elementwise, IntegerRoutinesMatchTheirTwins) {
    std::vector<Lane> a;
    std::vector<Lane> b;
    for (size_t i = 0; i < kIntegers.size() * kIntegers.size(); ++i) {
        a.push_back(lane_from_bits(kIntegers[i / kIntegers.size()]));
        b.push_back(lane_from_bits(kIntegers[i % kIntegers.size()]));
    }
    for (const LaneKind kind : {LaneKind::Signed, LaneKind::Unsigned}) {
        const auto expect_twin = [&](const char* name, const std::vector<Lane>& out, IntegerTwin twin) {
            for (size_t i = 0; i < out.size(); ++i) {
                const int64_t exact = twin(widened(bits_of(a[i]), kind), widened(bits_of(b[i]), kind));
                ASSERT_TRUE(exact == INT64_MIN || bits_of(out[i]) == static_cast<uint32_t>(exact))
                    << name << " of " << bits_of(a[i]) << " and " << bits_of(b[i]) << " is " << bits_of(out[i]);
            }
        };
        for (const BinaryOpType op : kBinaryOps<>) {
            const IntegerTwin twin = binary_twins().at(name_of(op)).second;
            ASSERT_EQ(binary_routine(op, kind) != nullptr, twin != nullptr) << name_of(op);
            if (std::vector<Lane> out(a.size()); twin != nullptr) {
                binary_routine(op, kind)(a.data(), b.data(), out.data(), a.size());
                expect_twin(name_of(op), out, twin);
            }
        }
        for (const UnaryOpType op : kUnaryOps<>) {
            ASSERT_EQ(unary_routine(op, kind) != nullptr, unary_integer_twins().contains(name_of(op))) << name_of(op);
            if (std::vector<Lane> out = a; unary_routine(op, kind) != nullptr) {
                unary_routine(op, kind)(out.data(), out.size(), 0, 0);
                expect_twin(name_of(op), out, unary_integer_twins().at(name_of(op)));
            }
        }
    }
}

TEST_P(Elementwise, SelectionTakesMinusZeroAsFalseOnlyInFloats) {
    const std::vector<Lane> yes(kSpecials.size(), 1);
    const std::vector<Lane> no(kSpecials.size(), 2);
    for (const LaneKind kind : {LaneKind::Float, LaneKind::Signed}) {
        std::vector<Lane> lanes = kSpecials;
        select_lanes(lanes.data(), kind, yes.data(), no.data(), lanes.size());
        for (size_t i = 0; i < lanes.size(); ++i) {
            EXPECT_EQ(lanes[i], (kind == LaneKind::Float ? kSpecials[i] != 0 : bits_of(kSpecials[i]) != 0) ? 1 : 2)
                << i;
        }
    }
}

}  // namespace
}  // namespace tilework::test
