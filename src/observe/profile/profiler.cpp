#include "tilework/observe/profile/profiler.hpp"

#include "tilework/base/dry_run.hpp"
#include "tilework/base/process.hpp"
#include "tilework/device/buffer.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/jit/host_site.hpp"
#include "tilework/memory/pages.hpp"
#include "tilework/observe/estimate/collector.hpp"
#include "tilework/observe/profile/host_launch.hpp"
#include "tilework/observe/profile/launch_tally.hpp"
#include "tilework/op/card_program.hpp"
#include "tilework/tensix/kernel_image.hpp"
#include "tilework/tensix/listener.hpp"

namespace tilework::profile {
namespace {

record::Mesh mesh_record(const MeshDevice& device) {
    const ChipSpec& chip = device.chip_spec();
    const std::vector<int> ids = device.get_device_ids();
    return {{ids.begin(), ids.end()},
            chip.arch,
            static_cast<uint32_t>(chip.compute_grid.x),
            static_cast<uint32_t>(chip.compute_grid.y),
            chip.l1_bytes,
            chip.l1_unreserved_base,
            chip.l1_bank_base,
            static_cast<uint32_t>(device.state().options().l1_small_size),
            chip.dram_banks,
            chip.dram_bank_bytes,
            chip.dram_unreserved_base};
}

Banks banks_of(const CoreRangeSet& cores, const ChipSpec& chip) {
    Banks banks;
    for (const CoreRange& range : cores.ranges()) {
        for (const CoreCoord& core : range) {
            banks.push_back(static_cast<uint32_t>(core.y * chip.compute_grid.x + core.x));
        }
    }
    std::ranges::sort(banks);
    return banks;
}

record::Program program_record(const LaunchPlan& plan, Recorder& recorder) {
    const ChipSpec& chip = plan.device.chip_spec();
    record::Program program;
    for (size_t i = 0; i < plan.program.kernels.size(); ++i) {
        const KernelSpec& kernel = plan.program.kernels[i];
        program.kernels.push_back({plan.program.images[i]->name(), kernel.source.file,
                                   static_cast<uint8_t>(kernel.source.kind), banks_of(kernel.cores, chip)});
    }
    for (size_t i = 0; i < plan.program.cbs.size(); ++i) {
        const CbSpec& cb = plan.program.cbs[i];
        if (cb.indices.empty() || cb.cores.empty()) {
            continue;
        }
        std::vector<uint32_t> indices;
        std::ranges::transform(cb.indices, std::back_inserter(indices), &CbIndexSpec::index);
        program.cbs.push_back({indices, cb.indices.front().format, cb.indices.front().page_size, plan.cb_addresses[i],
                               cb.total_size, cb.address.has_value(), banks_of(cb.cores, chip),
                               recorder.site(cb.made_at)});
    }
    return program;
}

}  // namespace

Profiler::Profiler(const MeshDevice& device)
    : generation_(process_generation()), chip_(device.chip_spec()), mesh_(recorder_.add(mesh_record(device))) {}

Profiler::~Profiler() {
    // A forked child must not write in its parent's file.
    if (generation_ == process_generation()) {
        recorder_.add(record::Closed{mesh_, now()});
    }
}

Id Profiler::spread_of(BufferType type, const Placement& placement) {
    const PageGrid& pages = placement.grid();
    const PageGrid shard = placement.shard_grid();
    return recorder_.intern(record::Spread{type, pages.rows, pages.cols, pages.page_bytes, placement.bytes_per_bank(),
                                           placement.shard_banks(), shard.rows, shard.cols});
}

Id Profiler::spec_of(BufferType type, const Placement& placement, const PageLayout* layout) {
    record::Spec spec{spread_of(type, placement), {}, DataFormat::Invalid, false};
    if (layout != nullptr) {
        spec = {spec.spread, {layout->logical.begin(), layout->logical.end()}, layout->format, layout->tiled};
    }
    return recorder_.intern(spec);
}

void Profiler::buffer_allocated(const Buffer& buffer) {
    if (!buffer.is_view()) {
        recorder_.add(record::Allocated{mesh_, now(), buffer.serial(), buffer.address(),
                                        spread_of(buffer.buffer_type(), buffer.placement()),
                                        recorder_.site(HostSite::here())});
    }
}

void Profiler::buffer_holds_tensor(const Buffer& buffer, const PageLayout& layout) {
    recorder_.add(record::HoldsTensor{buffer.serial(), spec_of(buffer.buffer_type(), buffer.placement(), &layout)});
}

void Profiler::buffer_freed(const Buffer& buffer) { recorder_.add(record::Freed{buffer.serial(), now()}); }

void Profiler::command_recorded(const Command& kept) {
    captured_at_[kept.trace.value_or(0)][&kept] = recorder_.site(HostSite::here());
}

/// A replayed command keeps the line at which it was captured.
Id Profiler::site_of(const Command& command) {
    if (const auto trace = command.trace ? captured_at_.find(*command.trace) : captured_at_.end();
        trace != captured_at_.end()) {
        return trace->second[&command];
    }
    return recorder_.site(command.ticket.site != nullptr ? command.ticket.site : HostSite::here());
}

void Profiler::command_started(Command& command) {
    command_ = &command;
    program_ = kNone;
    start_launch();
    if (const Id time = card_time_of(command); time != kNone) {
        recorder_.add(record::Timed{launch_, time});
    }
    HostLaunch::set_in_command(true);
}

Id Profiler::card_time_of(const Command& command) {
    constexpr size_t kMostRemembered = 4096;
    if (card_times_.size() > kMostRemembered) {
        card_times_.clear();
    }
    const std::shared_ptr<const OpPlan> plan = command.plan();
    auto& [known, id] = card_times_[plan.get()];
    if (known.expired()) {
        estimate::Programs programs = estimate::times_before_running(command, chip_);
        id = programs.empty() ? kNone : recorder_.intern(record::CardTime{std::move(programs)});
        known = plan;
    }
    return id;
}

std::function<void(const LaunchLog&)> Profiler::reader_of_launch() {
    return [launch = launch_, generation = generation_](const LaunchLog& log) {
        if (generation == process_generation()) {
            Recorder& recorder = Recorder::get();
            recorder.add(record::Timed{launch, recorder.intern(record::CardTime{{estimate::replayed_time(log)}})});
        }
    };
}

void Profiler::program_placed(const CardProgram& program, int /*device*/) {
    if (!is_dry_run()) {
        return;
    }
    const uint64_t top = std::max<uint64_t>(program.placed.end, chip_.l1_unreserved_base);
    recorder_.add(
        record::PlacedBuffers{mesh_, recorder_.intern(record::Name{program.name}), top - chip_.l1_unreserved_base});
}

void Profiler::start_launch() {
    const Command& command = *command_;
    std::vector<record::Operand> operands;
    operands.reserve(command.buffers().size());
    for (const BufferUse& use : command.buffers()) {
        operands.push_back({use.serial, use.address, spec_of(use.type, *use.placement, use.layout), use.written});
    }
    launch_ = recorder_.add(
        record::Started{mesh_, command.kind(), recorder_.intern(record::Name{std::string(command.label())}),
                        site_of(command), kNone, command.trace.has_value(), std::move(operands), now()});
}

void Profiler::command_finished(const Command& /*command*/, bool threw) {
    recorder_.add(record::Finished{launch_, now(), threw});
    HostLaunch::set_in_command(false);
}

std::unique_ptr<LaunchMeter> Profiler::meter_launch(const LaunchPlan& plan) {
    const Id program = recorder_.intern(program_record(plan, recorder_));
    // A workload's programs are listed apart.
    if (const Id before = std::exchange(program_, program); before != kNone && before != program) {
        recorder_.add(record::Finished{launch_, now(), false});
        start_launch();
    }
    recorder_.add(record::RunsProgram{launch_, program});
    return tally_launch(launch_, plan);
}

}  // namespace tilework::profile
