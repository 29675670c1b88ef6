#include "tilework/queue/dispatcher.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "tilework/base/workers.hpp"
#include "tilework/jit/host_site.hpp"

namespace tilework {
namespace {

/// A card's queue fills up too.
constexpr size_t kMostHeldBack = 4096;

thread_local uint32_t chosen_queue = 0;

void merge_clock(QueueClock& clock, const QueueClock& other) {
    std::ranges::transform(clock, other, clock.begin(), std::ranges::max);
}

template <class Test>
bool any_chip(ChipRange chips, const Test& test) {
    return std::ranges::any_of(std::views::iota(chips.first, chips.first + chips.count), test);
}

}  // namespace

QueueScope::QueueScope(std::optional<uint32_t> queue) : outer_(chosen_queue) {
    CARD_REQUIRES(queue.value_or(0) <= 1, "there is no command queue {}: a device has at most 2", queue.value_or(0));
    chosen_queue = queue.value_or(outer_);
}

QueueScope::QueueScope(BesideQueues) : outer_(std::exchange(chosen_queue, kBesideQueues)) {}
QueueScope::~QueueScope() { chosen_queue = outer_; }
uint32_t QueueScope::current() { return chosen_queue; }

Ticket Dispatcher::next_ticket(uint32_t queue, const HostSite* site) {
    QueueClock& clock = queues_[queue].clock;
    merge_clock(clock, host_);
    const QueueClock seen = clock;
    return {.queue = queue, .position = queue < kMostQueues ? ++clock[queue] : 0, .seen = seen, .site = site};
}

const HostSite* Dispatcher::site_if_wanted() const {
    return std::ranges::any_of(listeners_, &Listener::follows_order) ? HostSite::here() : nullptr;
}

void Dispatcher::announce(Command& command, const Ticket& ticket, bool waits) {
    command.ticket = ticket;
    command.ticket.sequence = ++sequence_;
    for (const auto& listener : listeners_) {
        listener->command_enqueued(command, waits);
    }
}

void Dispatcher::host_sees(const Ticket& ticket) {
    if (ticket.queue < kMostQueues) {
        merge_clock(host_, ticket.seen);
        host_[ticket.queue] = std::max(host_[ticket.queue], ticket.position);
        for (const auto& listener : listeners_) {
            listener->host_has_seen(host_);
        }
    }
}

void Dispatcher::enqueue(Command& command, uint32_t queue_id, bool blocking) {
    Queue& queue = queues_[queue_id];
    if (is_capturing(queue_id)) {
        record(command, queue.capture);
        return;
    }
    Ticket ticket = next_ticket(queue_id, site_if_wanted());
    ticket.is_awaited = blocking;
    if (queue_id == QueueScope::kBesideQueues) {
        hurry();
    } else if (command.kind() == Command::Kind::HostRead) {
        need(ticket);  // so that it never fills memory that the program has since freed
    }
    const auto is_free = [&] { return !is_held_back(ticket) && can_start(command, queue, queue.behind.size()); };
    if (Kept kept = blocking || is_free() ? nullptr : command.keep()) {
        announce(command, ticket, true);
        queue.behind.push_back({command.ticket, std::move(kept)});
    } else {
        await(command.label(), ticket, is_free);
        announce(command, ticket, false);
        run(command, queue);
    }
    catch_up();
    if (blocking) {
        await(command.label(), ticket, [&] {
            return std::ranges::none_of(queue.stalled,
                                        [&](const Stalled& one) { return one.ticket.position == ticket.position; });
        });
        host_sees(ticket);
    }
}

void Dispatcher::require_not_capturing(std::string_view op, uint32_t queue) const {
    CARD_REQUIRES(!is_capturing(queue), "{}: Event Synchronization is not supported during trace capture", op);
}

Dispatcher::Event Dispatcher::record_event(std::string_view op, uint32_t queue, Awaited awaited) {
    require_not_capturing(op, queue);
    CoreRangeSet cores = sub_devices_.awaited_cores(op, awaited);
    auto event = std::make_shared<QueueEvent>(QueueEvent{next_ticket(queue, nullptr), std::move(cores)});
    queues_[queue].behind.push_back({event->ticket, nullptr, event});
    catch_up();
    return event;
}

void Dispatcher::wait_for_event(std::string_view op, uint32_t queue, const Event& event) {
    require_not_capturing(op, queue);
    QueueClock& clock = queues_[queue].clock;
    merge_clock(clock, event->ticket.seen);
    clock[event->ticket.queue] = std::max(clock[event->ticket.queue], event->ticket.position);
    if (!event->has_happened) {
        queues_[queue].behind.push_back({next_ticket(queue, HostSite::here()), nullptr, event, true});
        need(event->ticket);
    }
}

void Dispatcher::finish(std::string_view op, uint32_t queue_id, Awaited awaited) {
    require_not_capturing(op, queue_id);
    const Queue& queue = queues_[queue_id];
    const Ticket ticket = next_ticket(queue_id, nullptr);
    await(op, ticket, [&] {
        return queue.behind.empty() &&
               (queue.stalled.empty() || !has_launch_on(queue, sub_devices_.awaited_cores(op, awaited)));
    });
    host_sees(ticket);
}

void Dispatcher::synchronize(std::string_view op, const QueueEvent& event) {
    await(op, event.ticket, [&] { return event.has_happened; });
    host_sees(event.ticket);
}

bool Dispatcher::has_happened(const QueueEvent& event) {
    need(event.ticket);
    if (!event.has_happened) {
        hurry_with_relatives();
    }
    if (event.has_happened) {
        host_sees(event.ticket);
    }
    return event.has_happened;
}

bool Dispatcher::complete(std::string_view op, const Ticket& ticket) {
    await(op, ticket, [&] {
        return std::ranges::none_of(queues_[ticket.queue].behind,
                                    [&](const Entry& entry) { return entry.ticket.position == ticket.position; });
    });
    return ticket.is_over_for(host_);
}

void Dispatcher::require_progress(std::string_view op, const Ticket& ticket, bool may_be_released) {
    if (std::ranges::any_of(queues_[ticket.queue].stalled, [&](const Stalled& one) {
            return one.ticket.position == ticket.position && !(may_be_released && one.launch->waits_for_outside());
        })) {
        give_up(op, ticket.queue);
    }
}

bool Dispatcher::hurry() {
    for (uint32_t id = 0; id < kMostQueues; ++id) {
        queues_[id].needed = queues_[id].clock[id];
    }
    return catch_up();
}

void Dispatcher::hurry_with_relatives() {
    for (bool moved = true; moved;) {
        moved = hurry();
        moved = (run_relatives_ && run_relatives_()) || moved;
    }
}

void Dispatcher::close() {
    traces_.clear();
    hurry_with_relatives();
    for (uint32_t id = 0; id < kMostQueues; ++id) {
        if (!queues_[id].stalled.empty()) {
            give_up("closing the device", id);
        }
    }
    for (const auto& listener : listeners_) {
        listener->device_closes();
    }
}

bool Dispatcher::has_pending() const {
    return std::ranges::any_of(queues_,
                               [](const Queue& queue) { return !queue.stalled.empty() || !queue.behind.empty(); });
}

bool Dispatcher::is_held_back(const Ticket& ticket) const {
    const Queue& queue = queues_[ticket.queue];
    return ticket.position > queue.needed && queue.behind.size() < kMostHeldBack &&
           std::ranges::any_of(listeners_, [&](const auto& one) { return one->late_queue() == ticket.queue; });
}

void Dispatcher::need(const Ticket& ticket) {
    queues_[ticket.queue].needed = std::max(queues_[ticket.queue].needed, ticket.position);
    catch_up();
}

bool Dispatcher::has_launch_on(const Queue& queue, const CoreRangeSet& cores) {
    return std::ranges::any_of(queue.stalled, [&](const Stalled& one) {
        return any_chip(one.chips, [&](uint32_t chip) { return one.launch->cores_on(chip).intersects(cores); });
    });
}

/// Of its own queue's launches, a program waits for those on its sub-device, and anything else for the stall group's.
bool Dispatcher::is_blocked_by(const Command& command, const Stalled& stalled, bool in_same_queue) const {
    return any_chip(command.chips(), [&](uint32_t chip) {
        const CoreRangeSet& held = stalled.launch->cores_on(chip);
        if (command.kind() != Command::Kind::Program) {
            return in_same_queue && held.intersects(sub_devices_.awaited_cores(command.label(), {}));
        }
        const CoreRangeSet own = command.cores_on(chip);
        return !own.empty() &&
               held.intersects(in_same_queue ? sub_devices_.awaited_cores(command.label(), {sub_devices_.holding(own)})
                                             : own);
    });
}

/// Each chip has its own copy of a queue, so a command may pass those that are for other chips.
bool Dispatcher::can_start(const Command& command, const Queue& queue, size_t entries_ahead) const {
    const auto is_in_the_way = [&](const Entry& entry) {
        return entry.command == nullptr || entry.command->chips().overlaps(command.chips());
    };
    return std::ranges::none_of(queue.behind | std::views::take(entries_ahead), is_in_the_way) &&
           std::ranges::all_of(queues_, [&](const Queue& other) {
               return std::ranges::none_of(other.stalled, [&](const Stalled& stalled) {
                   return is_blocked_by(command, stalled, &other == &queue);
               });
           });
}

bool Dispatcher::can_start(const Entry& entry, const Queue& queue, size_t entries_ahead) const {
    if (is_held_back(entry.ticket)) {
        return false;
    }
    if (entry.command != nullptr) {
        return can_start(*entry.command, queue, entries_ahead);
    }
    return entries_ahead == 0 &&
           (entry.is_wait ? entry.event->has_happened : !has_launch_on(queue, entry.event->awaited));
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
        const bool is_skipped = std::ranges::any_of(listeners_, [&](const auto& one) { return one->skips(command); });
        if (listeners_.empty() && chips.count > 1 && command.runs_chips_at_once()) {
            run_tasks(chips.count, [&](size_t i) { command.run(chips.first + static_cast<uint32_t>(i)); });
        } else {
            for (uint32_t chip = chips.first; chip < chips.first + chips.count && !is_skipped; ++chip) {
                command.run(chip);
            }
        }
    } catch (...) {
        command.stalled.clear();
        announce_end(true);
        throw;
    }
    for (auto& launch : command.stalled) {
        queue.stalled.push_back({command.ticket, command.chips(), std::move(launch)});
    }
    command.stalled.clear();
    announce_end(false);
}

bool Dispatcher::advance(Queue& queue) {
    bool moved = false;
    for (const Stalled& stalled : queue.stalled) {
        moved = stalled.launch->resume() || moved;
    }
    std::erase_if(queue.stalled, [](const Stalled& stalled) { return stalled.launch->finished(); });
    for (size_t place = 0; place < queue.behind.size();) {
        if (const Entry& next = queue.behind[place]; !can_start(next, queue, place)) {
            place = next.command == nullptr || next.command->chips() == chips_ ? queue.behind.size() : place + 1;
            continue;
        }
        const Entry entry = std::move(queue.behind[place]);
        queue.behind.erase(queue.behind.begin() + static_cast<ptrdiff_t>(place));
        if (entry.command != nullptr) {
            entry.command->ticket = entry.ticket;
            run(*entry.command, queue);
        } else {
            entry.event->has_happened = true;
        }
        moved = true;
    }
    return moved;
}

/// Whatever has just run may have released a stalled launch, and that the commands behind it.
bool Dispatcher::catch_up() {
    bool has_moved = false;
    try {
        for (bool moved = has_pending(); std::exchange(moved, false);) {
            for (Queue& queue : queues_) {
                moved = advance(queue) || moved;
            }
            has_moved = has_moved || moved;
        }
    } catch (...) {
        drop_pending();
        throw;
    }
    return has_moved;
}

void Dispatcher::await(std::string_view op, const Ticket& ticket, FunctionRef<bool()> is_over) {
    if (is_over()) {
        return;
    }
    need(ticket);
    if (!is_over()) {
        hurry_with_relatives();
    }
    if (!is_over()) {
        give_up(op, ticket.queue);
    }
}

/// So that the device stays usable.
void Dispatcher::drop_pending() {
    for (Queue& queue : queues_) {
        queue.stalled.clear();
        for (const Entry& entry : std::exchange(queue.behind, {})) {
            if (entry.command == nullptr) {
                entry.event->has_happened = true;
                continue;
            }
            for (const auto& listener : listeners_) {
                listener->command_dropped(entry.ticket);
            }
        }
    }
}

/// An event is always recorded before it is waited for, so each chain of waits ends at a stalled launch.
void Dispatcher::give_up(std::string_view op, uint32_t awaited) {
    std::string text;
    for (uint32_t step = 0; step < kMostQueues; ++step) {
        const uint32_t id = (awaited + step) % kMostQueues;
        const Queue& queue = queues_[id];
        if (!queue.behind.empty() && queue.behind.front().is_wait) {
            const SourceLine line = queue.behind.front().ticket.site->line();
            text += fmt::format("\nQueue {} waits at {}:{} for an event of queue {}.", id, line.file.string(),
                                line.line, queue.behind.front().event->ticket.queue);
        }
        if (!queue.stalled.empty() && (step != 0 || !text.empty())) {
            text += fmt::format("\nQueue {} is running these:", id);
        }
        for (const Stalled& stalled : queue.stalled) {
            text += stalled.launch->give_up();
        }
    }
    drop_pending();
    TT_THROW("deadlock: no kernel can go on.{}\nThe host waits for queue {}, in {}.", text, awaited, op);
}

}  // namespace tilework
