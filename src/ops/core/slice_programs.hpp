#pragma once

#include "tilework/op/planner.hpp"

// The programs that take a part of some images into shards and put a part back. They are ops, and a convolution's
// steps.

namespace tilework {

CardProgram& add_padded_slice(Planner& card, const Tensor& images, uint64_t pixels, const Tensor& shards);
CardProgram& add_slice_write(Planner& card, const CoreRangeSet& cores, const Tensor& part, const Tensor& whole);

}  // namespace tilework
