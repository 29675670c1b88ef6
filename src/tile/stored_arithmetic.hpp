#pragma once

#include "tilework/tile/bytes.hpp"
#include "tilework/tile/elementwise.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Whether a right tile's first row stands for all of its rows, and its first column for all of its columns.
struct Repeats {
    bool row;
    bool col;
};

/// Combines the first `count` Float16_b tiles of two lists into those of a third, where they lie, and gives the bits
/// that going through lanes would.
using StoredArithmetic = void (*)(TileList left, TileList right, std::byte* const* out, size_t count, Repeats repeats);

/// Null but for adding, subtracting and multiplying, in which unpacking and packing would be nearly all the work.
/// Products are `absorbing_product`'s.
StoredArithmetic stored_arithmetic_for(BinaryOpType op);

/// These work on runs of Float16_b values, a multiple of this many.
inline constexpr size_t kStoredRun = 32;

/// A routine for floats, from stored values to stored values. `out` may be an operand.
using StoredUnary = void (*)(const std::byte* values, std::byte* out, size_t count, float first, float second);
StoredUnary stored_unary_routine(UnaryOpType op);

/// The same. If `b` is null, `number` stands for it. Products are `absorbing_product`'s.
using StoredBinary = void (*)(const std::byte* a, const std::byte* b, float number, std::byte* out, size_t count);
StoredBinary stored_binary_routine(BinaryOpType op);

}  // namespace tilework

#pragma GCC visibility pop
