#pragma once

#include <boost/circular_buffer.hpp>

#include "tilework/observe/check/launch/memory.hpp"

namespace tilework::check {

/// The rules for circular buffers' counts, and the order that they give: from a push to the wait that needs it, and
/// from a pop to the reserve that needs it.
class CbCheck {
public:
    CbCheck(uint32_t cores, LaunchMemory& memory, Reporter& reporter)
        : cores_(cores), memory_(memory), reporter_(reporter) {}

    void step(Actor& actor, Processor& processor, CbStep step, uint32_t cb, uint32_t pages);

    struct Party {
        const Actor* actor = nullptr;
        const void* site = nullptr;  // of its last push or pop
    };
    Party party(uint32_t core, uint32_t cb, bool producer);
    const void* last_push(const Actor& actor, const Bytes& bytes) const;

private:
    struct Release {
        int64_t total;
        Clock clock;
    };
    struct Side {
        Party last;
        int64_t total = 0;
        int64_t acquired = 0;  // by `acquirer`, which need not join those again
        const Actor* acquirer = nullptr;
        boost::circular_buffer<Release> releases;

        void acquire(const Actor& actor, Clock& clock, int64_t needed);
    };
    struct State {
        Side back;
        Side front;
        Area* area = nullptr;
        bool lies_on_buffer = false;
    };

    State& state_of(const Actor& actor, const CircularBufferState& cb);
    void move(Actor& actor, Processor& processor, State& state, const CircularBufferState& cb, bool pushes,
              uint32_t pages);

    std::vector<std::vector<std::unique_ptr<State>>> cores_;
    LaunchMemory& memory_;
    Reporter& reporter_;
};

}  // namespace tilework::check
