#pragma once

#include <cstdint>

// DST as the vector engine sees it: vectors of 32 lanes, counted from the first tile's first.

namespace tilework::compute {

struct Engine;

void load_vector(Engine& engine, uint32_t vector, void* lanes);
/// A card's 16-bit DST cuts floats short.
void store_vector(Engine& engine, uint32_t vector, const void* lanes, bool are_floats);

}  // namespace tilework::compute
