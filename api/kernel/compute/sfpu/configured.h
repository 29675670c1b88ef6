#pragma once

// What the SFPU's precompiled functions ask about their kernel.

#ifdef INP_FLOAT32
constexpr bool tw::is_for_float32() { return true; }
#else
constexpr bool tw::is_for_float32() { return false; }
#endif

#ifdef ARCH_BLACKHOLE
constexpr bool tw::is_blackhole() { return true; }
#else
constexpr bool tw::is_blackhole() { return false; }
#endif

constexpr bool tw::has_wide_dst() { return TILEWORK_FP32_DEST; }
constexpr bool tw::has_approx_mode() { return TILEWORK_APPROX; }
