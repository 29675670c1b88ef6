#include <algorithm>

#include "tilework/queue/dispatcher.hpp"

namespace tilework {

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
    const HostSite* site = site_if_wanted();
    const uint64_t replay = sequence_ + 1;
    for (const Kept& command : commands) {
        Ticket ticket = next_ticket(queue_id, site);
        ticket.replay = replay;
        announce(*command, ticket, true);
        queues_[queue_id].behind.push_back({command->ticket, command});
    }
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
