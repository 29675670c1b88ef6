#include "tilework/card/noc_map.hpp"
#include "tilework/tensix/core.hpp"
#include "tilework/tensix/firmware_abi.h"

namespace {

/// As `tw_delay` counts them.
constexpr uint64_t kClockCyclesInAStep = 64;

}  // namespace

uint64_t tw_clock() { return ++TILEWORK_CALLER.core().time() * kClockCyclesInAStep; }

uint32_t tw_clock_register(uint32_t is_high) {
    uint64_t& time = TILEWORK_CALLER.core().time();
    // On a card, reading the low half latches the high one.
    return static_cast<uint32_t>(is_high != 0 ? time * kClockCyclesInAStep >> 32 : ++time * kClockCyclesInAStep);
}

uint32_t tw_worker_coordinate(uint32_t is_row, uint32_t logical) {
    tilework::Processor& processor = TILEWORK_CALLER;
    const tilework::ChipSpec& chip = processor.core().chip().spec();
    if (logical >= (is_row != 0 ? chip.compute_grid.y : chip.compute_grid.x)) {
        processor.fail("it asks for the NoC coordinate of logical {} {}, but the grid is {}x{}",
                       is_row != 0 ? "row" : "column", logical, chip.compute_grid.x, chip.compute_grid.y);
    }
    return static_cast<uint32_t>(is_row != 0 ? worker_noc_core(chip, {0, logical}).y
                                             : worker_noc_core(chip, {logical, 0}).x);
}
