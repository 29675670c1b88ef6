#pragma once

#include <vector>

#include "tilework/runtime/hosts/distributed_context.hpp"

#pragma GCC visibility push(default)

namespace tilework::hosts {

/// Everything that the launcher started. TT_RUN_SUBCONTEXT_ID divides it into parts, each a world to its own ranks.
struct Job {
    multihost::ContextPtr everyone;
    std::optional<int> own_part;
    /// Each part's ranks in `everyone`.
    std::vector<std::vector<int>> parts;
};

/// Joins it if need be.
const Job& job();

/// The plug-in that links MPI. Throws, saying what to install, if it cannot be loaded.
void* load_mpi();

}  // namespace tilework::hosts

#pragma GCC visibility pop
