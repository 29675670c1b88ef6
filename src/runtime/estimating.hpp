#pragma once

#include "tilework/observe/estimate/collector.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Gives a mesh that has just opened the listeners of a dry run, and of the estimates that have begun.
void estimate_if_asked(MeshDevice& mesh);

/// Covers every device, open or opened later, until it is ended. Several may be under way.
std::shared_ptr<estimate::Estimate> begin_estimate();
void end_estimate(const estimate::Estimate& estimate);

}  // namespace tilework

#pragma GCC visibility pop
