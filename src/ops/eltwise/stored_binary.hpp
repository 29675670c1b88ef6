#pragma once

#include <span>

#include "tilework/memory/pages.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {

/// Adds, subtracts or multiplies two tensors of bfloat16 tiles where they lie, one of which may be broadcast. Does
/// nothing and gives false for other ops and tensors, or if it would not gain.
bool combine_stored(BinaryOpType op, std::span<const Pages> inputs, const Pages& out);

}  // namespace tilework
