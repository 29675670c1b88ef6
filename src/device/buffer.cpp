#include "tilework/device/buffer.hpp"

#include "tilework/device/mesh_device.hpp"
#include "tilework/device/mesh_state.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

Buffer::Buffer(distributed::MeshDevice& device, BufferType type, tilework::Placement placement)
    : device_(device.shared_from_this()),
      type_(type),
      placement_(std::move(placement)),
      address_(device.state().allocate(type_, placement_)) {
    device.state().notify([&](tilework::Listener& listener) { listener.buffer_allocated(*this); });
}

Buffer::~Buffer() { release(); }

bool Buffer::is_allocated() const { return allocated_ && device_->is_initialized(); }

void Buffer::deallocate() {
    if (is_allocated()) {
        const auto idle = device_->state().hold_queue();
        release();
    }
}

void Buffer::release() {
    if (allocated_.exchange(false) && device_->is_initialized()) {
        device_->state().notify([&](tilework::Listener& listener) { listener.buffer_freed(*this); });
        device_->state().release(type_, address_, placement_);
    }
}

std::byte* Buffer::memory(uint32_t chip) const { return device_->state().memory(chip, type_).at(0, address_); }

}  // namespace tt::tt_metal::TILEWORK_CURRENT
