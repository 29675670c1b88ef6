#pragma once

#include <map>

#include "tilework/observe/check/region.hpp"

namespace tilework::check {

/// One command's use of a buffer's memory.
struct QueuedUse {
    Ticket ticket;
    const HostSite* site;  // of a replayed command, where it was captured
    std::string label;
    bool is_transfer;
    std::string what{};
    uint64_t serial = 0;
    bool in_l1 = false;
    uint64_t address = 0;
    uint64_t bytes = 0;
    ChipRange chips{};
    bool is_written = false;
    std::vector<bool> granules{};  // those of the buffer that kernels touched; empty for all of them

    /// The same command's use of a whole buffer.
    QueuedUse of(const Region& region, ChipRange on, bool writes) const;
    bool overlaps(const QueuedUse& other) const;
    /// "... is enqueued here", and for a replayed command where that was.
    std::vector<Note> notes(std::string_view deed) const;
};

/// Races between a mesh's queues, and between them and the host's direct accesses. They are by address, since a freed
/// buffer's memory may be another's before the queue that used it is done.
class QueueCheck {
public:
    void add(QueuedUse use);
    /// Kernels of a command have signalled or waited through lasting memory, which may order it with anything so far.
    void synchronises(const Ticket& ticket);
    void host_has_seen(const QueueClock& clock);

    bool is_over_for_host(const Ticket& ticket) const { return ticket.is_over_for(host_); }
    /// A use of the same memory by an op or a program in its queue, from that position on.
    const QueuedUse* used_since(const QueuedUse& use, uint64_t position) const;

private:
    using Key = std::tuple<bool, uint64_t, uint64_t, uint32_t, uint32_t, bool>;

    std::array<std::map<Key, QueuedUse>, kMostQueues> uses_;  // the latest of each range
    std::array<QueueClock, kMostQueues + 1> assumed_{};
    QueueClock latest_{};
    QueueClock host_{};
};

}  // namespace tilework::check
