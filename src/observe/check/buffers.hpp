#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "tilework/device/buffer.hpp"
#include "tilework/observe/check/region.hpp"
#include "tilework/queue/command.hpp"

namespace tilework::check {

/// A mesh's live buffers, and those freed lately. Any thread may ask.
class Buffers {
public:
    Buffers(const ChipSpec& chip, uint32_t chips) : chip_(chip), chips_(chips) {}

    /// Null if the buffer only views another's memory.
    RegionPointer add(const Buffer& buffer, bool is_new);
    /// Bytes that the host writes by address become a region, unless they lie in one.
    RegionPointer claim(const BankRange& range, std::string_view op);
    void remove(const Buffer& buffer);

    /// Live or freed lately, or else null.
    RegionPointer with_serial(uint64_t serial);
    std::vector<RegionPointer> overlapping(bool in_l1, uint64_t address, uint64_t bytes);
    /// The one freed last that held this address.
    RegionPointer freed_at(bool in_l1, uint64_t address);
    /// Those that were alive when `Buffer::next_serial` gave this, and are not now.
    std::vector<RegionPointer> freed_since(uint64_t serial);
    std::shared_ptr<const MemoryMap> map();

private:
    using ByAddress = std::map<uint64_t, RegionPointer>;

    ByAddress& live(bool in_l1) { return in_l1 ? l1_ : dram_; }
    std::vector<RegionPointer> live_in(bool in_l1, uint64_t address, uint64_t bytes);

    ChipSpec chip_;
    uint32_t chips_;
    std::mutex mutex_;
    ByAddress dram_;
    ByAddress l1_;
    std::unordered_map<uint64_t, RegionPointer> by_serial_;
    std::deque<RegionPointer> freed_;
    std::shared_ptr<const MemoryMap> map_;
};

std::string name_of_tensor(const PageLayout& layout, bool in_l1);

}  // namespace tilework::check
