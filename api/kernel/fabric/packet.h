#pragma once

// Packet headers. They lie in L1 as on a card, and have a card's sizes and field names; the routes are Tilework's own.

#include <initializer_list>

#include "tilework/api/kernel/common.h"
#include "tilework/tensix/fabric_abi.h"

#define NOC_SCATTER_WRITE_MAX_CHUNKS 4
#define PACKET_HEADER_MAX_SIZE (uint32_t{TW_HEADER_STRIDE})
#ifndef TILEWORK_PACKET_PAYLOAD
#define TILEWORK_PACKET_PAYLOAD 4352
#endif
#define FABRIC_MAX_PACKET_SIZE (tt::tt_fabric::get_fabric_max_packet_size())

namespace tt::tt_fabric {

enum eth_chan_directions : uint8_t { EAST, WEST, NORTH, SOUTH, Z, COUNT };
enum class Topology : uint8_t { NeighborExchange, Linear, Ring, Mesh, Torus };
enum ChipSendType : uint8_t { CHIP_UNICAST, CHIP_MULTICAST };
enum NocSendType : uint8_t {
    NOC_UNICAST_WRITE,
    NOC_UNICAST_INLINE_WRITE,
    NOC_UNICAST_ATOMIC_INC,
    NOC_FUSED_UNICAST_ATOMIC_INC,
    NOC_UNICAST_SCATTER_WRITE,
    NOC_FUSED_SCATTER_WRITE_ATOMIC_INC,
};

inline constexpr uint8_t edm_to_local_chip_noc = 1;
inline constexpr uint8_t NOC_SCATTER_WRITE_MIN_CHUNKS = 2;
constexpr uint32_t get_fabric_max_packet_size() { return TILEWORK_PACKET_PAYLOAD; }
constexpr bool is_2D_topology(Topology topology) { return topology >= Topology::Mesh; }
constexpr bool is_ring_or_torus(Topology topology) { return topology == Topology::Ring || topology == Topology::Torus; }

struct WorkerXY {
    uint16_t x;
    uint16_t y;
};
struct MulticastRoutingCommandHeader {
    uint8_t start_distance_in_hops;
    uint8_t range_hops;
};

struct NocUnicastCommandHeader {
    uint64_t noc_address;
};
struct NocUnicastInlineWriteCommandHeader {
    uint64_t noc_address;
    uint32_t value;
};
struct NocUnicastAtomicIncCommandHeader {
    uint64_t noc_address;
    uint32_t val;
    bool flush = true;
};
struct NocUnicastAtomicIncFusedCommandHeader {
    uint64_t noc_address;
    uint64_t semaphore_noc_address;
    uint32_t val;
    bool flush = true;
};

/// The last chunk takes the rest of the payload.
struct NocUnicastScatterCommandHeader {
    NocUnicastScatterCommandHeader(const uint64_t* addresses, const uint16_t* sizes, uint8_t count)
        : chunk_count(count) {
        ASSERT(count >= 1 && count <= NOC_SCATTER_WRITE_MAX_CHUNKS);
        std::copy_n(addresses, count, noc_address);
        std::copy_n(sizes, count - 1, chunk_size);
    }
    NocUnicastScatterCommandHeader(std::initializer_list<uint64_t> addresses,
                                   std::initializer_list<uint16_t> sizes = {})
        : chunk_count(addresses.size()) {
        ASSERT(addresses.size() <= NOC_SCATTER_WRITE_MAX_CHUNKS && sizes.size() < NOC_SCATTER_WRITE_MAX_CHUNKS);
        std::ranges::copy(addresses, noc_address);
        std::ranges::copy(sizes, chunk_size);
    }

    uint64_t noc_address[NOC_SCATTER_WRITE_MAX_CHUNKS]{};
    uint16_t chunk_size[NOC_SCATTER_WRITE_MAX_CHUNKS - 1]{};
    uint8_t chunk_count;
};

struct NocUnicastScatterAtomicIncFusedCommandHeader {
    NocUnicastScatterAtomicIncFusedCommandHeader(std::initializer_list<uint64_t> addresses, uint64_t semaphore,
                                                 std::initializer_list<uint16_t> sizes, uint16_t amount,
                                                 bool flushes = true)
        : semaphore_noc_address(semaphore), val(amount), flush(flushes) {
        ASSERT(addresses.size() == 2 && sizes.size() == 1);
        std::ranges::copy(addresses, noc_address);
        chunk_size[0] = *sizes.begin();
    }

    uint64_t noc_address[2]{};
    uint64_t semaphore_noc_address;
    uint16_t chunk_size[1]{};
    uint16_t val;
    bool flush;
};

union NocCommandFields {
    NocCommandFields() {}  // NOLINT(modernize-use-equals-default): the members have no default constructors

    NocUnicastCommandHeader unicast_write;
    NocUnicastInlineWriteCommandHeader unicast_inline_write;
    NocUnicastAtomicIncCommandHeader unicast_seminc;
    NocUnicastAtomicIncFusedCommandHeader unicast_seminc_fused;
    NocUnicastScatterCommandHeader unicast_scatter_write;
    NocUnicastScatterAtomicIncFusedCommandHeader unicast_scatter_seminc;
};

template <class Header>
struct PacketHeaderBase {  // NOLINT(bugprone-crtp-constructor-accessibility): kernels cast L1 to it
    using Self = volatile Header*;

    TW_INLINE Self to_chip_unicast(uint8_t hops) volatile { return to_chip_multicast({hops, 1}); }
    /// As on a card, a 2D header keeps its route: it has no use for hops.
    TW_INLINE Self to_chip_multicast(const MulticastRoutingCommandHeader& chips) volatile {
        if constexpr (sizeof(Header) != sizeof(PacketHeaderBase)) {
            return static_cast<Self>(this);
        }
        return routed(TW_ROUTE_HOPS, hops_from(chips.start_distance_in_hops, chips.range_hops));
    }

    TW_INLINE Self to_noc_unicast_write(const NocUnicastCommandHeader& command, size_t bytes) volatile {
        return commanded(NOC_UNICAST_WRITE, fields().unicast_write, command, bytes);
    }
    TW_INLINE Self to_noc_unicast_inline_write(const NocUnicastInlineWriteCommandHeader& command) volatile {
        return commanded(NOC_UNICAST_INLINE_WRITE, fields().unicast_inline_write, command, 0);
    }
    TW_INLINE Self to_noc_unicast_atomic_inc(const NocUnicastAtomicIncCommandHeader& command) volatile {
        return commanded(NOC_UNICAST_ATOMIC_INC, fields().unicast_seminc, command, 0);
    }
    TW_INLINE Self to_noc_fused_unicast_write_atomic_inc(const NocUnicastAtomicIncFusedCommandHeader& command,
                                                         size_t bytes) volatile {
        return commanded(NOC_FUSED_UNICAST_ATOMIC_INC, fields().unicast_seminc_fused, command, bytes);
    }
    TW_INLINE Self to_noc_unicast_scatter_write(const NocUnicastScatterCommandHeader& command, size_t bytes) volatile {
        return commanded(NOC_UNICAST_SCATTER_WRITE, fields().unicast_scatter_write, command, bytes);
    }
    TW_INLINE Self to_noc_fused_unicast_scatter_write_atomic_inc(
        const NocUnicastScatterAtomicIncFusedCommandHeader& command, size_t bytes) volatile {
        return commanded(NOC_FUSED_SCATTER_WRITE_ATOMIC_INC, fields().unicast_scatter_seminc, command, bytes);
    }

    size_t get_payload_size_excluding_header() const volatile { return payload_size_bytes; }
    size_t get_payload_size_including_header() const volatile { return payload_size_bytes + sizeof(Header); }
    NocSendType get_noc_send_type() const volatile { return noc_send_type; }

    TW_INLINE Self routed(TwRouteKind kind, uint32_t value) volatile {
        plain().route_kind = kind;
        plain().route = value;
        return static_cast<Self>(this);
    }
    /// Without `volatile`, which the sanitizer would take for signalling.
    TW_INLINE PacketHeaderBase& plain() const volatile { return const_cast<PacketHeaderBase&>(*this); }
    TW_INLINE NocCommandFields& fields() const volatile { return plain().command_fields; }

    NocCommandFields command_fields;
    uint16_t payload_size_bytes;
    NocSendType noc_send_type;
    uint8_t route_kind;
    uint32_t route;

private:
    static constexpr uint32_t hops_from(uint32_t first, uint32_t count) {
        return first - 1 >= 32 || count > 32 ? 0 : static_cast<uint32_t>(((uint64_t{1} << count) - 1) << (first - 1));
    }
    template <class Command>
    TW_INLINE Self commanded(NocSendType type, Command& field, const Command& command, size_t bytes) volatile {
        field = command;
        plain().noc_send_type = type;
        plain().payload_size_bytes = bytes;
        return static_cast<Self>(this);
    }
};

struct LowLatencyPacketHeader : PacketHeaderBase<LowLatencyPacketHeader> {};
struct HybridMeshPacketHeader : PacketHeaderBase<HybridMeshPacketHeader> {
    uint8_t route_buffer[48];
};
static_assert(sizeof(LowLatencyPacketHeader) == 48 && sizeof(HybridMeshPacketHeader) == 96);

#ifdef FABRIC_2D
#define PACKET_HEADER_TYPE tt::tt_fabric::HybridMeshPacketHeader
#else
#define PACKET_HEADER_TYPE tt::tt_fabric::LowLatencyPacketHeader
#endif

/// `target` is a chip's id, or else a number of hops.
template <bool IsAChip = true, bool = true>
TW_INLINE bool fabric_set_unicast_route(volatile LowLatencyPacketHeader* header, uint16_t target) {
    IsAChip ? header->routed(TW_ROUTE_CHIP, target) : header->to_chip_unicast(target);
    return true;
}
template <class Hops>
TW_INLINE void fabric_set_sparse_multicast_route(volatile LowLatencyPacketHeader* header, Hops hops) {
    header->routed(TW_ROUTE_HOPS, hops);
}

template <auto...>
TW_INLINE bool fabric_set_unicast_route(volatile HybridMeshPacketHeader* header, uint16_t chip, uint16_t mesh) {
    if (mesh != 0) {
        tw_fail("the packet is for another mesh of the fabric, and Tilework has only mesh 0");
    }
    header->routed(TW_ROUTE_CHIP, chip);
    return true;
}
/// Within a mesh, the reaches count from the sender.
template <auto...>
TW_INLINE void fabric_set_mcast_route(volatile HybridMeshPacketHeader* header, uint16_t chip, uint16_t mesh,
                                      uint8_t east, uint8_t west, uint8_t north, uint8_t south) {
    fabric_set_unicast_route(header, chip, mesh);
    header->routed(TW_ROUTE_RECTANGLE, east | west << 8 | north << 16 | south << 24);
}

TW_INLINE eth_chan_directions get_next_hop_router_direction(uint32_t /*mesh*/, uint32_t chip) {
    return static_cast<eth_chan_directions>(tw_fabric_heading(chip));
}

}  // namespace tt::tt_fabric

namespace tilework {

template <class Header>
TW_INLINE TwPacket decoded(const tt::tt_fabric::PacketHeaderBase<Header>& header) {
    using namespace tt::tt_fabric;
    TwPacket packet{TW_ROUTE_NONE, header.route};
    if (header.route_kind <= TW_ROUTE_RECTANGLE) {
        packet.route_kind = static_cast<TwRouteKind>(header.route_kind);
    }
    const auto add = [&](uint64_t address, TwPartKind kind, uint32_t amount) __attribute__((always_inline)) {
        packet.parts[packet.part_count++] = {address, kind, amount};
    };
    const auto increment = [&](uint64_t address, const auto& command) __attribute__((always_inline)) {
        add(address, command.flush ? TW_PART_FLUSHES_AND_ADDS : TW_PART_ADDS, command.val);
    };
    const auto scatter = [&](const auto& command, uint32_t count) __attribute__((always_inline)) {
        uint32_t rest = header.payload_size_bytes;
        for (uint32_t i = 0; i < count; ++i) {
            const uint32_t bytes = i + 1 < count ? command.chunk_size[i] : rest;
            if (bytes > rest) {
                tw_fail("the packet's chunks are larger than its payload");
            }
            add(command.noc_address[i], TW_PART_WRITES, bytes);
            rest -= bytes;
        }
    };
    const NocCommandFields& fields = header.command_fields;
    switch (header.noc_send_type) {
        case NOC_UNICAST_WRITE: add(fields.unicast_write.noc_address, TW_PART_WRITES, header.payload_size_bytes); break;
        case NOC_UNICAST_INLINE_WRITE:
            add(fields.unicast_inline_write.noc_address, TW_PART_SETS, fields.unicast_inline_write.value);
            break;
        case NOC_UNICAST_ATOMIC_INC: increment(fields.unicast_seminc.noc_address, fields.unicast_seminc); break;
        case NOC_FUSED_UNICAST_ATOMIC_INC:
            add(fields.unicast_seminc_fused.noc_address, TW_PART_WRITES, header.payload_size_bytes);
            increment(fields.unicast_seminc_fused.semaphore_noc_address, fields.unicast_seminc_fused);
            break;
        case NOC_UNICAST_SCATTER_WRITE:
            scatter(fields.unicast_scatter_write,
                    std::min<uint32_t>(fields.unicast_scatter_write.chunk_count, NOC_SCATTER_WRITE_MAX_CHUNKS));
            break;
        case NOC_FUSED_SCATTER_WRITE_ATOMIC_INC:
            scatter(fields.unicast_scatter_seminc, 2);
            increment(fields.unicast_scatter_seminc.semaphore_noc_address, fields.unicast_scatter_seminc);
            break;
        default: tw_fail("the packet's header has no command");
    }
    return packet;
}

}  // namespace tilework

/// Hands out the headers that firmware keeps for each data-movement processor, in groups that it calls routes.
class PacketHeaderPool {
public:
    using Header = volatile PACKET_HEADER_TYPE;

    static inline std::pair<Header*, uint8_t> header_table[TW_HEADERS_EACH]{};

    static void reset() { used_ = routes_ = 0; }
    static TW_INLINE Header* allocate_header(uint8_t count = 1) { return header_table[allocate_header_n(count)].first; }
    static TW_INLINE uint8_t allocate_header_n(uint8_t count) {
        if (used_ + count > TW_HEADERS_EACH || routes_ == TW_HEADERS_EACH) {
            tw_fail("the pool of packet headers is exhausted: a processor has 8");
        }
        header_table[routes_] = {reinterpret_cast<Header*>(kBase + used_ * TW_HEADER_STRIDE), count};
        used_ += count;
        return routes_++;
    }
    static TW_INLINE uint8_t get_num_headers(uint8_t route) {
        ASSERT(route < routes_);
        return header_table[route].second;
    }
    template <class Visit>
    static TW_INLINE void for_each_header(uint8_t route, const Visit& visit) {
        for (uint8_t i = 0; i < get_num_headers(route); ++i) {
            visit(header_table[route].first + i, i);
        }
    }

private:
#ifdef COMPILE_FOR_BRISC
    static constexpr uint32_t kBase = TW_HEADERS_BASE;
#else
    static constexpr uint32_t kBase = TW_HEADERS_BASE + TW_HEADERS_EACH * TW_HEADER_STRIDE;
#endif
    static inline uint8_t used_ = 0;
    static inline uint8_t routes_ = 0;
};
