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

Scheduler::Part::Part(const LaunchPlan& plan, uint32_t slot, Pace& pace, Chip::Processors processors)
    : chip(plan.device, plan.chip, slot, pace, std::move(processors)),
      program(&plan.program),
      cb_addresses(plan.cb_addresses.begin(), plan.cb_addresses.end()) {}

Scheduler::Scheduler(std::span<const LaunchPlan> plans) {
    for (const LaunchPlan& plan : plans) {
        parts_.emplace_back(plan, parts_.size(), pace_, [this] { return processors(); });
    }
    for (const auto& listener : plans.front().device.state().listeners()) {
        if (auto follower = std::dynamic_pointer_cast<KernelListener>(listener)) {
            listener_ = follower->launch_started(plans);
            listeners_owner_ = std::move(follower);
        } else if (auto* meter = dynamic_cast<KernelMeter*>(listener.get())) {
            for (Part& part : parts_) {
                part.meter = meter->meter_launch(plans[part.chip.slot()]);
            }
        }
        if (auto* reader = dynamic_cast<LogReader*>(listener.get())) {
            log_readers_.push_back(reader->reader_of_launch());
        }
    }
    if (!log_readers_.empty()) {
        log_ = std::make_unique<LaunchLog>(plans.front().device.chip_spec());
    }
    for (Part& part : parts_) {
        part.chip.set_listener(listener_.get());
        part.chip.set_log(log_.get());
        add_cores(part);
    }
}

void Scheduler::add_cores(Part& part) {
    const CoreCoord grid = part.chip.spec().compute_grid;
    for (const CoreCoord& core : CoreRange({0, 0}, {grid.x - 1, grid.y - 1})) {
        if (std::ranges::any_of(part.program->kernels,
                                [&](const KernelSpec& kernel) { return kernel.cores.contains(core); })) {
            live_.push_back({&part, core, nullptr, false});
        }
    }
    for (const SemaphoreSpec& semaphore : part.program->semaphores) {
        for (const CoreCoord& core : corerange_to_cores(semaphore.cores)) {
            std::memcpy(
                part.chip.l1(part.chip.l1_bank(core)) + TW_SEMAPHORE_BASE + size_t{semaphore.id} * TW_SEMAPHORE_STRIDE,
                &semaphore.initial_value, sizeof(uint32_t));
        }
    }
}

const CoreRangeSet& Scheduler::cores_on(uint32_t chip) const {
    static const CoreRangeSet none;
    const auto slot = std::ranges::find(live_, chip, [](const Slot& one) { return one.part->chip.index(); });
    return slot != live_.end() ? slot->part->cores : none;
}

bool Scheduler::resume() {
    const bool moved = run_metered();
    if (finished()) {
        for (const auto& read : std::exchange(log_readers_, {})) {
            read(*log_);
        }
    }
    return moved;
}

bool Scheduler::run_metered() {
    if (parts_.front().meter == nullptr) {
        return run_with_listener();
    }
    for (const Part& part : parts_) {
        part.meter->resumes();
    }
    const bool moved = run_with_listener();
    for (const Part& part : parts_) {
        part.meter->stops(moved, finished());
    }
    return moved;
}

bool Scheduler::waits_for_outside() const {
    return std::ranges::any_of(processors(), [](const Processor* processor) {
        const Awaited& awaited = processor->awaited();
        return processor->is_polling() || (awaited.kind == Awaited::Kind::Word && awaited.which >= TW_ARGUMENTS_BASE);
    });
}

bool Scheduler::run_with_listener() {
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
    const Chip& dice = parts_.front().chip;
    for (size_t i = 0; i < live_.size(); ++i) {
        if (dice.is_seeded()) {
            std::swap(live_[i], live_[i + dice.draw(live_.size() - i)]);
        }
        take_turn(live_[i]);
    }
    const bool is_stuck = !progressed_;
    for (const Slot& slot : dice.is_seeded() ? std::span(live_) : std::span<Slot>()) {
        for (const auto& processor :
             slot.core ? slot.core->processors() : std::span<const std::unique_ptr<Processor>>()) {
            if ((is_stuck || dice.by_chance(4)) && processor->in_flight().land_all()) {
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
        if (const bool some_are_ahead = pace_.end_round(); !progressed_ && !some_are_ahead) {
            break;
        }
        moved = true;
    }
    return moved;
}

std::string Scheduler::give_up() {
    if (listener_ != nullptr) {
        listener_->deadlocks(processors());
    }
    const Part& part = *live_.front().part;
    return unfinished("waits at", true) + part.chip.stray_multicast(part.cores);
}

void Scheduler::park() {
    for (Part& part : parts_) {
        part.parked_program = std::make_unique<ProgramSpec>(*part.program);
    }
    for (const Slot& slot : live_) {
        for (const auto& processor : slot.core->processors()) {
            processor->move_to(
                slot.part->parked_program->kernels[&processor->kernel() - slot.part->program->kernels.data()]);
        }
    }
    for (Part& part : parts_) {
        part.program = part.parked_program.get();
        part.cores = cores_of(*part.program);
    }
}

/// A core exists only from its first turn to its last, so cores that never wait share the same warm stacks.
void Scheduler::take_turn(Slot& slot) {
    if (failed_) {
        return;
    }
    KernelSignals::prepare_thread();
    if (!slot.core) {
        const Part& part = *slot.part;
        slot.core = std::make_unique<Core>(part.chip, slot.logical, *part.program, part.cb_addresses, part.meter.get());
    }
    if (slot.core->take_turn() && !progressed_) {
        progressed_ = true;
    }
    if (slot.core->failed()) {
        failed_ = true;
    } else if (slot.core->finished()) {
        slot = {slot.part, slot.logical, nullptr, true};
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
        TT_FATAL(!processor->failed(), "{} failed at {}: {}{}", processor->name(), processor->line(),
                 processor->failure(),
                 processor->failure().starts_with("bad NoC coordinate")
                     ? ". " + hard_coded_coordinates_hint(processor->core().chip().spec())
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
