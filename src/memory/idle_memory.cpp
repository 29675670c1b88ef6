#include "tilework/memory/idle_memory.hpp"

#include <algorithm>
#include <utility>

namespace tilework {
namespace {

constexpr uint64_t kAlwaysKept = uint64_t{64} << 20;
/// A buffer of this size is never kept.
constexpr uint64_t kNeverKept = uint64_t{256} << 20;
constexpr std::chrono::seconds kLinger{2};

}  // namespace

void IdleMemory::note_allocation(uint64_t allocated) { peak_ = std::max(peak_, allocated); }

IdleMemory::Advice IdleMemory::note_release(uint64_t bytes, uint64_t allocated) {
    if (peak_ - allocated <= kAlwaysKept) {
        return Advice::Keep;
    }
    const Clock::time_point now = Clock::now();
    const bool was_taken_again = now - std::exchange(last_idle_, now) < kLinger && peak_ - level_ > kAlwaysKept / 2;
    return was_taken_again && bytes < kNeverKept ? Advice::GiveBackLater : Advice::GiveBackNow;
}

void IdleMemory::note_given_back(uint64_t allocated) { peak_ = level_ = allocated; }

IdleMemory::Clock::time_point IdleMemory::deadline() const { return last_idle_ + kLinger; }

}  // namespace tilework
