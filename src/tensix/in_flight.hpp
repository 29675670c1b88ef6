#pragma once

#include <vector>

#include "tilework/tensix/listener.hpp"

namespace tilework {

/// The transfers that a processor has started and that have not landed. Only a seeded schedule holds any back, and it
/// keeps the order that a card does: on one NoC, channel and destination.
class InFlight {
public:
    struct Copy {
        std::byte* to;
        const std::byte* from;
        uint32_t bytes;
        bool is_read;
        bool is_multicast;
        NocRoute route;
        NocPlace remote;
        std::vector<std::byte> sent{};
    };

    void add(Copy copy) { copies_.push_back(std::move(copy)); }
    /// A word is about to land at once.
    void make_way(const NocRoute& route, const NocPlace& destination, bool is_multicast);
    void pass_barrier(TwBarrier barrier, const NocRoute& route);
    /// False if there were none.
    bool land_all();

private:
    template <class Test>
    bool land(const Test& test);
    template <class Test>
    void send(const Test& test);

    std::vector<Copy> copies_;
};

}  // namespace tilework
