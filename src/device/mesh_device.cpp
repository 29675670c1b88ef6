#include "tilework/device/mesh_device.hpp"

#include <numeric>

#include "tilework/base/text.hpp"
#include "tilework/device/mesh_state.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT::distributed {

std::string describe(const MeshShape& value) { return fmt::format("MeshShape([{}])", tilework::join(value)); }

MeshDevice::MeshDevice(const tilework::ChipSpec& chip, const MeshShape& shape, int first_chip,
                       const tilework::DeviceOptions& options)
    : IDevice(first_chip, chip),
      shape_(shape),
      state_(std::make_unique<tilework::MeshState>(chip, static_cast<uint32_t>(shape.mesh_size()), options)) {}

MeshDevice::~MeshDevice() {
    if (state_->inherited()) {
        // Another thread may have been changing it at the moment of the fork.
        [[maybe_unused]] const auto* abandoned = state_.release();
    }
}

std::vector<int> MeshDevice::get_device_ids() const {
    std::vector<int> ids(num_devices());
    std::iota(ids.begin(), ids.end(), id());
    return ids;
}

bool MeshDevice::is_initialized() const { return state_->is_open(); }

bool MeshDevice::close() {
    state_->close();
    return true;
}

void MeshDevice::enable_program_cache() { state_->program_cache().set_enabled(true); }
void MeshDevice::clear_program_cache() { state_->program_cache().clear(); }

void MeshDevice::disable_and_clear_program_cache() {
    state_->program_cache().set_enabled(false);
    clear_program_cache();
}

void MeshDevice::set_program_cache_misses_allowed(bool allowed) { state_->program_cache().set_misses_allowed(allowed); }
size_t MeshDevice::num_program_cache_entries() const { return state_->program_cache().size(); }

}  // namespace tt::tt_metal::TILEWORK_CURRENT::distributed
