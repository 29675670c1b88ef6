#include "tilework/tensix/host/workload.hpp"

#include "tilework/tensix/host/program_state.hpp"

namespace tt::tt_metal {

void EnqueueProgram(CommandQueue& queue, Program& program, bool blocking) {
    const tilework::QueueScope scope(queue.id());
    detail::LaunchProgram(queue.device(), program, blocking);
}

void detail::CompileProgram(IDevice* device, Program& program, bool /*force_slow_dispatch*/) {
    const tilework::ChipSpec& chip = tilework::require_device(__func__, device).chip_spec();
    tilework::compile_program(program.state().spec_for(chip), chip);
}

void detail::LaunchProgram(IDevice* device, Program& program, bool wait_until_cores_done,
                           bool /*force_slow_dispatch*/) {
    const IDevice& target = tilework::require_device(__func__, device);
    tilework::run_program(program.state().spec_for(target.chip_spec()), target.mesh(), target.chips(),
                          wait_until_cores_done ? tilework::HostWaits::UntilItEnds : tilework::HostWaits::No);
}

namespace distributed {

void MeshWorkload::add_program(const MeshCoordinateRange& chips, Program&& program) {
    for (const auto& [taken, other] : programs_) {
        CARD_REQUIRES(!taken.intersects(chips),
                      "add_program: {} overlaps {}, which already has a program in this workload", chips, taken);
    }
    programs_.emplace(chips, std::move(program));
}

void MeshCommandQueue::enqueue_mesh_workload(MeshWorkload& workload, bool blocking) const {
    const tilework::QueueScope scope(id());
    tilework::run_workload(workload, *device(), blocking ? tilework::HostWaits::UntilItEnds : tilework::HostWaits::No);
}

}  // namespace distributed
}  // namespace tt::tt_metal

void tilework::run_workload(tt::tt_metal::distributed::MeshWorkload& workload, MeshDevice& mesh, HostWaits waits) {
    std::vector<ProgramOnChips> programs;
    for (auto& [range, program] : workload.get_programs()) {
        for (const ChipRange chips : chip_runs(range, mesh.shape())) {
            programs.push_back({&program.state().spec_for(mesh.chip_spec()), chips});
        }
    }
    run_programs(programs, mesh, waits);
}
