#pragma once

#include <map>

#include "tilework/device/buffer.hpp"
#include "tilework/format/tile.hpp"
#include "tilework/tensix/host/cb_index.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

/// Storage in L1 that one or more indices share, each with its own format, page size and cursors.
class CircularBufferConfig {
public:
    template <class T>
    using ByIndex = std::array<std::optional<T>, NUM_CIRCULAR_BUFFERS>;

    CircularBufferConfig(uint32_t total_size, const std::map<uint8_t, DataFormat>& formats = {});
    CircularBufferConfig(uint32_t total_size, const std::map<uint8_t, DataFormat>& formats, const Buffer& buffer);

    CircularBufferConfig& set_page_size(uint8_t index, uint32_t page_size);
    CircularBufferConfig& set_tile_dims(uint8_t index, const Tile& tile);
    CircularBufferConfig& set_total_size(uint32_t total_size);

    /// Lays the storage on an L1 buffer, which must outlive the launches.
    CircularBufferConfig& set_globally_allocated_address(const Buffer& buffer) {
        return set_globally_allocated_address_and_total_size(buffer, total_size_);
    }
    CircularBufferConfig& set_globally_allocated_address_and_total_size(const Buffer& buffer, uint32_t total_size);

    uint32_t total_size() const { return total_size_; }
    std::optional<uint32_t> globally_allocated_address() const { return address_; }
    const ByIndex<DataFormat>& data_formats() const { return formats_; }
    const ByIndex<uint32_t>& page_sizes() const { return page_sizes_; }
    const ByIndex<Tile>& tiles() const { return tiles_; }

private:
    void require_index(uint8_t index) const;

    uint32_t total_size_;
    std::optional<uint32_t> address_;
    uint64_t room_ = 0;  // at that address
    ByIndex<DataFormat> formats_{};
    ByIndex<uint32_t> page_sizes_{};
    ByIndex<Tile> tiles_{};
};

}  // namespace tt::tt_metal::TILEWORK_CURRENT
