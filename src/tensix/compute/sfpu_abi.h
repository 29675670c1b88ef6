#pragma once

// The vector engine's calls whose results depend on a card's methods. Under `fast` numerics all are accurate.

#include "tilework/tensix/compute/abi.h"

// NOLINTBEGIN(performance-enum-size)

/// What a function's own flag says.
enum TwApproximation : uint32_t { TW_UNSAID, TW_PRECISE, TW_APPROXIMATE };
/// How a result is fitted to a 16-bit DST.
enum TwStoring : uint32_t { TW_CUT_SHORT, TW_NEAREST_AWAY, TW_NEAREST_EVEN };

// NOLINTEND(performance-enum-size)

/// As `tw_sfpu_unary` on floats. `for_float32` is whether the kernel defines INP_FLOAT32.
TW_CALL void tw_sfpu_function(TwUnaryOp op, TwApproximation approximation, uint32_t dst, float first, float second,
                              uint32_t faces, uint32_t for_float32);
/// exp(scale * x), which a card approximates if it is `rough`, and then limits to what it can do if `clamped`.
TW_CALL void tw_sfpu_exp(uint32_t dst, float scale, uint32_t rough, uint32_t clamped, uint32_t faces);
/// As `tw_sfpu_binary` on floats, rounded to nearest even.
TW_CALL void tw_sfpu_binary_rounded(TwBinaryOp op, uint32_t a, uint32_t b, uint32_t out);
/// out = a * log(b)
TW_CALL void tw_sfpu_times_log(uint32_t a, uint32_t b, uint32_t out);
/// Comes after a kernel has filled `dst` with floats through `tw_dst`.
TW_CALL void tw_sfpu_stored(uint32_t dst, TwStoring storing);
