#pragma once

#include <list>

#include "tilework/observe/check/region.hpp"

namespace tilework::check {

/// The program's own memory, which a transfer that does not block has borrowed until the host waits for it. What is
/// read is kept from the program until then, so that looking early shows garbage.
class BorrowedMemory {
public:
    void enqueued(const Command& command);
    void finished(const Command& command);
    void host_has_seen(const QueueClock& clock);
    void device_closes();

private:
    struct Loan {
        Ticket ticket;
        std::string label;
        HostMemory memory;
        std::vector<std::byte> bytes;  // a write's as they were, or a read's as they are to be
        std::array<uint64_t, 3> marks{};
    };

    static void check_source(const Loan& write);
    static void hand_over(const Loan& read);

    std::list<Loan> writes_;
    std::list<Loan> reads_;
};

}  // namespace tilework::check
