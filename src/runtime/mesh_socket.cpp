#include "tilework/runtime/mesh_socket.hpp"

#include "tilework/card/links.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/tensix/socket_abi.h"

namespace tt::tt_metal::distributed {
namespace {

constexpr std::string_view kCreateSockets = "create_socket_pair";

/// A page in every bank.
std::shared_ptr<MeshBuffer> in_each_bank(MeshDevice& mesh, BufferType type, uint64_t bytes) {
    return MeshBuffer::create(ReplicatedBufferConfig{bytes * mesh.allocator()->get_num_banks(type)},
                              {.page_size = bytes, .buffer_type = type}, &mesh);
}

template <class State>
void write_state(MeshDevice& mesh, const MeshCoreCoord& at, uint64_t address, const State& state) {
    const uint32_t bank = mesh.allocator()->get_bank_ids_from_logical_core(BufferType::L1, at.core_coord).front();
    tilework::write_bank(kCreateSockets, *mesh.get_device(at.device_coord), {BufferType::L1, bank, address},
                         std::as_bytes(std::span(&state, 1)));
}

/// The core `other` of `others_mesh`, as `own` of `own_mesh` reaches it.
TwSocketPeer peer_at(MeshDevice& own_mesh, const MeshCoreCoord& own, const MeshDevice& others_mesh,
                     const MeshCoreCoord& other) {
    const std::shared_ptr<MeshDevice> whole = own_mesh.whole_mesh();
    const tt_fabric::FabricConfig fabric = whole->state().options().fabric;
    const tilework::Links links(whole->shape(), fabric);
    const uint32_t own_id = own_mesh.get_fabric_node_id(own.device_coord).chip_id;
    const uint32_t id = others_mesh.get_fabric_node_id(other.device_coord).chip_id;
    TILEWORK_REQUIRES(&own_mesh == &others_mesh || !own_mesh.place_of_chip(id),
                      "{}: the two meshes share chip {}, and each has memory of its own here", kCreateSockets, id);
    CARD_REQUIRES(
        own_id == id || fabric != tt_fabric::FabricConfig::DISABLED,
        "{}: a connection from chip {} to {} needs the fabric: call set_fabric_config before opening the mesh",
        kCreateSockets, own_id, id);
    const uint32_t from = whole->place_of_chip(own_id).value_or(0);
    const uint32_t to = whole->place_of_chip(id).value_or(0);
    const size_t cols = whole->num_cols();
    CARD_REQUIRES(links.is_2d() || from / cols == to / cols || from % cols == to % cols,
                  "{}: on a 1D fabric, chips {} and {} must be in one row or column", kCreateSockets, own_id, id);
    const CoreCoord node = others_mesh.worker_core_from_logical_core(other.core_coord);
    return {0, links.is_2d() ? id : links.distance(from, to), static_cast<uint32_t>(node.y),
            static_cast<uint32_t>(node.x)};
}

void check_sockets(MeshDevice& sender, MeshDevice& receiver, const SocketConfig& config) {
    TILEWORK_REQUIRES(sender.whole_mesh() == receiver.whole_mesh(),
                      "{}: sockets between meshes that were opened apart are not implemented; use submeshes of one",
                      kCreateSockets);
    const auto& connections = config.socket_connection_config;
    const SocketMemoryConfig& memory = config.socket_mem_config;
    CARD_REQUIRES(!connections.empty(), "{}: the config has no connection", kCreateSockets);
    CARD_REQUIRES(memory.fifo_size != 0, "{}: the FIFO's size is 0", kCreateSockets);
    for (const SocketConnection& connection : connections) {
        CARD_REQUIRES(std::ranges::count(connections, connection.receiver_core, &SocketConnection::receiver_core) == 1,
                      "{}: core {} of chip {} receives in two connections", kCreateSockets,
                      connection.receiver_core.core_coord, connection.receiver_core.device_coord);
    }
    if (memory.sender_sub_device) {
        sender.state().sub_devices().sub_device(kCreateSockets, *memory.sender_sub_device);
    }
    if (memory.receiver_sub_device) {
        receiver.state().sub_devices().sub_device(kCreateSockets, *memory.receiver_sub_device);
    }
}

}  // namespace

std::pair<MeshSocket, MeshSocket> MeshSocket::create_socket_pair(const std::shared_ptr<MeshDevice>& sender,
                                                                 const std::shared_ptr<MeshDevice>& receiver,
                                                                 const SocketConfig& config) {
    check_sockets(tilework::require_device(kCreateSockets, sender.get()).mesh(),
                  tilework::require_device(kCreateSockets, receiver.get()).mesh(), config);
    const auto& connections = config.socket_connection_config;
    const auto receivers_of = [&](const MeshCoreCoord& core, auto end) {
        return static_cast<uint32_t>(
            std::ranges::count(connections.begin(), end, core, &SocketConnection::sender_core));
    };
    uint32_t most_receivers = 0;
    for (const SocketConnection& connection : connections) {
        most_receivers = std::max(most_receivers, receivers_of(connection.sender_core, connections.end()));
    }
    const uint32_t fifo_bytes = config.socket_mem_config.fifo_size;
    const auto senders =
        in_each_bank(*sender, BufferType::L1, sizeof(TwSenderState) + most_receivers * sizeof(TwSocketReceiver));
    const auto receivers = in_each_bank(*receiver, BufferType::L1, sizeof(TwReceiverState));
    const auto data = in_each_bank(*receiver, config.socket_mem_config.socket_storage_type, fifo_bytes);
    const uint32_t fifo = data->address();
    for (auto at = connections.begin(); at != connections.end(); ++at) {
        const auto& [from, to] = *at;
        const auto count = static_cast<uint32_t>(senders->address() + sizeof(TwSenderState) +
                                                 receivers_of(from, at) * sizeof(TwSocketReceiver));
        write_state(*sender, from, senders->address(),
                    TwSenderState{0, 0, receivers_of(from, connections.end()), receivers->address(), fifo, fifo_bytes});
        write_state(*sender, from, count, TwSocketReceiver{0, peer_at(*sender, from, *receiver, to)});
        write_state(*receiver, to, receivers->address(),
                    TwReceiverState{0, 0, 0, fifo, fifo_bytes, count, peer_at(*receiver, to, *sender, from)});
    }
    return {MeshSocket(config, senders, nullptr), MeshSocket(config, receivers, data)};
}

std::shared_ptr<MeshBuffer> MeshSocket::get_data_buffer() const {
    CARD_REQUIRES(data_buffer_ != nullptr, "Cannot access the data buffer for a sender socket");
    return data_buffer_;
}

std::vector<MeshCoreCoord> MeshSocket::get_active_cores() const {
    std::vector<MeshCoreCoord> cores;
    for (const SocketConnection& connection : config_.socket_connection_config) {
        const MeshCoreCoord& core = data_buffer_ != nullptr ? connection.receiver_core : connection.sender_core;
        if (std::ranges::count(cores, core) == 0) {
            cores.push_back(core);
        }
    }
    return cores;
}

}  // namespace tt::tt_metal::distributed
