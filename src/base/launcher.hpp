#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tilework {

/// What mpirun, srun or another launcher says in the environment about this process.
struct Launch {
    /// As the launcher wrote it; empty if it did not.
    std::string rank;
    /// PMIx tells the number only to MPI.
    std::optional<uint64_t> ranks;
    /// The ranks on this machine, and the CPUs that they share if each may be bound to a part of them.
    uint64_t local_ranks = 1;
    std::optional<uint64_t> local_cpus{};
    /// False where srun gives its tasks no way to find each other.
    bool has_pmi = true;
    bool is_by_mpirun = false;
};

/// Nothing for a plain process, inside a Slurm allocation or not. Throws on a count that is no number.
std::optional<Launch> launch_of_process();

/// Empty for a plain process. It never throws.
std::string launched_rank();

}  // namespace tilework
