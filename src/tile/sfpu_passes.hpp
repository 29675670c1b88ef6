#pragma once

#include "tilework/tile/elementwise.hpp"

namespace tilework {

/// How long a card's SFPU takes for a function, in units of the simplest. `exp`, `atan` and `erf` were measured, and
/// the rest are put with those that take about as many steps.
constexpr uint64_t sfpu_passes(UnaryOpType op) {
    switch (op) {
        using enum UnaryOpType;
        case RECIP:
        case SQRT:
        case RSQRT:
        case SOFTSIGN:
        case TANH: return 3;
        case EXP:
        case EXP2:
        case EXPM1:
        case LOG:
        case LOG2:
        case LOG10:
        case LOG1P:
        case SIN:
        case COS:
        case ATAN:
        case ELU:
        case CELU:
        case CBRT: return 5;
        case SIGMOID:
        case SILU:
        case GELU:
        case GELU_TANH:
        case TAN:
        case ASIN:
        case ACOS:
        case SINH:
        case COSH: return 8;
        case ERF:
        case ERFC:
        case MISH:
        case SOFTPLUS:
        case LOGSIGMOID:
        case ASINH:
        case ACOSH:
        case ATANH: return 12;
        default: return 1;
    }
}

}  // namespace tilework
