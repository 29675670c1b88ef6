#pragma once

#include "tilework/observe/check/finding.hpp"

#pragma GCC visibility push(default)

namespace tilework::check {

/// Receives each report that is not suppressed, besides whatever else is done with it.
using Observer = void (*)(const Finding& finding);
void set_observer(Observer observer);
void tell_observer(const Finding& finding);

}  // namespace tilework::check

#pragma GCC visibility pop
