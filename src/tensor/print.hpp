#pragma once

#include <optional>
#include <string>

#include "tilework/base/api.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// `profile` is "short" (two items at each end of a dimension), "full" or "empty". With no `scientific`, the values
/// decide.
void set_print_options(const std::string& profile, std::optional<bool> scientific, std::optional<int> precision);

}  // namespace tilework

#pragma GCC visibility pop
