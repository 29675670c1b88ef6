#pragma once

#include <vector>

#include "tilework/card/rates.hpp"
#include "tilework/tensix/launch_log.hpp"

namespace tilework::estimate {

/// A chip's two NoCs and its DRAM banks. Each link, port and bank serves one transfer at a time, in the order of the
/// calls, which should be about that of their times.
class Network {
public:
    /// In cycles.
    struct Passage {
        double accepted;  // the processor may issue another
        double sent;      // the bytes have left their source
        double arrived;
        double acknowledged;
    };

    Network(const ChipSpec& chip, const CardRates& rates);

    /// A read, write or multicast that a core issues.
    Passage carry(uint32_t core, const KernelEvent& transfer, double now);

private:
    struct Node {
        uint32_t x;
        uint32_t y;
    };
    enum class Port : uint8_t { Out, In, AlongX, AlongY };

    Node node_of(uint32_t bank, bool in_dram) const;
    double& free_at(uint32_t noc, Node node, Port port);
    /// From one place to another along an axis of that size. The second NoC runs backwards.
    static uint32_t steps(uint32_t noc, uint32_t from, uint32_t to, uint32_t size);
    uint32_t hops(uint32_t noc, Node from, Node to) const;
    /// Takes each link of the route in turn, and gives when the last was free.
    double route(uint32_t noc, Node from, Node to, double start, double length);
    Passage multicast(Node from, const KernelEvent& transfer, double now);

    const ChipSpec& chip_;
    const CardRates& rates_;
    Node size_;
    std::vector<double> ports_;
    std::vector<double> banks_;
    std::vector<bool> holds_path_;  // by core: its last multicast was linked to the next
};

}  // namespace tilework::estimate
