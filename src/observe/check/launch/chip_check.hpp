#pragma once

#include "tilework/observe/check/launch/circular_buffers.hpp"
#include "tilework/observe/check/launch/pointers.hpp"
#include "tilework/observe/check/launch/transfers.hpp"

namespace tilework::check {

/// The checks on one chip during a launch. Its actors and their clocks are the whole launch's.
struct ChipCheck {
    ChipCheck(const LaunchPlan& plan, Buffers& buffers, const Actors& actors, Signals::Observed& observed,
              Reporter& reporter)
        : memory(plan, buffers, reporter, actors),
          signals(actors, observed),
          semaphores(actors, reporter),
          cbs(plan.device.chip_spec().cores(), memory, reporter),
          transfers(plan, memory, signals, semaphores, reporter),
          pointers(memory, signals, semaphores, reporter) {
        memory.last_push = [this](const Actor& actor, const Bytes& bytes) { return cbs.last_push(actor, bytes); };
    }

    LaunchMemory memory;
    Signals signals;
    SemaphoreCheck semaphores;
    CbCheck cbs;
    TransferCheck transfers;
    PointerCheck pointers;
    /// Whoever has seen this is ordered after a kernel of the chip. Zero if it has none in the launch.
    Component started = 0;
};

}  // namespace tilework::check
