#pragma once

#include "tilework/tile/lanes.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Multiplies floats, but gives +0 where either is zero, even if the other is infinite or NaN. A card's matrix engine
/// does so, and its vector engine with a 16-bit DST; models count on it to make masks. It is a `BinaryRoutine`.
void absorbing_product(const Lane* a, const Lane* b, Lane* out, size_t count);

}  // namespace tilework

#pragma GCC visibility pop
