#include "tilework/tensix/host/circular_buffer_config.hpp"

namespace tt::tt_metal {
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
        this->index(index).set_data_format(format);
    }
}

CircularBufferConfig::Builder CircularBufferConfig::index(uint8_t index) {
    CARD_REQUIRES(index < NUM_CIRCULAR_BUFFERS,
                  "CircularBufferConfig: index {} is too large; there are {} circular buffers at most", index,
                  NUM_CIRCULAR_BUFFERS);
    indices_.insert(index);
    return {*this, index};
}

CircularBufferConfig::Builder CircularBufferConfig::remote_index(uint8_t index) {
    TILEWORK_LACKS("remote_index: index {} needs a global circular buffer, which is not implemented", index);
}

const CircularBufferConfig::Builder& CircularBufferConfig::Builder::set_data_format(DataFormat format) const {
    config_.formats_[index_] = format;
    return *this;
}

const CircularBufferConfig::Builder& CircularBufferConfig::Builder::set_total_size(uint32_t total_size) const {
    config_.set_total_size(total_size);
    return *this;
}

const CircularBufferConfig::Builder& CircularBufferConfig::Builder::set_page_size(uint32_t page_size) const {
    config_.set_page_size(index_, page_size);
    return *this;
}

const CircularBufferConfig::Builder& CircularBufferConfig::Builder::set_tile_dims(const Tile& tile) const {
    config_.set_tile_dims(index_, tile);
    return *this;
}

CircularBufferConfig::CircularBufferConfig(uint32_t total_size, const std::map<uint8_t, DataFormat>& formats,
                                           const Buffer& buffer)
    : CircularBufferConfig(total_size, formats) {
    set_globally_allocated_address(buffer);
}

void CircularBufferConfig::require_index(uint8_t index) const {
    CARD_REQUIRES(indices_.contains(index),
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

CircularBufferConfig& CircularBufferConfig::set_unpack_face_geometry(uint8_t index, uint32_t face_r_dim,
                                                                     uint32_t num_faces) {
    require_index(index);
    CARD_REQUIRES(face_r_dim != 0 && face_r_dim <= tilework::kFaceSide && num_faces != 0 && num_faces <= 4,
                  "set_unpack_face_geometry: a tile has 1 to 4 faces of 1 to 16 rows, not {} of {}", num_faces,
                  face_r_dim);
    faces_[index] = FaceGeometry{face_r_dim, num_faces};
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
                                                                                          uint32_t total_size,
                                                                                          uint32_t address_offset) {
    CARD_REQUIRES(buffer.is_l1(), "Only L1 buffers can have an associated circular buffer, but this one is of {}",
                  buffer.buffer_type());
    CARD_REQUIRES(address_offset % tilework::kL1Alignment == 0,
                  "a circular buffer's address_offset must be a multiple of 16, but is {}", address_offset);
    const uint64_t room =
        buffer.aligned_size_per_bank() - std::min<uint64_t>(address_offset, buffer.aligned_size_per_bank());
    require_room(total_size, room);
    address_ = buffer.address() + address_offset;
    offset_ = address_offset;
    room_ = room;
    total_size_ = total_size;
    return *this;
}

}  // namespace tt::tt_metal
