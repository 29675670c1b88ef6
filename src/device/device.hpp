#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "tilework/device/bank_map.hpp"
#include "tilework/queue/sub_device.hpp"

inline constexpr size_t DEFAULT_L1_SMALL_SIZE = 0;
inline constexpr size_t DEFAULT_TRACE_REGION_SIZE = 0;

#pragma GCC visibility push(default)

namespace tt::tt_metal {

class CommandQueue;
enum NOC : uint8_t;
namespace distributed {
class MeshCommandQueue;
}

enum class DispatchCoreType : uint8_t { WORKER, ETH };

/// Which cores a card gives up to dispatch. Ethernet ones leave an n300 a row more to compute with.
class DispatchCoreConfig {
public:
    DispatchCoreConfig(DispatchCoreType type = DispatchCoreType::WORKER) : type_(type) {}
    DispatchCoreType get_dispatch_core_type() const { return type_; }

private:
    DispatchCoreType type_;
};

/// A mesh, or one of its chips. All of a mesh's chips are alike and allocate in step.
class IDevice {
public:
    IDevice(distributed::MeshDevice& mesh, int id, const tilework::ChipSpec& chip, tilework::ChipRange chips);
    virtual ~IDevice();
    IDevice(const IDevice&) = delete;
    IDevice& operator=(const IDevice&) = delete;

    int id() const { return id_; }
    ARCH arch() const { return chip_.arch; }
    CoreCoord compute_with_storage_grid_size() const { return chip_.compute_grid; }
    CoreCoord logical_grid_size() const { return chip_.compute_grid; }
    /// Of all the NoC's nodes.
    CoreCoord grid_size() const;
    CoreCoord dram_grid_size() const { return {chip_.dram_banks, 1}; }
    int num_dram_channels() const { return static_cast<int>(chip_.dram_banks); }
    uint32_t l1_size_per_core() const { return chip_.l1_bytes; }
    uint32_t dram_size_per_channel() const { return static_cast<uint32_t>(chip_.dram_bank_bytes); }
    const std::unique_ptr<Allocator>& allocator() const { return allocator_; }
    /// None if L1 holds no buffer.
    std::optional<DeviceAddr> lowest_occupied_compute_l1_address(tilework::ListOf<SubDeviceId> sub_devices = {}) const;
    int get_clock_rate_mhz() const;
    std::vector<CoreCoord> get_optimal_dram_bank_to_logical_worker_assignment(NOC noc) const;
    std::shared_ptr<distributed::MeshDevice> get_mesh_device() const;

    // Ethernet cores are not emulated, so these throw.
    std::vector<CoreCoord> get_ethernet_sockets(ChipId other) const;
    std::unordered_set<CoreCoord> get_active_ethernet_cores(bool skip_reserved = false) const;
    CoreCoord ethernet_core_from_logical_core(const CoreCoord& logical) const;

    // The coordinates that kernels give to the NoC.
    CoreCoord worker_core_from_logical_core(const CoreCoord& logical) const;
    std::vector<CoreCoord> worker_cores_from_logical_cores(const std::vector<CoreCoord>& logical) const;
    CoreCoord virtual_core_from_logical_core(const CoreCoord& logical, CoreType type) const;

    CoreCoord logical_core_from_dram_channel(uint32_t channel) const;

    uint8_t num_hw_cqs() const;
    CommandQueue& command_queue(size_t id = 0) const;

    /// False once closed, and in a forked child.
    bool is_initialized() const;
    /// Waits for a running command and gives the whole mesh's memory back. Closing twice is harmless.
    bool close();

    void enable_program_cache();
    void clear_program_cache();
    void disable_and_clear_program_cache();
    void set_program_cache_misses_allowed(bool allowed);
    size_t num_program_cache_entries() const;

    // Sub-devices, which are the same on all of a mesh's chips.
    SubDeviceManagerId create_sub_device_manager(tilework::ListOf<SubDevice> sub_devices, DeviceAddr local_l1_size);
    /// Waits for the queues, and resets the stall group.
    void load_sub_device_manager(SubDeviceManagerId id);
    void clear_loaded_sub_device_manager();
    void remove_sub_device_manager(SubDeviceManagerId id);
    SubDeviceManagerId get_active_sub_device_manager_id() const;
    static SubDeviceManagerId get_default_sub_device_manager_id();
    std::vector<SubDeviceId> get_sub_device_ids() const;
    uint32_t num_sub_devices() const { return static_cast<uint32_t>(get_sub_device_ids().size()); }
    std::vector<SubDeviceId> get_sub_device_stall_group() const;
    void set_sub_device_stall_group(tilework::ListOf<SubDeviceId> ids);
    void reset_sub_device_stall_group() { set_sub_device_stall_group(get_sub_device_ids()); }
    CoreRangeSet worker_cores(HalProgrammableCoreType type, SubDeviceId id) const;
    uint32_t num_worker_cores(HalProgrammableCoreType type, SubDeviceId id) const {
        return worker_cores(type, id).num_cores();
    }

    const tilework::ChipSpec& chip_spec() const { return chip_; }
    distributed::MeshDevice& mesh() const { return mesh_; }
    tilework::ChipRange chips() const { return chips_; }

private:
    distributed::MeshDevice& mesh_;
    int id_;
    tilework::ChipSpec chip_;
    tilework::ChipRange chips_;
    std::unique_ptr<Allocator> allocator_;
    std::vector<std::unique_ptr<distributed::MeshCommandQueue>> queues_;
};

}  // namespace tt::tt_metal

#pragma GCC visibility pop
