#include "tilework/runtime/hosts/job.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <future>
#include <mutex>

#include "tilework/base/error.hpp"
#include "tilework/base/launcher.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/runtime/hosts/group.hpp"

namespace tilework::hosts {
namespace {

using namespace multihost;

/// Ends the process if it lives too long. mpirun does not notice a rank that exits with success before any rank has
/// joined, and MPI_Init cannot be interrupted.
class JoinDeadline {
public:
    explicit JoinDeadline(uint64_t seconds)
        : watcher_([seconds, joined = joined_.get_future()] {
              if (joined.wait_for(std::chrono::seconds(seconds)) == std::future_status::timeout) {
                  fmt::print(stderr,
                             "tilework: not every rank has joined after {} s, so one has exited or is slow to start "
                             "(TILEWORK_JOIN_TIMEOUT sets the limit)\n",
                             seconds);
                  std::_Exit(EXIT_FAILURE);
              }
          }) {}
    ~JoinDeadline() { joined_.set_value(); }

private:
    std::promise<void> joined_;
    std::jthread watcher_;
};

std::shared_ptr<Channel> join_launched(const Launch& launch) {
    TT_FATAL(launch.has_pmi,
             "srun started this process as task {} of several, but without PMI, so the tasks cannot find each other "
             "and each would work alone: use srun --mpi=pmix, or mpirun",
             launch.rank);
    auto* const join = reinterpret_cast<JoinJob*>(dlsym(load_mpi(), "tilework_join_job"));
    TT_FATAL(join != nullptr, "the MPI plug-in is damaged: {}", dlerror());
    std::shared_ptr<Channel> channel;
    const JoinDeadline deadline(whole_number_variable("TILEWORK_JOIN_TIMEOUT", 1, 1'000'000).value_or(300));
    join(channel);
    // An MPI that does not speak the launcher's protocol makes each process a job of its own.
    const size_t found = channel->members().size();
    constexpr std::string_view kAdvice =
        "use the mpirun of the Open MPI that Tilework was built with, or srun --mpi=pmix";
    TT_FATAL(launch.ranks.value_or(found) == found, "the launcher started {} ranks, but MPI finds {}: {}",
             launch.ranks.value_or(found), found, kAdvice);
    TT_FATAL(found > 1 || launch.rank.empty() || launch.rank == "0",
             "the launcher started this process as rank {}, but MPI finds no other: {}", launch.rank, kAdvice);
    return channel;
}

/// As in `srun --pty bash`, where a program must run whatever MPI there is.
bool is_lone_task(const Launch& launch) { return launch.ranks == 1 && !launch.is_by_mpirun; }

Job join_job() {
    const std::optional<Launch> launch = launch_of_process();
    Job job{.everyone = context_over(launch && !is_lone_task(*launch) ? join_launched(*launch) : nullptr),
            .own_part = {},
            .parts = {}};
    job.own_part = whole_number_variable("TT_RUN_SUBCONTEXT_ID", 0, *job.everyone->size() - 1);
    int mine = job.own_part.value_or(0);
    std::vector<int> part_of(*job.everyone->size());
    job.everyone->all_gather(std::as_writable_bytes(std::span(&mine, 1)), std::as_writable_bytes(std::span(part_of)));
    job.parts.resize(std::ranges::max(part_of) + 1);
    for (int rank = 0; const int part : part_of) {
        job.parts[part].push_back(rank++);
    }
    return job;
}

struct World {
    std::mutex mutex;
    std::optional<Job> job;
    ContextPtr current;
};

World& the_world() {
    static auto* const world = new World;  // late destructors may still ask for their rank
    return *world;
}

const Job& joined(World& world) {
    if (!world.job) {
        world.job = join_job();
    }
    return *world.job;
}

}  // namespace

const Job& job() {
    DistributedContext::create(0, nullptr);
    const std::scoped_lock lock(the_world().mutex);
    return joined(the_world());
}

void* load_mpi() {
    const std::filesystem::path plugin = install_prefix() / "lib/tilework_mpi.so";
    TT_FATAL(std::filesystem::exists(plugin),
             "joining other ranks needs Open MPI, and this Tilework was built without it: "
             "apt-get install libopenmpi-dev openmpi-bin, then build it again");
    void* const library = dlopen(plugin.c_str(), RTLD_NOW);
    TT_FATAL(library != nullptr,
             "joining other ranks needs Open MPI, which cannot be loaded ({}): apt-get install openmpi-bin", dlerror());
    return library;
}

}  // namespace tilework::hosts

namespace tt::tt_metal::distributed::multihost {

using tilework::hosts::the_world;

void DistributedContext::create(int, char**) {
    auto& world = the_world();
    const std::scoped_lock lock(world.mutex);
    if (!world.current) {
        const tilework::hosts::Job& job = joined(world);
        std::vector<int> ranks = job.parts.at(job.own_part.value_or(0));
        world.current = job.parts.size() == 1 ? job.everyone : job.everyone->create_sub_context(ranks);
    }
}

bool DistributedContext::is_initialized() {
    const std::scoped_lock lock(the_world().mutex);
    return the_world().current != nullptr;
}

const ContextPtr& DistributedContext::get_current_world() {
    create(0, nullptr);
    return the_world().current;
}

const ContextPtr& DistributedContext::get_world_context() { return tilework::hosts::job().everyone; }

void DistributedContext::set_current_world(const ContextPtr& ctx) {
    TT_FATAL(ctx != nullptr, "set_current_world: the context is null");
    const std::scoped_lock lock(the_world().mutex);
    the_world().current = ctx;
}

DistributedContextId DistributedContext::generate_unique_id() {
    static std::atomic<int> made = 0;
    return DistributedContextId(made++);
}

}  // namespace tt::tt_metal::distributed::multihost
