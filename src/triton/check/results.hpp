#pragma once

#include <optional>
#include <span>
#include <string>

#include "tilework/triton/ir/type.hpp"

#pragma GCC visibility push(default)

namespace tilework::triton::checks {

/// Says how two launches that began from `before` have left an array differently, by more than the order of sums could.
/// Gives nothing if they have not, or if one has filled far more of it, as with a partial result for each block.
std::optional<std::string> difference_between(std::span<const std::byte> first, std::span<const std::byte> second,
                                              std::span<const std::byte> before, const Type& element);

}  // namespace tilework::triton::checks

#pragma GCC visibility pop
