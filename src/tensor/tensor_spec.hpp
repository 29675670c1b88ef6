#pragma once

#include "tilework/format/shape.hpp"
#include "tilework/memory/distribution_spec.hpp"
#include "tilework/tensor/types.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

/// Everything about a tensor but its values and whereabouts. Construction throws unless such a tensor can exist.
class TensorSpec {
public:
    using ShardShapeAlignment = tt_metal::ShardShapeAlignment;

    /// Pads as little as the layout and its alignment allow. The spec keeps that padding, and not the alignment.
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
    /// With one shard, as small as may be, on each core.
    TensorSpec height_sharded(const CoreRangeSet& grid, ShardOrientation order = ShardOrientation::ROW_MAJOR) const;
    TensorSpec width_sharded(const CoreRangeSet& grid, ShardOrientation order = ShardOrientation::ROW_MAJOR) const;
    TensorSpec block_sharded(const CoreRange& grid, ShardOrientation order = ShardOrientation::ROW_MAJOR) const;

    /// The padded tensor as one matrix.
    Shape2D physical_shape() const {
        return {tilework::matrix_count(padded_) * padded_.from_end(2), padded_.from_end(1)};
    }
    Shape2D logical_2d_shape() const {
        return {tilework::matrix_count(logical_) * logical_.from_end(2), logical_.from_end(1)};
    }
    Strides compute_strides() const { return tt_metal::compute_strides(padded_); }
    BufferShardingArgs compute_buffer_sharding_args() const;
    /// Interleaved pages are spread over `num_banks`; shards have their own.
    size_t compute_consumed_memory_bytes_per_bank(size_t page_alignment, size_t num_banks) const;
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

}  // namespace tt::tt_metal

TILEWORK_FORMATTED(tt::tt_metal::TensorSpec);

#pragma GCC visibility pop
