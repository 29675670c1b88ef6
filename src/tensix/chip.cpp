#include "tilework/tensix/chip.hpp"

#include "tilework/base/random.hpp"
#include "tilework/card/noc_map.hpp"

namespace tilework {

Chip::Chip(MeshDevice& device, uint32_t index, uint32_t slot, Pace& pace, Processors processors)
    : device_(device),
      index_(index),
      slot_(slot),
      pace_(pace),
      spec_(device.chip_spec()),
      id_(device.id_of_chip(index)),
      l1_(device.state().memory(index, BufferType::L1)),
      dram_(device.state().memory(index, BufferType::DRAM)),
      printer_(id_),
      processors_(std::move(processors)) {
    auto* bases = reinterpret_cast<uint64_t*>(tables_.begin());
    for (uint32_t bank = 0; bank < spec_.dram_banks; ++bank) {
        const auto [node, offset] = dram_endpoint(spec_, bank);
        nodes_[node.y][node.x] = {NodeKind::Dram, static_cast<uint8_t>(bank - offset / spec_.dram_bank_bytes)};
        *bases++ = NocAddress::of(node, offset);
    }
    for (const CoreCoord& logical : CoreRange({0, 0}, {spec_.compute_grid.x - 1, spec_.compute_grid.y - 1})) {
        const CoreCoord node = worker_noc_core(spec_, logical);
        nodes_[node.y][node.x] = {NodeKind::Worker, static_cast<uint8_t>(l1_bank(logical))};
        *bases++ = NocAddress::of(node, 0);
        if (spec_.arch == ARCH::WORMHOLE_B0) {
            // A core answers at its physical coordinates too, which skip the DRAM column and the Ethernet row.
            nodes_[logical.y + (logical.y < 5 ? 1 : 2)][logical.x + (logical.x < 4 ? 1 : 2)] = nodes_[node.y][node.x];
        }
    }
}

void Chip::set_listener(LaunchListener* listener) {
    listener_ = listener;
    random_ = listener != nullptr ? listener->schedule_seed() : 0;
}

size_t Chip::draw(size_t count) const {
    random_ = scrambled(random_) | 1;
    return (random_ >> 1) % count;
}

std::string Chip::stray_multicast(const CoreRangeSet& used) const {
    const NocAddress at(last_multicast_);
    for (uint8_t y = std::min(at.y, at.other_y); y <= std::max(at.y, at.other_y); ++y) {
        for (uint8_t x = std::min(at.x, at.other_x); x <= std::max(at.x, at.other_x); ++x) {
            const Node node = nodes_[y][x];
            const CoreCoord logical(node.bank % spec_.compute_grid.x, node.bank / spec_.compute_grid.x);
            if (node.kind == NodeKind::Worker && !used.contains(logical)) {
                return fmt::format(
                    "\nA multicast to NoC ({}, {}) to ({}, {}) reached core ({}, {}), which has no kernel. {}",
                    at.other_x, at.other_y, at.x, at.y, logical.x, logical.y, hard_coded_coordinates_hint(spec_));
            }
        }
    }
    return "";
}

}  // namespace tilework
