#pragma once

#include "tilework/format/shape.hpp"
#include "tilework/memory/placement.hpp"
#include "tilework/tensor/types.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

/// Everything about a tensor but its values and whereabouts. Construction throws unless such a tensor can exist.
class TensorSpec {
public:
    /// Pads as little as the layout allows.
    TensorSpec(const Shape& logical_shape, TensorLayout tensor_layout);
    TensorSpec(const Shape& logical_shape, const Shape& padded_shape, TensorLayout tensor_layout);

    const Shape& logical_shape() const { return logical_; }
    const Shape& padded_shape() const { return padded_; }
    const TensorLayout& tensor_layout() const { return layout_; }
    DataType data_type() const { return layout_.get_data_type(); }
    Layout layout() const { return layout_.get_layout(); }
    const MemoryConfig& memory_config() const { return layout_.get_memory_config(); }
    const PageConfig& page_config() const { return layout_.get_page_config(); }
    const Tile& tile() const { return page_config().get_tile(); }

    TensorSpec with_memory_config(const MemoryConfig& memory_config) const;
    /// In these shards, which grow to whole tiles or, where that is recommended, to rows of 64 B.
    TensorSpec sharded(NdShardSpec shards, ShardShapeAlignment alignment) const;

    size_t compute_page_size_bytes() const { return pages_.page_bytes; }
    size_t compute_packed_buffer_size_bytes() const { return pages_.pages() * pages_.page_bytes; }

    const tilework::PageGrid& page_grid() const { return pages_; }
    uint32_t page_height() const { return layout() == Layout::TILE ? tile().get_height() : 1; }
    uint32_t page_width() const;
    std::optional<tilework::Sharding> sharding() const;
    /// Whether it is padded further than the layout needs.
    bool has_extra_padding() const;

    bool operator==(const TensorSpec& other) const {
        return logical_ == other.logical_ && padded_ == other.padded_ && layout_ == other.layout_;
    }

private:
    void lay_out_pages();
    void check_shard_shape() const;

    Shape logical_;
    Shape padded_;
    TensorLayout layout_;
    tilework::PageGrid pages_;
};
TILEWORK_DESCRIBED(TensorSpec)

}  // namespace tt::tt_metal::TILEWORK_CURRENT

TILEWORK_FORMATTED(tt::tt_metal::current::TensorSpec);
