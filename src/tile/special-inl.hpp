// Special functions over vectors of doubles, on the terms of doubles-inl.hpp. Compiled once per SIMD target.

#if defined(TILEWORK_TILE_SPECIAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWORK_TILE_SPECIAL_INL
#undef TILEWORK_TILE_SPECIAL_INL
#else
#define TILEWORK_TILE_SPECIAL_INL
#endif

#include <array>

#include "tilework/tile/doubles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE::wide {

/// The standard normal distribution's share below x.
HWY_INLINE Doubles normal_cdf(Doubles x) {
    // erfc(z) e^(z^2) / t over z in [0, 27].
    const Doubles t = 1 / mul_add(abs(x), all(0.4 / sqrt2), all(1));
    const Doubles tail = 0.5 * t * exp(-0.5 * x * x) *
                         polynomial(t, -0.014483882112427567, 0.1157675574503817, -0.3965065465012983,
                                    0.7440937659227016, -0.8169846441626739, 0.5560510016095873, -0.309180506858789,
                                    0.12587614331480165, 0.03858029152035649, 0.12691087286306793, 0.17085071661318724,
                                    0.20767607736958066, 0.22567326684778885, 0.22567588612304446);
    return x < 0 ? tail : 1 - tail;
}

inline HWY_MAYBE_UNUSED Doubles inverse_erf(Doubles y) {
    // erfinv(y) / y is smooth in this over [0, 5], and in its root from there to the last float below 1.
    const Doubles w = -log(1 - y * y);
    Doubles ratio = polynomial(w - 2.5, 1.2346577114502573e-10, 4.340626803853993e-10, -1.0861761271594343e-08,
                               1.650364404121373e-08, 4.786897084558858e-07, -3.426266209734268e-06,
                               -4.996000110143956e-06, 0.0002182641252155226, -0.0012527079573557702,
                               -0.004177325080457763, 0.24664027674858424, 1.5014093517481764);
    if (any(w > 5)) {
        const Doubles far =
            polynomial(sqrt(w) - 3, 1.0847820981066112e-05, -2.7011121382679467e-05, -3.061949055391354e-05,
                       0.00020485702017231938, -0.0002930511414069868, -0.00014731048133294821, 0.0014868109704312183,
                       -0.003559334518296714, 0.005684730167820234, -0.007643742649139147, 0.009445547436959197,
                       1.0016752748168056, 2.8329767984874894);
        ratio = w > 5 ? far : ratio;
    }
    return y * ratio;
}

/// The modified Bessel function of the first kind, of order 0 or 1, from its series.
inline HWY_MAYBE_UNUSED Doubles bessel_i(int order, Doubles x) {
    x = clamp(x, -100.0, 100.0);  // a float overflows before that
    Doubles term = order == 0 ? (is_nan(x) ? x : all(1)) : 0.5 * x;
    Doubles sum = term;
    for (int k = 1; any(abs(term) > 0); ++k) {
        term *= x * x * (0.25 / (k * (k + order)));
        sum += term;
        term = only_if(abs(term) > abs(sum) * 1e-10, term);
    }
    return sum;
}

/// x (x + 1) ... (x + 9) and its derivative, by which the gamma functions reach where their asymptotic series hold.
struct RisingProduct {
    static constexpr int kFactors = 10;

    explicit HWY_INLINE RisingProduct(Doubles x) : value(all(1)), slope(all(0)) {
        // The outermost two factors make x (x + 9), and each pair within them a constant more.
        const Doubles outer = x * (x + (kFactors - 1));
#pragma GCC unroll 5
        for (int i = 0; i < kFactors / 2; ++i) {
            const Doubles pair = outer + static_cast<double>(i * (kFactors - 1 - i));
            slope = mul_add(slope, pair, value);
            value *= pair;
        }
        slope *= 2 * x + (kFactors - 1);
    }

    Doubles value;
    Doubles slope;
};

/// log |gamma(x)|.
inline HWY_MAYBE_UNUSED Doubles log_gamma(Doubles x) {
    const Doubles positive = x < 0 ? 1 - x : x;
    const Bits is_small = positive < RisingProduct::kFactors;
    const Doubles z = is_small ? positive + RisingProduct::kFactors : positive;
    const Doubles inverse = 1 / z;
    const Doubles series = inverse * polynomial(inverse * inverse, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260,
                                                -1.0 / 360, 1.0 / 12);
    const Doubles product = is_small ? RisingProduct(positive).value : all(1);
    Doubles result = (z - 0.5) * log(z) - z + series - log(product * (std::numbers::inv_sqrtpi / sqrt2));
    if (any(x < 0)) {
        const Doubles reflected = x == floor(x) ? all(kInf) : -log(abs(sin_cos_of_half_turns(x).sin) / pi) - result;
        result = x < 0 ? reflected : result;
    }
    return x == 1 || x == 2 ? all(0) : abs(x) == kInf ? all(kInf) : result;
}

inline HWY_MAYBE_UNUSED Doubles digamma(Doubles x) {
    const Doubles positive = x < 0 ? 1 - x : x;
    const Bits is_small = positive < RisingProduct::kFactors;
    const Doubles z = is_small ? positive + RisingProduct::kFactors : positive;
    const Doubles inverse = 1 / z;
    const Doubles square = inverse * inverse;
    const RisingProduct product(positive);
    Doubles result =
        log(z) - 0.5 * inverse -
        square * polynomial(square, -691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12) -
        only_if(is_small, product.slope / product.value);
    if (any(x < 0)) {
        const SinCos turn = sin_cos_of_half_turns(x);
        result = x < 0 ? (x == floor(x) ? all(kNan) : result - pi * turn.cos / turn.sin) : result;
    }
    return x == 0 ? -1 / x : result;
}

/// The derivatives of digamma, which is order 0.
inline HWY_MAYBE_UNUSED Doubles polygamma(int order, Doubles x) {
    if (order == 0) {
        return digamma(x);
    }
    const auto to_the_order = [order](Doubles base) HWY_ATTR {
        Doubles power = base;
        for (int i = 1; i < order; ++i) {
            power *= base;
        }
        return power;
    };
    // The recurrence moves x up to where the asymptotic series holds.
    x = x < -1e4 ? all(kNan) : x;
    Doubles sum = all(0);
    for (const double far = 7 + order; any(x < far); x = x < far ? x + 1 : x) {
        const Doubles inverse = 1 / x;
        sum += only_if(x < far, to_the_order(inverse) * inverse);
    }
    const Doubles inverse = 1 / x;
    Doubles series = 1.0 / order + 0.5 * inverse;
    Doubles term = all(1.0 / order);
    constexpr std::array kBernoulli{1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730};
#pragma GCC unroll 6
    for (int k = 0; k < std::ssize(kBernoulli); ++k) {
        term *= inverse * inverse * ((order + 2 * k) * (order + 2 * k + 1) * (1.0 / ((2 * k + 1) * (2 * k + 2))));
        series += kBernoulli[k] * term;
    }
    double factorial = order % 2 == 0 ? -1 : 1;
    for (int i = 2; i <= order; ++i) {
        factorial *= i;
    }
    return factorial * mul_add(to_the_order(inverse), series, sum);
}

}  // namespace tilework::HWY_NAMESPACE::wide
HWY_AFTER_NAMESPACE();

#endif
