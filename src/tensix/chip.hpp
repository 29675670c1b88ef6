#pragma once

#include <array>
#include <atomic>
#include <functional>

#include "tilework/device/mesh_state.hpp"
#include "tilework/tensix/fiber.hpp"
#include "tilework/tensix/launch_log.hpp"
#include "tilework/tensix/pace.hpp"
#include "tilework/tensix/print.hpp"

namespace tilework {

/// A NoC address: a node's x and y above 36 bits of address and, for a multicast, the other corner above those.
struct NocAddress {
    explicit NocAddress(uint64_t bits)
        : address(bits & ((uint64_t{1} << 36) - 1)),
          x(bits >> 36 & 63),
          y(bits >> 42 & 63),
          other_x(bits >> 48 & 63),
          other_y(bits >> 54 & 63) {}
    static uint64_t of(const CoreCoord& node, uint64_t address) {
        return uint64_t{node.y} << 42 | uint64_t{node.x} << 36 | address;
    }

    uint64_t address;
    uint8_t x;
    uint8_t y;
    uint8_t other_x;
    uint8_t other_y;
};

/// One chip, as the kernels of a launch reach it.
class Chip {
public:
    using Processors = std::function<std::vector<const Processor*>()>;
    /// `slot` is its place among the launch's chips.
    Chip(MeshDevice& device, uint32_t index, uint32_t slot, Pace& pace, Processors processors);

    MeshDevice& device() const { return device_; }
    uint32_t index() const { return index_; }
    uint32_t slot() const { return slot_; }
    Pace& pace() const { return pace_; }
    const ChipSpec& spec() const { return spec_; }
    int id() const { return id_; }
    const KernelPrinter& printer() const { return printer_; }
    /// Those of every core that has started and not finished.
    std::vector<const Processor*> processors() const { return processors_(); }

    uint32_t l1_bank(const CoreCoord& logical) const {
        return static_cast<uint32_t>(logical.y * spec_.compute_grid.x + logical.x);
    }
    std::byte* l1(uint32_t bank) const { return l1_.at(bank, 0); }
    const uint64_t* dram_bank_bases() const { return reinterpret_cast<const uint64_t*>(tables_.begin()); }
    const uint64_t* l1_bank_bases() const { return dram_bank_bases() + spec_.dram_banks; }

    enum class NodeKind : uint8_t { None, Worker, Dram };
    NodeKind kind_at(uint8_t x, uint8_t y) const { return nodes_[y][x].kind; }
    /// None if there is no such node. The address is not checked.
    std::optional<NocPlace> place_of(uint8_t x, uint8_t y, uint64_t address) const {
        const Node node = nodes_[y][x];
        const bool in_second_bank =
            node.kind == NodeKind::Dram && spec_.arch == ARCH::WORMHOLE_B0 && address >= spec_.dram_bank_bytes;
        const NocPlace place{node.kind == NodeKind::Dram, node.bank + (in_second_bank ? 1U : 0U),
                             address - (in_second_bank ? spec_.dram_bank_bytes : 0)};
        return node.kind != NodeKind::None ? std::optional(place) : std::nullopt;
    }
    /// Null unless the bank has all those bytes.
    std::byte* memory_at(const NocPlace& place, uint64_t bytes) const {
        const bool fits = place.address + bytes <= (place.in_dram ? spec_.dram_bank_bytes : spec_.l1_bytes);
        return fits ? (place.in_dram ? dram_ : l1_).at(place.bank, place.address) : nullptr;
    }

    /// Null unless something listens to the launch.
    LaunchListener* listener() const { return listener_; }
    void set_listener(LaunchListener* listener);
    /// Null unless the launch's time on a card is wanted.
    LaunchLog* log() const { return log_; }
    void set_log(LaunchLog* log) { log_ = log; }
    /// Under a seeded schedule, true once in `times`; otherwise never.
    bool by_chance(uint32_t times) const { return is_seeded() && draw(times) == 0; }
    bool is_seeded() const { return random_ != 0; }
    /// A number below `count`, from the schedule's seed.
    size_t draw(size_t count) const;

    /// Remembers a multicast's NoC address, which may explain a deadlock.
    void note_multicast(uint64_t bits) const { last_multicast_.store(bits, std::memory_order_relaxed); }
    /// A line for a deadlock's report if the last multicast reached a core outside `used`, and else nothing.
    std::string stray_multicast(const CoreRangeSet& used) const;

private:
    struct Node {
        NodeKind kind = NodeKind::None;
        uint8_t bank = 0;  // of a DRAM channel, its first
    };

    MeshDevice& device_;
    uint32_t index_;
    uint32_t slot_;
    Pace& pace_;
    const ChipSpec& spec_;
    int id_;
    const BankedMemory& l1_;
    const BankedMemory& dram_;
    std::array<std::array<Node, 64>, 64> nodes_{};
    GuardedBlock tables_;
    KernelPrinter printer_;
    Processors processors_;
    mutable std::atomic<uint64_t> last_multicast_ = 0;
    LaunchLog* log_ = nullptr;
    LaunchListener* listener_ = nullptr;
    mutable uint64_t random_ = 0;
};

}  // namespace tilework
