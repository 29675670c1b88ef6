#include "tilework/tensix/in_flight.hpp"

#include <cstring>

namespace tilework {

template <class Test>
bool InFlight::land(const Test& test) {
    for (const Copy& copy : copies_) {
        if (test(copy)) {
            std::memmove(copy.to, copy.sent.empty() ? copy.from : copy.sent.data(), copy.bytes);
        }
    }
    return std::erase_if(copies_, test) != 0;
}

template <class Test>
void InFlight::send(const Test& test) {
    for (Copy& copy : copies_) {
        if (!copy.is_read && copy.sent.empty() && test(copy)) {
            copy.sent.assign(copy.from, copy.from + copy.bytes);
        }
    }
}

void InFlight::make_way(const NocRoute& route, const NocPlace& destination, bool is_multicast) {
    const auto shares_channel = [&](const Copy& copy) {
        return !copy.is_read && copy.route.noc == route.noc && copy.route.channel == route.channel;
    };
    land([&](const Copy& copy) {
        return shares_channel(copy) && copy.remote.in_dram == destination.in_dram &&
               copy.remote.bank == destination.bank;
    });
    send([&](const Copy& copy) { return shares_channel(copy) && copy.is_multicast && is_multicast; });
}

void InFlight::pass_barrier(TwBarrier barrier, const NocRoute& route) {
    const auto on_noc = [&](const Copy& copy) { return copy.route.noc == route.noc; };
    if ((barrier & TW_WRITES_SENT) != 0) {
        send(on_noc);
    }
    land([&](const Copy& copy) {
        const bool is_meant = !copy.is_read || !route.is_one_transaction || copy.route.transaction == route.transaction;
        return on_noc(copy) && is_meant &&
               (barrier & (copy.is_read ? TW_READS_ARRIVED : TW_WRITES_LANDED | TW_ATOMICS_LANDED)) != 0;
    });
}

bool InFlight::land_all() {
    return land([](const Copy& /*copy*/) { return true; });
}

}  // namespace tilework
