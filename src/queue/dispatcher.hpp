#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "tilework/base/function_ref.hpp"
#include "tilework/queue/listener.hpp"
#include "tilework/queue/sub_device_managers.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Chooses the queue for the commands that this thread gives while it exists. The default is queue 0.
class QueueScope {
public:
    /// For the calls that reach memory directly, whatever the queues are doing.
    enum BesideQueues : uint8_t { kBesideQueues = kMostQueues };
    explicit QueueScope(BesideQueues);

    /// With none, the choice stays.
    explicit QueueScope(std::optional<uint32_t> queue);
    ~QueueScope();
    QueueScope(const QueueScope&) = delete;
    QueueScope& operator=(const QueueScope&) = delete;

    static uint32_t current();

private:
    uint32_t outer_;
};

/// A mesh's queues and traces. A command runs when it is enqueued if it can, and otherwise stays in its queue: behind a
/// launch whose kernels all wait, or behind a wait for an event. That is a deadlock only once the host waits for it.
class Dispatcher {
public:
    using Awaited = tt::tt_metal::SubDeviceIds;
    using Event = std::shared_ptr<QueueEvent>;

    Dispatcher(ChipRange chips, const std::vector<std::shared_ptr<Listener>>& listeners,
               const SubDeviceManagers& sub_devices)
        : chips_(chips), listeners_(listeners), sub_devices_(sub_devices) {}

    /// No command runs while the result is held. The rest must be called with it held.
    std::unique_lock<std::mutex> hold() { return std::unique_lock(mutex_); }
    std::unique_lock<std::mutex> try_to_hold() { return {mutex_, std::try_to_lock}; }

    void enqueue(Command& command, uint32_t queue, bool blocking);
    Event record_event(std::string_view op, uint32_t queue, Awaited awaited);
    void wait_for_event(std::string_view op, uint32_t queue, const Event& event);

    // The host's waits. Where one could never end, all that is pending is dropped and it throws.
    void finish(std::string_view op, uint32_t queue, Awaited awaited = {});
    void synchronize(std::string_view op, const QueueEvent& event);
    /// Does not wait. If the answer is true, the host knows it from now on.
    bool has_happened(const QueueEvent& event);
    /// Has a command run, as a wait would, and gives whether the host already knew it to be over.
    bool complete(std::string_view op, const Ticket& ticket);
    /// Throws if the command's launch has stalled, unless `may_be_released` and it waits for something outside it.
    void require_progress(std::string_view op, const Ticket& ticket, bool may_be_released);
    /// Runs all that only a listener's `late_queue` has held back. False if nothing moved.
    bool hurry();
    /// `run` lets the other meshes go on whose kernels this one's can reach, and says whether they moved.
    void set_relatives(std::function<bool()> run) { run_relatives_ = std::move(run); }

    /// Whether a command may yet run on addresses that have been freed.
    bool keeps_commands() const { return !traces_.empty() || has_pending(); }
    /// Forgets the traces, and throws if a launch is still stalled.
    void close();

    uint32_t begin_capture(uint32_t queue);
    void end_capture(uint32_t queue, uint32_t trace);
    /// Over all the live traces.
    size_t programs_in_traces() const;
    /// This one needs no hold.
    bool is_capturing(uint32_t queue) const { return queues_[queue].capture != kNoTrace; }
    void replay(uint32_t queue, uint32_t trace, bool blocking);
    void release(uint32_t trace);

private:
    static constexpr uint32_t kNoTrace = UINT32_MAX;
    using Kept = std::shared_ptr<Command>;
    /// A command, or with none the recording of an event or a wait for one.
    struct Entry {
        Ticket ticket;
        Kept command{};
        Event event{};
        bool is_wait = false;
    };
    struct Stalled {
        Ticket ticket;
        ChipRange chips;
        std::unique_ptr<StalledLaunch> launch;
    };
    struct Queue {
        QueueClock clock{};
        uint64_t needed = 0;  // if it is the late queue, it runs only as far as this
        std::vector<Stalled> stalled;
        std::deque<Entry> behind;
        std::atomic<uint32_t> capture = kNoTrace;
    };

    Ticket next_ticket(uint32_t queue, const HostSite* site);
    const HostSite* site_if_wanted() const;
    void announce(Command& command, const Ticket& ticket, bool waits);
    void host_sees(const Ticket& ticket);
    void require_not_capturing(std::string_view op, uint32_t queue) const;

    bool has_pending() const;
    bool is_held_back(const Ticket& ticket) const;
    void need(const Ticket& ticket);
    static bool has_launch_on(const Queue& queue, const CoreRangeSet& cores);
    bool is_blocked_by(const Command& command, const Stalled& stalled, bool in_same_queue) const;
    bool can_start(const Command& command, const Queue& queue, size_t entries_ahead) const;
    bool can_start(const Entry& entry, const Queue& queue, size_t entries_ahead) const;
    void run(Command& command, Queue& queue);
    bool advance(Queue& queue);
    bool catch_up();
    void hurry_with_relatives();
    void await(std::string_view op, const Ticket& ticket, FunctionRef<bool()> is_over);
    void drop_pending();
    [[noreturn]] void give_up(std::string_view op, uint32_t awaited);

    void record(const Command& command, uint32_t trace);
    std::vector<Kept>& recorded(std::string_view op, uint32_t trace);

    ChipRange chips_;
    const std::vector<std::shared_ptr<Listener>>& listeners_;
    const SubDeviceManagers& sub_devices_;
    std::function<bool()> run_relatives_;
    std::mutex mutex_;
    std::array<Queue, kMostQueues + 1> queues_;
    QueueClock host_{};
    uint64_t sequence_ = 0;
    std::map<uint32_t, std::vector<Kept>> traces_;
    uint32_t next_trace_ = 0;
};

}  // namespace tilework

#pragma GCC visibility pop
