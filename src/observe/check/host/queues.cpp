#include "tilework/observe/check/host/queues.hpp"

#include "tilework/observe/check/session.hpp"

namespace tilework::check {
namespace {

std::string_view verb_of_use(const QueuedUse& use) { return use.is_written ? "writes" : "reads"; }

std::string actor_of_use(const QueuedUse& use) {
    if (use.ticket.queue == kMostQueues) {
        return fmt::format("the host's {}", use.label);
    }
    return fmt::format("{}{} on queue {}", use.ticket.replay != 0 ? "the trace's " : "", use.label, use.ticket.queue);
}

void report_unordered(const QueuedUse& earlier, const QueuedUse& later) {
    const uint32_t from = earlier.ticket.queue;
    const uint32_t to = later.ticket.queue;
    Finding finding{
        .kind = Kind::Race,
        .message = fmt::format("{} {} {}, and no {} orders that with a {} on queue {}", actor_of_use(later),
                               verb_of_use(later), later.what, to == kMostQueues ? "wait" : "event",
                               earlier.is_written ? "write" : "read", from),
        .place = place_of(later.ticket.site),
        .related = earlier.notes(fmt::format(
            "{} {}", verb_of_use(earlier),
            earlier.serial == later.serial ? "it" : fmt::format("{}, which had the same memory,", earlier.what))),
        .fix = to == kMostQueues
                   ? fmt::format("call Finish on queue {} first: this call goes past the queues", from)
                   : fmt::format("record an event on queue {} after the one, and have queue {} wait for it before the "
                                 "other",
                                 from, to)};
    if (later.ticket.replay != 0) {
        finding.related.push_back({fmt::format("{} was captured here", later.label), place_of(later.site)});
    }
    Session::get().report(finding);
}

}  // namespace

QueuedUse QueuedUse::of(const Region& region, ChipRange on, bool writes) const {
    return {ticket,       site,           label,        is_transfer, region.name, region.serial,
            region.in_l1, region.address, region.bytes, on,          writes};
}

bool QueuedUse::overlaps(const QueuedUse& other) const {
    if (in_l1 != other.in_l1 || address >= other.address + other.bytes || other.address >= address + bytes ||
        !chips.overlaps(other.chips)) {
        return false;
    }
    if (serial != other.serial || granules.empty() || granules.size() != other.granules.size()) {
        return true;
    }
    for (size_t i = 0; i < granules.size(); ++i) {
        if (granules[i] && other.granules[i]) {
            return true;
        }
    }
    return false;
}

std::vector<Note> QueuedUse::notes(std::string_view deed) const {
    std::vector<Note> notes{{fmt::format("{} {} here", actor_of_use(*this), deed), place_of(ticket.site)}};
    if (ticket.replay != 0) {
        notes.push_back({fmt::format("{} was captured here", label), place_of(site)});
    }
    return notes;
}

void QueueCheck::add(QueuedUse use) {
    const uint32_t own = use.ticket.queue;
    for (uint32_t queue = 0; queue < kMostQueues; ++queue) {
        if (queue == own) {
            continue;
        }
        for (const auto& [key, earlier] : uses_[queue]) {
            // A stalled launch is reported when it ends, which may be after commands that had waited for it.
            const bool is_ordered = earlier.ticket.is_over_for(use.ticket.seen) ||
                                    earlier.ticket.is_over_for(assumed_[own]) ||
                                    (own != kMostQueues && use.ticket.is_over_for(earlier.ticket.seen));
            if (!is_ordered && (use.is_written || earlier.is_written) && use.overlaps(earlier)) {
                report_unordered(earlier, use);
            }
        }
    }
    if (own != kMostQueues) {
        latest_[own] = std::max(latest_[own], use.ticket.position);
        const Key key{use.in_l1, use.address, use.bytes, use.chips.first, use.chips.count, use.is_written};
        uses_[own].insert_or_assign(key, std::move(use));
    }
}

void QueueCheck::synchronises(const Ticket& ticket) { assumed_[ticket.queue] = latest_; }

void QueueCheck::host_has_seen(const QueueClock& clock) {
    host_ = clock;
    for (auto& uses : uses_) {
        std::erase_if(uses, [&](const auto& entry) { return entry.second.ticket.is_over_for(clock); });
    }
}

const QueuedUse* QueueCheck::used_since(const QueuedUse& use, uint64_t position) const {
    for (const auto& [key, earlier] : uses_[use.ticket.queue]) {
        if (earlier.ticket.position >= position && !earlier.is_transfer && use.overlaps(earlier)) {
            return &earlier;
        }
    }
    return nullptr;
}

}  // namespace tilework::check
