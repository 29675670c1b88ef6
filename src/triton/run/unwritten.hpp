#pragma once

#include <cstddef>
#include <span>

#include "tilework/triton/run/arguments.hpp"

// Memory that nothing has written is known by a pattern in it, so a write by any library counts with no hook in it.
// For floats of 16 bits and more the pattern is a NaN that no arithmetic makes.

#pragma GCC visibility push(default)

namespace tilework::triton {

void mark_unwritten(std::span<std::byte> memory, bool holds_wide_floats);

/// Of the aligned value at that address. A narrower integer than 32 bits is judged by all of its 8-byte word.
bool is_unwritten(uint64_t address, const Type& element);

/// Whether any value may be.
bool has_unwritten(Extent extent, const Type& element);

}  // namespace tilework::triton

#pragma GCC visibility pop
