#pragma once

#include "floats.h"
#include "tilework/triton/abi.h"

namespace tw {

/// Turns of a loop that read the same, before the program lets others run.
inline constexpr u32 kBriefWait = 32;
/// Turns after which it does so whatever they read, since it may be looking at one flag after another.
inline constexpr u32 kLongWait = 1 << 14;

/// Tells when a loop is waiting, by a hash of what each turn reads.
struct Watch {
    u64 seen;  // 0 until this turn has read something
    u64 seen_before;
    u64 repeats;
    u32 turns;  // since others last ran

    TW_INLINE void note(u64 address, u64 bits) {
        constexpr u64 kOdd = 0x9E3779B97F4A7C15;
        seen = ((seen << 7 | seen >> 57) + address) * kOdd + bits + 1;
    }

    TW_INLINE void end_turn(const TwProgram* program, u32 patience, bool is_endless) {
        if (seen == 0) {
            return;
        }
        repeats = seen == seen_before ? repeats + 1 : 0;
        seen_before = seen;
        seen = 0;
        ++turns;
        if (turns >= kLongWait || (turns >= patience && repeats >= patience)) {
            tw_triton_wait(program, is_endless && repeats >= turns ? turns : 0);
            turns = 0;
        }
    }
};

}  // namespace tw
