#pragma once

// What is precompiled for data-movement kernels. It can depend on no kernel's macros: see configured.h.

#include "tilework/api/kernel/addressing.h"
#include "tilework/api/kernel/common.h"
#include "tilework/api/kernel/dataflow.h"
#include "tilework/api/kernel/noc_commands.h"
#include "tilework/api/kernel/tensor_accessor.h"
