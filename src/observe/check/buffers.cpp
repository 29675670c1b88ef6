#include "tilework/observe/check/buffers.hpp"

#include <ranges>

#include "tilework/base/math.hpp"
#include "tilework/base/text.hpp"

namespace tilework::check {
namespace {

constexpr size_t kMostFreedRemembered = 4096;

}  // namespace

std::string name_of_tensor(const PageLayout& layout, bool in_l1) {
    return fmt::format("the [{}] tensor in {}", join(layout.logical), in_l1 ? "L1" : "DRAM");
}

std::vector<RegionPointer> Buffers::live_in(bool in_l1, uint64_t address, uint64_t bytes) {
    std::vector<RegionPointer> found;
    const ByAddress& regions = live(in_l1);
    for (auto at = std::make_reverse_iterator(regions.lower_bound(address + bytes));
         at != regions.rend() && at->second->overlaps(address, bytes); ++at) {
        found.push_back(at->second);
    }
    return found;
}

RegionPointer Buffers::add(const Buffer& buffer, bool is_new) {
    const Placement& placement = buffer.placement();
    const bool is_view = buffer.is_view();
    if (placement.bytes_per_bank() == 0) {
        return nullptr;
    }
    // The allocator rounds up too, so the slack is nobody else's.
    auto region = std::make_shared<Region>(fmt::format("the {} buffer of {} x {} B", buffer.is_l1() ? "L1" : "DRAM",
                                                       buffer.num_pages(), buffer.page_size()),
                                           buffer.is_l1(), buffer.address(),
                                           round_up(placement.bytes_per_bank(), chip_.dram_alignment),
                                           placement.page_stride(), chip_);
    if (const uint32_t in_last_row = buffer.num_pages() % chip_.dram_banks;
        buffer.is_dram() && placement.shard_banks().empty() && in_last_row != 0) {
        region->full_banks = in_last_row;
        region->short_bytes = static_cast<uint32_t>(region->bytes - placement.page_stride());
    }
    region->serial = buffer.serial();
    region->placement = placement;
    region->made_at = is_new ? HostSite::here() : nullptr;
    region->track_writes(chips_, !is_new || is_view);

    const std::scoped_lock lock(mutex_);
    const std::vector<RegionPointer> under = live_in(region->in_l1, region->address, region->bytes);
    if (is_view && !under.empty()) {
        return nullptr;
    }
    for (const RegionPointer& claimed : under) {
        live(region->in_l1).erase(claimed->address);
    }
    map_.reset();
    return by_serial_[region->serial] = live(region->in_l1)[region->address] = region;
}

RegionPointer Buffers::claim(const BankRange& range, std::string_view op) {
    const bool in_l1 = is_in_l1(range.type);
    const std::scoped_lock lock(mutex_);
    uint64_t begin = range.address;
    uint64_t end = round_up(range.address + range.bytes, chip_.dram_alignment);
    const std::vector<RegionPointer> under = live_in(in_l1, range.address, range.bytes);
    for (const RegionPointer& other : under) {
        if (other->serial != 0) {
            return other;
        }
        begin = std::min(begin, other->address);
        end = std::max(end, other->address + other->bytes);
    }
    for (const RegionPointer& other : under) {
        live(in_l1).erase(other->address);
    }
    auto region = std::make_shared<Region>(fmt::format("the {} B that {} wrote", end - begin, op), in_l1, begin,
                                           end - begin, 0, chip_);
    region->made_at = HostSite::here();
    region->track_writes(chips_, true);
    map_.reset();
    return live(in_l1)[begin] = region;
}

void Buffers::remove(const Buffer& buffer) {
    const HostSite* site = HostSite::here();
    const std::scoped_lock lock(mutex_);
    const auto found = by_serial_.find(buffer.serial());
    if (found == by_serial_.end()) {
        return;
    }
    Region& region = *freed_.emplace_back(found->second);
    region.is_freed = true;
    region.freed_at = site;
    region.serial_at_freeing = Buffer::next_serial();
    if (const auto held = live(region.in_l1).find(region.address);
        held != live(region.in_l1).end() && held->second.get() == &region) {
        live(region.in_l1).erase(held);
    }
    map_.reset();
    // Unless a launch or a trace still has it, only its name is needed now.
    if (found->second.use_count() == 2) {
        for (WrittenBytes& written : region.written) {
            written.set_all(0);
        }
    }
    if (freed_.size() > kMostFreedRemembered) {
        by_serial_.erase(freed_.front()->serial);
        freed_.pop_front();
    }
}

RegionPointer Buffers::with_serial(uint64_t serial) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_serial_.find(serial);
    return found != by_serial_.end() ? found->second : nullptr;
}

std::vector<RegionPointer> Buffers::overlapping(bool in_l1, uint64_t address, uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    return live_in(in_l1, address, bytes);
}

RegionPointer Buffers::freed_at(bool in_l1, uint64_t address) {
    const std::scoped_lock lock(mutex_);
    for (const RegionPointer& region : std::views::reverse(freed_)) {
        if (region->in_l1 == in_l1 && region->overlaps(address, 1)) {
            return region;
        }
    }
    return nullptr;
}

std::vector<RegionPointer> Buffers::freed_since(uint64_t serial) {
    const std::scoped_lock lock(mutex_);
    std::vector<RegionPointer> found;
    for (auto at = freed_.rbegin(); at != freed_.rend() && (*at)->serial_at_freeing >= serial; ++at) {
        if ((*at)->serial < serial) {
            found.push_back(*at);
        }
    }
    return found;
}

std::shared_ptr<const MemoryMap> Buffers::map() {
    const std::scoped_lock lock(mutex_);
    if (map_ == nullptr) {
        const auto dram = std::views::values(dram_);
        const auto l1 = std::views::values(l1_);
        map_ = std::make_shared<MemoryMap>(MemoryMap{{dram.begin(), dram.end()}, {l1.begin(), l1.end()}});
    }
    return map_;
}

}  // namespace tilework::check
