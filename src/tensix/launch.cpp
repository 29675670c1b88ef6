#include <algorithm>
#include <list>

#include "tilework/device/buffer.hpp"
#include "tilework/device/l1_room.hpp"
#include "tilework/tensix/kernel_image.hpp"
#include "tilework/tensix/scheduler.hpp"

namespace tilework {
namespace {

std::vector<uint32_t> addresses_of_circular_buffers(const ProgramSpec& program, MeshDevice& device) {
    const std::vector<CircularBufferNeed> needs = needs_of(program.cbs);
    for (const CbSpec& cb : program.cbs) {
        for (const CbIndexSpec& spec : cb.indices) {
            CARD_REQUIRES(spec.index < TW_MOST_CBS && spec.page_size != 0,
                          "circular buffer {} cannot have pages of {} B", spec.index, spec.page_size);
        }
    }
    const PlacedBuffers placed = place_circular_buffers(needs, device.chip_spec());
    require_l1_room(device, placed, std::to_string(program.id), [](uint64_t /*room*/) { return std::string(); });
    std::vector<uint32_t> addresses;
    addresses.reserve(needs.size());
    for (size_t i = 0; i < needs.size(); ++i) {
        addresses.push_back(program.cbs[i].address.value_or(placed.addresses[i]));
    }
    return addresses;
}

struct PlacedProgram {
    const ProgramSpec* program;
    ChipRange chips;
    std::vector<uint32_t> cb_addresses;
};

ChipRange chips_of(std::span<const PlacedProgram> programs) {
    uint32_t first = UINT32_MAX;
    uint32_t end = 0;
    for (const PlacedProgram& placed : programs) {
        first = std::min(first, placed.chips.first);
        end = std::max(end, placed.chips.first + placed.chips.count);
    }
    return {first, end - first};
}

class ProgramCommand : public Command {
public:
    ProgramCommand(std::vector<PlacedProgram> programs, MeshDevice& device)
        : Command(Kind::Program, "program", chips_of(programs), {}), programs_(std::move(programs)), device_(device) {}

    CoreRangeSet cores_on(uint32_t chip) const override {
        const PlacedProgram* placed = program_on(chip);
        return placed != nullptr ? cores_of(*placed->program) : CoreRangeSet();
    }

    /// Chips that a fabric links run together. Others take turns, which keeps less alive at once.
    void run(uint32_t chip) override {
        const bool are_linked = device_.state().options().fabric != tt::tt_fabric::FabricConfig::DISABLED;
        if (are_linked && chip != chips().first) {
            return;
        }
        std::vector<LaunchPlan> plans;
        for (uint32_t next = chip; next < chip + (are_linked ? chips().count : 1); ++next) {
            if (const PlacedProgram* placed = program_on(next)) {
                plans.push_back({device_, next, *placed->program, placed->cb_addresses});
            }
        }
        if (plans.empty()) {
            return;
        }
        auto launch = std::make_unique<Scheduler>(plans);
        launch->resume();
        if (!launch->finished()) {
            launch->park();
            stalled.push_back(std::move(launch));
        }
    }

    std::unique_ptr<Command> keep() const override {
        auto kept = std::make_unique<ProgramCommand>(programs_, device_);
        for (PlacedProgram& placed : kept->programs_) {
            placed.program = &kept->kept_programs_.emplace_back(*placed.program);
        }
        return kept;
    }

private:
    const PlacedProgram* program_on(uint32_t chip) const {
        const auto found =
            std::ranges::find_if(programs_, [&](const PlacedProgram& placed) { return placed.chips.overlaps({chip}); });
        return found != programs_.end() ? &*found : nullptr;
    }

    std::vector<PlacedProgram> programs_;
    std::list<ProgramSpec> kept_programs_;
    MeshDevice& device_;
};

PlacedProgram placed_on(MeshDevice& device, ProgramSpec& program, ChipRange chips) {
    compile_program(program, device.chip_spec());
    for (size_t i = 0; i < program.kernels.size(); ++i) {
        require_on_grid(program.images[i]->name(), program.kernels[i].cores, device.chip_spec());
    }
    for (const auto& [name, bound] : program.tensors) {
        const std::shared_ptr<const Buffer> buffer = bound.lock();
        TT_FATAL(buffer != nullptr && buffer->is_allocated(),
                 "the tensor that was given for '{}' is freed: run arguments do not keep a tensor alive", name);
    }
    for (const SemaphoreSpec& semaphore : program.semaphores) {
        require_on_grid("a semaphore", semaphore.cores, device.chip_spec());
    }
    if (const SubDeviceManagers& managers = device.state().sub_devices();
        managers.loaded() != SubDeviceManagers::kDefault) {
        managers.holding(cores_of(program));
    }
    return {&program, chips, addresses_of_circular_buffers(program, device)};
}

}  // namespace

std::vector<CircularBufferNeed> needs_of(std::span<const CbSpec> cbs) {
    std::vector<CircularBufferNeed> needs;
    for (const CbSpec& cb : cbs) {
        needs.push_back({cb.cores, cb.address ? 0 : cb.total_size});
    }
    return needs;
}

std::string title_of(const CbIndexSpec& cb) {
    return cb.name.empty() ? fmt::format("circular buffer {}", cb.index) : fmt::format("dataflow buffer '{}'", cb.name);
}

void run_programs(std::span<const ProgramOnChips> programs, MeshDevice& device, HostWaits waits) {
    MeshState& state = device.state();
    state.require_open("program");
    if (programs.empty()) {
        return;
    }
    std::vector<PlacedProgram> placed;
    size_t chips = 0;
    for (const ProgramOnChips& one : programs) {
        placed.push_back(placed_on(device, *one.program, one.chips));
        chips += one.chips.count;
    }
    ProgramCommand command(std::move(placed), device);
    state.enqueue(command, waits == HostWaits::UntilItEnds);
    if (waits == HostWaits::ForErrors) {
        const bool others_can_run = state.options().num_command_queues > 1 ||
                                    chips < device.whole_mesh()->num_devices() ||
                                    state.sub_devices().loaded() != SubDeviceManagers::kDefault;
        state.dispatcher("program")->require_progress("program", command.ticket, others_can_run);
    }
}

}  // namespace tilework
