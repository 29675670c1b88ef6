#pragma once

#include "tilework/observe/estimate/dispatch_gaps.hpp"
#include "tilework/observe/profile/report/run.hpp"

namespace tilework::profile {

/// A run's estimated time on a card. Processes run side by side, so the times are those of the one that takes longest.
struct CardTotals {
    explicit CardTotals(const Run& run);

    uint64_t ns = 0;
    estimate::GapTotals gaps;
    /// For each launch, the gap before each of its programs.
    std::vector<std::vector<uint64_t>> gaps_before;
    TotalsByName by_name;
    std::vector<std::string> unmodelled;
};

/// The names whose time differs from the baseline's, the largest change first.
struct Change {
    std::string name;
    NameTotal before;
    NameTotal after;
};
std::vector<Change> changes_between(const TotalsByName& before, const TotalsByName& after);
uint64_t total_of(const TotalsByName& times);

}  // namespace tilework::profile
