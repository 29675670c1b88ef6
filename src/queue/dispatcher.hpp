#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "tilework/queue/command.hpp"
#include "tilework/queue/sub_device_managers.hpp"

namespace tilework {

/// Chooses the queue for the commands that this thread gives while it exists. The default is queue 0.
class QueueScope {
public:
    /// For the calls that reach memory directly, whatever the queues are doing.
    enum BesideQueues : uint8_t { kBesideQueues = 2 };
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

/// A mesh's queues and traces. A command starts when it is enqueued, and all but a stalled launch end there too. That
/// parks its queue, and is a deadlock only once the host waits for it.
class Dispatcher {
public:
    using Awaited = tt::tt_metal::current::SubDeviceIds;

    Dispatcher(const std::vector<std::shared_ptr<Listener>>& listeners, const SubDeviceManagers& sub_devices)
        : listeners_(listeners), sub_devices_(sub_devices) {}

    /// No command runs while the result is held. The rest must be called with it held.
    std::unique_lock<std::mutex> hold() { return std::unique_lock(mutex_); }
    std::unique_lock<std::mutex> try_to_hold() { return {mutex_, std::try_to_lock}; }

    void enqueue(Command& command, uint32_t queue, bool blocking);
    void finish(std::string_view op, uint32_t queue, Awaited awaited = {});
    bool is_idle(uint32_t queue, Awaited awaited = {}) const;
    /// Whether a command may yet run on addresses that have been freed.
    bool keeps_commands() const;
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
    struct Queue {
        std::vector<std::unique_ptr<StalledLaunch>> stalled;
        std::deque<Kept> behind;
        std::atomic<uint32_t> capture = kNoTrace;
    };

    void record(const Command& command, uint32_t trace);
    bool can_start(const Command& command, const Queue& queue) const;
    CoreRangeSet cores_awaited_by(const Command& command) const;
    void run(Command& command, Queue& queue);
    void catch_up();
    [[noreturn]] void give_up(Queue& awaited);
    std::vector<Kept>& recorded(std::string_view op, uint32_t trace);

    const std::vector<std::shared_ptr<Listener>>& listeners_;
    const SubDeviceManagers& sub_devices_;
    std::mutex mutex_;
    std::array<Queue, QueueScope::kBesideQueues + 1> queues_;
    std::map<uint32_t, std::vector<Kept>> traces_;
    uint32_t next_trace_ = 0;
};

}  // namespace tilework
