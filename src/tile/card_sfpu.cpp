#include "tilework/tile/card_sfpu.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "tilework/tile/absorbing_product.hpp"
#include "tilework/tile/card_functions.hpp"
#include "tilework/tile/card_packing.hpp"

namespace tilework {
namespace {

namespace functions = card_functions;

/// What makes a function take its approximate method.
enum class Chooser : uint8_t { Nothing, Flag, FlagThatIsOnByDefault, Mode, FlagOrElseMode };

struct LibraryRow {
    UnaryOpType op;
    float (*method)(float, functions::Method);  // or null, for one whose error is small beside its storing's
    Storing storing = Storing::NearestAway;  // an approximate method's result is cut short, unless `always_stores_so`
    Chooser chooser = Chooser::Nothing;
    bool always_stores_so = false;
};

constexpr auto kLibrary = [] {
    using enum UnaryOpType;
    using enum Storing;
    return std::to_array<LibraryRow>({
        {COS, functions::cos},
        {ERF, functions::erf, CutShort, Chooser::FlagThatIsOnByDefault},
        {ERFC, functions::erfc, CutShort},
        {EXP, functions::exp, NearestAway, Chooser::Flag},
        {EXP2, functions::exp2},
        {GELU, functions::gelu, NearestAway, Chooser::FlagThatIsOnByDefault},
        {HARDSIGMOID, nullptr, CutShort},
        {HARDSWISH, nullptr, CutShort},
        {HARDTANH, nullptr, CutShort},
        {HEAVISIDE, nullptr, CutShort},
        {LEAKY_RELU, nullptr, CutShort},
        {LOG, functions::log},
        {LOG10, functions::log10},
        {LOG2, functions::log2},
        {LOGSIGMOID, nullptr, CutShort},
        {MISH, functions::mish, NearestAway, Chooser::Flag, true},
        {RECIP, functions::reciprocal, NearestAway, Chooser::FlagOrElseMode},
        {RELU_MAX, nullptr, CutShort},
        {RELU_MIN, nullptr, CutShort},
        {ROUND, nullptr, CutShort},
        {RSQRT, functions::rsqrt, NearestAway, Chooser::Mode, true},
        {SIGMOID, functions::sigmoid, NearestAway, Chooser::Flag},
        {SILU, functions::silu},
        {SIN, functions::sin},
        {SOFTSIGN, functions::softsign, CutShort, Chooser::Mode},
        {SQRT, functions::sqrt, NearestAway, Chooser::Mode, true},
        {SQUARE, nullptr, NearestEven},
        {TANH, functions::tanh, NearestAway, Chooser::Flag},
        {THRESHOLD, nullptr, CutShort},
    });
}();

bool approximates(Chooser chooser, Approximation asked, bool approx_mode) {
    switch (chooser) {
        case Chooser::Flag: return asked == Approximation::Yes;
        case Chooser::FlagThatIsOnByDefault: return asked != Approximation::No;
        case Chooser::Mode: return approx_mode;
        case Chooser::FlagOrElseMode: return asked == Approximation::Unsaid ? approx_mode : asked == Approximation::Yes;
        default: return false;
    }
}

/// Infinities and NaN get what IEEE arithmetic gives them.
template <class Method>
void apply_to_finite(UnaryOpType op, Lane* lanes, size_t count, float first, float second, Method method) {
    const UnaryRoutine exact = unary_routine(op, LaneKind::Float);
    for (Lane& lane : std::span(lanes, count)) {
        if (std::isfinite(lane)) {
            lane = method(lane);
        } else {
            std::array<Lane, kLaneGroup> group{lane};
            exact(group.data(), kLaneGroup, first, second);
            lane = group[0];
        }
    }
}

/// What is special, or beyond a float's range, is as in IEEE arithmetic.
void raise_roughly(const Lane* bases, const Lane* exponents, Lane* out, size_t count) {
    const Scratch exact(count);
    binary_routine(BinaryOpType::POWER, LaneKind::Float)(bases, exponents, exact.data(), count);
    for (size_t i = 0; i < count; ++i) {
        const Lane power = exact.data()[i];
        const bool is_plain = std::isnormal(bases[i]) && std::isfinite(exponents[i]) && std::isnormal(power);
        out[i] = is_plain ? std::copysign(functions::rough_power(std::abs(bases[i]), exponents[i]), power) : power;
    }
}

}  // namespace

void CardSfpu::store(Storing storing, Lane* lanes, size_t count) const {
    if (math.wide_dst) {
        return;
    }
    switch (storing) {
        case Storing::CutShort: narrow_to_sources(lanes, count, math.source_bits()); break;
        case Storing::NearestAway: round_for_packer(lanes, count, DataFormat::Float16_b, math); break;
        case Storing::NearestEven: round_to_dst(lanes, count, math); break;
    }
}

void CardSfpu::apply(UnaryOpType op, Lane* lanes, size_t count, Approximation approximation, float first,
                     float second) const {
    if (const std::optional<Storing> storing = evaluate(op, lanes, count, approximation, first, second)) {
        store(*storing, lanes, count);
    }
}

std::optional<Storing> CardSfpu::evaluate(UnaryOpType op, Lane* lanes, size_t count, Approximation approximation,
                                          float first, float second) const {
    const auto* const found = std::ranges::find(kLibrary, op, &LibraryRow::op);
    const LibraryRow row = found != kLibrary.end() ? *found : LibraryRow{op, nullptr};
    const functions::Method method{approximates(row.chooser, approximation, approx_mode), math.wide_dst,
                                   math.is_wormhole, for_float32};
    if (op == UnaryOpType::SOFTPLUS && first != 0) {
        apply_to_finite(op, lanes, count, first, second, [&](float x) {
            return first * x > second || !std::isfinite(first * x) ? x : functions::softplus(first * x, method) / first;
        });
    } else if (row.method != nullptr) {
        apply_to_finite(op, lanes, count, first, second, [&](float x) { return row.method(x, method); });
    } else {
        unary_routine(op, LaneKind::Float)(lanes, count, first, second);
    }
    if (op == UnaryOpType::IDENTITY || op == UnaryOpType::NEG || op == UnaryOpType::ABS) {
        return std::nullopt;
    }
    return method.approximate && !row.always_stores_so ? Storing::CutShort : row.storing;
}

void CardSfpu::rough_exp(Lane* lanes, size_t count, float scale, bool clamped) const {
    for (Lane& lane : std::span(lanes, count)) {
        lane = std::isnan(lane * scale) ? NAN : functions::rough_exp(lane, scale, clamped);
    }
    store(Storing::CutShort, lanes, count);
}

void CardSfpu::inverse_erf(Lane* lanes, size_t count) const {
    for (Lane& lane : std::span(lanes, count)) {
        lane = std::abs(lane) < 1 ? functions::inverse_erf(lane) : std::abs(lane) == 1 ? lane * INFINITY : NAN;
    }
    store(Storing::CutShort, lanes, count);
}

void CardSfpu::combine(BinaryOpType op, const Lane* a, const Lane* b, Lane* out, size_t count) const {
    using enum BinaryOpType;
    const BinaryRoutine narrow = op == MUL ? absorbing_product : op == POWER ? raise_roughly : nullptr;
    (narrow != nullptr && !math.wide_dst ? narrow : binary_routine(op, LaneKind::Float))(a, b, out, count);
    const bool cuts = op == ADD || op == SUB || op == RSUB || op == MAXIMUM || op == MINIMUM;
    store(cuts ? Storing::CutShort : op == MUL || op == DIV ? Storing::NearestEven : Storing::NearestAway, out, count);
}

void CardSfpu::combine_with_number(BinaryOpType op, const Lane* a, const Lane* b, Lane* out, size_t count,
                                   bool number_is_first) const {
    using enum BinaryOpType;
    // Whole powers are products.
    if (op == POWER && (number_is_first || b[0] < 0 || b[0] != std::trunc(b[0]))) {
        combine(op, a, b, out, count);
        return;
    }
    if (op == DIV && number_is_first) {
        const Scratch inverses(count);
        std::copy_n(b, count, inverses.data());
        CardSfpu unrounded = *this;  // only the precise reciprocal is rounded before the product
        unrounded.math.wide_dst = math.wide_dst || approx_mode;
        unrounded.apply(UnaryOpType::RECIP, inverses.data(), count);
        binary_routine(MUL, LaneKind::Float)(a, inverses.data(), out, count);
    } else {
        binary_routine(op, LaneKind::Float)(a, b, out, count);
    }
    const bool takes_from_number = op == RSUB || (op == SUB && number_is_first);
    store(takes_from_number ? Storing::NearestEven : Storing::CutShort, out, count);
}

void CardSfpu::times_log(const Lane* a, const Lane* b, Lane* out, size_t count) const {
    const Scratch logarithms(count);
    std::transform(b, b + count, logarithms.data(),
                   [](Lane x) { return x > 0 && std::isnormal(x) ? functions::rough_log(x) : std::log(x); });
    store(Storing::CutShort, logarithms.data(), count);
    for (size_t i = 0; i < count; ++i) {
        out[i] = a[i] == 0 && !std::isnan(b[i]) ? 0 : a[i] * logarithms.data()[i];
    }
    store(Storing::CutShort, out, count);
}

}  // namespace tilework
