#include "tilework/card/circular_buffers.hpp"

#include <algorithm>

#include "tilework/base/math.hpp"

namespace tilework {

void require_on_grid(std::string_view what, const CoreRangeSet& cores, const ChipSpec& chip) {
    for (const CoreRange& range : cores.ranges()) {
        CARD_REQUIRES(range.end_coord.x < chip.compute_grid.x && range.end_coord.y < chip.compute_grid.y,
                      "{} is placed on {}, outside the device's {}x{} grid of worker cores", what, range,
                      chip.compute_grid.x, chip.compute_grid.y);
    }
}

PlacedBuffers place_circular_buffers(std::span<const CircularBufferNeed> buffers, const ChipSpec& chip) {
    std::vector<uint64_t> ends(chip.cores(), chip.l1_unreserved_base);
    PlacedBuffers placed;
    for (const auto& [cores, bytes] : buffers) {
        require_on_grid("a circular buffer", cores, chip);
        const auto for_each_end = [&](auto visit) {
            for (const CoreRange& range : cores.ranges()) {
                for (const CoreCoord& core : range) {
                    visit(ends[core.y * chip.compute_grid.x + core.x]);
                }
            }
        };
        uint64_t start = 0;
        for_each_end([&](uint64_t end) { start = std::max(start, round_up(end, chip.dram_alignment)); });
        placed.addresses.push_back(start);
        if (bytes == 0 || cores.empty()) {
            continue;
        }
        for_each_end([&](uint64_t& end) { end = start + bytes; });
        if (start + bytes > placed.end) {
            placed.end = start + bytes;
            placed.fullest = cores.bounding_box();
        }
    }
    return placed;
}

}  // namespace tilework
