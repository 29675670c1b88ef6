#pragma once

#include <array>
#include <cstdint>
#include <queue>
#include <vector>

namespace tilework::triton::checks {

using ProgramId = std::array<uint32_t, 3>;

/// What atomics have put before what, among programs that take turns. A grid is too large for vector clocks,
/// so this is a graph whose edges lead back in time, and it is searched only when two accesses conflict.
class Order {
public:
    /// A node, which stands for all that it leads to. Later ones are larger, and 0 is none.
    using Moment = uint32_t;

    void begin_program(const ProgramId& id);
    /// All that the running program has done and acquired, for when it goes on after others have run.
    Moment known() const { return known_; }
    void resume_program(const ProgramId& id, Moment known);
    const ProgramId& program_of(Moment moment) const;

    /// The moment of the running program's accesses.
    Moment now() {
        if (now_ == 0) {
            known_ = now_ = add(known_, 0);
        }
        return now_;
    }
    /// What the program does from here on is no part of what it has released.
    void move_on() { now_ = 0; }

    void acquire(Moment released);
    /// What an address holds after a release, given what it held.
    Moment release(Moment earlier);
    bool is_past(Moment moment) { return moment == 0 || moment >= starts_.back().first || search(moment); }

private:
    struct Node {
        std::array<Moment, 3> before;  // the last is a short cut that a search has left
        uint32_t seen_by;              // the last turn that was found to come after it
    };

    Moment add(Moment first, Moment second);
    bool is_seen(Moment moment) const { return moment == 0 || nodes_[moment].seen_by == starts_.size(); }
    void see(Moment moment, Moment acquired);
    bool search(Moment moment);

    std::vector<Node> nodes_{Node{}};
    std::vector<std::pair<Moment, ProgramId>> starts_;  // of each turn
    Moment now_ = 0;
    Moment known_ = 0;  // leads to all that the running program has done and acquired
    /// Nodes whose edges are yet to be followed, each with the acquired one that led to it.
    std::priority_queue<std::pair<Moment, Moment>> frontier_;
};

}  // namespace tilework::triton::checks
