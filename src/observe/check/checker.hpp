#pragma once

#include <set>

#include "tilework/device/mesh_state.hpp"
#include "tilework/observe/check/buffers.hpp"
#include "tilework/observe/check/host/borrowed.hpp"
#include "tilework/observe/check/host/collectives.hpp"
#include "tilework/observe/check/host/shared_chips.hpp"
#include "tilework/observe/check/op_dependence.hpp"
#include "tilework/observe/check/spool.hpp"

namespace tilework::check {

/// The sanitizer on one mesh. It follows buffers, the host's transfers, built-in ops and traces itself, and gives each
/// launch of users' kernels a LaunchCheck.
class Checker final : public KernelListener {
public:
    explicit Checker(MeshDevice& device);

    void buffer_found(const Buffer& buffer) override { buffers_.add(buffer, false); }
    void buffer_allocated(const Buffer& buffer) override;
    void buffer_holds_tensor(const Buffer& buffer, const PageLayout& layout) override;
    void buffer_freed(const Buffer& buffer) override { buffers_.remove(buffer); }
    void freed_buffer_used(const Buffer& buffer, std::string_view op) override;

    bool goes_on_past_refusals() const override { return keeps_going_; }
    void card_refuses(std::string_view op, std::string_view why) override;
    bool checks_values() const override { return true; }
    void card_diverges(std::string_view op, std::string_view how, std::string_view fix) override;
    void host_misuses(const HostMisuse& misuse) override;

    bool follows_order() const override { return true; }
    std::optional<uint32_t> late_queue() const override { return late_queue_; }
    void command_enqueued(const Command& command, bool waits) override;
    void command_dropped(const Ticket& ticket) override;
    void host_has_seen(const QueueClock& clock) override;
    void device_closes() override { borrowed_.device_closes(); }

    void command_started(Command& command) override;
    void command_finished(const Command& command, bool threw) override;
    void command_recorded(const Command& kept) override;
    void trace_released(uint32_t trace) override;

    std::unique_ptr<LaunchListener> launch_started(std::span<const LaunchPlan> plans) override;

    // For launches.
    Buffers& buffers() { return buffers_; }
    MeshDevice& device() const { return device_; }
    QueueCheck& queues() { return queues_; }
    /// Whether the running command has been in its queue, as one from a trace always has.
    bool has_waited() const { return waited_.has_value(); }
    /// Of the running command, with no buffer yet.
    QueuedUse blank_use() const;
    /// `region` is null if it has been freed.
    void add_use(QueuedUse use, const Region* region);
    /// Kernels of the running command have used a buffer.
    void note_use(const RegionPointer& region, bool written);

private:
    struct Recorded {
        const HostSite* site = nullptr;
        std::shared_ptr<const MemoryMap> map;  // for a program
    };
    struct Waiting {
        Recorded recorded;
        uint64_t first_later_serial;  // of the buffers that were made after it was enqueued
    };

    bool is_replaying() const { return command_ != nullptr && command_->trace; }
    void check_order(const Command& command);
    void flush_steps();
    /// Null if it has been freed.
    RegionPointer live_region(const BufferUse& use);
    void check_host_read(const Command& command);
    void mark_host_write(const Command& command);
    void note_replayed_use(uint64_t serial, const ScratchRange& range, bool written);
    /// Of the running command. A replayed one keeps the line at which it was captured.
    const HostSite* site() const;
    void log(Step::Role role, uint64_t digest, std::string label);
    void log_shown_padding(const Command& command);
    void log_step(const Command& command);

    MeshDevice& device_;
    bool keeps_going_;
    Buffers buffers_;
    std::map<uint32_t, std::map<const Command*, Recorded>> traces_;
    std::array<uint64_t, kMostQueues + 1> replay_{};  // the latest in each queue
    std::array<std::set<uint64_t>, kMostQueues + 1> met_in_replay_;
    std::optional<uint32_t> late_queue_;
    std::map<uint64_t, Waiting> waiting_;  // by sequence
    std::atomic<bool> any_wait_ = false;
    std::multimap<uint64_t, Step> steps_;  // they are logged in the order in which the host gave their commands
    QueueCheck queues_;
    CollectiveCheck collectives_{queues_};
    BorrowedMemory borrowed_;
    SharedChips shared_chips_;

    // Of the running command.
    const Command* command_ = nullptr;
    std::optional<Waiting> waited_;
    std::optional<OpDependence> dependence_;
    std::vector<RegionPointer> launch_outputs_;
    uint64_t arguments_digest_ = 0;
    std::string launched_;
};

}  // namespace tilework::check
