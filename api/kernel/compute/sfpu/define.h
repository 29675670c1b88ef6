#pragma once

// How the SFPU library's functions are written. Float parameters arrive as their bits.

#include <tilework/tensix/compute/sfpu_abi.h>

#include "constants.h"

namespace tw {

/// Whether the kernel defines INP_FLOAT32.
constexpr bool is_for_float32();

TW_INLINE void unary(TwUnaryOp op, uint32_t dst, float first = 0, float second = 0, int mode = ckernel::RC,
                     TwApproximation approximation = TW_UNSAID) {
    tw_sfpu_function(op, approximation, dst, first, second, faces_of(mode), is_for_float32());
}

/// dst = op(dst, scalar)
TW_INLINE void with_scalar(TwBinaryOp op, TwLanes lanes, uint32_t dst, uint32_t bits, int mode = ckernel::RC) {
    tw_sfpu_scalar(op, lanes, dst, bits, false, faces_of(mode));
}

template <class T>
TW_INLINE T* lanes(uint32_t dst) {
    return reinterpret_cast<T*>(tw_dst(dst));
}

/// A tile that is about to change in a way that is not followed lane by lane. All of it then counts as written.
template <class T = float>
TW_INLINE T* rewritten(uint32_t dst) {
    tw_dst_depends(dst, TW_ON_ALL, TW_NO_TILE, TW_NO_TILE, TW_NO_TILE);
    return lanes<T>(dst);
}

TW_INLINE void depends(uint32_t out, TwDependence how, uint32_t a = TW_NO_TILE, uint32_t b = TW_NO_TILE,
                       uint32_t c = TW_NO_TILE) {
    tw_dst_depends(out, how, a, b, c);
}

/// each_lane, for a caller that has said how the result depends on the inputs.
template <class T = float, class Formula, class... Index>
TW_INLINE void fill_lanes(uint32_t out, Formula formula, Index... in) {
    using Result = decltype(formula((static_cast<void>(in), T{})...));
    static_assert(sizeof(Result) == sizeof(T));
    [&](Result* results, auto*... operands) {
        for (uint32_t i = 0; i < kTileLanes; ++i) {
            results[i] = formula(operands[i]...);
        }
    }(lanes<Result>(out), lanes<const T>(in)...);
}

/// out = formula(in...), lane by lane, on tiles of DST whose lanes are read as `T`.
template <class T = float, class Formula, class... Index>
TW_INLINE void each_lane(uint32_t out, Formula formula, Index... in) {
    depends(out, TW_ON_ALL, in...);
    fill_lanes<T>(out, formula, in...);
}

/// out = finish(op(prepare(a, b)), a, b), for formulas around one function of the element-wise table.
template <class Prepare, class Finish>
TW_INLINE void around(TwUnaryOp op, uint32_t a, uint32_t b, uint32_t out, Prepare prepare, Finish finish,
                      TwStoring storing = TW_NEAREST_AWAY) {
    depends(out, TW_ON_ALL, a, b);
    const float* left = tw_dst(a);
    const float* right = tw_dst(b);
    float* results = tw_dst(out);
    alignas(64) float inner[kTileLanes];
    for (uint32_t i = 0; i < kTileLanes; ++i) {
        inner[i] = prepare(left[i], right[i]);
    }
    tw_sfpu_map(op, inner);
    for (uint32_t i = 0; i < kTileLanes; ++i) {
        results[i] = finish(inner[i], left[i], right[i]);
    }
    tw_sfpu_stored(out, storing);
}

template <class T>
constexpr T clamped(T x, T lowest, T highest) {
    return x < lowest ? lowest : x > highest ? highest : x;
}

}  // namespace tw

/// Defines `name_tile(dst, parameters...)` as `body`, which may use the template's `Flags`, with its init and its twin
/// for the pack thread.
#define TW_SFPU(name, body, ...)                                              \
    TW_SFPU_INIT(name##_tile_init)                                            \
    TW_SFPU_INIT(name##_tile_init_pack)                                       \
    template <auto... Flags>                                                  \
    TW_INLINE void name##_tile(uint32_t dst __VA_OPT__(, ) __VA_ARGS__) {     \
        TW_NEEDS_INIT(name##_tile_init, Flags...)                             \
        body;                                                                 \
    }                                                                         \
    template <auto... Flags, class... Parameters>                             \
    TW_INLINE void name##_tile_pack(uint32_t dst, Parameters... parameters) { \
        name##_tile<Flags...>(dst | TW_PACKERS_DST, parameters...);           \
    }

/// The same, from an expression in `x`.
#define TW_SFPU_FORMULA(name, formula, ...)                            \
    TW_SFPU(name,                                                      \
            (tw::each_lane(                                            \
                 dst, [=](float x) -> float { return formula; }, dst), \
             tw_sfpu_stored(dst, TW_CUT_SHORT)),                       \
            __VA_ARGS__)

/// Defines `name(a, b, out)` as `body`, and the older `name(a, b)`, which writes to `a`.
#define TW_SFPU_BINARY(name, body)                              \
    TW_SFPU_INIT(name##_init)                                   \
    template <auto... Flags>                                    \
    TW_INLINE void name(uint32_t a, uint32_t b, uint32_t out) { \
        TW_NEEDS_INIT(name##_init)                              \
        body;                                                   \
    }                                                           \
    template <auto... Flags>                                    \
    TW_INLINE void name(uint32_t a, uint32_t b) {               \
        name<Flags...>(a, b, a);                                \
    }

#define TW_SFPU_BINARY_ROW(name, OP, lanes) \
    TW_SFPU_BINARY(name, tw_sfpu_binary(TW_BINARY_##OP, lanes, a, b, out, TW_ALL_FACES))
