#pragma once

// Activations that have parameters of their own, or no row in the element-wise table.

#include "unary.h"

namespace ckernel {

TW_SFPU(hardtanh, tw::unary(TW_UNARY_HARDTANH, dst, tw::float_of(lowest), tw::float_of(highest)), uint32_t lowest,
        uint32_t highest)
TW_SFPU(clamp, hardtanh_tile(dst, lowest, highest), uint32_t lowest, uint32_t highest)
TW_SFPU(threshold, tw::unary(TW_UNARY_THRESHOLD, dst, tw::float_of(limit), tw::float_of(value)), uint32_t limit,
        uint32_t value)
TW_SFPU(softplus, tw::unary(TW_UNARY_SOFTPLUS, dst, tw::float_of(beta), tw::float_of(limit)), uint32_t beta,
        uint32_t /*reciprocal*/, uint32_t limit)

TW_SFPU_FORMULA(hardmish, x* tw::clamped(x / 2 + 1, 0.0F, 1.0F))
TW_SFPU_FORMULA(hardshrink, __builtin_fabsf(x) <= tw::float_of(lambda) ? 0 : x, uint32_t lambda)
TW_SFPU_FORMULA(softshrink, x - tw::clamped(x, -tw::float_of(lambda), tw::float_of(lambda)), uint32_t lambda)

/// Defines `name_tile` as `formula`, in which `y` is the table's `OP` of `inner`.
#define TW_AROUND(name, OP, inner, formula, ...)                                     \
    TW_SFPU(name,                                                                    \
            tw::around(                                                              \
                TW_UNARY_##OP, dst, dst, dst, [=](float x, float) { return inner; }, \
                [=](float y, [[maybe_unused]] float x, float) { return formula; }),  \
            __VA_ARGS__)

TW_AROUND(selu, ELU, x, (x > 0 ? y : y * tw::float_of(alpha)) * tw::float_of(scale), uint32_t scale, uint32_t alpha)
TW_AROUND(softcap, TANH, x* tw::float_of(reciprocal), y* tw::float_of(beta), uint32_t beta, uint32_t reciprocal)
TW_AROUND(tanhshrink, TANH, x, x - y)
TW_AROUND(tanh_derivative, COSH, x, 1 / (y * y))
TW_AROUND(xielu, EXPM1, x, x / 2 + (x > 0 ? tw::float_of(alpha_p) * x * x : tw::float_of(alpha_n) * (y - x)),
          uint32_t alpha_p, uint32_t alpha_n)
#undef TW_AROUND

TW_SFPU_INIT(gelu_derivative_tile_init)
template <auto...>
TW_INLINE void gelu_derivative_tile(uint32_t dst) {
    constexpr float kRootHalf = 0.7071067812F;
    constexpr float kPeakDensity = 0.3989422804F;
    tw::around(
        TW_UNARY_ERFC, dst, dst, dst, [](float x, float) { return -x * kRootHalf; },
        [](float tail, float x, float) { return tail / 2 + x * kPeakDensity * __builtin_expf(-x * x / 2); });
}

}  // namespace ckernel
