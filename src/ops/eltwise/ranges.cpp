#include "tilework/ops/eltwise/ranges.hpp"

#include <cmath>
#include <numbers>
#include <ranges>

#include "tilework/tile/formulas.hpp"

namespace tilework {

/// The limits are those seen on ttsim.
struct RightRange {
    FusableOp op;
    bool (*is_beyond)(float x, float parameter);
    float (*on_card)(float x, float parameter);
    const char* range;
    const char* fix;
};

namespace {

/// A card rounds to a whole number by adding and subtracting this, which works only below 2^22.
constexpr float kRoundingBias = 0x1.8p23F;
constexpr float kHalfTurnsOfARadian = std::numbers::inv_pi_v<float>;

/// Cuts a value to whole units, and makes the last bit 1 if anything was lost.
double cut_with_sticky_bit(double value, int unit_exponent) {
    const double exact = std::ldexp(value, -unit_exponent);
    const double whole = std::trunc(exact);
    const bool sticks = whole != exact && whole != 0 && std::fmod(whole, 2) == 0;
    return std::ldexp(sticks ? whole + std::copysign(1, whole) : whole, unit_exponent);
}

/// The SFPU's a * b + c keeps three bits more than a float before it adds, which decides what a cancellation leaves.
float sfpu_mad(float a, float b, float c) {
    const double product = double{a} * b;
    if (product == 0 || c == 0 || !std::isfinite(product + c)) {
        return static_cast<float>(product + c);
    }
    constexpr int kKeptBits = 26;
    const int of_product = std::ilogb(a) + std::ilogb(b) - kKeptBits;
    const int of_sum = std::max(of_product, std::ilogb(c) - kKeptBits);
    return static_cast<float>(cut_with_sticky_bit(cut_with_sticky_bit(product, of_product), of_sum) +
                              cut_with_sticky_bit(c, of_sum));
}

float less_quarter_turns(float x, float quarters) {
    for (const float piece_of_half_pi : {0x1.92p0F, 0x1.fbp-12F, 0x1.51p-22F, 0x1.0b4612p-34F}) {
        x = sfpu_mad(quarters, -piece_of_half_pi, x);
    }
    return x;
}

/// x + c[0] x^3 + c[1] x^5 + ...
float odd_series(float x, std::initializer_list<float> coefficients) {
    float sum = 0;
    for (const float coefficient : std::views::reverse(coefficients)) {
        sum = sum == 0 ? coefficient : std::fma(sum, x * x, coefficient);
    }
    return std::fma(sum, x * x * x, x);
}

bool is_odd(float biased) { return (bits_of(biased) & 1) != 0; }

float sine_near_zero(float x, bool negates) {
    return odd_series(negates ? -x : x, {-1.6666657e-1F, 8.3330693e-3F, -1.9809778e-4F, 2.6061020e-6F});
}

float sine_on_card(float x, float /*parameter*/) {
    const float biased = sfpu_mad(x, kHalfTurnsOfARadian, kRoundingBias);
    return sine_near_zero(less_quarter_turns(x, 2 * (biased - kRoundingBias)), is_odd(biased));
}

float cosine_on_card(float x, float /*parameter*/) {
    const float biased = sfpu_mad(x, kHalfTurnsOfARadian, 0.5F) + kRoundingBias;
    return sine_near_zero(less_quarter_turns(x, sfpu_mad(biased - kRoundingBias, 2.0F, -1.0F)), is_odd(biased));
}

float tangent_on_card(float x, float /*parameter*/) {
    const float biased = sfpu_mad(x, 2 * kHalfTurnsOfARadian, kRoundingBias);
    const float near =
        odd_series(less_quarter_turns(x, biased - kRoundingBias),
                   {0.33333334F, 0.13333216F, 0.05399660F, 0.02160900F, 0.00999544F, 0.00114155F, 0.00386522F});
    return is_odd(biased) ? -1 / near : near;
}

/// Twelve terms of the series.
float i0_on_card(float x, float /*parameter*/) {
    float term = 1;
    float sum = 1;
    for (int k = 1; k < 12; ++k) {
        term *= x * x / static_cast<float>(4 * k * k);
        sum += term;
    }
    return sum;
}

float formula_of_one(UnaryFormula formula, float x) {
    std::array<Lane, kLaneGroup> lanes;
    lanes.fill(x);
    unary_routine(formula)(lanes.data(), lanes.size(), 0, 0);
    return lanes[0];
}

/// Six terms of the sum that defines it and an asymptotic tail, which knows nothing of the poles further down.
float polygamma_on_card(float x, float order) {
    const double n = order;
    const double z = x + 6.0;
    double sum = std::pow(z, -n) * (1 / n + 0.5 / z + (n + 1) / (12 * z * z));
    for (int k = 0; k < 6; ++k) {
        sum += std::pow(double{x} + k, -n - 1);
    }
    return static_cast<float>(std::pow(-1, n + 1) * std::tgamma(n + 1) * sum);
}

/// By a quotient that has too few bits.
float leftover_on_card(float x, float divisor) { return x - std::trunc(x * (1 / divisor)) * divisor; }

bool has_large_quotient(float x, float divisor) { return divisor != 0 && std::abs(x / divisor) > 0x1p22F; }

constexpr const char* kReduceAngle = "keep the angle within a few turns, as by subtracting whole turns on the host";
constexpr const char* kUseHost = "clamp the input, or compute this on the host";

constexpr auto kRightRanges = std::to_array<RightRange>({
    {FusableOp::SIN, [](float x, float) { return std::abs(x) > 0x1p23F; }, sine_on_card, "|x| <= 2^23", kReduceAngle},
    {FusableOp::COS, [](float x, float) { return std::abs(x) > 0x1p23F; }, cosine_on_card, "|x| <= 2^23", kReduceAngle},
    {FusableOp::TAN, [](float x, float) { return std::abs(x) > 0x1p22F; }, tangent_on_card, "|x| <= 2^22",
     kReduceAngle},
    {FusableOp::I0, [](float x, float) { return std::abs(x) > 16; }, i0_on_card, "|x| <= 16", kUseHost},
    {FusableOp::I1, [](float x, float) { return std::abs(x) > 88.5F; },
     [](float x, float) { return formula_of_one(UnaryFormula::I1, std::copysign(88.5F, x)); }, "|x| <= 88.5", kUseHost},
    {FusableOp::DIGAMMA, [](float x, float) { return x < 3e-5F && x != 0; },
     [](float x, float) { return formula_of_one(UnaryFormula::DIGAMMA, std::abs(x) + 3e-6F); }, "x >= 3e-5", kUseHost},
    {FusableOp::POLYGAMMA, [](float x, float) { return x < -5; }, polygamma_on_card, "x >= -5", kUseHost},
    {FusableOp::FMOD, has_large_quotient, leftover_on_card, "quotients up to 2^22", kUseHost},
    {FusableOp::REMAINDER, has_large_quotient, leftover_on_card, "quotients up to 2^22", kUseHost},
});

}  // namespace

bool RangeWatch::wrap(FusableOp op, double parameter, UnaryChain::Step& step) {
    const auto* const range = std::ranges::find(kRightRanges, op, &RightRange::op);
    const bool is_card = run_.result().card() != nullptr;
    if (range == kRightRanges.end() || (!is_card && !run_.is_checked())) {
        return false;
    }
    step = [this, range, is_card, given = static_cast<float>(parameter), right = std::move(step)](Lane* lanes,
                                                                                                  size_t count) {
        const std::vector<Lane> before(lanes, lanes + count);
        right(lanes, count);
        float farthest = 0;
        for (size_t i = 0; i < count; ++i) {
            if (std::isfinite(before[i]) && range->is_beyond(before[i], given)) {
                farthest = std::abs(before[i]) > std::abs(farthest) ? before[i] : farthest;
                lanes[i] = is_card ? range->on_card(before[i], given) : lanes[i];
            }
        }
        const std::scoped_lock lock(mutex_);
        if (std::abs(farthest) > std::abs(farthest_)) {
            farthest_ = farthest;
            left_ = range;
        }
    };
    return true;
}

void RangeWatch::report() const {
    if (left_ != nullptr) {
        run_.diverges(fmt::format("a card's {} is right only for {}, and gives garbage for the {:g} here",
                                  name_of(left_->op), left_->range, farthest_),
                      left_->fix);
    }
}

}  // namespace tilework
