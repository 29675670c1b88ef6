#pragma once

#include <map>
#include <unordered_set>

#include "tilework/tensix/host/cb_index.hpp"
#include "tilework/tensor/tensor.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

/// Storage in L1 that one or more indices share, each with its own format, page size and cursors.
class CircularBufferConfig {
public:
    template <class T>
    using ByIndex = std::array<std::optional<T>, NUM_CIRCULAR_BUFFERS>;

    CircularBufferConfig(uint32_t total_size, const std::map<uint8_t, DataFormat>& formats = {});
    CircularBufferConfig(uint32_t total_size, const std::map<uint8_t, DataFormat>& formats, const Buffer& buffer);

    CircularBufferConfig& set_page_size(uint8_t index, uint32_t page_size);
    CircularBufferConfig& set_tile_dims(uint8_t index, const Tile& tile);
    CircularBufferConfig& set_unpack_face_geometry(uint8_t index, uint32_t face_r_dim, uint32_t num_faces);
    CircularBufferConfig& set_total_size(uint32_t total_size);

    /// Lays the storage on an L1 buffer, which must outlive the launches.
    CircularBufferConfig& set_globally_allocated_address(const Buffer& buffer) {
        return set_globally_allocated_address_and_total_size(buffer, total_size_);
    }
    CircularBufferConfig& set_globally_allocated_address_and_total_size(const Buffer& buffer, uint32_t total_size) {
        return set_globally_allocated_address_and_total_size(buffer, total_size, offset_);
    }
    CircularBufferConfig& set_globally_allocated_address_and_total_size(const Buffer& buffer, uint32_t total_size,
                                                                        uint32_t address_offset);
    CircularBufferConfig& set_globally_allocated_address(const MeshTensor& tensor) {
        return set_globally_allocated_address(tensor.buffer());
    }
    CircularBufferConfig& set_globally_allocated_address_and_total_size(const MeshTensor& tensor, uint32_t total_size) {
        return set_globally_allocated_address_and_total_size(tensor.buffer(), total_size);
    }

    /// Sets up one index at a time.
    class Builder {
    public:
        Builder(CircularBufferConfig& config, uint8_t index) : config_(config), index_(index) {}
        const Builder& set_data_format(DataFormat format) const;
        const Builder& set_total_size(uint32_t total_size) const;
        const Builder& set_page_size(uint32_t page_size) const;
        const Builder& set_tile_dims(const Tile& tile) const;

    private:
        CircularBufferConfig& config_;
        uint8_t index_;
    };
    Builder index(uint8_t index);
    /// Throws: global circular buffers are not implemented.
    static Builder remote_index(uint8_t index);

    uint32_t total_size() const { return total_size_; }
    std::optional<uint32_t> globally_allocated_address() const { return address_; }
    uint32_t address_offset() const { return offset_; }
    const std::unordered_set<uint8_t>& buffer_indices() const { return indices_; }
    const ByIndex<FaceGeometry>& unpack_face_geometry() const { return faces_; }
    const ByIndex<DataFormat>& data_formats() const { return formats_; }
    const ByIndex<uint32_t>& page_sizes() const { return page_sizes_; }
    const ByIndex<Tile>& tiles() const { return tiles_; }

private:
    void require_index(uint8_t index) const;

    uint32_t total_size_;
    std::optional<uint32_t> address_;
    uint64_t room_ = 0;  // at that address
    uint32_t offset_ = 0;
    std::unordered_set<uint8_t> indices_;
    ByIndex<FaceGeometry> faces_{};
    ByIndex<DataFormat> formats_{};
    ByIndex<uint32_t> page_sizes_{};
    ByIndex<Tile> tiles_{};
};

}  // namespace tt::tt_metal

#pragma GCC visibility pop
