#pragma once

#include <map>
#include <optional>
#include <set>

#include "tilework/memory/buffer_types.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Hands out ranges of one bank's addresses. A range is taken in every bank of its kind, and on every chip of a mesh.
class BankAllocator {
public:
    BankAllocator(DeviceAddr begin, DeviceAddr end, uint32_t alignment);

    /// The lowest free range that fits, or the highest.
    std::optional<DeviceAddr> allocate(uint64_t bytes, bool bottom_up);
    void release(DeviceAddr address, uint64_t bytes);

    uint64_t capacity() const { return capacity_; }
    uint64_t allocated() const { return allocated_; }
    uint64_t largest_free_block() const;
    std::optional<DeviceAddr> lowest_allocated() const;

    using Ranges = std::map<DeviceAddr, DeviceAddr>;  // from each one's end to its start
    const Ranges& free_ranges() const { return free_; }

private:
    void add_free(DeviceAddr start, DeviceAddr end);
    void remove_free(Ranges::const_iterator range);

    Ranges free_;
    std::set<std::pair<uint64_t, DeviceAddr>> by_size_;  // each free range's size and end
    DeviceAddr begin_;
    uint32_t alignment_;
    uint64_t capacity_;
    uint64_t allocated_ = 0;
};

}  // namespace tilework

#pragma GCC visibility pop
