#include "tilework/device/allocator.hpp"

#include <algorithm>

#include "tilework/base/math.hpp"

namespace tilework {

BankAllocator::BankAllocator(DeviceAddr begin, DeviceAddr end, uint32_t alignment)
    : begin_(round_up(begin, alignment)), alignment_(alignment) {
    begin = begin_;
    end = std::max(begin, round_down(end, alignment));
    capacity_ = end - begin;
    if (capacity_ != 0) {
        free_.emplace(end, begin);
    }
}

std::optional<DeviceAddr> BankAllocator::allocate(uint64_t bytes, bool bottom_up) {
    if (bytes > capacity_) {
        return std::nullopt;
    }
    bytes = round_up(bytes, alignment_);
    const auto fits = [&](const auto& range) { return range.first - range.second >= bytes; };
    auto found = free_.end();
    if (bottom_up) {
        found = std::ranges::find_if(free_, fits);
    } else if (const auto highest = std::ranges::find_if(free_.rbegin(), free_.rend(), fits); highest != free_.rend()) {
        found = std::prev(highest.base());
    }
    if (found == free_.end()) {
        return std::nullopt;
    }
    allocated_ += bytes;
    const auto [end, start] = *found;
    if (end - start == bytes) {
        free_.erase(found);
    } else if (bottom_up) {
        found->second += bytes;
    } else {
        auto node = free_.extract(found);
        node.key() -= bytes;
        free_.insert(std::move(node));
    }
    return bottom_up ? start : end - bytes;
}

void BankAllocator::release(DeviceAddr address, uint64_t bytes) {
    bytes = round_up(bytes, alignment_);
    allocated_ -= bytes;
    DeviceAddr start = address;
    if (const auto below = free_.find(address); below != free_.end()) {
        start = below->second;
        free_.erase(below);
    }
    const auto above = free_.upper_bound(address);
    if (above != free_.end() && above->second == address + bytes) {
        above->second = start;
    } else {
        free_.emplace_hint(above, address + bytes, start);
    }
}

std::optional<DeviceAddr> BankAllocator::lowest_allocated() const {
    if (allocated_ == 0) {
        return std::nullopt;
    }
    return !free_.empty() && free_.begin()->second == begin_ ? free_.begin()->first : begin_;
}

uint64_t BankAllocator::largest_free_block() const {
    uint64_t largest = 0;
    for (const auto& [end, start] : free_) {
        largest = std::max(largest, end - start);
    }
    return largest;
}

}  // namespace tilework
