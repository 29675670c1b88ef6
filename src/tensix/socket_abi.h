#pragma once

// What the host writes into a socket's config buffers, for its kernels. Plain C.

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

/// The other end of a connection.
struct TwSocketPeer {
    uint32_t mesh;
    uint32_t chip;  // on a 1D fabric, the hops to it
    uint32_t noc_y;
    uint32_t noc_x;
};

/// One of these for each receiver follows the sender's state.
struct alignas(16) TwSocketReceiver {
    uint32_t bytes_acked;
    TwSocketPeer peer;
};

struct alignas(16) TwSenderState {
    uint32_t bytes_sent;
    uint32_t write_offset;
    uint32_t receivers;
    uint32_t receivers_config;
    uint32_t fifo;
    uint32_t fifo_bytes;
};

struct alignas(16) TwReceiverState {
    uint32_t bytes_sent;  // the sender writes this, at the config buffer's address
    uint32_t bytes_acked;
    uint32_t read_offset;
    uint32_t fifo;
    uint32_t fifo_bytes;
    uint32_t senders_count;  // the address of its `bytes_acked` for this receiver
    TwSocketPeer peer;
};
