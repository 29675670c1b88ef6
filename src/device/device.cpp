#include "tilework/device/device.hpp"

#include "tilework/card/noc_map.hpp"
#include "tilework/device/command_queue.hpp"
#include "tilework/device/mesh_state.hpp"

namespace tt::tt_metal {

IDevice::IDevice(distributed::MeshDevice& mesh, int id, const tilework::ChipSpec& chip, tilework::ChipRange chips)
    : mesh_(mesh), id_(id), chip_(chip), chips_(chips), allocator_(std::make_unique<Allocator>(mesh)) {
    for (const uint8_t queue : {0, 1}) {
        queues_.push_back(std::make_unique<distributed::MeshCommandQueue>(*this, queue));
    }
}

IDevice::~IDevice() = default;

CoreCoord IDevice::grid_size() const { return tilework::noc_grid_size(chip_); }

CoreCoord IDevice::worker_core_from_logical_core(const CoreCoord& logical) const {
    return tilework::worker_noc_core(chip_, logical);
}

std::vector<CoreCoord> IDevice::worker_cores_from_logical_cores(const std::vector<CoreCoord>& logical) const {
    std::vector<CoreCoord> cores(logical.size());
    std::ranges::transform(logical, cores.begin(),
                           [&](const CoreCoord& core) { return worker_core_from_logical_core(core); });
    return cores;
}

CoreCoord IDevice::virtual_core_from_logical_core(const CoreCoord& logical, CoreType type) const {
    if (type == CoreType::DRAM) {
        return tilework::dram_endpoint(chip_, static_cast<uint32_t>(logical.x)).node;
    }
    CARD_REQUIRES(
        type == CoreType::WORKER || type == CoreType::TENSIX,
        "virtual_core_from_logical_core: only worker and DRAM cores are emulated, not Ethernet, PCIe or ARC ones");
    return worker_core_from_logical_core(logical);
}

CoreCoord IDevice::logical_core_from_dram_channel(uint32_t channel) const {
    CARD_REQUIRES(channel < chip_.dram_banks, "there is no DRAM channel {}: the chip has {}", channel,
                  chip_.dram_banks);
    return {channel, 0};
}

std::optional<DeviceAddr> IDevice::lowest_occupied_compute_l1_address(
    tilework::ListOf<SubDeviceId> /*sub_devices*/) const {
    // Sub-devices have no allocators of their own here.
    return mesh_.state().lowest_l1_buffer();
}

int IDevice::get_clock_rate_mhz() const {
    return arch() == ARCH::BLACKHOLE ? 1350 : arch() == ARCH::GRAYSKULL ? 1202 : 1000;
}

std::vector<CoreCoord> IDevice::get_optimal_dram_bank_to_logical_worker_assignment(NOC noc) const {
    return tilework::cores_beside_dram(chip_, static_cast<int>(noc) == 1);
}

std::shared_ptr<distributed::MeshDevice> IDevice::get_mesh_device() const { return mesh_.shared_from_this(); }

std::vector<CoreCoord> IDevice::get_ethernet_sockets(ChipId other) const {
    TILEWORK_LACKS("get_ethernet_sockets: Ethernet cores, as between chips {} and {}, are not emulated", id_, other);
}

std::unordered_set<CoreCoord> IDevice::get_active_ethernet_cores(bool /*skip_reserved*/) const {
    TILEWORK_LACKS("get_active_ethernet_cores: the Ethernet cores of chip {} are not emulated", id_);
}

CoreCoord IDevice::ethernet_core_from_logical_core(const CoreCoord& logical) const {
    TILEWORK_LACKS("ethernet_core_from_logical_core: Ethernet core {} of chip {} is not emulated", logical, id_);
}

uint8_t IDevice::num_hw_cqs() const { return static_cast<uint8_t>(mesh_.state().options().num_command_queues); }

CommandQueue& IDevice::command_queue(size_t id) const {
    CARD_REQUIRES(id < num_hw_cqs(), "there is no command queue {}: the device was opened with {}", id, num_hw_cqs());
    return *queues_[id];
}

bool IDevice::is_initialized() const { return mesh_.state().is_open(); }

// NOLINTBEGIN(readability-make-member-function-const): they change the device, whose state is the mesh's

bool IDevice::close() {
    for (const auto& submesh : mesh_.get_submeshes()) {
        submesh->close();
    }
    mesh_.state().close();
    return true;
}

void IDevice::enable_program_cache() { mesh_.state().program_cache().set_enabled(true); }
void IDevice::clear_program_cache() { mesh_.state().program_cache().clear(); }

void IDevice::disable_and_clear_program_cache() {
    mesh_.state().program_cache().set_enabled(false);
    clear_program_cache();
}

void IDevice::set_program_cache_misses_allowed(bool allowed) {
    mesh_.state().program_cache().set_misses_allowed(allowed);
}

// NOLINTEND(readability-make-member-function-const)

size_t IDevice::num_program_cache_entries() const { return mesh_.state().program_cache().size(); }

}  // namespace tt::tt_metal
