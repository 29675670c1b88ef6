#pragma once

#include <atomic>
#include <cstdint>

namespace tilework {

/// Keeps a launch's cores in step where they can tell. A core's time counts its transfers and its maths, and it may run
/// far ahead of the others; but before it signals one, it waits until they have had their turn up to that time. So, as
/// on a card, all have begun before the first signal lands, and a count that holds for a while is seen.
class Pace {
public:
    /// Signals less than this far apart may be taken in any order. A tile's transfer takes 3.
    static constexpr uint64_t kSlack = 24;

    /// If it is not, asking again in each round is what makes it so.
    bool is_due(uint64_t time) {
        if (time < horizon_) {
            has_signalled_.store(true, std::memory_order_relaxed);
            return true;
        }
        for (uint64_t earliest = earliest_.load(std::memory_order_relaxed);
             time < earliest && !earliest_.compare_exchange_weak(earliest, time, std::memory_order_relaxed);) {
        }
        return false;
    }

    /// The time of the signals that are landing.
    uint64_t now() const { return horizon_ > kSlack ? horizon_ - kSlack : 0; }

    /// Gives whether any core waits for its time.
    bool end_round() {
        const uint64_t earliest = earliest_.exchange(kNever);
        // Those that were signalled get a round to see it, but cores that never stop signalling hold nobody up.
        const bool others_have_had_their_turn = !has_signalled_.exchange(false) || ++rounds_ >= kMostRounds;
        if (earliest != kNever && others_have_had_their_turn) {
            horizon_ = earliest + kSlack;
            rounds_ = 0;
        }
        return earliest != kNever;
    }

private:
    static constexpr uint64_t kNever = UINT64_MAX;
    static constexpr uint32_t kMostRounds = 8;

    uint64_t horizon_ = 0;
    uint32_t rounds_ = 0;
    std::atomic<uint64_t> earliest_ = kNever;
    std::atomic<bool> has_signalled_ = false;
};

}  // namespace tilework
