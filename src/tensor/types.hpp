#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "tilework/format/data_type.hpp"
#include "tilework/format/shape.hpp"
#include "tilework/format/tile.hpp"
#include "tilework/memory/buffer_types.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

enum class Layout : uint8_t { ROW_MAJOR, TILE, INVALID };
TILEWORK_DESCRIBED(Layout)

enum class StorageType : uint8_t { HOST, DEVICE };

enum class ShardShapeAlignment : uint8_t { NONE, REQUIRED, RECOMMENDED };

/// Shards of any rank, dealt to the cores in turn. A tensor also gets a `ShardSpec` if one places its pages alike.
struct NdShardSpec {
    Shape shard_shape;
    CoreRangeSet grid;
    ShardOrientation orientation = ShardOrientation::ROW_MAJOR;
    ShardDistributionStrategy shard_distribution_strategy = ShardDistributionStrategy::ROUND_ROBIN_1D;

    NdShardSpec with_shard_shape(const Shape& shape) const {
        return {shape, grid, orientation, shard_distribution_strategy};
    }
    bool operator==(const NdShardSpec&) const = default;
};
TILEWORK_DESCRIBED(NdShardSpec)

class MemoryConfig {
public:
    MemoryConfig() = default;
    MemoryConfig(TensorMemoryLayout memory_layout, BufferType buffer_type = BufferType::DRAM,
                 std::optional<ShardSpec> shard_spec = std::nullopt)
        : memory_layout_(memory_layout), buffer_type_(buffer_type), shard_spec_(std::move(shard_spec)) {}
    explicit MemoryConfig(BufferType buffer_type) : buffer_type_(buffer_type) {}
    MemoryConfig(BufferType buffer_type, std::optional<NdShardSpec> nd_shard_spec)
        : memory_layout_(nd_shard_spec ? TensorMemoryLayout::ND_SHARDED : TensorMemoryLayout::INTERLEAVED),
          buffer_type_(buffer_type),
          nd_shard_spec_(std::move(nd_shard_spec)) {}

    TensorMemoryLayout memory_layout() const { return memory_layout_; }
    BufferType buffer_type() const { return buffer_type_; }
    const std::optional<ShardSpec>& shard_spec() const { return shard_spec_; }
    const std::optional<NdShardSpec>& nd_shard_spec() const { return nd_shard_spec_; }
    bool created_with_nd_shard_spec() const { return nd_shard_spec_.has_value(); }
    bool is_sharded() const { return memory_layout_ != TensorMemoryLayout::INTERLEAVED; }
    /// By height, width or block. Ops treat other shards as a card does: page by page, like interleaved ones.
    bool has_2d_shards() const { return is_sharded() && memory_layout_ != TensorMemoryLayout::ND_SHARDED; }
    bool is_dram() const { return buffer_type_ == BufferType::DRAM; }
    bool is_l1() const { return buffer_type_ == BufferType::L1 || buffer_type_ == BufferType::L1_SMALL; }
    MemoryConfig with_shard_spec(std::optional<ShardSpec> shard_spec) const;
    /// The same N-dimensional shards, which are also these.
    MemoryConfig also_in_2d(TensorMemoryLayout memory_layout, ShardSpec shard_spec) const;
    bool operator==(const MemoryConfig& other) const;

private:
    TensorMemoryLayout memory_layout_ = TensorMemoryLayout::INTERLEAVED;
    BufferType buffer_type_ = BufferType::DRAM;
    std::optional<ShardSpec> shard_spec_;
    std::optional<NdShardSpec> nd_shard_spec_;
};
TILEWORK_DESCRIBED(MemoryConfig)

class PageConfig {
public:
    PageConfig(Layout layout, const std::optional<Tile>& tile = std::nullopt)
        : layout_(layout), tile_(layout == Layout::TILE ? tile.value_or(Tile()) : Tile()) {}
    const Tile& get_tile() const { return tile_; }
    Layout get_layout() const { return layout_; }
    bool operator==(const PageConfig&) const = default;

private:
    Layout layout_;
    Tile tile_;
};

/// Multiples to pad to, from the last dimension back. Before the last two, they count the rows of all that follow.
using Alignment = Shape;

class TensorLayout {
public:
    TensorLayout(DataType dtype, const PageConfig& page_config, MemoryConfig memory_config,
                 const Alignment& alignment = {})
        : dtype_(dtype),
          page_config_(page_config),
          memory_config_(std::move(memory_config)),
          alignment_(alignment.empty() ? nullptr : std::make_shared<const Alignment>(alignment)) {}
    /// As upstream's, it pads a sharded tensor only as its shards need.
    static TensorLayout fromPaddedShape(DataType dtype, const PageConfig& page_config,
                                        const MemoryConfig& memory_config, const Shape& logical_shape,
                                        const Shape& padded_shape);

    DataType get_data_type() const { return dtype_; }
    Layout get_layout() const { return page_config_.get_layout(); }
    const PageConfig& get_page_config() const { return page_config_; }
    const MemoryConfig& get_memory_config() const { return memory_config_; }
    const Tile& get_tile() const { return page_config_.get_tile(); }
    /// Only what was asked for, and not what pages need.
    const Alignment& get_alignment() const;
    Shape compute_padded_shape(const Shape& shape) const;
    TensorLayout with_memory_config(MemoryConfig memory_config) const {
        return {dtype_, page_config_, std::move(memory_config), get_alignment()};
    }
    bool operator==(const TensorLayout& other) const {
        return dtype_ == other.dtype_ && page_config_ == other.page_config_ && memory_config_ == other.memory_config_ &&
               get_alignment() == other.get_alignment();
    }

private:
    DataType dtype_;
    PageConfig page_config_;
    MemoryConfig memory_config_;
    std::shared_ptr<const Alignment> alignment_;  // rare, and specs are copied often
};

/// A number for an op to use with a tensor of any dtype. A double holds each of their values exactly.
struct Scalar {
    template <class T>
        requires std::is_convertible_v<T, double>
    constexpr Scalar(T number) : value(static_cast<double>(number)) {}
    template <class... Numbers>
    constexpr Scalar(const std::variant<Numbers...>& number)
        : value(std::visit([](auto held) { return static_cast<double>(held); }, number)) {}

    double value;
};
using PadValue = std::variant<uint32_t, float>;

}  // namespace tt::tt_metal

TILEWORK_FORMATTED(tt::tt_metal::Layout);
TILEWORK_FORMATTED(tt::tt_metal::NdShardSpec);
TILEWORK_FORMATTED(tt::tt_metal::MemoryConfig);

#pragma GCC visibility pop
