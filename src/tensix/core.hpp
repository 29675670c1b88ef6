#pragma once

#include "tilework/tensix/chip.hpp"
#include "tilework/tensix/lookahead.hpp"
#include "tilework/tensix/processor.hpp"

namespace tilework {

/// A word that one of a core's threads has sent to another.
struct Mail {
    bool from_compute;
    bool to_compute;
    uint32_t value;
};

/// One core's share of a launch: its circular buffers and up to three processors.
class Core {
public:
    /// `cb_addresses` has one for each of the program's circular buffers. `meter` may be null.
    Core(const Chip& chip, const CoreCoord& logical, const ProgramSpec& program, std::span<const uint32_t> cb_addresses,
         LaunchMeter* meter);

    const Chip& chip() const { return chip_; }
    const CoreCoord& logical() const { return logical_; }
    std::byte* l1() const { return l1_; }
    std::span<CircularBufferState> cbs() { return cbs_; }
    Lookahead& lookahead() { return lookahead_; }
    /// How much work it has done: see Pace.
    uint64_t& time() { return time_; }
    std::vector<Mail>& mail() { return mail_; }
    std::span<const std::unique_ptr<Processor>> processors() const { return processors_; }

    /// Runs the processors until none can go on without another core. False if none made any progress.
    bool take_turn();
    bool finished() const;
    bool failed() const;

private:
    const Chip& chip_;
    CoreCoord logical_;
    std::byte* l1_;
    std::vector<CircularBufferState> cbs_;  // by index, up to the highest in use
    std::vector<Mail> mail_;                // unread, oldest first
    std::vector<std::unique_ptr<Processor>> processors_;
    Lookahead lookahead_;
    uint64_t time_ = 0;
};

}  // namespace tilework
