#pragma once

// The compute API. It is precompiled, so nothing here may depend on a kernel's own macros.
//
// Many of upstream's functions take template flags that trade accuracy for speed or restate the kernel's config. Their
// number differs between releases, so they are taken as `auto...`.

#include "../engine_names.h"  // here, since some kernels include it inside a namespace
#include "buffers.h"
#include "descriptors.h"
#include "eltwise.h"
#include "llk.h"
#include "matmul.h"
#include "pack.h"
#include "sfpi/calls.h"
#include "sfpi/convert.h"
#include "sfpu/activations.h"
#include "sfpu/binary.h"
#include "sfpu/columns.h"
#include "sfpu/integers.h"
#include "sfpu/random.h"
#include "sfpu/topk.h"
#include "sfpu/two_pass.h"
#include "sfpu/unary.h"
#include "sfpu/welford.h"
#include "threads.h"
#include "tilize.h"

using namespace ckernel;
using namespace sfpi;

// One fiber plays all three threads.
#define UNPACK(...) __VA_ARGS__
#define MATH(...) __VA_ARGS__
#define PACK(...) __VA_ARGS__

// `namespace NAMESPACE { void MAIN {...} }` defines a kernel_main that the global scope sees.
inline namespace compute_kernel {}
#define NAMESPACE compute_kernel
#define MAIN kernel_main()
