#pragma once

#include <array>
#include <cstdint>

#include "tilework/card/core_coord.hpp"

// The order that a card guarantees between its queues and the host. It is settled when a command is enqueued, whenever
// that then runs.

#pragma GCC visibility push(default)

namespace tilework {

class HostSite;

inline constexpr uint32_t kMostQueues = 2;

/// For each queue, the position up to which its commands are known to be over.
using QueueClock = std::array<uint64_t, kMostQueues>;

/// One command's place in that order.
struct Ticket {
    uint32_t queue = 0;              // `kMostQueues` for an access that goes beside the queues
    uint64_t position = 0;           // from 1
    QueueClock seen{};               // what is over before it starts
    uint64_t sequence = 0;           // among all of the mesh's commands, as the host gave them
    uint64_t replay = 0;             // the same for the commands of one replay of a trace, and zero for others
    bool is_awaited = false;         // the call that enqueued it returns only when it is over
    const HostSite* site = nullptr;  // of that call, if a listener wants it

    bool is_over_for(const QueueClock& clock) const { return clock[queue] >= position; }
};

/// A position in a queue.
struct QueueEvent {
    Ticket ticket;
    CoreRangeSet awaited;  // launches on other cores may still be running when it happens
    bool has_happened = false;
};

}  // namespace tilework

#pragma GCC visibility pop
