#include "tilework/queue/sub_device_managers.hpp"

#include <algorithm>

namespace tilework {
namespace {

constexpr auto kTensix = tt::tt_metal::HalProgrammableCoreType::TENSIX;
constexpr size_t kMostSubDevices = 8;

CoreRangeSet whole_grid(const ChipSpec& chip) {
    return CoreRange({0, 0}, {chip.compute_grid.x - 1, chip.compute_grid.y - 1});
}

}  // namespace

SubDeviceManagers::SubDeviceManagers(const ChipSpec& chip)
    : chip_(chip), managers_{{kDefault, Manager{{SubDevice({whole_grid(chip)})}, 0}}} {}

const SubDeviceManagers::Manager& SubDeviceManagers::manager(std::string_view op, Id id) const {
    const auto found = managers_.find(id);
    CARD_REQUIRES(found != managers_.end(),
                  "{}: Sub device manager does not exist: {} was never created, or was removed", op, *id);
    return found->second;
}

SubDeviceManagers::Id SubDeviceManagers::create(ListOf<SubDevice> sub_devices, DeviceAddr local_l1_size) {
    CARD_REQUIRES(!sub_devices.empty() && sub_devices.size() <= kMostSubDevices,
                  "create_sub_device_manager: a manager has from 1 to {} sub-devices, not {}", kMostSubDevices,
                  sub_devices.size());
    for (size_t i = 0; i < sub_devices.size(); ++i) {
        const CoreRangeSet& cores = sub_devices[i].cores(kTensix);
        CARD_REQUIRES(whole_grid(chip_).contains(cores),
                      "create_sub_device_manager: sub-device {} has cores {}, which must be within device grid {}x{}",
                      i, cores, chip_.compute_grid.x, chip_.compute_grid.y);
        for (size_t earlier = 0; earlier < i; ++earlier) {
            const CoreRangeSet shared = cores.intersection(sub_devices[earlier].cores(kTensix));
            CARD_REQUIRES(shared.empty(), "create_sub_device_manager: sub-devices {} and {} intersect on {}", earlier,
                          i, shared);
        }
    }
    const uint32_t free_l1 = chip_.l1_bytes - chip_.l1_unreserved_base;
    CARD_REQUIRES(local_l1_size <= free_l1,
                  "create_sub_device_manager: local_l1_size is {} B, but a core has {} B to give", local_l1_size,
                  free_l1);
    const std::scoped_lock lock(mutex_);
    const Id id(++last_id_);
    managers_.emplace(id, Manager{{sub_devices.begin(), sub_devices.end()}, local_l1_size});
    return id;
}

void SubDeviceManagers::load(Id id, std::optional<DeviceAddr> lowest_l1_buffer) {
    const std::scoped_lock lock(mutex_);
    const DeviceAddr local_end = chip_.l1_unreserved_base + manager("load_sub_device_manager", id).local_l1_size;
    if (id == loaded_) {
        return;
    }
    CARD_REQUIRES(local_end <= lowest_l1_buffer.value_or(local_end),
                  "load_sub_device_manager: the sub-devices' own L1 ends at {}, but a buffer is allocated at {}",
                  local_end, lowest_l1_buffer.value_or(0));
    loaded_ = id;
    stall_group_ = ids();
}

void SubDeviceManagers::remove(Id id) {
    const std::scoped_lock lock(mutex_);
    manager("remove_sub_device_manager", id);
    CARD_REQUIRES(id != loaded_, "Cannot remove active sub device manager {}: load another, or clear it, first", *id);
    CARD_REQUIRES(id != kDefault, "Cannot remove default sub device manager {}", *id);
    managers_.erase(id);
}

SubDeviceManagers::Id SubDeviceManagers::loaded() const {
    const std::scoped_lock lock(mutex_);
    return loaded_;
}

std::vector<SubDeviceManagers::SubDeviceId> SubDeviceManagers::ids() const {
    const std::scoped_lock lock(mutex_);
    std::vector<SubDeviceId> all(managers_.at(loaded_).sub_devices.size());
    std::ranges::generate(all, [next = uint8_t{0}]() mutable { return SubDeviceId(next++); });
    return all;
}

SubDeviceManagers::SubDevice SubDeviceManagers::sub_device(std::string_view op, SubDeviceId id) const {
    const std::scoped_lock lock(mutex_);
    const std::vector<SubDevice>& all = managers_.at(loaded_).sub_devices;
    CARD_REQUIRES(*id < all.size(), "{}: SubDevice index {} out of bounds: the loaded manager has {} sub-device(s)", op,
                  *id, all.size());
    return all[*id];
}

std::vector<SubDeviceManagers::SubDeviceId> SubDeviceManagers::stall_group() const {
    const std::scoped_lock lock(mutex_);
    return stall_group_;
}

void SubDeviceManagers::set_stall_group(ListOf<SubDeviceId> group) {
    CARD_REQUIRES(!group.empty(), "set_sub_device_stall_group: sub_device_ids cannot be empty");
    const std::scoped_lock lock(mutex_);
    for (const SubDeviceId id : group) {
        sub_device("set_sub_device_stall_group", id);
    }
    stall_group_.assign(group.begin(), group.end());
}

SubDeviceManagers::SubDeviceId SubDeviceManagers::holding(const CoreRangeSet& cores) const {
    const std::scoped_lock lock(mutex_);
    const std::vector<SubDevice>& all = managers_.at(loaded_).sub_devices;
    const auto found =
        std::ranges::find_if(all, [&](const SubDevice& part) { return part.cores(kTensix).contains(cores); });
    if (found != all.end()) {
        return SubDeviceId(static_cast<uint8_t>(found - all.begin()));
    }
    std::string listed;
    for (size_t i = 0; i < all.size(); ++i) {
        listed += fmt::format("\n  sub-device {} has {}", i, all[i].cores(kTensix));
    }
    CARD_REFUSES("Programs must be executed on a single sub-device, but this one has kernels on {}:{}", cores, listed);
}

CoreRangeSet SubDeviceManagers::awaited_cores(std::string_view op, ListOf<SubDeviceId> awaited) const {
    const std::scoped_lock lock(mutex_);
    CoreRangeSet cores;
    for (const SubDeviceId id : awaited.empty() ? ListOf<SubDeviceId>(stall_group_) : awaited) {
        cores = cores.merge(sub_device(op, id).cores(kTensix));
    }
    return cores;
}

}  // namespace tilework
