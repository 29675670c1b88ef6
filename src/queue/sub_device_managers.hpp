#pragma once

#include <map>
#include <mutex>

#include "tilework/card/board.hpp"
#include "tilework/memory/buffer_types.hpp"
#include "tilework/queue/sub_device.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// A mesh's ways of dividing each chip into sub-devices, of which one is loaded. The default has one: the whole grid.
class SubDeviceManagers {
public:
    using Id = tt::tt_metal::SubDeviceManagerId;
    using SubDevice = tt::tt_metal::SubDevice;
    using SubDeviceId = tt::tt_metal::SubDeviceId;
    static constexpr Id kDefault{0};

    explicit SubDeviceManagers(const ChipSpec& chip);

    Id create(ListOf<SubDevice> sub_devices, DeviceAddr local_l1_size);
    void load(Id id, std::optional<DeviceAddr> lowest_l1_buffer);
    void remove(Id id);
    Id loaded() const;

    // The rest are about the loaded manager.
    std::vector<SubDeviceId> ids() const;
    SubDevice sub_device(std::string_view op, SubDeviceId id) const;
    std::vector<SubDeviceId> stall_group() const;
    void set_stall_group(ListOf<SubDeviceId> group);
    /// The one that has all of a program's cores. Throws if none does.
    SubDeviceId holding(const CoreRangeSet& cores) const;
    /// The cores of some sub-devices, or with none those of the stall group.
    CoreRangeSet awaited_cores(std::string_view op, ListOf<SubDeviceId> awaited) const;

private:
    struct Manager {
        std::vector<SubDevice> sub_devices;
        DeviceAddr local_l1_size;
    };
    const Manager& manager(std::string_view op, Id id) const;

    ChipSpec chip_;
    mutable std::recursive_mutex mutex_;
    std::map<Id, Manager> managers_;
    uint64_t last_id_ = 0;
    Id loaded_ = kDefault;
    std::vector<SubDeviceId> stall_group_{SubDeviceId(0)};
};

}  // namespace tilework

#pragma GCC visibility pop
