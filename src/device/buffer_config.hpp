#pragma once

#include "tilework/device/buffer.hpp"
#include "tilework/device/device.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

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

}  // namespace tt::tt_metal

namespace tilework {

std::shared_ptr<Buffer> make_buffer(std::string_view op, const BufferConfig& config,
                                    const std::optional<ShardSpecBuffer>& shards, BufferOptions options);

}  // namespace tilework

#pragma GCC visibility pop
