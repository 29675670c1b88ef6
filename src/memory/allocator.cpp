#include "tilework/memory/allocator.hpp"

#include <algorithm>

#include "tilework/base/math.hpp"

namespace tilework {

BankAllocator::BankAllocator(DeviceAddr begin, DeviceAddr end, uint32_t alignment)
    : begin_(round_up(begin, alignment)), alignment_(alignment) {
    begin = begin_;
    end = std::max(begin, round_down(end, alignment));
    capacity_ = end - begin;
    if (capacity_ != 0) {
        add_free(begin, end);
    }
}

std::optional<DeviceAddr> BankAllocator::allocate(uint64_t bytes, bool bottom_up) {
    if (bytes > capacity_) {
        return std::nullopt;
    }
    bytes = round_up(bytes, alignment_);
    // Holes may be many, but their sizes are few, and only the outermost of each size matters.
    std::optional<DeviceAddr> best;
    for (auto size = by_size_.lower_bound({bytes, 0}); size != by_size_.end();) {
        const auto larger = by_size_.lower_bound({size->first + 1, 0});
        const DeviceAddr end = (bottom_up ? size : std::prev(larger))->second;
        best = bottom_up ? std::min(best.value_or(end), end) : std::max(best.value_or(end), end);
        size = larger;
    }
    if (!best) {
        return std::nullopt;
    }
    allocated_ += bytes;
    const auto found = free_.find(*best);
    const auto [end, start] = *found;
    remove_free(found);
    if (end - start != bytes) {
        bottom_up ? add_free(start + bytes, end) : add_free(start, end - bytes);
    }
    return bottom_up ? start : end - bytes;
}

void BankAllocator::release(DeviceAddr address, uint64_t bytes) {
    bytes = round_up(bytes, alignment_);
    allocated_ -= bytes;
    DeviceAddr start = address;
    DeviceAddr end = address + bytes;
    if (const auto below = free_.find(start); below != free_.end()) {
        start = below->second;
        remove_free(below);
    }
    if (const auto above = free_.upper_bound(address); above != free_.end() && above->second == end) {
        end = above->first;
        remove_free(above);
    }
    add_free(start, end);
}

void BankAllocator::add_free(DeviceAddr start, DeviceAddr end) {
    free_.emplace(end, start);
    by_size_.emplace(end - start, end);
}

void BankAllocator::remove_free(Ranges::const_iterator range) {
    by_size_.erase({range->first - range->second, range->first});
    free_.erase(range);
}

std::optional<DeviceAddr> BankAllocator::lowest_allocated() const {
    if (allocated_ == 0) {
        return std::nullopt;
    }
    return !free_.empty() && free_.begin()->second == begin_ ? free_.begin()->first : begin_;
}

uint64_t BankAllocator::largest_free_block() const { return by_size_.empty() ? 0 : by_size_.rbegin()->first; }

}  // namespace tilework
