#pragma once

#include <set>

#include "tilework/device/mesh_state.hpp"
#include "tilework/observe/check/buffers.hpp"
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

    void command_started(Command& command) override;
    void command_finished(const Command& command, bool threw) override;
    void command_recorded(const Command& kept) override;
    void replay_started(uint32_t trace) override;
    void trace_released(uint32_t trace) override;

    std::unique_ptr<LaunchListener> launch_started(const LaunchPlan& plan) override;

    // For launches.
    Buffers& buffers() { return buffers_; }
    MeshDevice& device() const { return device_; }
    /// Whether the running command comes from a trace.
    bool is_replaying() const { return recorded_ != nullptr; }
    /// Kernels of the running command have used a buffer.
    void note_use(const RegionPointer& region, bool written);

private:
    struct Recorded {
        const HostSite* site = nullptr;
        std::shared_ptr<const MemoryMap> map;  // for a program
    };

    /// Null if it has been freed.
    RegionPointer live_region(const BufferUse& use);
    void check_host_read(const Command& command);
    void mark_host_write(const Command& command);
    void note_replayed_use(uint64_t serial, const ScratchRange& range, bool written);
    /// Of the running command. A replayed one keeps the line at which it was captured.
    const HostSite* site() const;
    void log(Step::Role role, uint64_t digest, std::string label) const;
    void log_shown_padding(const Command& command);
    void log_step(const Command& command);

    MeshDevice& device_;
    bool keeps_going_;
    Buffers buffers_;
    std::map<uint32_t, std::map<const Command*, Recorded>> traces_;
    const HostSite* replayed_at_ = nullptr;
    std::set<uint64_t> met_in_replay_;

    // Of the running command.
    const Command* command_ = nullptr;
    const Recorded* recorded_ = nullptr;
    std::optional<OpDependence> dependence_;
    std::vector<RegionPointer> launch_outputs_;
    uint64_t arguments_digest_ = 0;
    std::string launched_;
};

}  // namespace tilework::check
