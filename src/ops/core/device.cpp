#include "tilework/ops/core/device.hpp"

#include "tilework/device/command_queue.hpp"

namespace ttnn {

std::shared_ptr<MeshDevice> device::open_mesh_device(int device_id, size_t l1_small_size, size_t trace_region_size,
                                                     size_t num_command_queues) {
    // Unlike Metalium, TT-NN dispatches on Ethernet cores where some chips are reached over Ethernet.
    const bool on_ethernet = tt::tt_metal::GetNumPCIeDevices() < tt::tt_metal::GetNumAvailableDevices();
    return tilework::open_chips(MeshShape(1, 1), device_id,
                                {l1_small_size, trace_region_size, num_command_queues, on_ethernet});
}

void device::synchronize_device(MeshDevice& device) {
    tilework::on_behalf_of("synchronize_device", [&] { tt::tt_metal::Synchronize(&device); });
}

std::shared_ptr<MeshDevice> distributed::open_mesh_device(const std::optional<MeshShape>& mesh_shape,
                                                          size_t l1_small_size, size_t trace_region_size,
                                                          size_t num_command_queues,
                                                          const tt::tt_metal::DispatchCoreConfig& dispatch,
                                                          const std::optional<tilework::MeshCoordinate>& offset,
                                                          const std::vector<int>& physical_device_ids) {
    return MeshDevice::create({mesh_shape, offset, physical_device_ids}, l1_small_size, trace_region_size,
                              num_command_queues, dispatch);
}

}  // namespace ttnn
