#include "tilework/base/launcher.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdlib>

#include "tilework/base/settings.hpp"

namespace tilework {
namespace {

constexpr uint64_t kLargestCount = 1 << 20;
/// From here up, Slurm's step numbers stand for a batch script, salloc's shell and the like.
constexpr uint64_t kFirstSpecialStep = 0xFFFFFFF0;

std::optional<uint64_t> count_variable(const char* name) { return whole_number_variable(name, 1, kLargestCount); }

/// Slurm's lists are as "4(x2),3".
std::optional<uint64_t> leading_number(const char* name) {
    const auto text = environment_variable(name);
    return text ? std::optional<uint64_t>(std::strtoull(text->c_str(), nullptr, 10)) : std::nullopt;
}

/// A batch script has SLURM_PROCID and SLURM_NTASKS too, but no step.
bool is_task_of_srun() {
    const auto step = leading_number("SLURM_STEP_ID");
    if (const auto known = step ? step : leading_number("SLURM_STEPID")) {
        return *known < kFirstSpecialStep;
    }
    return environment_variable("SLURM_STEP_NUM_TASKS") || leading_number("SLURM_PROCID").value_or(0) > 0;
}

}  // namespace

std::string launched_rank() {
    for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
        if (const auto rank = environment_variable(name)) {
            return *rank;
        }
    }
    return is_task_of_srun() ? environment_variable("SLURM_PROCID").value_or("") : "";
}

std::optional<Launch> launch_of_process() {
    Launch launch{.rank = launched_rank(), .ranks = count_variable("OMPI_COMM_WORLD_SIZE")};
    launch.is_by_mpirun = launch.ranks.has_value();
    if (!launch.ranks) {
        launch.ranks = count_variable("PMI_SIZE");
    }
    launch.has_pmi = launch.ranks || environment_variable("PMIX_RANK") || environment_variable("PMI_RANK");
    if (!launch.has_pmi && !is_task_of_srun()) {
        return std::nullopt;
    }
    // An mpirun inside an allocation starts its daemons with srun, so Slurm's counts are the last resort.
    if (const auto local = count_variable("OMPI_COMM_WORLD_LOCAL_SIZE")) {
        launch.local_ranks = *local;
        if (environment_variable("OMPI_MCA_orte_bound_at_launch")) {
            launch.local_cpus = get_nprocs();
        }
    } else if (const auto of_hydra = count_variable("MPI_LOCALNRANKS")) {
        launch.local_ranks = *of_hydra;
    } else if (is_task_of_srun()) {
        launch.local_ranks = std::max<uint64_t>(leading_number("SLURM_STEP_TASKS_PER_NODE").value_or(1), 1);
        launch.local_cpus = count_variable("SLURM_CPUS_ON_NODE");
        for (const char* name : {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}) {
            launch.ranks = launch.ranks ? launch.ranks : count_variable(name);
        }
    }
    return launch;
}

}  // namespace tilework
