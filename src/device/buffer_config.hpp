#pragma once

#include "tilework/device/buffer.hpp"
#include "tilework/device/device.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

/// A shard spec in elements, with what it takes to restate it in pages.
struct ShardSpecBuffer {
    ShardSpecBuffer(ShardSpec spec, const std::array<uint32_t, 2>& page, const std::array<uint32_t, 2>& shape_in_pages)
        : tensor_shard_spec(std::move(spec)), page_shape(page), tensor2d_shape_in_pages(shape_in_pages) {}
    ShardSpecBuffer(const CoreRangeSet& cores, const std::array<uint32_t, 2>& shard_shape,
                    ShardOrientation shard_orientation, const std::array<uint32_t, 2>& page,
                    const std::array<uint32_t, 2>& shape_in_pages)
        : ShardSpecBuffer({cores, shard_shape, shard_orientation}, page, shape_in_pages) {}

    ShardSpec tensor_shard_spec;
    std::array<uint32_t, 2> page_shape;
    std::array<uint32_t, 2> tensor2d_shape_in_pages;

    CoreRangeSet grid() const { return tensor_shard_spec.grid; }
    std::array<uint32_t, 2> shape() const { return tensor_shard_spec.shape; }
    ShardOrientation orientation() const { return tensor_shard_spec.orientation; }
    std::array<uint32_t, 2> shape_in_pages() const;
    DeviceAddr num_pages() const { return DeviceAddr{shape_in_pages()[0]} * shape_in_pages()[1]; }
};

/// Interleaved by default.
class BufferShardingArgs {
public:
    BufferShardingArgs() = default;
    BufferShardingArgs(std::nullopt_t) {}
    BufferShardingArgs(std::optional<ShardSpecBuffer> spec, TensorMemoryLayout layout)
        : spec_(std::move(spec)), layout_(layout) {}

    const std::optional<ShardSpecBuffer>& shard_spec() const { return spec_; }
    TensorMemoryLayout buffer_layout() const { return layout_; }

private:
    std::optional<ShardSpecBuffer> spec_;
    TensorMemoryLayout layout_ = TensorMemoryLayout::INTERLEAVED;
};

struct BufferConfig {
    IDevice* device = nullptr;
    DeviceAddr size = 0;
    DeviceAddr page_size = 0;
    BufferType buffer_type = BufferType::DRAM;
    TensorMemoryLayout buffer_layout = TensorMemoryLayout::INTERLEAVED;
};
using InterleavedBufferConfig = BufferConfig;

struct ShardedBufferConfig {
    IDevice* device = nullptr;
    DeviceAddr size = 0;
    DeviceAddr page_size = 0;
    BufferType buffer_type = BufferType::L1;
    TensorMemoryLayout buffer_layout = TensorMemoryLayout::HEIGHT_SHARDED;
    ShardSpecBuffer shard_parameters;
};

/// With an address, the buffer is a view of that memory and allocates nothing.
std::shared_ptr<Buffer> CreateBuffer(const BufferConfig& config, std::optional<DeviceAddr> address = std::nullopt);
std::shared_ptr<Buffer> CreateBuffer(const ShardedBufferConfig& config,
                                     std::optional<DeviceAddr> address = std::nullopt);
inline void DeallocateBuffer(Buffer& buffer) { buffer.deallocate(); }

}  // namespace tt::tt_metal::TILEWORK_CURRENT

namespace tilework {

std::shared_ptr<Buffer> make_buffer(std::string_view op, const BufferConfig& config,
                                    const std::optional<ShardSpecBuffer>& shards, BufferOptions options);

}  // namespace tilework
