#pragma once

#include "tilework/card/rates.hpp"
#include "tilework/observe/estimate/program_time.hpp"

namespace tilework::estimate {

/// The time for which a chip stands idle between programs. The host enqueues ahead of it, so a long program hides the
/// enqueuing of those that follow. The program's own work on the host, and transfers over PCIe, are not counted.
class DispatchGaps {
public:
    /// Gives the gap before it.
    uint64_t add(const ProgramTime& program, bool is_in_trace) {
        host_ += is_in_trace ? 0 : CardRates::kEnqueueNs;
        const uint64_t gap = std::max(chip_ + CardRates::kQueuedGapNs, host_) - chip_;
        chip_ += gap + program.ns;
        total_ += gap;
        return gap;
    }

    /// A read stops the host until the chip has caught up.
    void host_waits() { host_ = std::max(host_, chip_); }

    uint64_t total_ns() const { return total_; }

private:
    uint64_t host_ = 0;
    uint64_t chip_ = 0;
    uint64_t total_ = 0;
};

/// What the gaps come to as the program is written, and if all of it or none were in a trace.
struct GapTotals {
    /// Gives the gap before it, as the program is written.
    uint64_t add(const ProgramTime& program, bool is_in_trace) {
        with_trace.add(program, true);
        without_trace.add(program, false);
        return as_run.add(program, is_in_trace);
    }

    void host_waits() {
        as_run.host_waits();
        without_trace.host_waits();
    }

    DispatchGaps as_run;
    DispatchGaps with_trace;
    DispatchGaps without_trace;
};

}  // namespace tilework::estimate
