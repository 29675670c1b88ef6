#pragma once

#include "tilework/observe/profile/records.hpp"

namespace tilework::profile {

/// Adds up what a launch's processors do on one chip, and records it when the launch ends.
std::unique_ptr<LaunchMeter> tally_launch(Id launch, const LaunchPlan& plan);

}  // namespace tilework::profile
