#include "tilework/tensix/host/circular_buffer_config.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {
namespace {

void require_room(uint32_t total_size, uint64_t room) {
    CARD_REQUIRES(total_size <= room,
                  "Cannot set circular buffer size to {}. This is larger than the associated dynamically allocated L1 "
                  "buffer bank size of {} B",
                  total_size, room);
}

}  // namespace

CircularBufferConfig::CircularBufferConfig(uint32_t total_size, const std::map<uint8_t, DataFormat>& formats)
    : total_size_(total_size) {
    for (const auto& [index, format] : formats) {
        CARD_REQUIRES(index < NUM_CIRCULAR_BUFFERS,
                      "CircularBufferConfig: index {} is too large; there are {} circular buffers at most", index,
                      NUM_CIRCULAR_BUFFERS);
        formats_[index] = format;
    }
}

CircularBufferConfig::CircularBufferConfig(uint32_t total_size, const std::map<uint8_t, DataFormat>& formats,
                                           const Buffer& buffer)
    : CircularBufferConfig(total_size, formats) {
    set_globally_allocated_address(buffer);
}

void CircularBufferConfig::require_index(uint8_t index) const {
    CARD_REQUIRES(index < NUM_CIRCULAR_BUFFERS && formats_[index],
                  "CircularBufferConfig: index {} is not among those that the config was given formats for", index);
}

CircularBufferConfig& CircularBufferConfig::set_page_size(uint8_t index, uint32_t page_size) {
    require_index(index);
    CARD_REQUIRES(page_size != 0 && total_size_ % page_size == 0,
                  "Total circular buffer size {} B must be divisible by page size {} B", total_size_, page_size);
    page_sizes_[index] = page_size;
    return *this;
}

CircularBufferConfig& CircularBufferConfig::set_tile_dims(uint8_t index, const Tile& tile) {
    require_index(index);
    tiles_[index] = tile;
    return *this;
}

CircularBufferConfig& CircularBufferConfig::set_total_size(uint32_t total_size) {
    if (address_) {
        require_room(total_size, room_);
    }
    total_size_ = total_size;
    return *this;
}

CircularBufferConfig& CircularBufferConfig::set_globally_allocated_address_and_total_size(const Buffer& buffer,
                                                                                          uint32_t total_size) {
    CARD_REQUIRES(buffer.is_l1(), "Only L1 buffers can have an associated circular buffer, but this one is of {}",
                  buffer.buffer_type());
    require_room(total_size, buffer.aligned_size_per_bank());
    address_ = buffer.address();
    room_ = buffer.aligned_size_per_bank();
    total_size_ = total_size;
    return *this;
}

}  // namespace tt::tt_metal::TILEWORK_CURRENT
