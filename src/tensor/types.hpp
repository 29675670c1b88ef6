#pragma once

#include <optional>
#include <variant>

#include "tilework/device/buffer_types.hpp"
#include "tilework/format/tile.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

/// Numbered as upstream stores them.
enum class DataType : uint8_t { BFLOAT16, FLOAT32, UINT32, BFLOAT8_B, BFLOAT4_B, UINT8, UINT16, INT32, INVALID };
TILEWORK_DESCRIBED(DataType)

enum class Layout : uint8_t { ROW_MAJOR, TILE, INVALID };
TILEWORK_DESCRIBED(Layout)

enum class StorageType : uint8_t { HOST, DEVICE };

constexpr bool is_block_float(DataType dtype) { return dtype == DataType::BFLOAT8_B || dtype == DataType::BFLOAT4_B; }
constexpr bool is_floating_point(DataType dtype) {
    return dtype == DataType::BFLOAT16 || dtype == DataType::FLOAT32 || is_block_float(dtype);
}
tt::current::DataFormat datatype_to_dataformat_converter(DataType dtype);

class MemoryConfig {
public:
    MemoryConfig() = default;
    MemoryConfig(TensorMemoryLayout memory_layout, BufferType buffer_type = BufferType::DRAM,
                 std::optional<ShardSpec> shard_spec = std::nullopt)
        : memory_layout_(memory_layout), buffer_type_(buffer_type), shard_spec_(std::move(shard_spec)) {}

    TensorMemoryLayout memory_layout() const { return memory_layout_; }
    BufferType buffer_type() const { return buffer_type_; }
    const std::optional<ShardSpec>& shard_spec() const { return shard_spec_; }
    bool is_sharded() const { return memory_layout_ != TensorMemoryLayout::INTERLEAVED; }
    bool is_dram() const { return buffer_type_ == BufferType::DRAM; }
    bool is_l1() const { return buffer_type_ == BufferType::L1 || buffer_type_ == BufferType::L1_SMALL; }
    MemoryConfig with_shard_spec(std::optional<ShardSpec> shard_spec) const {
        return {memory_layout_, buffer_type_, std::move(shard_spec)};
    }
    bool operator==(const MemoryConfig&) const = default;

private:
    TensorMemoryLayout memory_layout_ = TensorMemoryLayout::INTERLEAVED;
    BufferType buffer_type_ = BufferType::DRAM;
    std::optional<ShardSpec> shard_spec_;
};
TILEWORK_DESCRIBED(MemoryConfig)

class PageConfig {
public:
    PageConfig(Layout layout, const std::optional<Tile>& tile = std::nullopt) : layout_(layout) {
        tilework::require_full_tile(tile);
    }
    Layout get_layout() const { return layout_; }
    bool operator==(const PageConfig&) const = default;

private:
    Layout layout_;
};

class TensorLayout {
public:
    TensorLayout(DataType dtype, const PageConfig& page_config, MemoryConfig memory_config)
        : dtype_(dtype), page_config_(page_config), memory_config_(std::move(memory_config)) {}

    DataType get_data_type() const { return dtype_; }
    Layout get_layout() const { return page_config_.get_layout(); }
    const PageConfig& get_page_config() const { return page_config_; }
    const MemoryConfig& get_memory_config() const { return memory_config_; }
    bool operator==(const TensorLayout&) const = default;

private:
    DataType dtype_;
    PageConfig page_config_;
    MemoryConfig memory_config_;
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
using PadValue = Scalar;

}  // namespace tt::tt_metal::TILEWORK_CURRENT

TILEWORK_FORMATTED(tt::tt_metal::current::DataType);
TILEWORK_FORMATTED(tt::tt_metal::current::Layout);
TILEWORK_FORMATTED(tt::tt_metal::current::MemoryConfig);
