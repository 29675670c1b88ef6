#pragma once

#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace tilework {

/// The instruction sets that this build and this CPU both have, best first.
std::vector<std::string> simd_targets();

/// The one in use: the best, unless `use_simd_target` chose another.
std::string simd_target();

bool uses_avx512();

/// For sizing blocks, so kept between 512 KiB and 1 MiB. No result may depend on it.
size_t second_level_cache_bytes();

/// For tests; no op may be running.
void use_simd_target(const std::string& name);

}  // namespace tilework

#pragma GCC visibility pop
