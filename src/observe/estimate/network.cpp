#include "tilework/observe/estimate/network.hpp"

#include "tilework/base/math.hpp"
#include "tilework/card/noc_map.hpp"

namespace tilework::estimate {
namespace {

constexpr size_t kPortsOfANode = 8;

/// Waits for something that is free at some time, and keeps it for `length`. Gives the start.
double occupy(double& free_at, double start, double length) {
    start = std::max(start, free_at);
    free_at = start + length;
    return start;
}

}  // namespace

Network::Network(const ChipSpec& chip, const CardRates& rates)
    : chip_(chip),
      rates_(rates),
      size_{static_cast<uint32_t>(noc_grid_size(chip).x), static_cast<uint32_t>(noc_grid_size(chip).y)},
      ports_(kPortsOfANode * size_.x * size_.y),
      banks_(chip.dram_banks),
      holds_path_(chip.cores()) {}

/// DRAM lies in the first column and in one near the middle. Cards differ by which cores they lack, so this is nominal.
Network::Node Network::node_of(uint32_t bank, bool in_dram) const {
    const bool is_wormhole = chip_.arch == ARCH::WORMHOLE_B0;
    const uint32_t middle = is_wormhole ? 5 : 9;
    if (in_dram) {
        const uint32_t in_a_column = div_up(chip_.dram_banks, 2U);
        return {bank < in_a_column ? 0 : middle, bank % in_a_column * size_.y / in_a_column};
    }
    const auto x = static_cast<uint32_t>(bank % chip_.compute_grid.x);
    const auto y = static_cast<uint32_t>(bank / chip_.compute_grid.x);
    return is_wormhole ? Node{x + (x < 4 ? 1 : 2), y + (y < 5 ? 1 : 2)} : Node{x + (x < 7 ? 1 : 3), y + 2};
}

double& Network::free_at(uint32_t noc, Node node, Port port) {
    return ports_.at((size_t{node.y} * size_.x + node.x) * kPortsOfANode + size_t{noc} * 4 + static_cast<size_t>(port));
}

uint32_t Network::steps(uint32_t noc, uint32_t from, uint32_t to, uint32_t size) {
    return (noc == 0 ? to + size - from : from + size - to) % size;
}

uint32_t Network::hops(uint32_t noc, Node from, Node to) const {
    return steps(noc, from.x, to.x, size_.x) + steps(noc, from.y, to.y, size_.y);
}

double Network::route(uint32_t noc, Node from, Node to, double start, double length) {
    const auto along = [&](uint32_t Node::* axis, Port port) {
        for (; from.*axis != to.*axis; from.*axis = (from.*axis + (noc == 0 ? 1 : size_.*axis - 1)) % size_.*axis) {
            start = occupy(free_at(noc, from, port), start, length);
        }
    };
    if (noc == 0) {
        along(&Node::x, Port::AlongX);
    }
    along(&Node::y, Port::AlongY);
    along(&Node::x, Port::AlongX);
    return start;
}

Network::Passage Network::carry(uint32_t core, const KernelEvent& transfer, double now) {
    const Node own = node_of(core, false);
    if (transfer.kind == KernelEvent::Kind::Multicast) {
        KernelEvent sent = transfer;
        sent.is_linked = holds_path_[core];
        holds_path_[core] = transfer.is_linked;
        return multicast(own, sent, now);
    }
    const Node remote = node_of(transfer.target, transfer.in_dram);
    const bool reads = transfer.kind == KernelEvent::Kind::Read;
    const auto [from, to] = reads ? std::pair(remote, own) : std::pair(own, remote);
    const uint32_t noc = transfer.noc;
    const double length = transfer.amount / rates_.link;
    const double in_bank = transfer.in_dram ? transfer.amount / rates_.bank : 0;

    const double left = reads && transfer.in_dram ? occupy(banks_.at(transfer.target), now, in_bank)
                                                  : occupy(free_at(noc, from, Port::Out), now, length);
    double start = route(noc, from, to, left, length);
    start = !reads && transfer.in_dram ? occupy(banks_.at(transfer.target), start, in_bank)
                                       : occupy(free_at(noc, to, Port::In), start, length);
    const double there = rates_.round_trip / 2 + hops(noc, from, to) * rates_.hop;
    const double back = rates_.round_trip / 2 + hops(noc, to, from) * rates_.hop;
    const double arrived = start + std::max(length, in_bank) + there + (transfer.in_dram ? rates_.dram_access : 0);
    // Requests queue up for about a round trip.
    return {start - there - back, left + length, arrived, arrived + back};
}

/// Here `is_linked` says that the path is still held. Otherwise each burst first reserves it, there and back.
Network::Passage Network::multicast(Node from, const KernelEvent& transfer, double now) {
    const uint32_t noc = transfer.noc;
    const Node first = node_of(transfer.target, false);
    const Node last = node_of(transfer.other, false);
    const auto [near, far] = noc == 0 ? std::pair(first, last) : std::pair(last, first);
    const auto apart = [](uint32_t one, uint32_t other) { return one > other ? one - other : other - one; };
    const auto farthest = [&](uint32_t Node::* axis) {
        return std::max(apart(from.*axis, near.*axis), apart(from.*axis, far.*axis));
    };
    const double reach = (farthest(&Node::x) + farthest(&Node::y)) * rates_.hop;
    const uint32_t bursts = transfer.is_linked ? 0 : div_up(transfer.amount, rates_.burst_bytes);
    const double length = transfer.amount / rates_.link + bursts * (2 * reach + rates_.issue);

    double start = route(noc, from, far, occupy(free_at(noc, from, Port::Out), now, length), length);
    const double sent = start + length;
    for (uint32_t y = first.y; y <= last.y; ++y) {
        for (uint32_t x = first.x; x <= last.x; ++x) {
            start =
                std::max(start, occupy(free_at(noc, {x, y}, Port::In), sent - length, transfer.amount / rates_.link));
        }
    }
    const double around = rates_.round_trip + (hops(noc, from, far) + hops(noc, far, from)) * rates_.hop;
    return {start - around, sent, start + length + rates_.round_trip / 2 + reach, start + length + around};
}

}  // namespace tilework::estimate
