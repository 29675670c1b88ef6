#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "tilework/format/shape.hpp"
#include "tilework/memory/distribution_spec.hpp"
#include "tilework/queue/command.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {
class Buffer;
}

namespace tilework {

class HostSite;

struct BufferOptions {
    /// By default DRAM fills upward and L1 downward.
    std::optional<bool> bottom_up{};
    /// Makes the buffer a view of memory that it neither allocates nor frees.
    std::optional<DeviceAddr> address{};
    /// The chips that the host's reads and writes reach; by default all of the mesh.
    std::optional<ChipRange> chips{};
    /// For a view: the buffer whose deallocation ends it.
    std::shared_ptr<const Buffer> owner{};
    /// Of the tensor that it is for.
    const Shape* shape = nullptr;
};

}  // namespace tilework

namespace tt::tt_metal {

namespace distributed {
class MeshDevice;
}
class Allocator;

/// Device memory at one address on every chip of a mesh, freed on destruction. It may outlive the device's closing.
class Buffer {
public:
    /// Throws upstream's "Out of Memory" if there is no room.
    Buffer(distributed::MeshDevice& device, BufferType type, tilework::Placement placement,
           const tilework::BufferOptions& options = {});
    ~Buffer();
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;

    uint32_t address() const { return static_cast<uint32_t>(address_); }
    DeviceAddr size() const { return placement_.grid().pages() * page_size(); }
    DeviceAddr page_size() const { return placement_.grid().page_bytes; }
    DeviceAddr aligned_page_size() const { return placement_.page_stride(); }
    DeviceAddr aligned_size_per_bank() const { return placement_.bytes_per_bank(); }
    uint32_t num_pages() const { return static_cast<uint32_t>(placement_.grid().pages()); }
    BufferType buffer_type() const { return type_; }
    bool is_view() const { return is_view_; }
    bool is_dram() const { return !is_l1(); }
    bool is_l1() const { return tilework::is_in_l1(type_); }
    distributed::MeshDevice* device() const { return device_.get(); }
    const tilework::Placement& placement() const { return placement_; }
    tilework::ChipRange chips() const { return chips_; }
    uint32_t alignment() const;
    Allocator* allocator() const;
    CoreType core_type() const { return is_l1() ? CoreType::WORKER : CoreType::DRAM; }
    size_t unique_id() const { return serial_; }

    TensorMemoryLayout buffer_layout() const { return sharding_args().buffer_layout(); }
    const std::optional<BufferDistributionSpec>& buffer_distribution_spec() const {
        return sharding_args().buffer_distribution_spec();
    }
    bool has_shard_spec() const { return sharding_args().shard_spec().has_value(); }
    ShardSpecBuffer shard_spec() const {
        return tilework::needed(sharding_args().shard_spec(), "a buffer's shard spec");
    }
    std::optional<uint32_t> num_cores() const;
    /// With the padding of shards that are not full.
    uint32_t num_dev_pages() const;
    DeviceAddr aligned_size() const { return num_dev_pages() * aligned_page_size(); }

    /// Counts the process's buffers in the order of their making. A view of another buffer has that one's.
    uint64_t serial() const { return serial_; }
    static uint64_t next_serial();

    tilework::BufferUse use(bool is_written, const tilework::PageLayout* tensor_layout = nullptr) const {
        return {this, serial_, type_, address_, &placement_, tensor_layout, is_written};
    }

    // For messages about L1, and known only there.
    std::string name() const;
    const tilework::HostSite* made_at() const { return made_at_; }

    /// Where one of the banks is on the NoC.
    CoreCoord noc_coordinates(uint32_t bank = 0) const;

    /// False after `deallocate`, and once the device is closed.
    bool is_allocated() const;

    /// Waits for a running command, which may be using the memory.
    void deallocate();
    /// Gives its room back ahead of `deallocate`, for the one command that reads it and writes what takes its place.
    void vacate();

    /// The host address of the buffer's start in a chip's first bank. Valid only inside a command.
    std::byte* memory(uint32_t chip) const;

private:
    void release();
    const BufferShardingArgs& sharding_args() const;

    std::shared_ptr<distributed::MeshDevice> device_;
    BufferType type_;
    tilework::Placement placement_;
    DeviceAddr address_;
    tilework::ChipRange chips_;
    bool is_view_;
    bool is_vacated_ = false;
    std::shared_ptr<const Buffer> owner_;
    uint64_t serial_;
    std::optional<Shape> shape_;
    const tilework::HostSite* made_at_ = nullptr;
    std::atomic<bool> allocated_ = true;
    // Only users' ops ask for it.
    mutable std::once_flag described_;
    mutable std::unique_ptr<const BufferShardingArgs> sharding_args_;
};

}  // namespace tt::tt_metal

#pragma GCC visibility pop
