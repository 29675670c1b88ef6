// The coefficients are those of tt-metal 0.81. Polynomials list their constant term first.

#include "tilework/tile/card_functions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "tilework/tile/lanes.hpp"

namespace tilework::card_functions {
namespace {

constexpr float kLog2E = std::numbers::log2e_v<float>;
constexpr float kLn2 = std::numbers::ln2_v<float>;
constexpr uint32_t kFraction = 0x7FFFFF;

/// The engine does not round the product. std::fma would be a call on CPUs that the build cannot assume to have it.
float mad(float a, float b, float c) { return static_cast<float>(static_cast<double>(a) * b + c); }

template <class... Higher>
float series(float x, float lowest, Higher... higher) {
    if constexpr (sizeof...(higher) == 0) {
        return lowest;
    } else {
        return mad(series(x, higher...), x, lowest);
    }
}

/// x's digits, between 1 and 2.
float digits_of(float x) { return lane_from_bits((bits_of(x) & kFraction) | bits_of(1.0F)); }
int exponent_of(float x) { return static_cast<int>(bits_of(x) >> 23 & 0xFF) - 127; }

/// x * 2^power, for a normal x. The engine has no denormals.
float scaled(float x, int power) {
    const int exponent = exponent_of(x) + power;
    if (exponent < -126 || exponent > 127) {
        return std::copysign(exponent < 0 ? 0 : INFINITY, x);
    }
    return lane_from_bits(bits_of(x) + (static_cast<uint32_t>(power) << 23));
}

/// The nearest whole number, for |x| below 2^22.
float nearest_whole(float x) { return (x + 0x1.8p23F) - 0x1.8p23F; }

/// 2^(biased - 127): the whole part is the exponent, and a parabola stands for the rest.
float parabolic_exp2(float biased) {
    const auto fixed = static_cast<uint32_t>(std::clamp(biased, 0.0F, 255.0F) * 0x1p23F);
    const float digits = series(static_cast<float>(fixed & kFraction), 1.0017248F, 7.8396355e-08F, 4.79175e-15F);
    return scaled(digits_of(digits), static_cast<int>(fixed >> 23) - 127);
}

float precise_exp(float x, bool wide) {
    if (!wide) {
        return parabolic_exp2(mad(x, kLog2E, 127));
    }
    x = std::clamp(x, -100.0F, 100.0F);
    const float twos = nearest_whole(x * kLog2E);
    const float rest = mad(twos, -1.42860677e-6F, mad(twos, -6.93145752e-1F, x));
    return scaled(series(rest, 1, 1.0F, 4.99999851e-1F, 1.6666472e-1F, 4.16695364e-2F, 8.37312452e-3F, 1.37805939e-3F),
                  static_cast<int>(twos));
}

using Parabola = std::array<float, 3>;
constexpr Parabola kInverseGuess{2.1212125F, 1.454546F, 0.3232325F};
constexpr Parabola kInverseGuessForBfloat16{2.1200883F, 1.4514148F, 0.321334F};

/// Newton's steps from a first guess: a parabola on Wormhole, which always takes one, and 7 bits on Blackhole.
float inverse(float x, int steps, bool is_wormhole, const Parabola& guess = kInverseGuess) {
    if (exponent_of(x) == -127 || exponent_of(x) == 128) {
        return std::copysign(exponent_of(x) < 0 ? INFINITY : 0, x);
    }
    const float digits = digits_of(x);
    const float middle = lane_from_bits((bits_of(digits) & 0xFFFF0000) | 0x8000);
    float y = is_wormhole ? series(-digits, guess[0], guess[1], guess[2]) : nearest_whole(256 / middle) / 256;
    for (int step = 0; step < std::max(steps, is_wormhole ? 1 : 0); ++step) {
        y = is_wormhole ? mad(y, mad(-digits, y, 1), y) : y * mad(-digits, y, 2);
    }
    return std::copysign(scaled(y, -exponent_of(x)), x);
}

int steps_for(Method method) { return method.approximate ? 0 : method.wide ? 2 : 1; }

/// 1 / sqrt(x), from the halved bits of x and a polynomial correction, before any step of Newton's.
float inverse_root(float x, bool approximate) {
    const float y = lane_from_bits((approximate ? 0x5F0B3892 : 0x5F1110A0) - (bits_of(x) >> 1));
    if (approximate) {
        return y * mad(-y, x * y, 1.8909901F);
    }
    const float miss = -y * (x * y);
    return y * mad(miss, 2.2533049F + miss, 2.2825186F);
}

bool has_root(float x) { return x >= std::numeric_limits<float>::min(); }

struct Logarithm {
    float twos;
    float rest;  // the natural logarithm of what is left, between 0.75 and 1.5
};

Logarithm split_logarithm(float x, bool wide) {
    const int twos = exponent_of(x) + (digits_of(x) >= 1.5F ? 1 : 0);
    const float m = scaled(x, -twos) - 1;
    const float bend = wide ? series(m, -0.5F, 0x1.555572p-2F, -0x1.00001ap-2F, 0x1.998p-3F, -0x1.55p-3F, 0x1.274p-3F,
                                     -0x1.0c4p-3F, 0x1.b84p-4F, -0x1.92cp-5F)
                            : series(m, -0x1.008p-1F, 0x1.744p-2F, -0.25F);
    return {static_cast<float>(twos), mad(bend, m * m, m)};
}

/// sin(x - halves * pi / 2), for a difference of at most a quarter turn.
float sine_near(float x, float halves, bool wide) {
    const auto a = static_cast<float>(x - halves * (std::numbers::pi / 2));
    const float square = a * a;
    const float bend = wide ? series(square, -0x1.55554cp-3F, 0x1.110edap-7F, -0x1.9f70fp-13F, 0x1.5dc908p-19F)
                            : series(square, -0x1.5554a4p-3F, 0x1.10c2a2p-7F, -0x1.8b10a4p-13F);
    return mad(bend, a * square, a);
}

constexpr float kMostAngle = 0x1p22F;
float sign_after(float half_turns) { return static_cast<int>(half_turns) % 2 == 0 ? 1 : -1; }

struct Piece {
    float end;
    float slope;
    float intercept;
};

/// The engine's table of straight lines, at |x|. Its entries have 11 digits at most.
template <size_t Count>
float look_up(const std::array<Piece, Count>& table, float x) {
    const auto entry = [](float value) { return lane_from_bits((bits_of(value) + 0x1000) & 0xFFFFE000); };
    const Piece& piece = *std::ranges::find_if(table, [=](const Piece& each) { return std::abs(x) < each.end; });
    return mad(entry(piece.slope), std::abs(x), entry(piece.intercept));
}

constexpr auto kTanhPieces = std::to_array<Piece>({{0.5F, 0.96191406F, 0},
                                                   {1, 0.57617188F, 0.19287109F},
                                                   {1.5F, 0.28710938F, 0.48193359F},
                                                   {2, 0.096435547F, 0.76806641F},
                                                   {3, 0.0390625F, 0.8828125F},
                                                   {INFINITY, 0, 1}});
constexpr auto kGeluPieces = std::to_array<Piece>({{0.5F, 0.1928F, -0.00010443F},
                                                   {1, 0.4939F, -0.1604F},
                                                   {1.5F, 0.6188F, -0.2796F},
                                                   {2, 0.6099F, -0.2635F},
                                                   {3, 0.5402F, -0.1194F},
                                                   {INFINITY, 0.5F, 0}});
constexpr auto kSigmoidPieces =
    std::to_array<Piece>({{1, 0.2265625F, 0}, {2, 0.265625F, -0.046875F}, {INFINITY, 0, 0.5F}});

/// (e^2x - 1) / (e^2x + 1), with both halved.
float wide_tanh(float x) {
    const float size = std::min(std::abs(x), 20.0F);
    const float twos = nearest_whole(size * 2 * kLog2E);
    const float rest = mad(twos, -kLn2, 2 * size);
    const float bend = series(rest, 0.5F, 1.6666672e-1F, 4.1666802e-2F, 8.3312988e-3F, 1.3933182e-3F, 1.9741058e-4F);
    const float half = scaled(0.5F, static_cast<int>(twos));
    const float above = mad(mad(bend, rest * rest, rest), half, half - 0.5F);
    return size < 0x1p-12F ? x : std::copysign(above / (above + 1), x);
}

/// erf as a quotient of polynomials, which are longer for float32.
float rational_erf(float x, bool is_long, int steps, bool is_wormhole) {
    x = std::clamp(x, -10.0F, 10.0F);
    const float s = x * x;
    const float above = is_long ? series(s, 1.1283791F, 2.1477433e-1F, 6.2133435e-2F, 5.6230435e-3F, 6.1307044e-4F,
                                         1.7678321e-5F, 2.7384647e-8F, -2.8632063e-10F)
                                : series(s, 1.1280932F, 2.7609212e-1F, 4.5400282e-2F, 7.4481184e-4F);
    const float below = is_long ? series(s, 1, 5.2367276e-1F, 1.2961707e-1F, 1.9642571e-2F, 1.9545555e-3F,
                                         1.3179057e-4F, 1.3156344e-6F, -3.5153889e-9F, -6.7350726e-12F)
                                : series(s, 1, 5.7439188e-1F, 1.3675765e-1F, 8.2844607e-3F, 2.4813862e-5F);
    return std::clamp(above * x * inverse(below, steps, is_wormhole), -1.0F, 1.0F);
}

/// The normal distribution's share below x, to bfloat16's precision.
float narrow_share_below(float x) {
    if (x >= -3.125F) {
        return x >= 2.78125F ? 1
                             : mad(x,
                                   series(x * x, 3.9894228e-1F, -6.6361041e-2F, 9.7720051e-3F, -1.0717806e-3F,
                                          8.181216e-5F, -3.8082057e-6F, 7.9821414e-8F),
                                   0.5F);
    }
    const float tail = parabolic_exp2(mad(x * x, -kLog2E / 2, 127)) *
                       series(x, 3.0369991e-1F, 9.5413387e-2F, 1.3809984e-2F, 7.5950479e-4F);
    return (tail + 0.375F) - 0.375F;  // in the steps that 1 + erf has in float32
}

}  // namespace

float rough_exp(float x, float scale, bool clamped) {
    const float line = mad(clamped ? std::max(x, -88.5F / scale) : x, 256 * kLog2E * scale, 32500.818F);
    const float halves = 2 * std::min(std::abs(line), clamped ? 65280.0F : 32767.0F);
    const uint32_t bits = (static_cast<uint32_t>(halves) + 1) / 2 << 15;
    return bits <= kFraction ? 0 : std::copysign(lane_from_bits(bits), clamped ? 1 : line);
}

float exp(float x, Method method) { return method.approximate ? rough_exp(x, 1, true) : precise_exp(x, method.wide); }

float exp2(float x, Method method) { return method.wide ? std::exp2(x) : parabolic_exp2(x + 127); }

float log(float x, Method method) {
    if (!has_root(x)) {
        return exponent_of(x) == -127 ? -INFINITY : NAN;
    }
    const auto [twos, rest] = split_logarithm(x, method.wide);
    return mad(twos, kLn2, rest);
}

float log2(float x, Method method) {
    if (!has_root(x)) {
        return log(x, method);
    }
    const auto [twos, rest] = split_logarithm(x, method.wide);
    return twos + rest * kLog2E;
}

float log10(float x, Method method) { return log(x, method) * std::numbers::log10e_v<float>; }

float rough_log(float x) {
    return mad(static_cast<float>(exponent_of(x)), kLn2,
               series(digits_of(x), -1.4927761F, 2.1126323F, -7.2910421e-1F, 1.0968964e-1F));
}

float rough_power(float base, float exponent) {
    const float logarithm = series(digits_of(base), -0x1.952992p+0F, 0x2.4f5388p+0F, -0xd.e712ap-4F, 0x2.44734p-4F);
    const float twos = exponent * mad(logarithm, kLog2E, static_cast<float>(exponent_of(base)));
    const auto fixed = static_cast<uint32_t>((std::clamp(twos, -127.0F, 128.0F) + 127) * 0x1p23F);
    const auto rest = static_cast<float>(fixed & kFraction);
    const float digits = 1 + 0.40196114e-7F * (rest + 0xF94EE7) * (rest + 0x560E) * 0x1p-23F;
    return scaled(digits, static_cast<int>(fixed >> 23) - 127);
}

float reciprocal(float x, Method method) {
    if (!method.is_wormhole && !method.approximate) {
        return exponent_of(x) == -127 ? std::copysign(INFINITY, x) : 1 / x;
    }
    const int steps = steps_for(method);
    return inverse(x, steps, method.is_wormhole, steps == 1 ? kInverseGuessForBfloat16 : kInverseGuess);
}

float sqrt(float x, Method method) {
    if (!has_root(x)) {
        return exponent_of(x) == -127 ? std::copysign(0.0F, x) : NAN;
    }
    const float y = inverse_root(x, method.approximate);
    const float root = x * y;
    return method.approximate ? root : mad(mad(-y, root, 1), root / 2, root);
}

float rsqrt(float x, Method method) {
    if (!has_root(x)) {
        return 1 / sqrt(x, method);
    }
    const float y = inverse_root(x, method.approximate);
    return method.approximate ? y : mad(mad(-y, x * y, 1), y / 2, y);
}

float sin(float x, Method method) {
    if (std::abs(x) > kMostAngle) {
        return std::sin(x);
    }
    const float turns = nearest_whole(x * std::numbers::inv_pi_v<float>);
    return sign_after(turns) * sine_near(x, 2 * turns, method.wide);
}

float cos(float x, Method method) {
    if (std::abs(x) > kMostAngle) {
        return std::cos(x);
    }
    const float turns = nearest_whole(mad(x, std::numbers::inv_pi_v<float>, 0.5F));
    return sign_after(turns) * sine_near(x, 2 * turns - 1, method.wide);
}

float tanh(float x, Method method) {
    if (method.approximate) {
        return std::copysign(look_up(kTanhPieces, x), x);
    }
    if (method.wide) {
        return wide_tanh(x);
    }
    const float size =
        series(std::abs(x), 0, 0.99900436F, 3.0897439e-2F, -0.48906597F, 0.28191763F, -6.664902e-2F, 5.8767339e-3F);
    return std::copysign(std::min(size, 1.0F), x);
}

float sigmoid(float x, Method method) {
    return method.approximate ? std::copysign(look_up(kSigmoidPieces, x), x) + 0.5F
                              : inverse(1 + precise_exp(-x, method.wide), steps_for(method), method.is_wormhole);
}

float silu(float x, Method method) { return x * sigmoid(x, method); }

float mish(float x, Method method) {
    if (x >= 8) {
        return x;
    }
    float e = precise_exp(x, method.wide && !method.approximate);
    e = method.wide ? e : lane_from_bits((bits_of(e) + 0x8000) & 0xFFFF0000);
    return x * (e * (e + 2) * inverse(mad(e + 1, e + 1, 1), steps_for(method), method.is_wormhole));
}

float softsign(float x, Method method) {
    return x * inverse(std::abs(x) + 1, method.approximate ? 0 : 2, method.is_wormhole);
}

float gelu(float x, Method method) {
    if (method.approximate) {
        return x / 2 + look_up(kGeluPieces, x);
    }
    if (x <= -5.5425944F) {
        return 0;
    }
    if (!method.wide) {
        return x * narrow_share_below(x);
    }
    const float erf = rational_erf(x * (std::numbers::sqrt2_v<float> / 2), true, 2, method.is_wormhole);
    return x * std::max(mad(0.5F, erf, 0.5F), 0x1p-25F);
}

float erf(float x, Method method) {
    return rational_erf(x, method.for_float32, method.approximate ? 0 : 2, method.is_wormhole);
}

float erfc(float x, Method method) {
    const float a = std::min(std::abs(x), 5.0F);
    const bool is_near = a < 2.5F;
    const float above = is_near
                            ? series(a, 1.0000234F, -1.3375676F, 6.8185544e-1F, -1.5691982e-1F, 1.3746745e-2F)
                            : series(a, -2.5655238e-5F, 2.1275577e-5F, -6.6162156e-6F, 9.1439767e-7F, -4.7387182e-8F);
    const float below =
        is_near ? series(a, 1, -2.0801517e-1F, 4.3667087e-1F, -3.4568668e-3F, 2.5104774e-2F, 2.8375532e-2F)
                : series(a, 1, -1.6457209e-1F, -2.0572184e-1F, -1.3888636e-1F, 1.2677097e-1F, -2.1375392e-2F);
    const float tail = above * inverse(below, 0, method.is_wormhole);
    return x < 0 ? 2 - tail : tail;
}

float softplus(float x, Method method) {
    const float a = std::abs(x);
    if (method.for_float32) {
        return std::max(x, 0.0F) +
               (a > 5 ? std::log1p(std::exp(-a))
                      : series(a, 6.9310558e-1F, -4.9926245e-1F, 1.2186349e-1F, 5.6753783e-3F, -1.0528374e-2F,
                               2.7290175e-3F, -3.4358495e-4F, 2.1285692e-5F, -4.8245715e-7F));
    }
    return std::max(x, 0.0F) + (a > 5 ? 0
                                      : series(a, 6.9423985e-1F, -5.093242e-1F, 1.4279095e-1F, -1.3000584e-2F,
                                               -1.8627923e-3F, 5.0152968e-4F, -3.1273467e-5F));
}

float inverse_erf(float x) {
    const float logarithm = log(mad(-x, x, 1), {});
    const float middle = mad(-0.5F, logarithm, -4.3307468F);
    return std::copysign(std::sqrt(std::max(middle + std::sqrt(middle * middle - logarithm * 6.802721F), 0.0F)), x);
}

}  // namespace tilework::card_functions
