// A device's calls that divide it into sub-devices.

#include <algorithm>

#include "tilework/device/command_queue.hpp"
#include "tilework/device/mesh_state.hpp"

namespace tt::tt_metal {

SubDeviceManagerId IDevice::create_sub_device_manager(tilework::ListOf<SubDevice> sub_devices,
                                                      DeviceAddr local_l1_size) {
    mesh_.state().require_open(__func__);
    return mesh_.state().sub_devices().create(sub_devices, local_l1_size);
}

void IDevice::load_sub_device_manager(SubDeviceManagerId id) {
    Synchronize(&mesh_, std::nullopt, get_sub_device_ids());
    mesh_.state().sub_devices().load(id, mesh_.state().lowest_l1_buffer());
}

void IDevice::clear_loaded_sub_device_manager() { load_sub_device_manager(get_default_sub_device_manager_id()); }

void IDevice::remove_sub_device_manager(SubDeviceManagerId id) { mesh_.state().sub_devices().remove(id); }

SubDeviceManagerId IDevice::get_active_sub_device_manager_id() const { return mesh_.state().sub_devices().loaded(); }

SubDeviceManagerId IDevice::get_default_sub_device_manager_id() { return tilework::SubDeviceManagers::kDefault; }

std::vector<SubDeviceId> IDevice::get_sub_device_ids() const { return mesh_.state().sub_devices().ids(); }

std::vector<SubDeviceId> IDevice::get_sub_device_stall_group() const {
    return mesh_.state().sub_devices().stall_group();
}

void IDevice::set_sub_device_stall_group(tilework::ListOf<SubDeviceId> ids) {
    mesh_.state().sub_devices().set_stall_group(ids);
}

CoreRangeSet IDevice::worker_cores(HalProgrammableCoreType type, SubDeviceId id) const {
    return mesh_.state().sub_devices().sub_device(__func__, id).cores(type);
}

}  // namespace tt::tt_metal
