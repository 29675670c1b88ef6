#pragma once

#include <span>

#include "tilework/memory/pages.hpp"

// The copies between heads side by side in one matrix, and a matrix for each head. Heads may have any size.

namespace tilework {

/// Where heads lie among a row's: from `first` on, `run` together, and then again every `period`.
struct HeadOrder {
    uint32_t first;
    uint32_t run = 1;
    uint32_t period = 1;
};

/// Fills `out`: [B, heads, S, head size], or with the last two swapped.
void copy_heads(const Pages& in, HeadOrder order, const Pages& out, bool transposes);

/// Fills `out` from the heads of each part in turn. They have one shape, [B, heads, S, head size].
void join_heads(std::span<const Pages> parts, const Pages& out);

}  // namespace tilework
