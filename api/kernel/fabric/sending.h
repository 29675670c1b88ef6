#pragma once

// The calls that fill in a header and send a packet in one. Each command has them for one chip or several, along a line
// or in a mesh, and for one connection or all of a manager's.

#include <optional>

#include "tilework/api/kernel/fabric/connection.h"
#include "tilework/api/kernel/fabric/updates.h"

namespace tilework::fabric {

using namespace tt::tt_fabric::common::experimental;
using Header = volatile PACKET_HEADER_TYPE*;
using Manager = RoutingPlaneConnectionManager;

template <class Sender>
TW_INLINE void send(Sender& sender, Header header, std::optional<uint32_t> payload) {
    sender.wait_for_empty_write_slot();
    if (payload) {
        sender.send_payload_without_header_non_blocking_from_address(*payload, header->plain().payload_size_bytes);
    }
    sender.send_payload_flush_non_blocking_from_address(reinterpret_cast<uintptr_t>(header), sizeof(*header));
}

template <auto Mask, class Command>
TW_INLINE void set_command(Header header, NocSendType type, const Command& command, uint16_t bytes) {
    header->plain().noc_send_type = type;
    update_header<Mask>(header, command, bytes);
}

/// On a 2D fabric the connection knows the chip, and its tag is its heading.
TW_INLINE void set_route(Manager& manager, Header header, uint8_t i, uint8_t first, std::optional<uint8_t> range) {
#ifdef FABRIC_2D
    const Manager::ConnectionSlot& slot = manager.get(i);
    fabric_set_unicast_route(header, slot.dst_dev_id, slot.dst_mesh_id);
    if (range) {
        header->routed(TW_ROUTE_RECTANGLE, *range << 8 * slot.tag);
    }
#else
    static_cast<void>(manager.get(i));
    header->to_chip_multicast({first, range.value_or(1)});
#endif
}

}  // namespace tilework::fabric

#define TILEWORK_UNWRAP(...) __VA_ARGS__
#define TILEWORK_EACH_HEADER(...)      \
    PacketHeaderPool::for_each_header( \
        route, [&](volatile PACKET_HEADER_TYPE* header, uint8_t i) __attribute__((always_inline)) { __VA_ARGS__; })

// A command with a payload has parameters for its source and size, and one without has none.
#define TILEWORK_SOURCE_1 uint32_t from,
#define TILEWORK_SOURCE_0
#define TILEWORK_SIZE_1 uint32_t bytes,
#define TILEWORK_SIZE_0
#define TILEWORK_FROM_1 from
#define TILEWORK_FROM_0 std::nullopt
#define TILEWORK_BYTES_1 bytes
#define TILEWORK_BYTES_0 0

#define TILEWORK_ALONG_A_LINE(name, Command, Mask, type, has_payload, hops, all_hops, own_route, ith_route)          \
    template <class Sender>                                                                                          \
    TW_INLINE void name(Sender* sender, volatile PACKET_HEADER_TYPE* header,                                         \
                        TILEWORK_SOURCE_##has_payload TILEWORK_SIZE_##has_payload Command command,                   \
                        TILEWORK_UNWRAP hops) {                                                                      \
        header->to_chip_multicast({TILEWORK_UNWRAP own_route});                                                      \
        tilework::fabric::set_command<Mask::All>(header, type, command, TILEWORK_BYTES_##has_payload);               \
        tilework::fabric::send(*sender, header, TILEWORK_FROM_##has_payload);                                        \
    }                                                                                                                \
    TW_INLINE void name(RoutingPlaneConnectionManager& manager, uint8_t route,                                       \
                        TILEWORK_SOURCE_##has_payload TILEWORK_SIZE_##has_payload Command command,                   \
                        TILEWORK_UNWRAP all_hops) {                                                                  \
        TILEWORK_EACH_HEADER(                                                                                        \
            tilework::fabric::set_route(manager, header, i, TILEWORK_UNWRAP ith_route);                              \
            tilework::fabric::set_command<Mask::All>(header, type, command, TILEWORK_BYTES_##has_payload);           \
            tilework::fabric::send(manager.get(i).sender, header, TILEWORK_FROM_##has_payload));                     \
    }                                                                                                                \
    template <Mask Fields = Mask::None, class Given = std::nullptr_t>                                                \
    TW_INLINE void name##_set_state(volatile PACKET_HEADER_TYPE* header, TILEWORK_UNWRAP hops,                       \
                                    Given command = nullptr, uint16_t size = 0) {                                    \
        header->to_chip_multicast({TILEWORK_UNWRAP own_route});                                                      \
        tilework::fabric::set_command<Fields>(header, type, command, size);                                          \
    }                                                                                                                \
    template <Mask Fields = Mask::None, class Given = std::nullptr_t>                                                \
    TW_INLINE void name##_set_state(RoutingPlaneConnectionManager& manager, uint8_t route, TILEWORK_UNWRAP all_hops, \
                                    Given command = nullptr, uint16_t size = 0) {                                    \
        TILEWORK_EACH_HEADER(tilework::fabric::set_route(manager, header, i, TILEWORK_UNWRAP ith_route);             \
                             tilework::fabric::set_command<Fields>(header, type, command, size));                    \
    }                                                                                                                \
    TILEWORK_WITH_STATE(name, Mask, has_payload)

#define TILEWORK_WITH_STATE(name, Mask, has_payload)                                                              \
    template <Mask Fields = Mask::None, class Sender, class Given = std::nullptr_t>                               \
    TW_INLINE void name##_with_state(Sender* sender, volatile PACKET_HEADER_TYPE* header,                         \
                                     TILEWORK_SOURCE_##has_payload Given command = nullptr, uint16_t size = 0) {  \
        update_header<Fields>(header, command, size);                                                             \
        tilework::fabric::send(*sender, header, TILEWORK_FROM_##has_payload);                                     \
    }                                                                                                             \
    template <Mask Fields = Mask::None, class Given = std::nullptr_t>                                             \
    TW_INLINE void name##_with_state(RoutingPlaneConnectionManager& manager, uint8_t route,                       \
                                     TILEWORK_SOURCE_##has_payload Given command = nullptr, uint16_t size = 0) {  \
        TILEWORK_EACH_HEADER(update_header<Fields>(header, command, size);                                        \
                             tilework::fabric::send(manager.get(i).sender, header, TILEWORK_FROM_##has_payload)); \
    }

#ifdef FABRIC_2D
// `reach` and `reaches` are the parameters of a multicast, each with its comma. `own` and `ith` pass them on.
#define TILEWORK_IN_A_MESH(name, Command, Mask, type, has_payload, reach, reaches, own, ith)                      \
    template <class Sender, bool SetsRoute = true>                                                                \
    TW_INLINE void name(                                                                                          \
        Sender* sender, volatile PACKET_HEADER_TYPE* header, uint8_t chip, uint16_t mesh,                         \
        TILEWORK_UNWRAP reach TILEWORK_SOURCE_##has_payload TILEWORK_SIZE_##has_payload Command command) {        \
        if (SetsRoute) {                                                                                          \
            route_in_mesh(header, chip, mesh, own);                                                               \
        }                                                                                                         \
        tilework::fabric::set_command<Mask::All>(header, type, command, TILEWORK_BYTES_##has_payload);            \
        tilework::fabric::send(*sender, header, TILEWORK_FROM_##has_payload);                                     \
    }                                                                                                             \
    template <bool SetsRoute = true>                                                                              \
    TW_INLINE void name(                                                                                          \
        RoutingPlaneConnectionManager& manager, uint8_t route,                                                    \
        TILEWORK_UNWRAP reaches TILEWORK_SOURCE_##has_payload TILEWORK_SIZE_##has_payload Command command) {      \
        TILEWORK_EACH_HEADER(if (SetsRoute) {                                                                     \
            route_in_mesh(header, manager.get(i).dst_dev_id, manager.get(i).dst_mesh_id, ith);                    \
        } tilework::fabric::set_command<Mask::All>(header, type, command, TILEWORK_BYTES_##has_payload);          \
                             tilework::fabric::send(manager.get(i).sender, header, TILEWORK_FROM_##has_payload)); \
    }                                                                                                             \
    template <Mask Fields = Mask::None, class Given = std::nullptr_t>                                             \
    TW_INLINE void name##_set_state(volatile PACKET_HEADER_TYPE* header, uint8_t chip, uint16_t mesh,             \
                                    TILEWORK_UNWRAP reach Given command = nullptr, uint16_t size = 0) {           \
        route_in_mesh(header, chip, mesh, own);                                                                   \
        tilework::fabric::set_command<Fields>(header, type, command, size);                                       \
    }                                                                                                             \
    template <Mask Fields = Mask::None, class Given = std::nullptr_t>                                             \
    TW_INLINE void name##_set_state(RoutingPlaneConnectionManager& manager, uint8_t route,                        \
                                    TILEWORK_UNWRAP reaches Given command = nullptr, uint16_t size = 0) {         \
        TILEWORK_EACH_HEADER(route_in_mesh(header, manager.get(i).dst_dev_id, manager.get(i).dst_mesh_id, ith);   \
                             tilework::fabric::set_command<Fields>(header, type, command, size));                 \
    }                                                                                                             \
    TILEWORK_WITH_STATE(name, Mask, has_payload)
#else
#define TILEWORK_IN_A_MESH(...)
#endif

#define TILEWORK_COMMAND(name, ...)                                                                                 \
    namespace linear::experimental {                                                                                \
    TILEWORK_ALONG_A_LINE(fabric_unicast_noc_##name, __VA_ARGS__, (uint8_t hops), (const uint8_t* hops), (hops, 1), \
                          (hops[i], std::nullopt))                                                                  \
    TILEWORK_ALONG_A_LINE(fabric_multicast_noc_##name, __VA_ARGS__, (uint8_t first, uint8_t range),                 \
                          (const uint8_t* first, const uint8_t* range), (first, range), (first[i], range[i]))       \
    }                                                                                                               \
    namespace mesh::experimental {                                                                                  \
    TILEWORK_IN_A_MESH(fabric_unicast_noc_##name, __VA_ARGS__, (), (), nullptr, nullptr)                            \
    TILEWORK_IN_A_MESH(fabric_multicast_noc_##name, __VA_ARGS__, (const MeshMcastRange& reach, ),                   \
                       (const MeshMcastRange* reaches, ), &reach, reaches + i)                                      \
    }

namespace tt::tt_fabric {

namespace linear::experimental {
using namespace common::experimental;

/// A header of a 1D fabric has its route from the call that sends it.
TW_INLINE void fabric_set_mcast_route([[maybe_unused]] RoutingPlaneConnectionManager& manager,
                                      [[maybe_unused]] volatile PACKET_HEADER_TYPE* header,
                                      [[maybe_unused]] const uint8_t* ranges, [[maybe_unused]] uint8_t i) {
#ifdef FABRIC_2D
    if (ranges[i] != 0) {
        tilework::fabric::set_route(manager, header, i, 1, ranges[i]);
    }
#endif
}
}  // namespace linear::experimental
namespace mesh::experimental {
using namespace common::experimental;

struct MeshMcastRange {
    uint8_t e;
    uint8_t w;
    uint8_t n;
    uint8_t s;
};

/// `reach` is null for a unicast.
TW_INLINE void route_in_mesh(volatile HybridMeshPacketHeader* header, uint16_t chip, uint16_t mesh,
                             const MeshMcastRange* reach) {
    if (reach != nullptr) {
        tt::tt_fabric::fabric_set_mcast_route(header, chip, mesh, reach->e, reach->w, reach->n, reach->s);
    } else {
        tt::tt_fabric::fabric_set_unicast_route(header, chip, mesh);
    }
}
}  // namespace mesh::experimental

TILEWORK_COMMAND(unicast_write, NocUnicastCommandHeader, UnicastWriteUpdateMask, NOC_UNICAST_WRITE, 1)
TILEWORK_COMMAND(scatter_write, NocUnicastScatterCommandHeader, UnicastScatterWriteUpdateMask,
                 NOC_UNICAST_SCATTER_WRITE, 1)
TILEWORK_COMMAND(unicast_inline_write, NocUnicastInlineWriteCommandHeader, UnicastInlineWriteUpdateMask,
                 NOC_UNICAST_INLINE_WRITE, 0)
TILEWORK_COMMAND(unicast_atomic_inc, NocUnicastAtomicIncCommandHeader, UnicastAtomicIncUpdateMask,
                 NOC_UNICAST_ATOMIC_INC, 0)
TILEWORK_COMMAND(fused_unicast_with_atomic_inc, NocUnicastAtomicIncFusedCommandHeader, UnicastFusedAtomicIncUpdateMask,
                 NOC_FUSED_UNICAST_ATOMIC_INC, 1)
TILEWORK_COMMAND(fused_scatter_write_atomic_inc, NocUnicastScatterAtomicIncFusedCommandHeader,
                 UnicastFusedScatterWriteAtomicIncUpdateMask, NOC_FUSED_SCATTER_WRITE_ATOMIC_INC, 1)

}  // namespace tt::tt_fabric

#undef TILEWORK_COMMAND
#undef TILEWORK_IN_A_MESH
#undef TILEWORK_WITH_STATE
#undef TILEWORK_ALONG_A_LINE
#undef TILEWORK_EACH_HEADER
#undef TILEWORK_UNWRAP

using namespace tt::tt_fabric::common::experimental;
