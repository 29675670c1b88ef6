#pragma once

// Upstream's helper headers name these whether or not a kernel uses them. A kernel that does use one fails there.

#include "tilework/api/kernel/fabric/connection.h"

#define TILEWORK_MISSING(name, what)                                 \
    template <auto..., class... Args>                                \
    TW_INLINE void name(const Args&...) {                            \
        tw_fail(#name " is not implemented: Tilework has no " what); \
    }

namespace tt::tt_fabric {

struct UDMHybridMeshPacketHeader;

template <uint8_t Buffers = 0>
struct WorkerToFabricMuxSender : WorkerToFabricEdmSender {};

template <uint8_t Buffers, class... Args>
TW_INLINE WorkerToFabricMuxSender<Buffers> build_connection_to_fabric_endpoint(const Args&...) {
    tw_fail("build_connection_to_fabric_endpoint is not implemented: Tilework has no multiplexer in its fabric");
}

template <bool StagesEagerly = false, uint8_t Buffers = 0>
struct FabricMuxV2Sender : WorkerToFabricEdmSender {
    static TW_INLINE FabricMuxV2Sender build_from_args(size_t& /*index*/) {
        tw_fail("FabricMuxV2Sender is not implemented: Tilework has no multiplexer in its fabric");
    }
    TILEWORK_MISSING(open, "multiplexer in its fabric")
    template <bool Blocks = true>
    TW_INLINE bool flush() {
        tw_fail("FabricMuxV2Sender is not implemented: Tilework has no multiplexer in its fabric");
    }
};

TILEWORK_MISSING(wait_for_fabric_endpoint_ready, "multiplexer in its fabric")
TILEWORK_MISSING(fabric_client_connect, "multiplexer in its fabric")
TILEWORK_MISSING(fabric_client_connect_start, "multiplexer in its fabric")
TILEWORK_MISSING(fabric_client_connect_finish, "multiplexer in its fabric")
TILEWORK_MISSING(fabric_client_disconnect, "multiplexer in its fabric")
TILEWORK_MISSING(fabric_endpoint_terminate, "multiplexer in its fabric")
TILEWORK_MISSING(fabric_async_write, "multiplexer in its fabric")
TILEWORK_MISSING(fabric_atomic_inc, "multiplexer in its fabric")

#define NOC_SPARSE_MCAST_WRITE_MAX_DESTS 4
namespace linear {
TILEWORK_MISSING(to_noc_sparse_mcast_write, "packets with another address for each chip")
}  // namespace linear

namespace common::experimental {
template <class Sender>
inline constexpr bool is_fabric_mux_v2_sender_v = false;
}  // namespace common::experimental

}  // namespace tt::tt_fabric

#undef TILEWORK_MISSING
