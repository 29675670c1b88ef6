#include "tilework/tensix/host/workload.hpp"

#include "tilework/tensix/host/program_state.hpp"
#include "tilework/tensix/scheduler.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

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
                          wait_until_cores_done);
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
    MeshDevice& mesh = *device();
    const tilework::QueueScope scope(id());
    for (auto& [range, program] : workload.get_programs()) {
        for (const tilework::ChipRange chips : tilework::chip_runs(range, mesh.shape())) {
            tilework::run_program(program.state().spec_for(mesh.chip_spec()), mesh, chips, false);
        }
    }
    if (blocking && !is_idle(mesh.get_sub_device_ids())) {
        for (auto& [range, program] : workload.get_programs()) {
            finish({mesh.state().sub_devices().holding(tilework::cores_of(program.state().spec))});
        }
    }
}

}  // namespace distributed
}  // namespace tt::tt_metal::TILEWORK_CURRENT
