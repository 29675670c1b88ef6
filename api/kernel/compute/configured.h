#pragma once

// What the kernel's ComputeConfig decides.

#define UCK_CHLKC_UNPACK
#define UCK_CHLKC_MATH
#define UCK_CHLKC_PACK

#ifndef DST_ACCUM_MODE  // some of upstream's ops define it
constexpr bool DST_ACCUM_MODE = TILEWORK_FP32_DEST;
#endif
constexpr bool APPROX = TILEWORK_APPROX;
constexpr ckernel::MathFidelity MATH_FIDELITY = static_cast<ckernel::MathFidelity>(TILEWORK_FIDELITY);
#define DST_SYNC_MODE (TILEWORK_FULL_SYNC ? ::ckernel::DstSync::SyncFull : ::ckernel::DstSync::SyncHalf)

#include "sfpu/configured.h"
