#include "tilework/observe/check/launch/reporter.hpp"

#include "tilework/observe/check/session.hpp"

namespace tilework::check {

void Reporter::report(Kind kind, const Actor& actor, const void* site, FunctionRef<void(Finding&)> describe,
                      const void* other_site) {
    const auto [found, is_new] = by_site_.try_emplace({kind, site, other_site}, entries_.size());
    if (is_new) {
        Finding finding{.kind = kind,
                        .message = {},
                        .place = place_of(actor.at(site)),
                        .kernel = actor.image->name(),
                        .chip = chip_,
                        .core = {{static_cast<uint32_t>(actor.logical.x), static_cast<uint32_t>(actor.logical.y)}}};
        describe(finding);
        // Unrolling and inlining give one line many sites.
        std::string identity = finding.identity();
        found->second = std::ranges::find(entries_, identity, &Entry::identity) - entries_.begin();
        if (found->second == entries_.size()) {
            entries_.push_back({std::move(finding), std::move(identity)});
            unsent_ = unsent_.value_or(std::chrono::steady_clock::now());
        }
    }
    entries_[found->second].cores.set(actor.core);
}

void Reporter::flush() {
    for (Entry& entry : entries_) {
        entry.finding.count = entry.cores.count() - entry.sent;
        entry.sent = entry.cores.count();
        if (entry.finding.count != 0) {
            Session::get().report(entry.finding);
        }
    }
    unsent_.reset();
}

}  // namespace tilework::check
