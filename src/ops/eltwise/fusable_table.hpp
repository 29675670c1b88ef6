#pragma once

#include "tilework/tile/formula_table.hpp"

// What may run in a chain of unary ops.

// clang-format off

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

/// In the order of UnaryOpType and then of UnaryFormula, so that one number gives another.
#define TILEWORK_FUSABLE_OPS(X)                                                                                        \
    TILEWORK_UNARY_OPS(X)                                                                                              \
    TILEWORK_UNARY_FORMULAS(X)                                                                                         \
    TILEWORK_OPS_WITH_A_NUMBER(X)                                                                                      \
    TILEWORK_HAND_BUILT_OPS(X)

// clang-format on
