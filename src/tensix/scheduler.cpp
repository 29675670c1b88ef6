#include "tilework/tensix/scheduler.hpp"

#include <algorithm>
#include <cstring>

#include "tilework/base/workers.hpp"
#include "tilework/card/noc_map.hpp"
#include "tilework/tensix/signals.hpp"

namespace tilework {
namespace {

constexpr size_t kMostWaitsListed = 12;

}  // namespace

CoreRangeSet cores_of(const ProgramSpec& program) {
    CoreRangeSet cores;
    for (const KernelSpec& kernel : program.kernels) {
        cores = cores.merge(kernel.cores);
    }
    return cores;
}

Scheduler::Scheduler(MeshDevice& device, uint32_t chip, const ProgramSpec& program, std::vector<uint32_t> cb_addresses)
    : chip_index_(chip),
      chip_(device, chip, [this] { return processors(); }),
      program_(&program),
      cb_addresses_(std::move(cb_addresses)) {
    for (const auto& listener : device.state().listeners()) {
        if (auto follower = std::dynamic_pointer_cast<KernelListener>(listener)) {
            listener_ = follower->launch_started({device, chip, program, cb_addresses_});
            listeners_owner_ = std::move(follower);
        } else if (auto* meter = dynamic_cast<KernelMeter*>(listener.get())) {
            meter_ = meter->meter_launch({device, chip, program, cb_addresses_});
        }
    }
    chip_.set_listener(listener_.get());
    const CoreCoord grid = chip_.spec().compute_grid;
    for (const CoreCoord& core : CoreRange({0, 0}, {grid.x - 1, grid.y - 1})) {
        if (std::ranges::any_of(program.kernels,
                                [&](const KernelSpec& kernel) { return kernel.cores.contains(core); })) {
            live_.push_back({core, nullptr, false});
        }
    }
    for (const SemaphoreSpec& semaphore : program.semaphores) {
        for (const CoreCoord& core : corerange_to_cores(semaphore.cores)) {
            std::memcpy(chip_.l1(chip_.l1_bank(core)) + TW_SEMAPHORE_BASE + size_t{semaphore.id} * TW_SEMAPHORE_STRIDE,
                        &semaphore.initial_value, sizeof(uint32_t));
        }
    }
}

bool Scheduler::resume() {
    if (meter_ == nullptr) {
        return run_heard();
    }
    meter_->resumes();
    const bool moved = run_heard();
    meter_->stops(moved, finished());
    return moved;
}

bool Scheduler::run_heard() {
    if (listener_ == nullptr) {
        return run_rounds();
    }
    listener_->resumes();
    try {
        const bool moved = run_rounds();
        listener_->stops(finished());
        return moved;
    } catch (...) {
        listener_->stops(false);
        throw;
    }
}

void Scheduler::run_round() {
    if (listener_ == nullptr) {
        run_tasks(live_.size(), [&](size_t i) { take_turn(live_[i]); });
        return;
    }
    for (size_t i = 0; i < live_.size(); ++i) {
        if (chip_.is_seeded()) {
            std::swap(live_[i], live_[i + chip_.draw(live_.size() - i)]);
        }
        take_turn(live_[i]);
    }
    const bool is_stuck = !progressed_;
    for (const Slot& slot : chip_.is_seeded() ? std::span(live_) : std::span<Slot>()) {
        for (const auto& processor :
             slot.core ? slot.core->processors() : std::span<const std::unique_ptr<Processor>>()) {
            if ((is_stuck || chip_.by_chance(4)) && processor->in_flight().land_all()) {
                progressed_ = true;
            }
        }
    }
}

bool Scheduler::run_rounds() {
    const KernelSignals signals;
    bool moved = false;
    while (!live_.empty()) {
        progressed_ = false;
        run_round();
        std::erase_if(live_, [](const Slot& slot) { return slot.done; });
        if (failed_) {
            report_failure();
        }
        TT_FATAL(!signals.is_stopping() || live_.empty(), "the program was interrupted:{}",
                 unfinished("was at", false));
        if (!progressed_) {
            break;
        }
        moved = true;
    }
    return moved;
}

void Scheduler::give_up() {
    if (listener_ != nullptr) {
        listener_->deadlocks(processors());
    }
    TT_THROW("deadlock: no kernel can go on.{}{}", unfinished("waits at", true),
             chip_.stray_multicast(cores_of(*program_)));
}

void Scheduler::park() {
    parked_program_ = std::make_unique<ProgramSpec>(*program_);
    for (const Slot& slot : live_) {
        for (const auto& processor : slot.core->processors()) {
            processor->move_to(parked_program_->kernels[&processor->kernel() - program_->kernels.data()]);
        }
    }
    program_ = parked_program_.get();
    cores_ = cores_of(*program_);
}

/// A core exists only from its first turn to its last, so cores that never wait share the same warm stacks.
void Scheduler::take_turn(Slot& slot) {
    if (failed_) {
        return;
    }
    KernelSignals::prepare_thread();
    if (!slot.core) {
        slot.core = std::make_unique<Core>(chip_, slot.logical, *program_, cb_addresses_, meter_.get());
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

std::vector<const Processor*> Scheduler::processors() const {
    std::vector<const Processor*> all;
    for (const Slot& slot : live_) {
        if (slot.core) {
            std::ranges::transform(slot.core->processors(), std::back_inserter(all),
                                   [](const auto& owned) { return owned.get(); });
        }
    }
    return all;
}

void Scheduler::report_failure() const {
    for (const Processor* processor : processors()) {
        TT_FATAL(
            !processor->failed(), "{} failed at {}: {}{}", processor->name(), processor->line(), processor->failure(),
            processor->failure().starts_with("bad NoC coordinate") ? ". " + hard_coded_coordinates_hint(chip_.spec())
                                                                   : "");
    }
}

/// One line for each place at which kernels stand, however many cores are there.
std::string Scheduler::unfinished(std::string_view verb, bool with_reason) const {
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
                            count > 1 ? fmt::format(" (and {} more cores)", count - 1) : "", verb, processor->line(),
                            with_reason ? " for " + processor->waiting_for() : "");
    }
    return text;
}

}  // namespace tilework
