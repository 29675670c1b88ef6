#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tilework/card/board.hpp"

// Where a program's circular buffers go in L1, for users' programs and built-in ops alike.

#pragma GCC visibility push(default)

namespace tilework {

struct CircularBufferNeed {
    CoreRangeSet cores;
    uint64_t bytes;
};

struct PlacedBuffers {
    std::vector<uint64_t> addresses;
    uint64_t end = 0;                   // of the highest buffer; zero if there is none
    CoreRange fullest{{0, 0}, {0, 0}};  // that buffer's cores
};

void require_on_grid(std::string_view what, const CoreRangeSet& cores, const ChipSpec& chip);

/// Each buffer has one address on all its cores: the lowest that is free on every one of them. They may pass L1's end.
PlacedBuffers place_circular_buffers(std::span<const CircularBufferNeed> buffers, const ChipSpec& chip);

}  // namespace tilework

#pragma GCC visibility pop
