#include "tilework/tensix/core.hpp"

#include <algorithm>

#include "tilework/tensix/kernel_image.hpp"
#include "tilework/tensix/l1_window.hpp"

namespace tilework {
namespace {

// A core that could run for ever by itself still lets the others, and Ctrl-C, have their turn.
constexpr int kMostPassesInATurn = 4096;

}  // namespace

Core::Core(const Chip& chip, const CoreCoord& logical, const ProgramSpec& program,
           std::span<const uint32_t> cb_addresses, LaunchMeter* meter)
    : chip_(chip), logical_(logical), l1_(chip.l1(chip.l1_bank(logical))) {
    for (size_t i = 0; i < program.cbs.size(); ++i) {
        const CbSpec& cb = program.cbs[i];
        if (!cb.cores.contains(logical)) {
            continue;
        }
        for (const CbIndexSpec& spec : cb.indices) {
            cbs_.resize(std::max<size_t>(cbs_.size(), spec.index + 1));
            cbs_[spec.index] = {.spec = spec,
                                .address = cb_addresses[i],
                                .size = cb.total_size,
                                .pages = cb.total_size / spec.page_size};
        }
    }
    processors_.reserve(3);
    for (size_t i = 0; i < program.kernels.size(); ++i) {
        if (program.kernels[i].cores.contains(logical)) {
            processors_.push_back(std::make_unique<Processor>(*this, program.kernels[i], *program.images[i]));
            if (meter != nullptr) {
                processors_.back()->set_meter(meter->meter_of(*processors_.back(), i));
            }
            if (LaunchLog* log = chip.log()) {
                processors_.back()->set_log(
                    log->start(chip.index(), chip.l1_bank(logical), program.kernels[i].source, program.images[i]));
            }
            if (chip.listener() != nullptr) {
                chip.listener()->starts(*processors_.back(), program.images[i]);
            }
        }
    }
}

bool Core::take_turn() {
    if (chip_.is_seeded()) {
        std::swap(processors_.front(), processors_[chip_.draw(processors_.size())]);
    }
    const L1Window window(!processors_.empty() && processors_.front()->image().is_for_a_debugger(),
                          {l1_, chip_.spec().l1_bytes});
    bool progressed = false;
    bool worked = true;
    for (int pass = 0; worked && pass < kMostPassesInATurn; ++pass) {
        worked = false;
        for (const auto& processor : processors_) {
            const Processor::Step step = processor->step();
            if (processor->failed()) {
                return true;
            }
            worked = worked || step == Processor::Step::Worked;
            progressed = progressed || worked || step == Processor::Step::Yielded;
        }
    }
    return progressed;
}

bool Core::finished() const { return std::ranges::all_of(processors_, &Processor::finished); }
bool Core::failed() const { return std::ranges::any_of(processors_, &Processor::failed); }

}  // namespace tilework
