#pragma once

#include "tilework/device/command_queue.hpp"
#include "tilework/tensix/host/program.hpp"

// The ways to launch a program. Each runs the kernels until they end or all wait, and throws if one of them fails.

#pragma GCC visibility push(default)

namespace tt::tt_metal {

void EnqueueProgram(CommandQueue& queue, Program& program, bool blocking);

namespace detail {

void CompileProgram(IDevice* device, Program& program, bool force_slow_dispatch = false);
void LaunchProgram(IDevice* device, Program& program, bool wait_until_cores_done = true,
                   bool force_slow_dispatch = false);
inline void WaitProgramDone(IDevice* device, Program& /*program*/) { Synchronize(device); }

// The kernel cache is keyed by content and so is always right: there is nothing to switch.
inline void EnablePersistentKernelCache() {}
inline void DisablePersistentKernelCache() {}

}  // namespace detail

namespace distributed {

/// A program for each of some rectangles of chips, which do not overlap.
class MeshWorkload {
public:
    void add_program(const MeshCoordinateRange& chips, Program&& program);
    std::unordered_map<MeshCoordinateRange, Program>& get_programs() { return programs_; }
    const std::unordered_map<MeshCoordinateRange, Program>& get_programs() const { return programs_; }

private:
    std::unordered_map<MeshCoordinateRange, Program> programs_;
};

inline MeshWorkload CreateMeshWorkload() { return {}; }

inline void AddProgramToMeshWorkload(MeshWorkload& workload, Program&& program, const MeshCoordinateRange& chips) {
    workload.add_program(chips, std::move(program));
}

inline void EnqueueMeshWorkload(MeshCommandQueue& queue, MeshWorkload& workload, bool blocking) {
    queue.enqueue_mesh_workload(workload, blocking);
}

}  // namespace distributed
}  // namespace tt::tt_metal

namespace tilework {

enum class HostWaits : uint8_t;

/// Into the thread's queue, as one launch.
void run_workload(tt::tt_metal::distributed::MeshWorkload& workload, MeshDevice& mesh, HostWaits waits);

}  // namespace tilework

#pragma GCC visibility pop
