#include "tilework/device/l1_room.hpp"

#include "tilework/device/mesh_state.hpp"

namespace tilework {

void require_l1_room(MeshDevice& device, const PlacedBuffers& placed, std::string_view program,
                     FunctionRef<std::string(uint64_t room)> advise) {
    const ChipSpec& chip = device.chip_spec();
    const uint64_t lowest = device.state().lowest_l1_buffer().value_or(chip.l1_bytes);
    if (placed.end <= lowest) {
        return;
    }
    const std::string advice = advise(lowest - std::min<uint64_t>(lowest, chip.l1_unreserved_base));
    const std::string ours =
        fmt::format(". They take {} B of a core{}{}{}", placed.end - chip.l1_unreserved_base,
                    device.state().list_l1_buffers_below(placed.end), advice.empty() ? "" : "\n", advice);
    CARD_REQUIRES(
        placed.end <= chip.l1_bytes,
        "Statically allocated circular buffers on core range {} grow to {} B which is beyond max L1 size of {} B{}",
        placed.fullest, placed.end, chip.l1_bytes, ours);
    CARD_REFUSES(
        "Statically allocated circular buffers in program {} clash with L1 buffers on core range {}. L1 buffer "
        "allocated at {} and static circular buffer region ends at {}{}",
        program, placed.fullest, lowest, placed.end, ours);
}

}  // namespace tilework
