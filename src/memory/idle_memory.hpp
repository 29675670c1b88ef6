#pragma once

#include <chrono>
#include <cstdint>

namespace tilework {

/// Decides when freed DRAM goes back to the host. Faulting it in again costs as much as a simple op, so a little is
/// always kept, and a program that keeps taking it again keeps it until it stops. Sizes are of the whole mesh.
class IdleMemory {
public:
    using Clock = std::chrono::steady_clock;
    enum class Advice : uint8_t { Keep, GiveBackNow, GiveBackLater };

    /// `allocated` is the total afterwards.
    void note_allocation(uint64_t allocated);
    Advice note_release(uint64_t bytes, uint64_t allocated);
    void note_given_back(uint64_t allocated);

    /// When memory that was kept for later is due to go.
    Clock::time_point deadline() const;

private:
    uint64_t peak_ = 0;   // since memory last went back
    uint64_t level_ = 0;  // when it did
    Clock::time_point last_idle_;
};

}  // namespace tilework
