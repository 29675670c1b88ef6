#pragma once

#include "tilework/ops/types.hpp"
#include "tilework/runtime/system.hpp"

#pragma GCC visibility push(default)

namespace ttnn {

namespace device {

/// One chip, as a 1x1 mesh.
std::shared_ptr<MeshDevice> open_mesh_device(int device_id, size_t l1_small_size = DEFAULT_L1_SMALL_SIZE,
                                             size_t trace_region_size = DEFAULT_TRACE_REGION_SIZE,
                                             size_t num_command_queues = 1);
inline void close_device(MeshDevice& device) { device.close(); }
inline void enable_program_cache(MeshDevice& device) { device.enable_program_cache(); }
inline void disable_and_clear_program_cache(MeshDevice& device) { device.disable_and_clear_program_cache(); }

/// Returns once every command that was given to the device has ended.
void synchronize_device(MeshDevice& device);

}  // namespace device
using namespace device;

namespace distributed {

using tt::tt_metal::distributed::MeshDevice;
using tt::tt_metal::distributed::MeshShape;

std::shared_ptr<MeshDevice> open_mesh_device(const std::optional<MeshShape>& mesh_shape,
                                             size_t l1_small_size = DEFAULT_L1_SMALL_SIZE,
                                             size_t trace_region_size = DEFAULT_TRACE_REGION_SIZE,
                                             size_t num_command_queues = 1,
                                             const tt::tt_metal::DispatchCoreConfig& dispatch = {},
                                             const std::optional<tilework::MeshCoordinate>& offset = std::nullopt,
                                             const std::vector<int>& physical_device_ids = {});
inline void close_mesh_device(const std::shared_ptr<MeshDevice>& mesh_device) { mesh_device->close(); }

}  // namespace distributed
}  // namespace ttnn

#pragma GCC visibility pop
