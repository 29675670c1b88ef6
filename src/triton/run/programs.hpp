#pragma once

#include "tilework/triton/run/image.hpp"

namespace tilework::triton {

/// How many programs can have begun and not ended.
uint64_t most_programs_at_once(const Image& image);

/// Checks the arguments, and runs every program of the grid.
void run_programs(const Image& image, const Launch& launch);

}  // namespace tilework::triton
