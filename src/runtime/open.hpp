#pragma once

#include "tilework/runtime/system.hpp"

// The single-device API's way to open a chip. It is a 1x1 mesh that the process keeps.

#pragma GCC visibility push(default)

namespace tt::tt_metal {

IDevice* CreateDevice(int device_id, uint8_t num_command_queues = 1, size_t l1_small_size = DEFAULT_L1_SMALL_SIZE,
                      size_t trace_region_size = DEFAULT_TRACE_REGION_SIZE, const DispatchCoreConfig& dispatch = {});
bool CloseDevice(IDevice* device);

namespace detail {

std::map<int, IDevice*> CreateDevices(const std::vector<int>& device_ids, uint8_t num_command_queues = 1,
                                      size_t l1_small_size = DEFAULT_L1_SMALL_SIZE,
                                      size_t trace_region_size = DEFAULT_TRACE_REGION_SIZE,
                                      const DispatchCoreConfig& dispatch = {});
void CloseDevices(const std::map<int, IDevice*>& devices);

}  // namespace detail

namespace distributed {

/// All the chips of the board.
class SystemMesh {
public:
    static SystemMesh& instance();
    MeshShape shape() const;
    MeshShape local_shape() const { return shape(); }
};

}  // namespace distributed

/// The board that the settings describe.
namespace hal {

inline ARCH get_arch() { return tilework::System::from_settings().board.chip.arch; }
inline std::string get_arch_name() { return describe(get_arch()); }
inline uint32_t get_l1_size() { return tilework::System::from_settings().board.chip.l1_bytes; }
inline uint32_t get_l1_alignment() { return tilework::kL1Alignment; }
inline uint32_t get_dram_alignment() { return tilework::System::from_settings().board.chip.dram_alignment; }

}  // namespace hal
}  // namespace tt::tt_metal

#pragma GCC visibility pop
