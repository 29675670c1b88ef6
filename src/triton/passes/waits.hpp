#pragma once

#include "tilework/triton/ir/operation.hpp"

namespace tilework::triton {

/// Marks the loops in which a program may be waiting for another, and the reads by which it would learn of it. A loop
/// of blocks is marked at the branch that leads back.
void mark_waits(Module& module);

inline constexpr const char* kWaitMark = "tilework.may_wait";

inline bool may_wait(const Operation& op) { return op.attributes.contains(kWaitMark); }

}  // namespace tilework::triton
