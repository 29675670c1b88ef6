#pragma once

#include "tilework/device/mesh_buffer.hpp"
#include "tilework/device/mesh_device.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal::distributed {

struct MeshCoreCoord {
    MeshCoordinate device_coord{0, 0};
    CoreCoord core_coord{0, 0};

    bool operator==(const MeshCoreCoord&) const = default;
};

struct SocketConnection {
    MeshCoreCoord sender_core{};
    MeshCoreCoord receiver_core{};

    bool operator==(const SocketConnection&) const = default;
};

/// Sub-devices have no allocators of their own here, so theirs are only checked.
struct SocketMemoryConfig {
    BufferType socket_storage_type = BufferType::L1;
    uint32_t fifo_size = 0;
    std::optional<SubDeviceId> sender_sub_device{};
    std::optional<SubDeviceId> receiver_sub_device{};
};

struct SocketConfig {
    std::vector<SocketConnection> socket_connection_config{};
    SocketMemoryConfig socket_mem_config{};
};

enum class SocketEndpoint : uint8_t { SENDER, RECEIVER };

/// One end of some connections between cores. Its kernels take the config buffer's address.
class MeshSocket {
public:
    /// The ends are of one mesh, or of two submeshes of one that share no chip.
    static std::pair<MeshSocket, MeshSocket> create_socket_pair(const std::shared_ptr<MeshDevice>& sender,
                                                                const std::shared_ptr<MeshDevice>& receiver,
                                                                const SocketConfig& config);

    /// Throws for a sender, which has none.
    std::shared_ptr<MeshBuffer> get_data_buffer() const;
    std::shared_ptr<MeshBuffer> get_config_buffer() const { return config_buffer_; }
    const SocketConfig& get_config() const { return config_; }
    SocketEndpoint get_socket_endpoint_type() const {
        return data_buffer_ != nullptr ? SocketEndpoint::RECEIVER : SocketEndpoint::SENDER;
    }
    MeshDevice* get_mesh_device() const { return config_buffer_->device(); }
    tt_fabric::FabricNodeId get_fabric_node_id(SocketEndpoint /*end*/, const MeshCoordinate& chip) const {
        return get_mesh_device()->get_fabric_node_id(chip);
    }
    /// This end's, each once.
    std::vector<MeshCoreCoord> get_active_cores() const;

    auto attribute_values() const { return std::tuple(config_buffer_->address(), get_socket_endpoint_type()); }

private:
    MeshSocket(SocketConfig config, std::shared_ptr<MeshBuffer> config_buffer, std::shared_ptr<MeshBuffer> data_buffer)
        : config_(std::move(config)), config_buffer_(std::move(config_buffer)), data_buffer_(std::move(data_buffer)) {}

    SocketConfig config_;
    std::shared_ptr<MeshBuffer> config_buffer_;
    std::shared_ptr<MeshBuffer> data_buffer_;
};

}  // namespace tt::tt_metal::distributed

#pragma GCC visibility pop
