#include "tilework/runtime/open.hpp"

#include <mutex>

#include "tilework/base/process.hpp"
#include "tilework/device/host_access.hpp"

namespace tt::tt_metal {
namespace {

/// Closed devices stay too, so that a program's pointer to one gives an error and never dangles.
struct CreatedDevices {
    std::mutex mutex;
    std::set<std::shared_ptr<distributed::MeshDevice>> devices;
};

tilework::DeviceOptions options_of(size_t l1_small_size, size_t trace_region_size, size_t num_command_queues,
                                   const DispatchCoreConfig& dispatch) {
    return {l1_small_size, trace_region_size, num_command_queues,
            dispatch.get_dispatch_core_type() == DispatchCoreType::ETH};
}

}  // namespace

namespace distributed {

std::shared_ptr<MeshDevice> MeshDevice::create(const MeshDeviceConfig& config, size_t l1_small_size,
                                               size_t trace_region_size, size_t num_command_queues,
                                               const DispatchCoreConfig& dispatch) {
    return tilework::open_chips(config, options_of(l1_small_size, trace_region_size, num_command_queues, dispatch));
}

std::shared_ptr<MeshDevice> MeshDevice::create_unit_mesh(int device_id, size_t l1_small_size, size_t trace_region_size,
                                                         size_t num_command_queues,
                                                         const DispatchCoreConfig& dispatch) {
    return tilework::open_chips(MeshShape(1, 1), device_id,
                                options_of(l1_small_size, trace_region_size, num_command_queues, dispatch));
}

std::map<int, std::shared_ptr<MeshDevice>> MeshDevice::create_unit_meshes(const std::vector<int>& device_ids,
                                                                          size_t l1_small_size,
                                                                          size_t trace_region_size,
                                                                          size_t num_command_queues,
                                                                          const DispatchCoreConfig& dispatch) {
    std::map<int, std::shared_ptr<MeshDevice>> meshes;
    for (const int id : device_ids) {
        meshes[id] = create_unit_mesh(id, l1_small_size, trace_region_size, num_command_queues, dispatch);
    }
    return meshes;
}

SystemMesh& SystemMesh::instance() {
    static SystemMesh mesh;
    return mesh;
}

MeshShape SystemMesh::shape() const {
    const tilework::Board board = tilework::System::from_settings().board;
    return {board.rows, board.cols};
}

}  // namespace distributed

IDevice* CreateDevice(int device_id, uint8_t num_command_queues, size_t l1_small_size, size_t trace_region_size,
                      const DispatchCoreConfig& dispatch) {
    const auto mesh = distributed::MeshDevice::create_unit_mesh(device_id, l1_small_size, trace_region_size,
                                                                num_command_queues, dispatch);
    auto& created = tilework::per_process<CreatedDevices>();
    const std::scoped_lock lock(created.mutex);
    created.devices.insert(mesh);
    return mesh.get();
}

bool CloseDevice(IDevice* device) { return tilework::require_device(__func__, device).close(); }

std::map<int, IDevice*> detail::CreateDevices(const std::vector<int>& device_ids, uint8_t num_command_queues,
                                              size_t l1_small_size, size_t trace_region_size,
                                              const DispatchCoreConfig& dispatch) {
    std::map<int, IDevice*> devices;
    for (const int id : device_ids) {
        devices[id] = CreateDevice(id, num_command_queues, l1_small_size, trace_region_size, dispatch);
    }
    return devices;
}

void detail::CloseDevices(const std::map<int, IDevice*>& devices) {
    for (const auto& [id, device] : devices) {
        CloseDevice(device);
    }
}

}  // namespace tt::tt_metal
