#pragma once

#include "tilework/tile/bytes.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {

/// Combines the first `count` Float16_b tiles of two lists into those of a third, where they lie, and gives the bits
/// that going through lanes would. With `repeats_row`, the first row of each right tile stands for all of its rows.
using StoredArithmetic = void (*)(TileList left, TileList right, std::byte* const* out, size_t count, bool repeats_row);

/// Null but for adding, subtracting and multiplying, in which unpacking and packing would be nearly all the work.
/// Products are `absorbing_product`'s.
StoredArithmetic stored_arithmetic_for(BinaryOpType op);

}  // namespace tilework
