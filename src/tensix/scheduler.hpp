#pragma once

#include <atomic>
#include <deque>

#include "tilework/tensix/core.hpp"

namespace tilework {

/// Runs a launch on its chips, in rounds: in each, every unfinished core runs on some worker until it must wait for
/// another. So after a round in which nothing progresses, it is certain that the launch cannot go on by itself.
class Scheduler final : public StalledLaunch {
public:
    explicit Scheduler(std::span<const LaunchPlan> plans);

    const CoreRangeSet& cores_on(uint32_t chip) const override;
    bool resume() override;
    bool finished() const override { return live_.empty(); }
    bool waits_for_outside() const override;
    std::string give_up() override;

    /// Takes a copy of the programs, which their owner may now change or destroy.
    void park();

private:
    struct Part {
        Part(const LaunchPlan& plan, uint32_t slot, Pace& pace, Chip::Processors processors);

        std::unique_ptr<LaunchMeter> meter;
        Chip chip;
        const ProgramSpec* program;
        std::unique_ptr<const ProgramSpec> parked_program;
        CoreRangeSet cores;  // once parked
        std::vector<uint32_t> cb_addresses;
    };
    struct Slot {
        Part* part;
        CoreCoord logical;
        std::unique_ptr<Core> core;
        bool done;
    };

    void add_cores(Part& part);
    bool run_metered();
    bool run_with_listener();
    bool run_rounds();
    void run_round();
    void take_turn(Slot& slot);
    std::vector<const Processor*> processors() const;
    void report_failure() const;
    std::string unfinished(std::string_view verb, bool with_reason) const;

    std::shared_ptr<KernelListener> listeners_owner_;
    std::unique_ptr<LaunchListener> listener_;
    std::vector<std::function<void(const LaunchLog&)>> log_readers_;
    std::unique_ptr<LaunchLog> log_;
    Pace pace_;
    std::deque<Part> parts_;
    std::vector<Slot> live_;
    std::atomic<bool> progressed_ = false;
    std::atomic<bool> failed_ = false;
};

/// The cores that have a kernel.
CoreRangeSet cores_of(const ProgramSpec& program);

}  // namespace tilework
