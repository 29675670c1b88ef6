#include "tilework/ops/creation/entropy.hpp"

#include <pthread.h>

#include <atomic>
#include <random>

#include "tilework/base/process.hpp"
#include "tilework/base/random.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/tensix/program_spec.hpp"

namespace tilework {
namespace {

uint64_t mixed_in(uint64_t state, uint64_t value) { return scrambled(scrambled(state) + (value + 1) * kGoldenStep); }

struct ProcessEntropy {
    uint64_t seed = [] {
        std::random_device source;
        return std::uniform_int_distribution<uint64_t>()(source);
    }();
    std::atomic<uint64_t> draws = 0;
    std::atomic<uint64_t> checked_draws = 0;
};

// Which child of which child this process is. Unlike its id, that is the same in each run.
std::atomic<uint64_t> lineage = 0;
std::atomic<uint64_t> children_forked = 0;
[[maybe_unused]] const int kLineageIsKept = pthread_atfork(
    [] { ++children_forked; }, nullptr, [] { lineage = mixed_in(lineage, children_forked.exchange(0)); });

/// Asking MPI would make a draw wait for every other rank.
uint64_t rank_from_launcher() {
    for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        if (const auto rank = whole_number_variable(name, 0, UINT32_MAX)) {
            return *rank;
        }
    }
    return 0;
}

}  // namespace

uint64_t unseeded_stream() {
    auto& entropy = per_process<ProcessEntropy>();
    if (!are_kernels_checked()) {
        return mixed_in(entropy.seed, entropy.draws++);
    }
    const uint64_t process = mixed_in(mixed_in(Settings::from_environment().seed, rank_from_launcher()), lineage);
    return mixed_in(process, entropy.checked_draws++);
}

}  // namespace tilework
