#pragma once

#include "tilework/triton/ir/operation.hpp"

// What a checked kernel's calls to the host are about.

namespace tilework::triton::checks {

/// Set in the mark of a lane that is wrong on every GPU. It is the highest bit, so such a mark outweighs the others.
inline constexpr uint32_t kSurelyWrong = 1U << 31;
/// Set until a masked lane meets a reduction, so that one which did no harm there is not blamed for a later one.
inline constexpr uint32_t kUnreduced = 1U << 30;

struct Site {
    /// After `Access` come the uses of a value, whose hook shows its marks. The hook of a `Hint` shows the values that
    /// break it, as i64, and that of an `Assumption` is called when it is false.
    enum class Role : uint8_t { Access, StoredValue, Address, Mask, Decision, Hint, Assumption };

    const Operation* op;
    Role role;
    /// Of a use: its marks are those of unwritten memory.
    bool is_of_unwritten = false;
    /// Of a hint.
    int64_t divisor = 0;

    // Of an access.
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
