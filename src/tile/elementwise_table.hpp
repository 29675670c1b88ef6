#pragma once

// One row gives an element-wise op its enumerator, C++ function, Python binding and docstring, and names the routine
// that computes it. The tests fail for a row that has no reference.

// clang-format off

/// X(name, TYPE, what it computes)
#define TILEWORK_PLAIN_UNARY_OPS(X)                                           \
    X(abs, ABS, "|x|")                                                        \
    X(acos, ACOS, "the arc cosine of x")                                      \
    X(acosh, ACOSH, "the inverse hyperbolic cosine of x")                     \
    X(asin, ASIN, "the arc sine of x")                                        \
    X(asinh, ASINH, "the inverse hyperbolic sine of x")                       \
    X(atan, ATAN, "the arc tangent of x")                                     \
    X(atanh, ATANH, "the inverse hyperbolic tangent of x")                    \
    X(bitwise_not, BITWISE_NOT, "~x")                                         \
    X(cbrt, CBRT, "the cube root of x")                                       \
    X(ceil, CEIL, "x rounded up")                                             \
    X(cos, COS, "the cosine of x")                                            \
    X(cosh, COSH, "the hyperbolic cosine of x")                               \
    X(eqz, EQZ, "1 where x == 0, else 0")                                     \
    X(erfc, ERFC, "1 - erf(x)")                                               \
    X(exp2, EXP2, "2 to the power x")                                         \
    X(expm1, EXPM1, "exp(x) - 1")                                             \
    X(floor, FLOOR, "x rounded down")                                         \
    X(frac, FRAC, "x - trunc(x)")                                             \
    X(gez, GEZ, "1 where x >= 0, else 0")                                     \
    X(gtz, GTZ, "1 where x > 0, else 0")                                      \
    X(hardsigmoid, HARDSIGMOID, "clamp(x / 6 + 1 / 2, 0, 1)")                 \
    X(hardswish, HARDSWISH, "x * hardsigmoid(x)")                             \
    X(identity, IDENTITY, "x")                                                \
    X(isfinite, ISFINITE, "1 where x is finite, else 0")                      \
    X(isinf, ISINF, "1 where x is infinite, else 0")                          \
    X(isnan, ISNAN, "1 where x is NaN, else 0")                               \
    X(isneginf, ISNEGINF, "1 where x is minus infinity, else 0")              \
    X(isposinf, ISPOSINF, "1 where x is plus infinity, else 0")               \
    X(lez, LEZ, "1 where x <= 0, else 0")                                     \
    X(log_sigmoid, LOGSIGMOID, "log(sigmoid(x))")                             \
    X(logical_not, LOGICAL_NOT_UNARY, "1 where x == 0, else 0")               \
    X(ltz, LTZ, "1 where x < 0, else 0")                                      \
    X(neg, NEG, "-x")                                                         \
    X(nez, NEZ, "1 where x != 0, else 0")                                     \
    X(reciprocal, RECIP, "1 / x")                                             \
    X(relu, RELU, "max(x, 0)")                                                \
    X(relu6, RELU6, "clamp(x, 0, 6)")                                         \
    X(sigmoid, SIGMOID, "1 / (1 + exp(-x))")                                  \
    X(sign, SIGN, "-1, 0 or 1, by the sign of x")                             \
    X(silu, SILU, "x * sigmoid(x)")                                           \
    X(sin, SIN, "the sine of x")                                              \
    X(sinh, SINH, "the hyperbolic sine of x")                                 \
    X(softsign, SOFTSIGN, "x / (1 + |x|)")                                    \
    X(square, SQUARE, "x * x")                                                \
    X(tan, TAN, "the tangent of x")                                           \
    X(trunc, TRUNC, "x rounded toward zero")

/// The same, for ops that take `fast_and_approximate_mode`. It matters only under card numerics.
#define TILEWORK_APPROXIMABLE_UNARY_OPS(X)                                    \
    X(erf, ERF, "the error function of x")                                    \
    X(exp, EXP, "e to the power x")                                           \
    X(log, LOG, "the natural logarithm of x")                                 \
    X(log10, LOG10, "the base-10 logarithm of x")                             \
    X(log1p, LOG1P, "log(1 + x)")                                             \
    X(log2, LOG2, "the base-2 logarithm of x")                                \
    X(mish, MISH, "x * tanh(softplus(x))")                                    \
    X(rsqrt, RSQRT, "1 / sqrt(x)")                                            \
    X(sqrt, SQRT, "the square root of x")

/// X(name, TYPE, what it computes, parameter, `= default` or nothing)
#define TILEWORK_ONE_PARAMETER_UNARY_OPS(X)                                                              \
    X(celu, CELU, "x where x > 0, else alpha * (exp(x / alpha) - 1)", alpha, = 1.0F)                     \
    X(elu, ELU, "x where x > 0, else alpha * (exp(x) - 1)", alpha, = 1.0F)                               \
    X(heaviside, HEAVISIDE, "0 where x < 0, 1 where x > 0, else value", value, )                         \
    X(leaky_relu, LEAKY_RELU, "x where x > 0, else negative_slope * x", negative_slope, )                \
    X(relu_max, RELU_MAX, "relu(min(x, upper_limit))", upper_limit, )                                    \
    X(relu_min, RELU_MIN, "max(x, lower_limit)", lower_limit, )

/// X(name, TYPE, what it computes, first parameter, its default, second parameter, its default)
#define TILEWORK_TWO_PARAMETER_UNARY_OPS(X)                                                              \
    X(hardtanh, HARDTANH, "clamp(x, min_val, max_val)", min_val, = -1.0F, max_val, = 1.0F)               \
    X(softplus, SOFTPLUS, "log(1 + exp(beta * x)) / beta, or x where beta * x > threshold",              \
      beta, = 1.0F, threshold, = 20.0F)                                                                  \
    X(threshold, THRESHOLD, "x where x > threshold, else value", threshold, , value, )

/// Ops whose public functions have signatures of their own.
#define TILEWORK_IRREGULAR_UNARY_OPS(X)                                       \
    X(gelu, GELU, "x times the normal distribution's share below x")          \
    X(gelu_tanh, GELU_TANH, "gelu by its tanh formula")                       \
    X(round, ROUND, "x rounded to a number of decimals, ties to even")        \
    X(tanh, TANH, "the hyperbolic tangent of x")

#define TILEWORK_UNARY_OPS(X)           \
    TILEWORK_PLAIN_UNARY_OPS(X)         \
    TILEWORK_APPROXIMABLE_UNARY_OPS(X)  \
    TILEWORK_ONE_PARAMETER_UNARY_OPS(X) \
    TILEWORK_TWO_PARAMETER_UNARY_OPS(X) \
    TILEWORK_IRREGULAR_UNARY_OPS(X)

/// X(name, TYPE, what it computes).
#define TILEWORK_REGULAR_BINARY_OPS(X)                                        \
    X(add, ADD, "a + b")                                                      \
    X(atan2, ATAN2, "the angle of the point (b, a)")                          \
    X(bitwise_and, BITWISE_AND, "a & b")                                      \
    X(bitwise_left_shift, LEFT_SHIFT, "a << b")                               \
    X(bitwise_or, BITWISE_OR, "a | b")                                        \
    X(bitwise_right_shift, RIGHT_SHIFT, "a >> b")                             \
    X(bitwise_xor, BITWISE_XOR, "a ^ b")                                      \
    X(eq, EQ, "1 where a == b, else 0")                                       \
    X(floor_div, DIV_FLOOR, "floor(a / b)")                                   \
    X(fmod, FMOD, "the remainder of a / b, with the sign of a")               \
    X(ge, GE, "1 where a >= b, else 0")                                       \
    X(gt, GT, "1 where a > b, else 0")                                        \
    X(hypot, HYPOT, "sqrt(a * a + b * b)")                                    \
    X(le, LE, "1 where a <= b, else 0")                                       \
    X(logical_and, LOGICAL_AND, "1 where both a and b are non-zero, else 0")  \
    X(logical_or, LOGICAL_OR, "1 where a or b is non-zero, else 0")           \
    X(logical_xor, LOGICAL_XOR, "1 where just one is non-zero, else 0")       \
    X(lt, LT, "1 where a < b, else 0")                                        \
    X(maximum, MAXIMUM, "the larger of a and b")                              \
    X(minimum, MINIMUM, "the smaller of a and b")                             \
    X(multiply, MUL, "a * b")                                                 \
    X(ne, NE, "1 where a != b, else 0")                                       \
    X(remainder, REMAINDER, "the remainder of a / b, with the sign of b")     \
    X(rsub, RSUB, "b - a")                                                    \
    X(squared_difference, SQUARED_DIFFERENCE, "(a - b) * (a - b)")            \
    X(subtract, SUB, "a - b")

#define TILEWORK_IRREGULAR_BINARY_OPS(X)                                      \
    X(divide, DIV, "a / b")                                                   \
    X(pow, POWER, "a to the power b")                                         \
    X(trunc_div, DIV_TRUNC, "trunc(a / b)")

#define TILEWORK_BINARY_OPS(X)     \
    TILEWORK_REGULAR_BINARY_OPS(X) \
    TILEWORK_IRREGULAR_BINARY_OPS(X)

// clang-format on
