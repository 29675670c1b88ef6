#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "tilework/runtime/fabric_connections.hpp"
#include "tilework/runtime/mesh_socket.hpp"

namespace tilework::python {
namespace {

namespace fabric = tt::tt_fabric;
namespace sockets = tt::tt_metal::distributed;
using fabric::FabricNodeId;

void bind_fabric_config(nb::module_& module) {
    using fabric::FabricConfig;
    nb::enum_<FabricConfig>(module, "FabricConfig", "How a card's chips are linked.")
        .value("DISABLED", FabricConfig::DISABLED)
        .value("FABRIC_1D_NEIGHBOR_EXCHANGE", FabricConfig::FABRIC_1D_NEIGHBOR_EXCHANGE)
        .value("FABRIC_1D", FabricConfig::FABRIC_1D)
        .value("FABRIC_1D_RING", FabricConfig::FABRIC_1D_RING)
        .value("FABRIC_2D", FabricConfig::FABRIC_2D)
        .value("FABRIC_2D_TORUS_X", FabricConfig::FABRIC_2D_TORUS_X)
        .value("FABRIC_2D_TORUS_Y", FabricConfig::FABRIC_2D_TORUS_Y)
        .value("FABRIC_2D_TORUS_XY", FabricConfig::FABRIC_2D_TORUS_XY)
        .value("CUSTOM", FabricConfig::CUSTOM);
    module.def("_set_fabric_config", &fabric::SetFabricConfig);
    module.def("_set_packet_payload", &set_packet_payload);
    module.def("get_fabric_config", &fabric::GetFabricConfig, "What `set_fabric_config` was last given.");
    module.def("get_tt_fabric_max_payload_size_bytes", &fabric::get_tt_fabric_max_payload_size_bytes,
               "The most that one packet carries.");
    module.def("get_tt_fabric_packet_header_size_bytes", &fabric::get_tt_fabric_packet_header_size_bytes,
               "The size of a kernel's PACKET_HEADER_TYPE.");
}

/// The descriptors are Python's, so these give the arguments, and the ids of the semaphores that those name.
using SemaphoreIds = std::vector<std::pair<std::optional<uint32_t>, CoreRangeSet>>;
using Connected = std::pair<std::vector<uint32_t>, std::vector<uint32_t>>;

template <class Append>
Connected connected(const SemaphoreIds& semaphores, const Append& append) {
    ProgramDescriptor program{.kernels = {KernelDescriptor()}};
    for (const auto& [id, cores] : semaphores) {
        program.semaphores.push_back({.id = id.value_or(SemaphoreDescriptor::kLowestFree), .core_ranges = cores});
    }
    Connected result;
    append(program, result.first);
    for (const SemaphoreDescriptor& taken : std::span(program.semaphores).subspan(semaphores.size())) {
        result.second.push_back(taken.id);
    }
    return result;
}

void bind_fabric_connections(nb::module_& module) {
    using fabric::MeshId;
    nb::class_<MeshId>(module, "MeshId", "Names a mesh of the fabric. There is only mesh 0.")
        .def(nb::init<uint32_t>(), "value"_a)
        .def("__int__", [](MeshId self) { return *self; })
        .def("__hash__", [](MeshId self) { return *self; })
        .def(
            "__eq__", [](MeshId self, MeshId other) { return self == other; }, nb::is_operator())
        .def("__repr__", [](MeshId self) { return fmt::format("MeshId({})", *self); });
    nb::class_<FabricNodeId>(module, "FabricNodeId", "Names a chip of the fabric.")
        .def(nb::init<MeshId, uint32_t>(), "mesh_id"_a, "chip_id"_a)
        .def_ro("mesh_id", &FabricNodeId::mesh_id)
        .def_ro("chip_id", &FabricNodeId::chip_id)
        .def("__hash__", [](const FabricNodeId& self) { return self.chip_id; })
        .def(
            "__eq__", [](const FabricNodeId& self, const FabricNodeId& other) { return self == other; },
            nb::is_operator())
        .def("__repr__", [](const FabricNodeId& self) {
            return fmt::format("FabricNodeId(M{}, D{})", *self.mesh_id, self.chip_id);
        });
    nb::borrow<nb::class_<MeshDevice>>(nb::type<MeshDevice>())
        .def("get_fabric_node_id", &MeshDevice::get_fabric_node_id, "coord"_a, "A chip's name in the fabric.");
    module.def("_connect_to_fabric", [](const FabricNodeId& from, const FabricNodeId& to, uint32_t link,
                                        const SemaphoreIds& semaphores, const CoreCoord& core, CoreType type) {
        return connected(semaphores, [&](ProgramDescriptor& program, std::vector<uint32_t>& args) {
            append_fabric_connection_rt_args(from, to, link, program, core, args, type);
        });
    });
    module.def("_connect_to_routing_planes",
               [](const FabricNodeId& from, const std::vector<FabricNodeId>& to, const std::vector<uint32_t>& links,
                  const SemaphoreIds& semaphores, const CoreCoord& core) {
                   return connected(semaphores, [&](ProgramDescriptor& program, std::vector<uint32_t>& args) {
                       append_routing_plane_connection_manager_rt_args(from, to, links, program, 0, core, args);
                   });
               });
}

void bind_sockets(nb::module_& module) {
    using sockets::MeshCoreCoord, sockets::MeshSocket, sockets::SocketConfig, sockets::SocketConnection,
        sockets::SocketEndpoint, sockets::SocketMemoryConfig;
    nb::class_<MeshCoreCoord>(module, "MeshCoreCoord", "A core of one of a mesh's chips.")
        .def(nb::init<MeshCoordinate, CoreCoord>(), "device_coord"_a, "core_coord"_a)
        .def_rw("device_coord", &MeshCoreCoord::device_coord)
        .def_rw("core_coord", &MeshCoreCoord::core_coord)
        .def(
            "__eq__", [](const MeshCoreCoord& self, const MeshCoreCoord& other) { return self == other; },
            nb::is_operator());
    nb::class_<SocketConnection>(module, "SocketConnection", "A core that sends, and one that receives.")
        .def(nb::init<MeshCoreCoord, MeshCoreCoord>(), "sender_core"_a, "receiver_core"_a)
        .def_rw("sender_core", &SocketConnection::sender_core)
        .def_rw("receiver_core", &SocketConnection::receiver_core);
    nb::class_<SocketMemoryConfig>(module, "SocketMemoryConfig", "Where a socket's FIFO is, and its size in bytes.")
        .def(nb::init<BufferType, uint32_t, std::optional<SubDeviceId>, std::optional<SubDeviceId>>(),
             "socket_storage_type"_a, "fifo_size"_a, optional_arg("sender_sub_device"),
             optional_arg("receiver_sub_device"))
        .def_rw("socket_storage_type", &SocketMemoryConfig::socket_storage_type)
        .def_rw("fifo_size", &SocketMemoryConfig::fifo_size);
    nb::class_<SocketConfig>(module, "SocketConfig", "A socket's connections and memory.")
        .def(nb::init<std::vector<SocketConnection>, SocketMemoryConfig>(), "connections"_a, "memory_config"_a);
    nb::enum_<SocketEndpoint>(module, "SocketEndpoint", "An end of a socket.")
        .value("SENDER", SocketEndpoint::SENDER)
        .value("RECEIVER", SocketEndpoint::RECEIVER);
    nb::class_<MeshSocket>(module, "MeshSocket", "One end of a socket, from `create_socket_pair`.")
        .def("get_config_buffer_address", [](const MeshSocket& self) { return self.get_config_buffer()->address(); })
        .def("get_connection_config", [](const MeshSocket& self) { return self.get_config().socket_connection_config; })
        .def("get_mesh_device", [](const MeshSocket& self) { return self.get_mesh_device()->shared_from_this(); })
        .def("get_active_cores", &MeshSocket::get_active_cores)
        .def("get_socket_endpoint_type", &MeshSocket::get_socket_endpoint_type)
        .def("get_fabric_node_id", &MeshSocket::get_fabric_node_id, "endpoint"_a, "coord"_a);
    module.def(
        "create_socket_pair",
        [](MeshDevice& sender, MeshDevice& receiver, const SocketConfig& config) {
            return MeshSocket::create_socket_pair(sender.shared_from_this(), receiver.shared_from_this(), config);
        },
        "sender_mesh_device"_a, "receiver_mesh_device"_a, "socket_config"_a, WithoutGil(),
        "The two ends of a socket for users' kernels, on one mesh or on two submeshes of one.");
}

void bind_fabric(nb::module_& module) {
    bind_fabric_config(module);
    bind_fabric_connections(module);
    bind_sockets(module);
}

const Family kFabricFamily(bind_fabric);

}  // namespace
}  // namespace tilework::python
