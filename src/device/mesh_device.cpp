#include "tilework/device/mesh_device.hpp"

#include <ranges>

#include "tilework/base/text.hpp"
#include "tilework/device/command_queue.hpp"
#include "tilework/device/mesh_state.hpp"

namespace tt::tt_metal::distributed {

MeshDevice::MeshDevice(const tilework::ChipSpec& chip, const MeshShape& shape, const std::vector<int>& ids,
                       const tilework::DeviceOptions& options)
    : IDevice(*this, ids.front(), chip, {0, static_cast<uint32_t>(shape.mesh_size())}),
      shape_(shape),
      state_(std::make_unique<tilework::MeshState>(chip, chips().count, options)) {
    for (uint32_t index = 0; index < chips().count; ++index) {
        single_chips_.push_back(std::make_unique<IDevice>(*this, ids[index], chip, tilework::ChipRange{index, 1}));
    }
}

MeshDevice::~MeshDevice() {
    if (state_->inherited()) {
        // Another thread may have been changing it at the moment of the fork.
        [[maybe_unused]] const auto* abandoned = state_.release();
    }
}

std::vector<int> MeshDevice::get_device_ids() const {
    std::vector<int> ids(num_devices());
    std::ranges::transform(single_chips_, ids.begin(), &IDevice::id);
    return ids;
}

std::vector<std::shared_ptr<MeshDevice>> MeshDevice::get_submeshes() const {
    std::vector<std::shared_ptr<MeshDevice>> open;
    if (!state_->inherited()) {
        const auto idle = state_->hold_queue();
        std::ranges::copy_if(submeshes_, std::back_inserter(open), &IDevice::is_initialized);
    }
    return open;
}

std::shared_ptr<MeshDevice> MeshDevice::whole_mesh() {
    const std::shared_ptr<MeshDevice> whole = whole_.lock();
    return whole != nullptr ? whole : shared_from_this();
}

std::vector<std::shared_ptr<MeshDevice>> MeshDevice::other_submeshes() {
    const std::shared_ptr<MeshDevice> whole = whole_.lock();
    std::vector<std::shared_ptr<MeshDevice>> others;
    if (whole != nullptr) {
        const std::scoped_lock lock(whole->parts_mutex_);
        for (const std::weak_ptr<MeshDevice>& part : std::views::reverse(whole->parts_)) {
            if (auto other = part.lock(); other != nullptr && other.get() != this && other->is_initialized()) {
                others.push_back(std::move(other));
            }
        }
    }
    return others;
}

std::optional<uint32_t> MeshDevice::place_of_chip(uint32_t id) const {
    const auto found = std::ranges::find(single_chips_, static_cast<int>(id), &IDevice::id);
    return found != single_chips_.end() ? std::optional<uint32_t>(found - single_chips_.begin()) : std::nullopt;
}

void MeshDevice::become_part_of(MeshDevice& parent) {
    is_submesh_ = true;
    const std::shared_ptr<MeshDevice> whole = parent.whole_mesh();
    whole_ = whole;
    if (state_->options().fabric != tt_fabric::FabricConfig::DISABLED) {
        state_->dispatcher("create_submesh")->set_relatives([this] {
            bool moved = false;
            for (const auto& other : other_submeshes()) {
                moved = other->state().run_pending() || moved;
            }
            return moved;
        });
    }
    const std::scoped_lock lock(whole->parts_mutex_);
    std::erase_if(whole->parts_, [](const auto& part) { return part.expired(); });
    whole->parts_.push_back(weak_from_this());
}

void MeshDevice::reshape(const MeshShape& shape) {
    CARD_REQUIRES(
        shape.mesh_size() == num_devices(),
        "reshape: New shape must have the same number of devices as the current shape, but they are {} and {}", shape,
        shape_);
    TILEWORK_REQUIRES(shape == shape_ || !state_->dispatcher("reshape")->keeps_commands(),
                      "reshape: a mesh that has a trace cannot change its shape here; release the trace first");
    shape_ = shape;
}

std::vector<IDevice*> MeshDevice::get_devices() const {
    std::vector<IDevice*> devices(single_chips_.size());
    std::ranges::transform(single_chips_, devices.begin(), [](const auto& chip) { return chip.get(); });
    return devices;
}

IDevice* MeshDevice::get_device(const MeshCoordinate& coordinate) const {
    return single_chips_[coordinate.to_linear_index(shape_)].get();
}

IDevice* MeshDevice::get_device(int device_id) const {
    const auto found = std::ranges::find(single_chips_, device_id, &IDevice::id);
    CARD_REQUIRES(found != single_chips_.end(), "get_device: the mesh has devices {}, not {}",
                  tilework::join(get_device_ids()), device_id);
    return found->get();
}

MeshCommandQueue& MeshDevice::mesh_command_queue(std::optional<uint8_t> id) const {
    return static_cast<MeshCommandQueue&>(command_queue(id.value_or(0)));
}

}  // namespace tt::tt_metal::distributed
