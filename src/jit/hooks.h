#pragma once

// What the compiler pass and the runtime agree on, for kernels that are compiled for checking. Plain C.

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

// NOLINTBEGIN(performance-enum-size)

/// Each load or store in the code has one. It needs no call while it starts at `next` and ends by `limit`.
struct TwRun {
    uint64_t next;
    uint64_t limit;
};

enum : uint32_t {
    TW_STORES = 1,
    TW_POLLS = 2,
    TW_MAY_SIGNAL = 4,
    TW_ALIGNED = 8,  // the compiler takes its address to be
    TW_ONLY_ASKS = 16,
};

enum TwDecision : uint32_t { TW_DECIDES_BRANCH, TW_DECIDES_ADDRESS, TW_DECIDES_CALL };

/// What a kernel would need of a card's processor.
struct TwFootprint {
    uint64_t stack_bytes;
    uint64_t global_bytes;
    uint64_t uses_heap;
    uint64_t throws;
    uint64_t code_bytes;
};

// NOLINTEND(performance-enum-size)
