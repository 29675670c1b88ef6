#pragma once

#include <map>

#include "tilework/device/mesh_device.hpp"
#include "tilework/observe/profile/recorder.hpp"
#include "tilework/tensix/launch_log.hpp"

namespace tilework::profile {

/// Records one mesh's buffers and commands.
class Profiler final : public Listener, public KernelMeter, public LogReader {
public:
    explicit Profiler(const MeshDevice& device);
    ~Profiler() override;

    void buffer_found(const Buffer& buffer) override { buffer_allocated(buffer); }
    void buffer_allocated(const Buffer& buffer) override;
    void buffer_holds_tensor(const Buffer& buffer, const PageLayout& layout) override;
    void buffer_freed(const Buffer& buffer) override;

    void program_placed(const CardProgram& program, int device) override;

    bool follows_order() const override { return true; }
    void command_started(Command& command) override;
    void command_finished(const Command& command, bool threw) override;
    void command_recorded(const Command& kept) override;
    void trace_released(uint32_t trace) override { captured_at_.erase(trace); }

    std::unique_ptr<LaunchMeter> meter_launch(const LaunchPlan& plan) override;
    std::function<void(const LaunchLog&)> reader_of_launch() override;

private:
    Id spread_of(BufferType type, const Placement& placement);
    Id spec_of(BufferType type, const Placement& placement, const PageLayout* layout);
    void start_launch();
    Id site_of(const Command& command);
    /// None if it takes none of a card's time.
    Id card_time_of(const Command& command);

    Recorder& recorder_ = Recorder::get();
    uint64_t generation_;
    ChipSpec chip_;
    Id mesh_;
    const Command* command_ = nullptr;
    Id launch_ = kNone;
    Id program_ = kNone;
    std::map<uint32_t, std::unordered_map<const Command*, Id>> captured_at_;
    std::unordered_map<const OpPlan*, std::pair<std::weak_ptr<const OpPlan>, Id>> card_times_;
};

}  // namespace tilework::profile
