#pragma once

#include "tilework/triton/ir/operation.hpp"

#pragma GCC visibility push(default)

namespace tilework::triton {

/// Of regions, types and attributes within one another.
inline constexpr size_t kMaxNesting = 128;
inline constexpr int64_t kMaxTileSize = int64_t{1} << 20;
inline constexpr size_t kMaxRank = 32;

/// Throws a `Diagnostic` for the first op that breaks a rule of its dialect.
void verify(const Module& module);

}  // namespace tilework::triton

#pragma GCC visibility pop
