#pragma once

// The element-wise ops that are written for vectors of doubles, with the functions of doubles-inl.hpp and
// special-inl.hpp. One row gives an op its enumerator, C++ function, Python binding, docstring and formula. The tests
// fail for a row with no reference.

// clang-format off

/// X(name, TYPE, what it computes, formula of x)
#define TILEWORK_PLAIN_FORMULAS(X)                                                                                     \
    X(deg2rad, DEG2RAD, "x degrees in radians", x * (pi / 180))                                                        \
    X(digamma, DIGAMMA, "the derivative of lgamma at x", digamma(x))                                                   \
    X(erfinv, ERFINV, "the inverse error function of x", inverse_erf(x))                                               \
    X(hardmish, HARDMISH, "x * clamp(x / 2 + 1, 0, 1)", x * clamp(x / 2 + 1, 0.0, 1.0))                                \
    X(i0, I0, "the modified Bessel function of order 0 at x", bessel_i(0, x))                                          \
    X(i1, I1, "the modified Bessel function of order 1 at x", bessel_i(1, x))                                          \
    X(lgamma, LGAMMA, "log |gamma(x)|", log_gamma(x))                                                                  \
    X(multigammaln, MULTIGAMMALN, "the logarithm of the multivariate gamma function of dimension 4 at x",              \
      log_gamma(x) + log_gamma(x - 0.5) + log_gamma(x - 1) + log_gamma(x - 1.5) + 3 * std::log(pi))                    \
    X(rad2deg, RAD2DEG, "x radians in degrees", x * (180 / pi))                                                        \
    X(signbit, SIGNBIT, "1 where the sign bit of x is set, else 0", one_if(bits(x) < 0))                               \
    X(tanhshrink, TANHSHRINK, "x - tanh(x)", less_its_tanh(x))

/// X(name, TYPE, what it computes, parameter, `= default` or nothing, formula)
#define TILEWORK_ONE_PARAMETER_FORMULAS(X)                                                                             \
    X(hardshrink, HARDSHRINK, "0 where |x| <= lambd, else x", lambd, = 0.5, abs(x) <= lambd ? 0 : x)                   \
    X(polygamma, POLYGAMMA, "derivative number k of digamma at x", k, , polygamma(static_cast<int>(k[0]), x))          \
    X(softcap, SOFTCAP, "beta * tanh(x / beta)", beta, , beta * tanh(x * (1 / beta)))                                  \
    X(softshrink, SOFTSHRINK, "x moved toward zero by at most lambd", lambd, = 0.5,                                    \
      abs(x) <= lambd ? 0 : x - copysign(lambd, x))

/// X(name, TYPE, what it computes, first parameter, its default, second parameter, its default, formula)
#define TILEWORK_TWO_PARAMETER_FORMULAS(X)                                                                             \
    X(selu, SELU, "scale * elu(x, alpha)", scale, = 1.0507009873554805, alpha, = 1.6732632423543772,                   \
      scale * (x > 0 ? x : alpha * expm1(x)))                                                                          \
    X(xielu, XIELU, "x / 2 + (alpha_p * x * x where x > 0, else alpha_n * (expm1(min(x, -1e-6)) - x))",                \
      alpha_p, = 0.8, alpha_n, = 0.8,                                                                                  \
      x / 2 + (x > 0 ? alpha_p * x * x : alpha_n * (expm1(at_most(x, -1e-6)) - x)))

/// Rows of the same form, for ops whose public functions have signatures of their own.
#define TILEWORK_IRREGULAR_FORMULAS(X)                                                                                 \
    X(logit, LOGIT, "", eps, = -1.0, unused, = 0.0, log_odds(x, eps))                                                  \
    X(mac, MAC_TSS, "", factor, , addend, , x * factor + addend)                                                       \
    X(where, WHERE_TSS, "", if_true, , if_false, , x != 0 ? if_true : if_false)

#define TILEWORK_UNARY_FORMULAS(X)                                                                                     \
    TILEWORK_PLAIN_FORMULAS(X)                                                                                         \
    TILEWORK_ONE_PARAMETER_FORMULAS(X)                                                                                 \
    TILEWORK_TWO_PARAMETER_FORMULAS(X)                                                                                 \
    TILEWORK_IRREGULAR_FORMULAS(X)

/// X(name, what it computes, formula of a and b).
#define TILEWORK_BINARY_FLOAT_FORMULAS(X)                                                                              \
    X(bias_gelu, "gelu(a + b)", (a + b) * normal_cdf(a + b))                                                           \
    X(div_no_nan, "0 where b == 0, else a / b", b == 0 ? 0 : a / b)                                                    \
    X(ldexp, "a * 2 to the power b", a * exp2(b))                                                                      \
    X(logaddexp, "log(exp(a) + exp(b))", log_of_sum(a, b, 1))                                                          \
    X(logaddexp2, "log2(exp2(a) + exp2(b))", log_of_sum(a, b, ln2))                                                    \
    X(xlogy, "a * log(b), and 0 where a == 0", a == 0 && !is_nan(b) ? 0 : a * log(b))

/// The same for integers, which arrive in 64 bits and wrap to 32.
#define TILEWORK_BINARY_INTEGER_FORMULAS(X)                                                                            \
    X(gcd, "the greatest common divisor of a and b", std::gcd(a, b))                                                   \
    X(lcm, "the least common multiple of a and b", std::lcm<uint64_t, uint64_t>(std::abs(a), std::abs(b)))             \
    X(logical_left_shift, "a << b", b < 0 || b > 31 ? 0 : static_cast<uint32_t>(a) << b)                               \
    X(logical_right_shift, "a >> b, shifting zeros in", b < 0 || b > 31 ? 0 : static_cast<uint32_t>(a) >> b)

/// X(name, formula of the operands a to d and the parameters p and q), for ops that are written out by hand.
#define TILEWORK_OTHER_FORMULAS(X)                                                                                     \
    X(abs_pow, pow(abs(a), p))                                                                                         \
    X(addcdiv, a + p * b / c)                                                                                          \
    X(addcmul, a + p * b * c)                                                                                          \
    X(clamped_swiglu, at_most(a, p) * logistic(at_most(a, p)) * clamp(b, -p, p))                                       \
    X(is_close, one_if((abs(a - b) < kInf && abs(a - b) <= q + p * abs(b)) || a == b ||                                \
                       (c != 0 && is_nan(a) && is_nan(b))))                                                            \
    X(lerp, a + c * (b - a))                                                                                           \
    X(mac, a * b + c)                                                                                                  \
    X(next_after, next_toward(a, b, p, q))                                                                             \
    X(norm_slope, a == 0 ? 0 : c * copysign(pow(abs(a) / b, p - 1), a))                                                \
    X(over_squared_length, p * a / (a * a + b * b))                                                                    \
    X(prelu, a > 0 ? a : a * b)                                                                                        \
    X(situ_glu, p * tanh(a / p) * logistic(a) * q * tanh(b / q))                                                       \
    X(snake, a + squared(sin(a * b)) / c)                                                                              \
    X(times_cos, a * cos(b))                                                                                           \
    X(times_sigmoid, a * logistic(b))                                                                                  \
    X(times_sin, a * sin(b))

// clang-format on
