#pragma once

// Upstream's helper headers name the fabric's multiplexer whether or not a kernel uses it.

#include "tilework/api/kernel/fabric/all.h"

namespace tt::tt_fabric {

template <uint8_t Buffers = 0>
struct WorkerToFabricMuxSender {
    static_assert(Buffers != Buffers, "Tilework does not implement the fabric's multiplexer; connect to a router");
};

}  // namespace tt::tt_fabric
