#pragma once

// Under its old include path, copy_dest_values took its destination first. This overload wins over the template.

#include "compute.h"

namespace ckernel {
TW_INLINE void copy_dest_values(uint32_t out, uint32_t in) { copy_dest_values<>(in, out); }
}  // namespace ckernel
