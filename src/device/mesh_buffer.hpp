#pragma once

#include <variant>

#include "tilework/device/buffer_config.hpp"
#include "tilework/device/host_access.hpp"
#include "tilework/device/mesh_device.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

namespace distributed {

/// How each chip holds its part. `buffer_layout` and `shard_parameters` are the older way to give `sharding_args`.
struct DeviceLocalBufferConfig {
    DeviceAddr page_size = 0;
    BufferType buffer_type = BufferType::DRAM;
    TensorMemoryLayout buffer_layout = TensorMemoryLayout::INTERLEAVED;
    std::optional<ShardSpecBuffer> shard_parameters{};
    BufferShardingArgs sharding_args{};
    std::optional<bool> bottom_up{};
};

struct ReplicatedBufferConfig {
    DeviceAddr size = 0;
};

/// A row-major matrix, cut into a shard for each chip. A shard side of 0 means the whole side, on a whole line of
/// chips.
struct ShardedBufferConfig {
    DeviceAddr global_size = 0;
    Shape2D global_buffer_shape{0, 0};
    Shape2D shard_shape{0, 0};
    ShardOrientation shard_orientation = ShardOrientation::ROW_MAJOR;
};

using MeshBufferConfig = std::variant<ReplicatedBufferConfig, ShardedBufferConfig>;
enum class MeshBufferLayout : uint8_t { REPLICATED, SHARDED };

/// Memory at one address on every chip of a mesh, freed on destruction.
class MeshBuffer {
public:
    static std::shared_ptr<MeshBuffer> create(const MeshBufferConfig& config, const DeviceLocalBufferConfig& local,
                                              MeshDevice* device, std::optional<DeviceAddr> address = std::nullopt) {
        return std::make_shared<MeshBuffer>(config, local, device, address);
    }
    MeshBuffer(const MeshBufferConfig& config, DeviceLocalBufferConfig local, MeshDevice* device,
               std::optional<DeviceAddr> address);
    /// Of a tensor, which owns the buffer and this.
    explicit MeshBuffer(Buffer& buffer);

    // 32 bits, which every address fits, so that it can stand in a braced list of runtime arguments.
    uint32_t address() const { return buffer_->address(); }
    DeviceAddr size() const;
    DeviceAddr device_local_size() const { return buffer_->size(); }
    uint32_t page_size() const { return static_cast<uint32_t>(buffer_->page_size()); }
    uint32_t num_pages() const { return buffer_->num_pages(); }
    MeshDevice* device() const { return buffer_->device(); }
    MeshBufferLayout global_layout() const { return static_cast<MeshBufferLayout>(config_.index()); }
    const MeshBufferConfig& global_config() const { return config_; }
    const DeviceLocalBufferConfig& device_local_config() const { return local_; }

    bool is_allocated() const { return buffer_->is_allocated(); }
    void deallocate() { buffer_->deallocate(); }

    Buffer* get_backing_buffer() const { return buffer_.get(); }
    Buffer* get_reference_buffer() const { return reference_; }
    Buffer* get_device_buffer(const MeshCoordinate& chip) const {
        return on_each_chip_[chip.to_linear_index(device()->shape())].get();
    }

private:
    void view_each_chip();

    MeshBufferConfig config_;
    DeviceLocalBufferConfig local_;
    std::shared_ptr<Buffer> buffer_;
    std::vector<std::unique_ptr<Buffer>> on_each_chip_;
    Buffer* reference_ = nullptr;
};

}  // namespace distributed
}  // namespace tt::tt_metal

namespace tilework {

using tt::tt_metal::distributed::MeshBuffer;

/// Throws if it is null.
const MeshBuffer& require_buffer(std::string_view op, const std::shared_ptr<MeshBuffer>& buffer);

/// Spreads the bytes over the chips as the buffer's config says. Too few fill the start of a replicated buffer.
void write_mesh_buffer(const HostCall& call, const MeshBuffer& buffer, std::span<const std::byte> bytes);
void read_mesh_buffer(std::string_view op, const MeshBuffer& buffer, void* to);

}  // namespace tilework

#pragma GCC visibility pop
