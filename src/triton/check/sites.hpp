#pragma once

#include "tilework/triton/ir/operation.hpp"

// What the added hooks tell a launch's check.

namespace tilework::triton::checks {

/// An op that a hook stands before. The hook's first operand is the site's index.
struct Site {
    /// An `Access` hook has the operands below, and gives how many elements to move the pointer by. The others have
    /// one more operand, which is the mark of the masked lanes in what they name.
    enum class Role : uint8_t { Access, StoredValue, Address, Mask, Decision };
    enum Operand : uint8_t { kPointer = 1, kIsOn, kOrigin, kExactPointer, kFirstOverflow, kStoredBits };

    const Operation* op;
    Role role;
    uint32_t bytes = 0;
    bool writes = false;
    bool is_atomic = false;
    bool is_volatile = false;
    /// It could be how a program waits.
    bool polls = false;
    bool acquires = false;
    bool releases = false;
};

}  // namespace tilework::triton::checks
