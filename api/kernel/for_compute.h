#pragma once

// What is precompiled for compute kernels. It can depend on no kernel's macros: see configured.h.

#include "tilework/api/kernel/common.h"
#include "tilework/api/kernel/compute/compute.h"
