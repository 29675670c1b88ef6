#pragma once

#include "tilework/format/data_format.hpp"
#include "tilework/tile/lanes.hpp"

namespace tilework {

/// A card's typecast, in place. Floats are cut toward zero and saturate, with NaN as the highest value, and the 32-bit
/// integers exchange their bits. UInt16 differs in rounding floats, halves away from zero. Bytes differ in wrapping.
/// Lanes that become floats keep fp32's precision.
void cast_lanes(Lane* lanes, size_t count, LaneKind from, DataFormat to);

/// The same by upstream's host library, where UInt16 cuts and wraps too, though a negative float gives 0.
void cast_lanes_on_host(Lane* lanes, size_t count, LaneKind from, DataFormat to);

}  // namespace tilework
