#include <algorithm>

#include "tilework/device/l1_room.hpp"
#include "tilework/tensix/kernel_image.hpp"
#include "tilework/tensix/scheduler.hpp"

namespace tilework {
namespace {

std::vector<uint32_t> addresses_of_circular_buffers(const ProgramSpec& program, MeshDevice& device) {
    std::vector<CircularBufferNeed> needs;
    for (const CbSpec& cb : program.cbs) {
        for (const CbIndexSpec& spec : cb.indices) {
            CARD_REQUIRES(spec.index < TW_MOST_CBS && spec.page_size != 0,
                          "circular buffer {} cannot have pages of {} B", spec.index, spec.page_size);
        }
        needs.push_back({cb.cores, cb.address ? 0 : cb.total_size});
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

class ProgramCommand : public Command {
public:
    ProgramCommand(const ProgramSpec& program, MeshDevice& device, ChipRange chips, std::vector<uint32_t> cb_addresses)
        : Command(Kind::Program, "program", chips, {}),
          program_(&program),
          device_(device),
          cb_addresses_(std::move(cb_addresses)) {}

    CoreRangeSet cores() const override { return cores_of(*program_); }

    void run(uint32_t chip) override {
        auto launch = std::make_unique<Scheduler>(device_, chip, *program_, cb_addresses_);
        launch->resume();
        if (!launch->finished()) {
            launch->park();
            stalled.push_back(std::move(launch));
        }
    }

    std::unique_ptr<Command> keep() const override {
        auto kept = std::make_unique<ProgramCommand>(*program_, device_, chips(), cb_addresses_);
        kept->program_ = &kept->kept_program_.emplace(*program_);
        return kept;
    }

private:
    const ProgramSpec* program_;
    std::optional<ProgramSpec> kept_program_;
    MeshDevice& device_;
    std::vector<uint32_t> cb_addresses_;
};

}  // namespace

void run_program(ProgramSpec& program, MeshDevice& device, ChipRange chips, bool blocking) {
    device.state().require_open("program");
    compile_program(program, device.chip_spec());
    for (size_t i = 0; i < program.kernels.size(); ++i) {
        require_on_grid(program.images[i]->name(), program.kernels[i].cores, device.chip_spec());
    }
    for (const SemaphoreSpec& semaphore : program.semaphores) {
        require_on_grid("a semaphore", semaphore.cores, device.chip_spec());
    }
    if (const SubDeviceManagers& managers = device.state().sub_devices();
        managers.loaded() != SubDeviceManagers::kDefault) {
        managers.holding(cores_of(program));
    }
    ProgramCommand command(program, device, chips, addresses_of_circular_buffers(program, device));
    device.state().enqueue(command, blocking);
}

}  // namespace tilework
