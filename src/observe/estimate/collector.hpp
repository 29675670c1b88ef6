#pragma once

#include <mutex>

#include "tilework/device/mesh_device.hpp"
#include "tilework/observe/estimate/dispatch_gaps.hpp"
#include "tilework/tensix/launch_log.hpp"

#pragma GCC visibility push(default)

namespace tilework::estimate {

struct TimedOp {
    std::string name;
    const HostSite* site;
    bool is_replayed;
    bool follows_read;  // the host has waited for the chip since the op before
    Programs programs;
};

/// The ops of all the meshes that an estimate covers, in the order in which they began.
class Estimate {
public:
    /// Gives its place.
    size_t add(TimedOp op);
    /// Of a user's program. A command that runs several, side by side on its chips, takes as long as the slowest.
    void note_replay(size_t place, ProgramTime time);
    std::vector<TimedOp> ops() const;

private:
    mutable std::mutex mutex_;
    std::vector<TimedOp> ops_;
};

/// What is known of a command before it runs. None if it runs no program.
Programs times_before_running(const Command& command, const ChipSpec& chip);

/// Adds one mesh's commands to an estimate.
class Collector final : public Listener, public LogReader {
public:
    Collector(std::shared_ptr<Estimate> estimate, const MeshDevice& device)
        : estimate_(std::move(estimate)), chip_(device.chip_spec()) {}

    bool follows_order() const override { return true; }
    void command_started(Command& command) override;
    void command_recorded(const Command& kept) override;
    void trace_released(uint32_t trace) override { captured_at_.erase(trace); }
    std::function<void(const LaunchLog&)> reader_of_launch() override;

private:
    const HostSite* site_of(const Command& command);

    std::shared_ptr<Estimate> estimate_;
    ChipSpec chip_;
    size_t running_ = 0;
    bool has_read_ = false;
    std::map<uint32_t, std::map<const Command*, const HostSite*>> captured_at_;
};

GapTotals gaps_of(const std::vector<TimedOp>& ops);

}  // namespace tilework::estimate

#pragma GCC visibility pop
