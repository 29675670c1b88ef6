#pragma once

#include "tilework/ops/reduction/card_steps.hpp"

namespace tilework {

/// The result of one of a card's reducing programs. If it is sharded, it is spread anew over the cores that `memory`
/// names, or else over the input's.
Tensor reduced_result(Planner& card, const Tensor& input, const OutputSpec& spec, const MemoryConfig& memory);

}  // namespace tilework
