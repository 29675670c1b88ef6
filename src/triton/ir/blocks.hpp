#pragma once

#include "tilework/triton/ir/operation.hpp"

namespace tilework::triton {

/// The block that defines a value.
inline Block* block_of(const Value* value) { return value->definer != nullptr ? value->definer->parent : value->owner; }

/// Those of its last op.
std::span<const Successor> successors_of(const Block& block);

/// Each block comes after those that dominate it. Blocks that cannot be reached are left out.
std::vector<Block*> reachable_blocks(Region& region);
std::vector<const Block*> reachable_blocks(const Region& region);

}  // namespace tilework::triton
