#pragma once

// A kernel's connections to the fabric's routers.

#include "tilework/api/kernel/dataflow.h"
#include "tilework/api/kernel/fabric/packet.h"

TW_INLINE uint64_t safe_get_noc_addr(uint8_t x, uint8_t y, uint32_t address, uint8_t /*noc*/ = 0) {
    return get_noc_addr(x, y, address);
}
TW_INLINE std::pair<tt::tt_fabric::WorkerXY, uint32_t> get_noc_address_components(uint64_t address) {
    return {{static_cast<uint16_t>(NOC_UNICAST_ADDR_X(address)), static_cast<uint16_t>(NOC_UNICAST_ADDR_Y(address))},
            static_cast<uint32_t>(address)};
}

namespace tt::tt_fabric {

namespace connection_interface {
inline constexpr uint8_t edm_fabric_write_noc_index = 0;
}

constexpr uint8_t get_fabric_worker_noc() { return tilework::own_noc(); }

/// A packet and its header go to the router over the NoC, so their L1 is in use until the writes are flushed. The
/// calls that are named `blocking` see to that, and those named `non_blocking` do not.
class WorkerToFabricEdmSender {
public:
    static constexpr uint8_t num_buffers_per_channel = 8;

    /// The host gives a channel, and two semaphores that only a card needs.
    template <auto...>
    static TW_INLINE WorkerToFabricEdmSender build_from_args(size_t& index) {
        WorkerToFabricEdmSender sender;
        sender.channel_ = get_arg_val<uint32_t>(index);
        index += 3;
        return sender;
    }

    template <auto...>
    TW_INLINE void open_start() const {}
    template <auto...>
    TW_INLINE void open_finish() const {
        noc_async_read_barrier();
        tw_fabric_step(channel_, TW_OPENS);
    }
    template <auto...>
    TW_INLINE void open() const {
        open_finish();
    }
    template <auto...>
    TW_INLINE void close_start() const {}
    template <auto...>
    TW_INLINE void close_finish() const {
        tw_fabric_step(channel_, TW_CLOSES);
        noc_async_write_barrier();
    }
    template <auto...>
    TW_INLINE void close() const {
        close_finish();
    }

    TW_INLINE void wait_for_empty_write_slot() const { tw_fabric_step(channel_, TW_FINDS_A_SLOT); }
    template <auto...>
    TW_INLINE bool edm_has_space_for_packet() const {
        return get_num_free_write_slots() != 0;
    }
    TW_INLINE uint32_t get_num_free_write_slots() const {
        wait_for_empty_write_slot();
        return num_buffers_per_channel;
    }

    template <auto...>
    TW_INLINE void send_payload_without_header_non_blocking_from_address(uint32_t from, size_t bytes,
                                                                         uint8_t noc = get_fabric_worker_noc()) const {
        tw_fabric_load(channel_, from, bytes, tilework::route(noc));
    }
    /// The bytes start with the header.
    template <auto...>
    TW_INLINE void send_payload_non_blocking_from_address(uint32_t from, size_t bytes,
                                                          uint8_t noc = get_fabric_worker_noc()) const {
        constexpr uint32_t kHeaderBytes = sizeof(PACKET_HEADER_TYPE);
        if (bytes < kHeaderBytes) {
            tw_fail("it sends less than a whole packet header");
        }
        const TwPacket packet = tilework::decoded(*reinterpret_cast<const PACKET_HEADER_TYPE*>(from));
        if (bytes > kHeaderBytes) {
            send_payload_without_header_non_blocking_from_address(from + kHeaderBytes, bytes - kHeaderBytes, noc);
        }
        tw_fabric_send(channel_, from, kHeaderBytes, &packet, tilework::route(noc));
    }
    template <auto...>
    TW_INLINE void send_payload_flush_non_blocking_from_address(uint32_t from, size_t bytes,
                                                                uint8_t noc = get_fabric_worker_noc()) const {
        send_payload_non_blocking_from_address(from, bytes, noc);
    }
    template <auto...>
    TW_INLINE void send_payload_flush_blocking_from_address(uint32_t from, size_t bytes,
                                                            uint8_t noc = get_fabric_worker_noc()) const {
        send_payload_non_blocking_from_address(from, bytes, noc);
        noc_async_writes_flushed(noc);
    }
    template <auto...>
    TW_INLINE void send_payload_blocking_from_address(uint32_t from, size_t bytes,
                                                      uint8_t noc = get_fabric_worker_noc()) const {
        send_payload_non_blocking_from_address(from, bytes, noc);
        noc_async_write_barrier(noc);
    }
    template <auto...>
    TW_INLINE void send_current_slot_non_blocking(uint32_t payload, size_t bytes, uint32_t header,
                                                  uint8_t noc = get_fabric_worker_noc()) const {
        send_payload_without_header_non_blocking_from_address(payload, bytes, noc);
        send_payload_non_blocking_from_address(header, sizeof(PACKET_HEADER_TYPE), noc);
    }

private:
    uint32_t channel_ = 0;
};

}  // namespace tt::tt_fabric

namespace tilework {

/// Opens and closes all that `Manager::for_each_sender` visits.
template <class Manager>
class ManagedConnections {  // NOLINT(bugprone-crtp-constructor-accessibility): kernels default-construct managers
public:
    enum BuildFromArgsMode : uint8_t { BUILD_ONLY, BUILD_AND_OPEN_CONNECTION, BUILD_AND_OPEN_CONNECTION_START_ONLY };

    template <auto...>
    TW_INLINE void open_start() {}
    template <auto...>
    TW_INLINE void open_finish() {
        static_cast<Manager*>(this)->for_each_sender([](auto& sender)
                                                         __attribute__((always_inline)) { sender.open(); });
    }
    template <auto...>
    TW_INLINE void open() {
        open_finish();
    }
    template <auto...>
    TW_INLINE void close_start() {}
    template <auto...>
    TW_INLINE void close_finish() {
        static_cast<Manager*>(this)->for_each_sender([](auto& sender)
                                                         __attribute__((always_inline)) { sender.close(); });
    }
    template <auto...>
    TW_INLINE void close() {
        close_finish();
    }
};

}  // namespace tilework

/// A connection each way along a line. In the arguments, a flag says whether each follows.
class FabricConnectionManager : public tilework::ManagedConnections<FabricConnectionManager> {
public:
    using Sender = tt::tt_fabric::WorkerToFabricEdmSender;

    template <BuildFromArgsMode Mode = BUILD_ONLY>
    static TW_INLINE FabricConnectionManager build_from_args(size_t& index) {
        FabricConnectionManager manager;
        for (size_t way = 0; way < 2; ++way) {
            manager.has_[way] = get_arg_val<uint32_t>(index++) != 0;
            manager.senders_[way] = manager.has_[way] ? Sender::build_from_args(index) : Sender();
        }
        if (Mode == BUILD_AND_OPEN_CONNECTION) {
            manager.open();
        }
        return manager;
    }

    bool has_forward_connection() const { return has_[0]; }
    bool has_backward_connection() const { return has_[1]; }
    bool is_logically_connected() const { return has_[0] || has_[1]; }
    TW_INLINE Sender& get_forward_connection() {
        ASSERT(has_forward_connection());
        return senders_[0];
    }
    TW_INLINE Sender& get_backward_connection() {
        ASSERT(has_backward_connection());
        return senders_[1];
    }

    template <class Visit>
    TW_INLINE void for_each_sender(const Visit& visit) {
        for (size_t way = 0; way < 2; ++way) {
            if (has_[way]) {
                visit(senders_[way]);
            }
        }
    }

private:
    Sender senders_[2];
    bool has_[2]{};
};

namespace tt::tt_fabric {

class RoutingPlaneConnectionManager : public tilework::ManagedConnections<RoutingPlaneConnectionManager> {
public:
    static constexpr size_t MaxConnections = 4;
    using Sender = WorkerToFabricEdmSender;
    struct ConnectionSlot {
        Sender sender;
        uint8_t tag;
        uint16_t dst_dev_id;
        uint16_t dst_mesh_id;
    };

    template <BuildFromArgsMode Mode = BUILD_ONLY, auto...>
    static TW_INLINE RoutingPlaneConnectionManager build_from_args(size_t& index, uint32_t count) {
        ASSERT(count <= MaxConnections);
        RoutingPlaneConnectionManager manager;
        manager.count_ = count;
        for (uint32_t i = 0; i < count; ++i) {
            manager.slots_[i].tag = get_arg_val<uint32_t>(index++);
            manager.slots_[i].sender = Sender::build_from_args(index);
        }
#ifdef FABRIC_2D
        manager.my_chip_id = get_arg_val<uint32_t>(index++);
        manager.my_mesh_id = get_arg_val<uint32_t>(index++);
        for (uint32_t i = 0; i < count; ++i) {
            manager.slots_[i].dst_dev_id = get_arg_val<uint32_t>(index++);
            manager.slots_[i].dst_mesh_id = get_arg_val<uint32_t>(index++);
        }
#endif
        if (Mode == BUILD_AND_OPEN_CONNECTION) {
            manager.open();
        }
        return manager;
    }

    uint32_t active_count() const { return count_; }
    TW_INLINE ConnectionSlot& get(uint32_t index) {
        ASSERT(index < count_);
        return slots_[index];
    }
    TW_INLINE uint32_t get_tag(uint32_t index) { return get(index).tag; }

    template <class Visit>
    TW_INLINE void for_each(const Visit& visit) {
        for (uint32_t i = 0; i < count_; ++i) {
            visit(slots_[i].sender, i, slots_[i].tag);
        }
    }
    template <class Visit>
    TW_INLINE void for_each_sender(const Visit& visit) {
        for (uint32_t i = 0; i < count_; ++i) {
            visit(slots_[i].sender);
        }
    }

    uint16_t my_mesh_id = 0;
    uint16_t my_chip_id = 0;

private:
    ConnectionSlot slots_[MaxConnections]{};
    uint32_t count_ = 0;
};

namespace common::experimental {

template <auto...>
TW_INLINE void open_connections(RoutingPlaneConnectionManager& manager, uint32_t count, size_t& index) {
    manager = RoutingPlaneConnectionManager::build_from_args(index, count);
    manager.open();
}
template <auto...>
TW_INLINE void close_connections(RoutingPlaneConnectionManager& manager) {
    manager.close();
}

}  // namespace common::experimental
}  // namespace tt::tt_fabric

// As upstream's headers do.
using namespace tt::tt_fabric;
