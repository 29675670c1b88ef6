#pragma once

#include "tilework/triton/ir/operation.hpp"
#include "tilework/triton/run/arguments.hpp"

#pragma GCC visibility push(default)

namespace tilework::triton {

/// Bytes from a pointer argument's address. It is empty unless `begin` is less than `end`.
struct Reach {
    int64_t begin = INT64_MAX;
    int64_t end = INT64_MIN;

    void include(const Reach& other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
};

/// For each argument, bounds on what a launch may touch through it. They come from the ranges of the offsets alone, so
/// one that is loaded, or that a loop carries, may reach anything.
std::vector<Reach> reaches_of(const Module& module, const Operation& function, Grid grid,
                              std::span<const uint64_t> arguments);

}  // namespace tilework::triton

#pragma GCC visibility pop
