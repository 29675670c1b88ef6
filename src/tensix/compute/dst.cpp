#include "tilework/tensix/compute/dst.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <mutex>

#include "tilework/base/process.hpp"
#include "tilework/tensix/compute/abi.h"

namespace tilework::compute {
namespace {

/// Far more than any kernel commits before it packs.
constexpr int64_t kMostUnreleased = 64;

uint32_t bit_of_tile(uint32_t index) { return 1U << (index % kMostDstTiles); }

}  // namespace

struct Dst::Pool {
    std::mutex mutex;
    std::vector<Section*> spare;

    Section* take() {
        if (const std::scoped_lock lock(mutex); !spare.empty()) {
            Section* section = spare.back();
            spare.pop_back();
            return section;
        }
        // Kernels dereference this memory, so it must lie above 4 GiB, which malloc does not promise.
        void* memory = mmap(nullptr, sizeof(Section), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        return memory == MAP_FAILED ? nullptr : static_cast<Section*>(memory);
    }
};

Dst::Pool& Dst::pool() { return per_process<Pool>(); }

void Dst::ReturnToPool::operator()(Section* section) const {
    const std::scoped_lock lock(pool().mutex);
    pool().spare.push_back(section);
}

Dst::Dst(Processor& processor) : processor_(processor) {
    const ComputeSettings& settings = processor.kernel().source.compute;
    sections_on_card_ = settings.dst_full_sync_en ? 1 : 2;
    capacity_ = kMostDstTiles / (settings.dst_full_sync_en ? 1 : 2) / (settings.fp32_dest_acc_en ? 2 : 1);
}

void Dst::commit() {
    if (++commits_ - releases_ > kMostUnreleased) {
        processor_.fail("DST was committed {} times and released {} times; on a card tile_regs_acquire would hang",
                        commits_, releases_);
    }
}

void Dst::release() {
    if (!sections_.empty()) {
        sections_.front()->written = 0;
        // With nothing else in use the same memory serves again, and stays in the cache.
        const auto in_use = std::ranges::any_of(sections_, [](const auto& section) { return section->written != 0; });
        if (in_use && commits_ > releases_) {
            std::ranges::rotate(sections_, sections_.begin() + 1);
        }
    }
    ++releases_;
}

void Dst::finish() const {
    if (sections_needed_ > releases_ + sections_on_card_) {
        processor_.fail("DST was acquired {} times and released {} times; on a card tile_regs_acquire would hang",
                        sections_needed_, releases_);
    }
    if (commits_needed_ > commits_) {
        processor_.fail("DST was waited for {} times and committed {} times; on a card tile_regs_wait would hang",
                        commits_needed_, commits_);
    }
}

Dst::Section& Dst::section_of(uint32_t index) {
    // Between a commit and the next acquire the math thread holds nothing, so whoever asks is the pack thread.
    const bool is_packers = (index & TW_PACKERS_DST) != 0 || sections_needed_ <= commits_;
    if (const uint32_t tile = index & ~uint32_t{TW_PACKERS_DST}; tile >= capacity_) {
        const ComputeSettings& settings = processor_.kernel().source.compute;
        processor_.fail(
            "DST tile {} does not exist: DST holds {} tiles with fp32_dest_acc_en={} and dst_full_sync_en={}", tile,
            capacity_, settings.fp32_dest_acc_en, settings.dst_full_sync_en);
    }
    const auto position = static_cast<size_t>(is_packers ? 0 : std::max<int64_t>(commits_ - releases_, 0));
    while (sections_.size() <= position) {
        Section* section = pool().take();
        if (section == nullptr) {
            processor_.fail("there is no memory left for the {} bytes of DST", sizeof(Section));
        }
        section->written = 0;
        sections_.emplace_back(section);
    }
    return *sections_[position];
}

bool Dst::is_clear(uint32_t index) { return (section_of(index).written & bit_of_tile(index)) == 0; }

Lane* Dst::tile(uint32_t index) {
    const bool was_clear = is_clear(index);
    Lane* lanes = overwrite(index);
    if (was_clear) {
        std::fill_n(lanes, kTileLanes, 0.0F);
    }
    return lanes;
}

Lane* Dst::overwrite(uint32_t index) {
    Section& section = section_of(index);
    section.written |= bit_of_tile(index);
    return section.tiles[index % kMostDstTiles].data();
}

}  // namespace tilework::compute
