#pragma once

// A socket is a ring of bytes in its receivers' memory. Each end counts the bytes that it has passed, and tells the
// other. Where pages do not divide the ring, its tail is skipped, and counted with the page before it.

#include "tilework/api/kernel/fabric/all.h"
#include "tilework/tensix/socket_abi.h"

struct sender_downstream_encoding {
    struct {
        uint32_t downstream_mesh_id;
        uint32_t downstream_chip_id;
        uint32_t downstream_noc_y;
        uint32_t downstream_noc_x;
    } d2d;
};

struct SocketSenderInterface {
    uint32_t config_addr;
    uint32_t write_ptr;  // from the ring's start
    uint32_t bytes_sent;
    uint32_t num_downstreams;
    uint32_t downstream_bytes_sent_addr;
    uint32_t downstream_fifo_addr;
    uint32_t downstream_fifo_total_size;
    uint32_t downstream_fifo_curr_size = 0;
    uint32_t page_size = 0;
};

struct SocketReceiverInterface {
    uint32_t config_addr;
    uint32_t read_ptr;  // an address
    uint32_t bytes_acked;
    uint32_t bytes_sent_addr;
    uint32_t fifo_addr;
    uint32_t fifo_total_size;
    struct {
        uint32_t upstream_mesh_id;
        uint32_t upstream_chip_id;
        uint32_t upstream_noc_y;
        uint32_t upstream_noc_x;
        uint32_t upstream_bytes_acked_addr;
    } d2d;
    uint32_t fifo_curr_size = 0;
    uint32_t page_size = 0;
};

namespace tilework {

/// Where an end is after some bytes, and how many the count then grows by.
struct RingStep {
    uint32_t offset;
    uint32_t counted;
};

TW_INLINE RingStep ring_step(uint32_t offset, uint32_t bytes, uint32_t used, uint32_t total) {
    ASSERT(bytes <= used);
    return offset + bytes >= used ? RingStep{offset + bytes - used, bytes + total - used}
                                  : RingStep{offset + bytes, bytes};
}

/// On to the start of a page of a new size. As on a card, only a tail that is skipped is counted.
TW_INLINE RingStep ring_realigned(uint32_t offset, uint32_t page, uint32_t total) {
    ASSERT(page != 0 && page % L1_ALIGNMENT == 0 && page <= total);
    const uint32_t next = (offset + page - 1) / page * page;
    return next >= total - total % page ? RingStep{0, total - next} : RingStep{next, 0};
}

TW_INLINE TwSocketReceiver& receiver_of(const SocketSenderInterface& socket, uint32_t index) {
    return reinterpret_cast<TwSocketReceiver*>(socket.config_addr + sizeof(TwSenderState))[index];
}

/// Counts wrap round, so this compares their difference.
TW_INLINE bool has_reached(const volatile uint32_t& count, uint32_t target) {
    return static_cast<int32_t>(count - target) >= 0;
}

TW_INLINE void await_count(const volatile uint32_t& count, uint32_t target) {
    while (!has_reached(count, target)) {
        invalidate_l1_cache();
    }
}

TW_INLINE volatile uint32_t& bytes_sent_to(const SocketReceiverInterface& socket) {
    return *reinterpret_cast<volatile uint32_t*>(socket.bytes_sent_addr);
}

TW_INLINE RingStep step_of(const SocketReceiverInterface& socket, uint32_t pages) {
    return ring_step(socket.read_ptr - socket.fifo_addr, pages * socket.page_size, socket.fifo_curr_size,
                     socket.fifo_total_size);
}

TW_INLINE void route_to_peer(volatile PACKET_HEADER_TYPE* header, [[maybe_unused]] uint32_t mesh, uint32_t chip) {
#ifdef FABRIC_2D
    tt::tt_fabric::fabric_set_unicast_route(header, chip, mesh);
#else
    header->to_chip_unicast(chip);
#endif
}

TW_INLINE void send_count(WorkerToFabricEdmSender& connection, volatile PACKET_HEADER_TYPE* header, uint64_t to,
                          uint32_t count) {
    header->to_noc_unicast_inline_write({to, count});
    fabric::send(connection, header, std::nullopt);
    noc_async_writes_flushed();
}

TW_INLINE uint64_t count_at(const SocketSenderInterface& socket, uint32_t index) {
    const TwSocketPeer& peer = receiver_of(socket, index).peer;
    return get_noc_addr(peer.noc_x, peer.noc_y, socket.downstream_bytes_sent_addr);
}

TW_INLINE uint64_t count_at(const SocketReceiverInterface& socket) {
    return get_noc_addr(socket.d2d.upstream_noc_x, socket.d2d.upstream_noc_y, socket.d2d.upstream_bytes_acked_addr);
}

}  // namespace tilework

TW_INLINE SocketSenderInterface create_sender_socket_interface(uint32_t config) {
    const auto& state = *reinterpret_cast<const TwSenderState*>(config);
    return {config,     state.write_offset, state.bytes_sent, state.receivers, state.receivers_config,
            state.fifo, state.fifo_bytes};
}

TW_INLINE sender_downstream_encoding get_downstream_encoding(const SocketSenderInterface& socket, uint32_t index) {
    ASSERT(index < socket.num_downstreams);
    const TwSocketPeer& peer = tilework::receiver_of(socket, index).peer;
    return {{peer.mesh, peer.chip, peer.noc_y, peer.noc_x}};
}

TW_INLINE void fabric_set_unicast_route(volatile PACKET_HEADER_TYPE* header, const sender_downstream_encoding& to) {
    tilework::route_to_peer(header, to.d2d.downstream_mesh_id, to.d2d.downstream_chip_id);
}

TW_INLINE void set_sender_socket_page_size(SocketSenderInterface& socket, uint32_t bytes) {
    const uint32_t total = socket.downstream_fifo_total_size;
    const tilework::RingStep step = tilework::ring_realigned(socket.write_ptr, bytes, total);
    socket.write_ptr = step.offset;
    socket.bytes_sent += step.counted;
    socket.page_size = bytes;
    socket.downstream_fifo_curr_size = total - total % bytes;
}

TW_INLINE void socket_reserve_pages(const SocketSenderInterface& socket, uint32_t pages) {
    for (uint32_t i = 0; i < socket.num_downstreams; ++i) {
        tilework::await_count(tilework::receiver_of(socket, i).bytes_acked,
                              socket.bytes_sent + pages * socket.page_size - socket.downstream_fifo_total_size);
    }
}

TW_INLINE void socket_push_pages(SocketSenderInterface& socket, uint32_t pages) {
    const tilework::RingStep step =
        tilework::ring_step(socket.write_ptr, pages * socket.page_size, socket.downstream_fifo_curr_size,
                            socket.downstream_fifo_total_size);
    socket.write_ptr = step.offset;
    socket.bytes_sent += step.counted;
}

TW_INLINE void socket_notify_receiver(const SocketSenderInterface& socket, uint8_t noc = tilework::own_noc()) {
    for (uint32_t i = 0; i < socket.num_downstreams; ++i) {
        noc_inline_dw_write(tilework::count_at(socket, i), socket.bytes_sent, 0xF, noc);
    }
}

TW_INLINE void fabric_socket_notify_receiver(const SocketSenderInterface& socket, WorkerToFabricEdmSender& connection,
                                             volatile PACKET_HEADER_TYPE* header) {
    for (uint32_t i = 0; i < socket.num_downstreams; ++i) {
        fabric_set_unicast_route(header, get_downstream_encoding(socket, i));
        tilework::send_count(connection, header, tilework::count_at(socket, i), socket.bytes_sent);
    }
}

TW_INLINE void socket_barrier(const SocketSenderInterface& socket) {
    for (uint32_t i = 0; i < socket.num_downstreams; ++i) {
        tilework::await_count(tilework::receiver_of(socket, i).bytes_acked, socket.bytes_sent);
    }
}

TW_INLINE void update_socket_config(const SocketSenderInterface& socket) {
    auto& state = *reinterpret_cast<TwSenderState*>(socket.config_addr);
    state.bytes_sent = socket.bytes_sent;
    state.write_offset = socket.write_ptr;
}

TW_INLINE SocketReceiverInterface create_receiver_socket_interface(uint32_t config) {
    const auto& state = *reinterpret_cast<const TwReceiverState*>(config);
    const TwSocketPeer& peer = state.peer;
    return {config,
            state.fifo + state.read_offset,
            state.bytes_acked,
            config,
            state.fifo,
            state.fifo_bytes,
            {peer.mesh, peer.chip, peer.noc_y, peer.noc_x, state.senders_count}};
}

TW_INLINE void fabric_set_unicast_route(volatile PACKET_HEADER_TYPE* header, const SocketReceiverInterface& socket) {
    tilework::route_to_peer(header, socket.d2d.upstream_mesh_id, socket.d2d.upstream_chip_id);
}

TW_INLINE void set_receiver_socket_page_size(SocketReceiverInterface& socket, uint32_t bytes) {
    const uint32_t total = socket.fifo_total_size;
    const tilework::RingStep step = tilework::ring_realigned(socket.read_ptr - socket.fifo_addr, bytes, total);
    socket.read_ptr = socket.fifo_addr + step.offset;
    socket.bytes_acked += step.counted;
    tilework::await_count(tilework::bytes_sent_to(socket), socket.bytes_acked);
    socket.page_size = bytes;
    socket.fifo_curr_size = total - total % bytes;
}

/// With `most_looks`, it gives up after that many, and says so.
TW_INLINE bool socket_wait_for_pages(const SocketReceiverInterface& socket, uint32_t pages, uint32_t most_looks = 0) {
    const uint32_t target = socket.bytes_acked + tilework::step_of(socket, pages).counted;
    if (most_looks == 0) {
        tilework::await_count(tilework::bytes_sent_to(socket), target);
        return true;
    }
    for (uint32_t look = 0; look < most_looks; ++look) {
        riscv_wait(1);
        if (tilework::has_reached(tilework::bytes_sent_to(socket), target)) {
            return true;
        }
    }
    return false;
}

TW_INLINE void socket_pop_pages(SocketReceiverInterface& socket, uint32_t pages) {
    const tilework::RingStep step = tilework::step_of(socket, pages);
    socket.read_ptr = socket.fifo_addr + step.offset;
    socket.bytes_acked += step.counted;
}

TW_INLINE void socket_notify_sender(const SocketReceiverInterface& socket, uint8_t noc = tilework::own_noc()) {
    noc_inline_dw_write(tilework::count_at(socket), socket.bytes_acked, 0xF, noc);
}

TW_INLINE void fabric_socket_notify_sender_stateful(const SocketReceiverInterface& socket,
                                                    WorkerToFabricEdmSender& connection,
                                                    volatile PACKET_HEADER_TYPE* header, uint64_t count_address) {
    tilework::send_count(connection, header, count_address, socket.bytes_acked);
}

TW_INLINE void fabric_socket_notify_sender(const SocketReceiverInterface& socket, WorkerToFabricEdmSender& connection,
                                           volatile PACKET_HEADER_TYPE* header) {
    fabric_set_unicast_route(header, socket);
    tilework::send_count(connection, header, tilework::count_at(socket), socket.bytes_acked);
}

TW_INLINE void update_socket_config(const SocketReceiverInterface& socket) {
    auto& state = *reinterpret_cast<TwReceiverState*>(socket.config_addr);
    state.bytes_acked = socket.bytes_acked;
    state.read_offset = socket.read_ptr - socket.fifo_addr;
}
