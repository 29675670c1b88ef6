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
                        .chip = actor.chip,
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
    Entry& entry = entries_[found->second];
    entry.has_core.resize(std::max<size_t>(entry.has_core.size(), actor.node + 1));
    entry.cores += entry.has_core[actor.node] ? 0 : 1;
    entry.has_core[actor.node] = true;
}

void Reporter::flush() {
    for (Entry& entry : entries_) {
        entry.finding.count = entry.cores - entry.sent;
        entry.sent = entry.cores;
        if (entry.finding.count != 0) {
            Session::get().report(entry.finding);
        }
    }
    unsent_.reset();
}

}  // namespace tilework::check
