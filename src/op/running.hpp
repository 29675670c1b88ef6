#pragma once

#include "tilework/op/plan.hpp"

namespace tilework {

/// Runs a planned op on one of its chips. The places that `memory` takes are those of the operands, and then of the
/// results.
void run_on_chip(const OpPlan& plan, MeshDevice& device, ChipRange chips, uint32_t chip,
                 FunctionRef<std::byte*(uint32_t chip, size_t place)> memory);

/// Runs an op whose tensors are all on the host, on each of their shards.
Tensors run_on_host(const AnyOp& op, uint32_t shards);

}  // namespace tilework
