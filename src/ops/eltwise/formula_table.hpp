#pragma once

// The element-wise ops that have no vector routine. One row gives an op its enumerator, C++ function, Python binding,
// docstring and formula, which formulas.cpp evaluates in double precision. The tests fail for a row with no reference.

// clang-format off

/// X(name, TYPE, what it computes, formula of x)
#define TILEWORK_PLAIN_FORMULAS(X)                                                                                     \
    X(deg2rad, DEG2RAD, "x degrees in radians", x * std::numbers::pi / 180)                                            \
    X(digamma, DIGAMMA, "the derivative of lgamma at x", polygamma(0, x))                                              \
    X(erfinv, ERFINV, "the inverse error function of x", inverse_erf(x))                                               \
    X(hardmish, HARDMISH, "x * clamp(x / 2 + 1, 0, 1)", x * std::clamp(x / 2 + 1, 0.0, 1.0))                           \
    X(i0, I0, "the modified Bessel function of order 0 at x", bessel_i(0, x))                                          \
    X(i1, I1, "the modified Bessel function of order 1 at x", bessel_i(1, x))                                          \
    X(lgamma, LGAMMA, "log |gamma(x)|", log_gamma(x))                                                                  \
    X(multigammaln, MULTIGAMMALN, "the logarithm of the multivariate gamma function of dimension 4 at x",              \
      log_gamma(x) + log_gamma(x - 0.5) + log_gamma(x - 1) + log_gamma(x - 1.5) + 3 * std::log(std::numbers::pi))      \
    X(rad2deg, RAD2DEG, "x radians in degrees", x * 180 / std::numbers::pi)                                            \
    X(signbit, SIGNBIT, "1 where the sign bit of x is set, else 0", std::signbit(x) ? 1 : 0)                           \
    X(tanhshrink, TANHSHRINK, "x - tanh(x)", std::abs(x) < 1e-4 ? x * x * x / 3 : x - std::tanh(x))

/// X(name, TYPE, what it computes, parameter, `= default` or nothing, formula)
#define TILEWORK_ONE_PARAMETER_FORMULAS(X)                                                                             \
    X(hardshrink, HARDSHRINK, "0 where |x| <= lambd, else x", lambd, = 0.5, std::abs(x) <= lambd ? 0 : x)              \
    X(polygamma, POLYGAMMA, "derivative number k of digamma at x", k, , polygamma(static_cast<int>(k), x))             \
    X(softcap, SOFTCAP, "beta * tanh(x / beta)", beta, , beta * std::tanh(x / beta))                                   \
    X(softshrink, SOFTSHRINK, "x moved toward zero by at most lambd", lambd, = 0.5,                                    \
      std::abs(x) <= lambd ? 0 : x - std::copysign(lambd, x))

/// X(name, TYPE, what it computes, first parameter, its default, second parameter, its default, formula)
#define TILEWORK_TWO_PARAMETER_FORMULAS(X)                                                                             \
    X(selu, SELU, "scale * elu(x, alpha)", scale, = 1.0507009873554805, alpha, = 1.6732632423543772,                   \
      scale * (x > 0 ? x : alpha * std::expm1(x)))                                                                     \
    X(xielu, XIELU, "x / 2 + (alpha_p * x * x where x > 0, else alpha_n * (expm1(min(x, -1e-6)) - x))",                \
      alpha_p, = 0.8, alpha_n, = 0.8,                                                                                  \
      x / 2 + (x > 0 ? alpha_p * x * x : alpha_n * (std::expm1(std::min(x, -1e-6)) - x)))

/// Rows of the same form, for ops whose public functions have signatures of their own.
#define TILEWORK_IRREGULAR_FORMULAS(X)                                                                                 \
    X(logit, LOGIT, "", eps, = -1.0, unused, = 0.0, log_odds(x, eps))                                                  \
    X(mac, MAC_TSS, "", factor, , addend, , x * factor + addend)                                                       \
    X(where, WHERE_TSS, "", if_true, , if_false, , x != 0 ? if_true : if_false)

/// X(name, TYPE, BinaryOpType, whether the parameter is the left operand): binary ops with a number, for fusing.
#define TILEWORK_OPS_WITH_A_NUMBER(X)                                                                                  \
    X(add, ADD_UNARY_SFPU, ADD, false)                                                                                 \
    X(bitwise_and, BITWISE_AND, BITWISE_AND, false)                                                                    \
    X(bitwise_left_shift, LEFT_SHIFT, LEFT_SHIFT, false)                                                               \
    X(bitwise_or, BITWISE_OR, BITWISE_OR, false)                                                                       \
    X(bitwise_right_shift, RIGHT_SHIFT, RIGHT_SHIFT, false)                                                            \
    X(bitwise_xor, BITWISE_XOR, BITWISE_XOR, false)                                                                    \
    X(divide, DIV_UNARY_SFPU, DIV, false)                                                                              \
    X(eq, UNARY_EQ, EQ, false)                                                                                         \
    X(fmod, FMOD, FMOD, false)                                                                                         \
    X(ge, UNARY_GE, GE, false)                                                                                         \
    X(gt, UNARY_GT, GT, false)                                                                                         \
    X(le, UNARY_LE, LE, false)                                                                                         \
    X(lt, UNARY_LT, LT, false)                                                                                         \
    X(maximum, MAXIMUM, MAXIMUM, false)                                                                                \
    X(minimum, MINIMUM, MINIMUM, false)                                                                                \
    X(multiply, MUL_UNARY_SFPU, MUL, false)                                                                            \
    X(ne, UNARY_NE, NE, false)                                                                                         \
    X(pow, POWER, POWER, false)                                                                                        \
    X(rdiv, RDIV, DIV, true)                                                                                           \
    X(remainder, REMAINDER, REMAINDER, false)                                                                          \
    X(rpow, RPOW, POWER, true)                                                                                         \
    X(rsub, RSUB, SUB, true)                                                                                           \
    X(subtract, SUB_UNARY_SFPU, SUB, false)

/// X(name, TYPE): ops that chain.cpp builds by hand.
#define TILEWORK_HAND_BUILT_OPS(X)                                                                                     \
    X(abs, ABS_INT32)                                                                                                  \
    X(alt_complex_rotate90, ALT_COMPLEX_ROTATE90)                                                                      \
    X(bitcast, BITCAST)                                                                                                \
    X(clamp, CLAMP_TSS)                                                                                                \
    X(fill, FILL)                                                                                                      \
    X(pow, POWER_ITERATIVE)                                                                                            \
    X(prelu, PRELU_SFPU)                                                                                               \
    X(typecast, TYPECAST)

/// The ops with vector routines come first, so that both enums number them alike.
#define TILEWORK_FUSABLE_OPS(X)                                                                                        \
    TILEWORK_UNARY_OPS(X)                                                                                              \
    TILEWORK_PLAIN_FORMULAS(X)                                                                                         \
    TILEWORK_ONE_PARAMETER_FORMULAS(X)                                                                                 \
    TILEWORK_TWO_PARAMETER_FORMULAS(X)                                                                                 \
    TILEWORK_IRREGULAR_FORMULAS(X)                                                                                     \
    TILEWORK_OPS_WITH_A_NUMBER(X)                                                                                      \
    TILEWORK_HAND_BUILT_OPS(X)

/// X(name, what it computes, formula of a and b).
#define TILEWORK_BINARY_FLOAT_FORMULAS(X)                                                                              \
    X(bias_gelu, "gelu(a + b)", (a + b) * std::erfc(-(a + b) / std::numbers::sqrt2) / 2)                               \
    X(div_no_nan, "0 where b == 0, else a / b", b == 0 ? 0 : a / b)                                                    \
    X(ldexp, "a * 2 to the power b", a * std::exp2(b))                                                                 \
    X(logaddexp, "log(exp(a) + exp(b))", log_of_sum(a, b, 1))                                                          \
    X(logaddexp2, "log2(exp2(a) + exp2(b))", log_of_sum(a, b, std::numbers::ln2))                                      \
    X(xlogy, "a * log(b), and 0 where a == 0", a == 0 && !std::isnan(b) ? 0 : a * std::log(b))

/// The same for integers, which arrive in 64 bits and wrap to 32.
#define TILEWORK_BINARY_INTEGER_FORMULAS(X)                                                                            \
    X(gcd, "the greatest common divisor of a and b", std::gcd(a, b))                                                   \
    X(lcm, "the least common multiple of a and b", std::lcm<uint64_t, uint64_t>(std::abs(a), std::abs(b)))             \
    X(logical_left_shift, "a << b", b < 0 || b > 31 ? 0 : static_cast<uint32_t>(a) << b)                               \
    X(logical_right_shift, "a >> b, shifting zeros in", b < 0 || b > 31 ? 0 : static_cast<uint32_t>(a) >> b)

// clang-format on
