#pragma once

#include <span>
#include <vector>

#include "tilework/format/data_format.hpp"

// Whole tiles in host vectors. Each tile's 1024 floats are row-major, or else in four faces.

#pragma GCC visibility push(default)

namespace tilework {

std::vector<uint32_t> pack_tiles(DataFormat format, std::span<const float> values, bool row_major);
std::vector<float> unpack_tiles(DataFormat format, std::span<const uint32_t> words, bool row_major);

}  // namespace tilework

#pragma GCC visibility pop
