#include "tilework/observe/estimate/collector.hpp"

#include "tilework/jit/host_site.hpp"
#include "tilework/op/plan.hpp"

namespace tilework::estimate {

size_t Estimate::add(TimedOp op) {
    const std::scoped_lock lock(mutex_);
    ops_.push_back(std::move(op));
    return ops_.size() - 1;
}

void Estimate::note_replay(size_t place, ProgramTime time) {
    const std::scoped_lock lock(mutex_);
    if (Programs& programs = ops_.at(place).programs; programs.empty() || time.ns >= programs.back().ns) {
        programs = {std::move(time)};
    }
}

std::vector<TimedOp> Estimate::ops() const {
    const std::scoped_lock lock(mutex_);
    return ops_;
}

Programs times_before_running(const Command& command, const ChipSpec& chip) {
    if (const std::shared_ptr<const OpPlan> plan = command.plan(); plan && !plan->op->info().is_users_kernel) {
        return planned_times(*plan, chip);
    }
    // It has no model until it has run.
    return command.kind() == Command::Kind::Program || command.plan() ? Programs{{std::string(command.label())}}
                                                                      : Programs();
}

void Collector::command_started(Command& command) {
    has_read_ = has_read_ || command.kind() == Command::Kind::HostRead;
    if (Programs programs = times_before_running(command, chip_); !programs.empty()) {
        running_ = estimate_->add({std::string(command.label()), site_of(command), command.trace.has_value(),
                                   std::exchange(has_read_, false), std::move(programs)});
    }
}

void Collector::command_recorded(const Command& kept) {
    captured_at_[kept.trace.value_or(0)][&kept] = HostSite::here();
}

/// A replayed command keeps the line at which it was captured, if that was inside the estimate.
const HostSite* Collector::site_of(const Command& command) {
    if (const auto trace = command.trace ? captured_at_.find(*command.trace) : captured_at_.end();
        trace != captured_at_.end() && trace->second.contains(&command)) {
        return trace->second.at(&command);
    }
    return command.ticket.site != nullptr ? command.ticket.site : HostSite::here();
}

std::function<void(const LaunchLog&)> Collector::reader_of_launch() {
    return [estimate = estimate_, place = running_](const LaunchLog& log) {
        estimate->note_replay(place, replayed_time(log));
    };
}

GapTotals gaps_of(const std::vector<TimedOp>& ops) {
    GapTotals gaps;
    for (const TimedOp& op : ops) {
        if (op.follows_read) {
            gaps.host_waits();
        }
        for (const ProgramTime& program : op.programs) {
            gaps.add(program, op.is_replayed);
        }
    }
    return gaps;
}

}  // namespace tilework::estimate
