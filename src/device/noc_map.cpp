#include "tilework/device/noc_map.hpp"

#include <array>

namespace tilework {

CoreCoord noc_grid_size(const ChipSpec& chip) {
    return {chip.arch == ARCH::GRAYSKULL ? 13U : chip.arch == ARCH::WORMHOLE_B0 ? 10U : 17U, 12};
}

CoreCoord worker_noc_core(const ChipSpec& chip, const CoreCoord& logical) {
    TT_FATAL(logical.x < chip.compute_grid.x && logical.y < chip.compute_grid.y,
             "No core coordinate found at logical ({}, {}): the grid is {}x{}", logical.x, logical.y,
             chip.compute_grid.x, chip.compute_grid.y);
    switch (chip.arch) {
        case ARCH::GRAYSKULL: return {logical.x + 1, logical.y + (logical.y < 5 ? 1 : 2)};  // DRAM is in row 6
        case ARCH::WORMHOLE_B0: return {logical.x + 18, logical.y + 18};
        default: return {logical.x + (logical.x < 7 ? 1 : 3), logical.y + 2};  // columns 8 and 9 are not Tensix
    }
}

DramEndpoint dram_endpoint(const ChipSpec& chip, uint32_t bank) {
    TT_FATAL(bank < chip.dram_banks, "there is no DRAM bank {}: the chip has {}", bank, chip.dram_banks);
    static constexpr std::array<CoreCoord, 12> kWormhole{
        {{0, 11}, {0, 1}, {0, 5}, {0, 7}, {5, 1}, {5, 11}, {5, 2}, {5, 9}, {5, 8}, {5, 3}, {5, 5}, {5, 7}}};
    static constexpr std::array<CoreCoord, 8> kBlackhole{
        {{0, 11}, {0, 2}, {0, 9}, {0, 5}, {9, 11}, {9, 3}, {9, 8}, {9, 6}}};
    switch (chip.arch) {
        case ARCH::GRAYSKULL: return {{1 + size_t{bank} / 2 * 3, size_t{bank} % 2 * 6}, 0};
        case ARCH::WORMHOLE_B0: return {kWormhole.at(bank), bank % 2 * chip.dram_bank_bytes};  // two banks a channel
        default: return {kBlackhole.at(bank), 0};
    }
}

}  // namespace tilework
