#pragma once

#include "tilework/triton/check/flow.hpp"
#include "tilework/triton/check/sites.hpp"
#include "tilework/triton/run/listener.hpp"

namespace tilework::triton::checks {

/// Listens to one launch, and reports what it shows. All that it is given outlives it.
std::unique_ptr<LaunchListener> check_launch(const Module& module, const Flow& flow, std::span<const Site> sites,
                                             const CheckOptions& options, const Launch& launch);

}  // namespace tilework::triton::checks
