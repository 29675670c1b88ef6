#pragma once

#include <memory>
#include <optional>

#include "tilework/device/mesh_device.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// The machine that the settings describe. They are read afresh on every call.
struct System {
    Board board;
    /// With no TILEWORK_BOARD one chip is reported, but a mesh of any shape opens.
    bool elastic;

    static System from_settings(const DeviceOptions& options = {});
};

using tt::tt_metal::distributed::MeshDeviceConfig;

/// Asking again for a mesh that is open gives the same one, and asking for some of its chips in another way throws.
/// `worker_l1_size` is how much of each core's L1 is left to programs.
std::shared_ptr<MeshDevice> open_chips(const MeshDeviceConfig& config, DeviceOptions options,
                                       std::optional<uint32_t> worker_l1_size = std::nullopt);

/// From one chip on; with no shape, the whole system.
std::shared_ptr<MeshDevice> open_chips(const std::optional<MeshShape>& shape, int first_chip,
                                       const DeviceOptions& options);

}  // namespace tilework

namespace tt::tt_metal {

size_t GetNumAvailableDevices();
size_t GetNumPCIeDevices();

}  // namespace tt::tt_metal

#pragma GCC visibility pop
