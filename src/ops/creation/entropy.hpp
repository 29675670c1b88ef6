#pragma once

#include <cstdint>

namespace tilework {

/// Where a draw that was given no seed starts. It differs in every call, process, forked child and rank. Under the
/// sanitizer it still differs among those, but follows from TILEWORK_SEED, so that a finding can be had again.
uint64_t unseeded_stream();

}  // namespace tilework
