#include "tilework/queue/dispatcher.hpp"

#include <algorithm>
#include <utility>

namespace tilework {
namespace {

thread_local uint32_t chosen_queue = 0;

}  // namespace

QueueScope::QueueScope(std::optional<uint32_t> queue) : outer_(chosen_queue) {
    CARD_REQUIRES(queue.value_or(0) <= 1, "there is no command queue {}: a device has at most 2", queue.value_or(0));
    chosen_queue = queue.value_or(outer_);
}

QueueScope::QueueScope(BesideQueues) : outer_(std::exchange(chosen_queue, kBesideQueues)) {}
QueueScope::~QueueScope() { chosen_queue = outer_; }
uint32_t QueueScope::current() { return chosen_queue; }

void Dispatcher::enqueue(Command& command, uint32_t queue_id, bool blocking) {
    Queue& queue = queues_[queue_id];
    if (is_capturing(queue_id)) {
        record(command, queue.capture);
        return;
    }
    if (queue.behind.empty() && can_start(command, queue)) {
        run(command, queue);
    } else if (Kept kept = command.keep()) {
        queue.behind.push_back(std::move(kept));
    } else {
        give_up(queue);
    }
    catch_up();
    if (blocking && command.kind() == Command::Kind::Program && !(queue.stalled.empty() && queue.behind.empty())) {
        finish(command.label(), queue_id, {sub_devices_.holding(command.cores())});
    }
}

void Dispatcher::finish(std::string_view op, uint32_t queue, Awaited awaited) {
    CARD_REQUIRES(!is_capturing(queue), "{}: Event Synchronization is not supported during trace capture", op);
    if (!is_idle(queue, awaited)) {
        give_up(queues_[queue]);
    }
}

bool Dispatcher::is_idle(uint32_t queue, Awaited awaited) const {
    return queues_[queue].behind.empty() && std::ranges::none_of(queues_[queue].stalled, [&](const auto& launch) {
               return launch->cores().intersects(sub_devices_.awaited_cores("Finish", awaited));
           });
}

bool Dispatcher::keeps_commands() const {
    return !traces_.empty() || std::ranges::any_of(queues_, [](const Queue& queue) {
        return !queue.stalled.empty() || !queue.behind.empty();
    });
}

void Dispatcher::close() {
    traces_.clear();
    for (Queue& queue : queues_) {
        if (!queue.stalled.empty()) {
            give_up(queue);
        }
    }
}

bool Dispatcher::can_start(const Command& command, const Queue& queue) const {
    const ChipRange chips = command.chips();
    return std::ranges::all_of(queues_, [&](const Queue& other) {
        return std::ranges::none_of(other.stalled, [&](const auto& launch) {
            return launch->chip() - chips.first < chips.count &&
                   launch->cores().intersects(&other == &queue ? cores_awaited_by(command) : command.cores());
        });
    });
}

/// Of its own queue's launches, a program waits for those on its sub-device, and anything else for the stall group's.
CoreRangeSet Dispatcher::cores_awaited_by(const Command& command) const {
    return command.kind() == Command::Kind::Program
               ? sub_devices_.awaited_cores(command.label(), {sub_devices_.holding(command.cores())})
               : sub_devices_.awaited_cores(command.label(), {});
}

void Dispatcher::run(Command& command, Queue& queue) {
    const auto announce_end = [&](bool threw) {
        for (const auto& listener : listeners_) {
            listener->command_finished(command, threw);
        }
    };
    for (const auto& listener : listeners_) {
        listener->command_started(command);
    }
    try {
        const ChipRange chips = command.chips();
        const bool is_dry_run = std::ranges::any_of(listeners_, &Listener::skips_commands);
        for (uint32_t chip = chips.first; chip < chips.first + chips.count && !is_dry_run; ++chip) {
            command.run(chip);
        }
    } catch (...) {
        command.stalled.clear();
        announce_end(true);
        throw;
    }
    std::ranges::move(command.stalled, std::back_inserter(queue.stalled));
    command.stalled.clear();
    announce_end(false);
}

/// Whatever has just run may have released a stalled launch, and that the commands behind it.
void Dispatcher::catch_up() {
    for (bool moved = true; std::exchange(moved, false);) {
        for (Queue& queue : queues_) {
            try {
                for (const auto& launch : queue.stalled) {
                    moved = launch->resume() || moved;
                }
                std::erase_if(queue.stalled, [](const auto& launch) { return launch->finished(); });
                for (; !queue.behind.empty() && can_start(*queue.behind.front(), queue); queue.behind.pop_front()) {
                    run(*queue.behind.front(), queue);
                    moved = true;
                }
            } catch (...) {
                queue.stalled.clear();
                queue.behind.clear();
                throw;
            }
        }
    }
}

/// Drops all that waits, so that the device stays usable.
void Dispatcher::give_up(Queue& awaited) {
    auto stalled = std::exchange(awaited.stalled, {});
    for (Queue& queue : queues_) {
        std::ranges::move(std::exchange(queue.stalled, {}), std::back_inserter(stalled));
        queue.behind.clear();
    }
    stalled.front()->give_up();
    std::abort();
}

uint32_t Dispatcher::begin_capture(uint32_t queue) {
    CARD_REQUIRES(!is_capturing(queue), "begin_trace_capture: queue {} is already capturing a trace", queue);
    queues_[queue].capture = next_trace_;
    traces_.try_emplace(next_trace_);
    return next_trace_++;
}

void Dispatcher::record(const Command& command, uint32_t trace) {
    CARD_REQUIRES(command.kind() != Command::Kind::HostWrite, "{}: Writes are not supported during trace capture",
                  command.label());
    CARD_REQUIRES(command.kind() != Command::Kind::HostRead, "{}: Reads are not supported during trace capture",
                  command.label());
    const Kept& kept = traces_[trace].emplace_back(command.keep());
    kept->trace = trace;
    for (const auto& listener : listeners_) {
        listener->command_recorded(*kept);
    }
}

void Dispatcher::end_capture(uint32_t queue, uint32_t trace) {
    CARD_REQUIRES(queues_[queue].capture == trace, "end_trace_capture: queue {} is not capturing trace {}", queue,
                  trace);
    queues_[queue].capture = kNoTrace;
}

size_t Dispatcher::programs_in_traces() const {
    size_t programs = 0;
    for (const auto& [trace, commands] : traces_) {
        for (const Kept& command : commands) {
            programs += command->program_count();
        }
    }
    return programs;
}

std::vector<Dispatcher::Kept>& Dispatcher::recorded(std::string_view op, uint32_t trace) {
    const auto found = traces_.find(trace);
    CARD_REQUIRES(found != traces_.end(), "{}: trace {} was released, or never captured on this device", op, trace);
    return found->second;
}

void Dispatcher::replay(uint32_t queue_id, uint32_t trace, bool blocking) {
    constexpr std::string_view kOp = "execute_trace";
    const std::vector<Kept>& commands = recorded(kOp, trace);
    CARD_REQUIRES(std::ranges::none_of(queues_, [&](const Queue& queue) { return queue.capture == trace; }) &&
                      !is_capturing(queue_id),
                  "{}: a trace cannot be replayed during a capture; call end_trace_capture first", kOp);
    for (const auto& listener : listeners_) {
        listener->replay_started(trace);
    }
    std::ranges::copy(commands, std::back_inserter(queues_[queue_id].behind));
    catch_up();
    if (blocking) {
        finish(kOp, queue_id);
    }
}

void Dispatcher::release(uint32_t trace) {
    recorded("release_trace", trace);
    traces_.erase(trace);
    for (Queue& queue : queues_) {
        if (queue.capture == trace) {
            queue.capture = kNoTrace;
        }
    }
    for (const auto& listener : listeners_) {
        listener->trace_released(trace);
    }
}

}  // namespace tilework
