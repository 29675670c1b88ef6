#pragma once

#include "tilework/op/op.hpp"

namespace tilework {

/// Along each axis of the mesh, a result is cut as the first operand that is cut there. Null if none came from a
/// mapper.
std::shared_ptr<const Spread> spread_of_results(const AnyOp& op, std::span<const Tensor* const> operands);

}  // namespace tilework
