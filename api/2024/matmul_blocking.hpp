#pragma once

#include "tilework/api/2024/metalium.hpp"
// It needs the old bfloat16.
// clang-format off
#include "tilework/api/2024/leave.hpp"
#include "tilework/api/metalium/matmul_blocking.hpp"
#include "tilework/api/2024/enter.hpp"
// clang-format on
