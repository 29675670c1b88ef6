#pragma once

#include "tilework/api/2024/metalium.hpp"
// It needs the old bfloat16.
#include "tilework/api/metalium/matmul_blocking.hpp"
