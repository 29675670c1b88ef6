#include "tilework/triton/check/order.hpp"

#include <algorithm>

namespace tilework::triton::checks {

void Order::begin_program(const ProgramId& id) {
    // A program that left no node needs no entry.
    if (!starts_.empty() && starts_.back().first == nodes_.size()) {
        starts_.pop_back();
    }
    starts_.emplace_back(nodes_.size(), id);
    now_ = known_ = 0;
    frontier_ = {};
}

void Order::resume_program(const ProgramId& id, Moment known) {
    begin_program(id);
    acquire(known);
}

const ProgramId& Order::program_of(Moment moment) const {
    return std::prev(std::ranges::upper_bound(starts_, moment, {}, &std::pair<Moment, ProgramId>::first))->second;
}

Order::Moment Order::add(Moment first, Moment second) {
    nodes_.push_back({{first, second, 0}, 0});
    return nodes_.size() - 1;
}

void Order::see(Moment moment, Moment acquired) {
    if (!is_seen(moment)) {
        nodes_[moment].seen_by = starts_.size();
        frontier_.emplace(moment, acquired);
    }
}

void Order::acquire(Moment released) {
    if (released != known_ && !is_seen(released)) {
        see(released, released);
        known_ = add(known_, released);
    }
}

Order::Moment Order::release(Moment earlier) {
    if (earlier == known_ || is_seen(earlier)) {
        return known_;
    }
    // The lanes of one atomic mostly find the same.
    const auto& last = nodes_.back().before;
    return last[0] == known_ && last[1] == earlier ? nodes_.size() - 1 : add(known_, earlier);
}

bool Order::search(Moment moment) {
    while (!is_seen(moment) && !frontier_.empty() && frontier_.top().first > moment) {
        const auto [latest, acquired] = frontier_.top();
        frontier_.pop();
        for (const Moment earlier : nodes_[latest].before) {
            see(earlier, acquired);
        }
        if (is_seen(moment)) {
            // Without it, programs that all wait for one flag would each walk past all the others.
            nodes_[acquired].before[2] = moment;
        }
    }
    return is_seen(moment);
}

}  // namespace tilework::triton::checks
