#include <algorithm>
#include <atomic>
#include <cstring>

#include "tilework/base/math.hpp"
#include "tilework/device/workers.hpp"
#include "tilework/tensix/core.hpp"
#include "tilework/tensix/kernel_image.hpp"
#include "tilework/tensix/signals.hpp"

namespace tilework {
namespace {

constexpr size_t kMostWaitsListed = 12;

void require_on_grid(std::string_view what, const CoreRangeSet& cores, const ChipSpec& chip) {
    for (const CoreRange& range : cores.ranges()) {
        TT_FATAL(range.end_coord.x < chip.compute_grid.x && range.end_coord.y < chip.compute_grid.y,
                 "{} is placed on {}, outside the device's {}x{} grid of worker cores", what, range,
                 chip.compute_grid.x, chip.compute_grid.y);
    }
}

/// Each buffer has one address on all its cores: the lowest that is free on every one of them.
std::vector<uint32_t> place_circular_buffers(const ProgramSpec& program, MeshDevice& device) {
    const ChipSpec& chip = device.chip_spec();
    std::vector<uint64_t> ends(chip.cores(), chip.l1_unreserved_base);
    std::vector<uint32_t> addresses;
    for (const CbSpec& cb : program.cbs) {
        require_on_grid("a circular buffer", cb.cores, chip);
        for (const CbIndexSpec& spec : cb.indices) {
            TT_FATAL(spec.index < TW_MOST_CBS && spec.page_size != 0, "circular buffer {} cannot have pages of {} B",
                     spec.index, spec.page_size);
        }
        const auto for_each_end = [&](auto visit) {
            for (const CoreRange& range : cb.cores.ranges()) {
                for (const CoreCoord& core : range) {
                    visit(ends[core.y * chip.compute_grid.x + core.x]);
                }
            }
        };
        uint64_t start = 0;
        for_each_end([&](uint64_t end) { start = std::max(start, round_up(end, chip.dram_alignment)); });
        addresses.push_back(cb.address.value_or(start));
        if (cb.address || cb.cores.empty()) {
            continue;
        }
        const uint64_t top = start + cb.total_size;
        for_each_end([&](uint64_t& end) { end = top; });
        TT_FATAL(
            top <= chip.l1_bytes,
            "Statically allocated circular buffers on core range {} grow to {} B which is beyond max L1 size of {} B",
            cb.cores.bounding_box(), top, chip.l1_bytes);
        const uint64_t lowest_buffer = device.state().lowest_l1_buffer().value_or(top);
        TT_FATAL(top <= lowest_buffer,
                 "Statically allocated circular buffers in program {} clash with L1 buffers on core range {}. L1 "
                 "buffer allocated at {} and static circular buffer region ends at {}",
                 program.id, cb.cores.bounding_box(), lowest_buffer, top);
    }
    return addresses;
}

std::vector<CoreCoord> cores_with_kernels(const ProgramSpec& program, const ChipSpec& chip) {
    std::vector<CoreCoord> cores;
    for (const CoreCoord& core : CoreRange({0, 0}, {chip.compute_grid.x - 1, chip.compute_grid.y - 1})) {
        if (std::ranges::any_of(program.kernels,
                                [&](const KernelSpec& kernel) { return kernel.cores.contains(core); })) {
            cores.push_back(core);
        }
    }
    return cores;
}

/// Runs a program on one chip, in rounds: in each, every unfinished core runs on some worker until it must wait for
/// another. So a round in which nothing progresses is a deadlock, known at once and for certain.
class Scheduler {
public:
    Scheduler(MeshDevice& device, uint32_t chip, const ProgramSpec& program, std::span<const uint32_t> cb_addresses)
        : chip_(device, chip, [this] { return processors(); }), program_(program), cb_addresses_(cb_addresses) {
        for (const CoreCoord& logical : cores_with_kernels(program, chip_.spec())) {
            live_.push_back({logical, nullptr, false});
        }
        for (const SemaphoreSpec& semaphore : program.semaphores) {
            for (const CoreCoord& core : corerange_to_cores(semaphore.cores)) {
                std::memcpy(
                    chip_.l1(chip_.l1_bank(core)) + TW_SEMAPHORE_BASE + size_t{semaphore.id} * TW_SEMAPHORE_STRIDE,
                    &semaphore.initial_value, sizeof(uint32_t));
            }
        }
    }

    void run() {
        const KernelSignals signals;
        while (!live_.empty()) {
            progressed_ = false;
            run_tasks(live_.size(), [&](size_t i) { take_turn(live_[i]); });
            std::erase_if(live_, [](const Slot& slot) { return slot.done; });
            if (failed_) {
                report_failure();
            }
            TT_FATAL(!KernelSignals::interrupted() || live_.empty(), "the program was interrupted:{}",
                     unfinished("was at", false));
            TT_FATAL(progressed_, "deadlock: no kernel can go on.{}", unfinished("waits at", true));
        }
    }

private:
    struct Slot {
        CoreCoord logical;
        std::unique_ptr<Core> core;
        bool done;
    };

    /// A core exists only from its first turn to its last, so cores that never wait share the same warm stacks.
    void take_turn(Slot& slot) {
        if (failed_) {
            return;
        }
        KernelSignals::prepare_thread();
        if (!slot.core) {
            slot.core = std::make_unique<Core>(chip_, slot.logical, program_, cb_addresses_);
        }
        if (slot.core->take_turn() && !progressed_) {
            progressed_ = true;
        }
        if (slot.core->failed()) {
            failed_ = true;
        } else if (slot.core->finished()) {
            slot = {slot.logical, nullptr, true};
        }
    }

    std::vector<const Processor*> processors() const {
        std::vector<const Processor*> all;
        for (const Slot& slot : live_) {
            if (slot.core) {
                std::ranges::transform(slot.core->processors(), std::back_inserter(all),
                                       [](const auto& owned) { return owned.get(); });
            }
        }
        return all;
    }

    void report_failure() const {
        for (const Processor* processor : processors()) {
            TT_FATAL(!processor->failed(), "{} failed at {}: {}", processor->name(), processor->line(),
                     processor->failure());
        }
    }

    /// One line for each place at which kernels stand, however many cores are there.
    std::string unfinished(std::string_view verb, bool with_reason) const {
        std::vector<std::pair<const Processor*, size_t>> places;
        for (const Processor* processor : processors()) {
            const auto same = std::ranges::find_if(
                places, [&](const auto& place) { return place.first->call_site() == processor->call_site(); });
            if (!processor->finished()) {
                ++(same != places.end() ? *same : places.emplace_back(processor, 0)).second;
            }
        }
        std::string text;
        for (const auto& [processor, count] : std::span(places).first(std::min(places.size(), kMostWaitsListed))) {
            text += fmt::format("\n  {}{} {} {}{}", processor->name(),
                                count > 1 ? fmt::format(" (and {} more cores)", count - 1) : "", verb,
                                processor->line(), with_reason ? " for " + processor->waiting_for() : "");
        }
        return text;
    }

    Chip chip_;
    const ProgramSpec& program_;
    std::span<const uint32_t> cb_addresses_;
    std::vector<Slot> live_;
    std::atomic<bool> progressed_ = false;
    std::atomic<bool> failed_ = false;
};

class ProgramCommand : public Command {
public:
    ProgramCommand(const ProgramSpec& program, MeshDevice& device, ChipRange chips)
        : Command("program", chips, {}),
          program_(program),
          device_(device),
          cb_addresses_(place_circular_buffers(program, device)) {}

    void run(uint32_t chip) override { Scheduler(device_, chip, program_, cb_addresses_).run(); }

private:
    const ProgramSpec& program_;
    MeshDevice& device_;
    std::vector<uint32_t> cb_addresses_;
};

}  // namespace

void run_program(ProgramSpec& program, MeshDevice& device, ChipRange chips) {
    device.state().require_open("program");
    compile_program(program, device.chip_spec());
    for (size_t i = 0; i < program.kernels.size(); ++i) {
        require_on_grid(program.images[i]->name(), program.kernels[i].cores, device.chip_spec());
    }
    for (const SemaphoreSpec& semaphore : program.semaphores) {
        require_on_grid("a semaphore", semaphore.cores, device.chip_spec());
    }
    ProgramCommand command(program, device, chips);
    device.state().enqueue(command);
}

}  // namespace tilework
