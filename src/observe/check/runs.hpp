#pragma once

#include "tilework/observe/check/spool.hpp"

#pragma GCC visibility push(default)

namespace tilework::check {

/// What two runs of one process, with different seeds, show.
struct Comparison {
    std::optional<Finding> finding;
    /// The step from which nothing can be said, because the host gave the runs different inputs.
    std::optional<Step> diverged;
};

Comparison compare_runs(std::span<const Step> first, uint64_t first_seed, std::span<const Step> second,
                        uint64_t second_seed);

}  // namespace tilework::check

#pragma GCC visibility pop
