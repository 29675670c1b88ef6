#include "tilework/card/noc_map.hpp"

#include <array>
#include <bit>

namespace tilework {
namespace {

size_t grayskull_noc_row(const ChipSpec& chip, size_t logical_row) {
    constexpr uint32_t kDramRows = 1U << 0 | 1U << 6;
    uint32_t worker_rows = ~(kDramRows | chip.harvested_rows);
    for (size_t row = 0; row < logical_row; ++row) {
        worker_rows &= worker_rows - 1;
    }
    return std::countr_zero(worker_rows);
}

}  // namespace

CoreCoord noc_grid_size(const ChipSpec& chip) {
    return {chip.arch == ARCH::GRAYSKULL ? 13U : chip.arch == ARCH::WORMHOLE_B0 ? 10U : 17U, 12};
}

CoreCoord worker_noc_core(const ChipSpec& chip, const CoreCoord& logical) {
    CARD_REQUIRES(logical.x < chip.compute_grid.x && logical.y < chip.compute_grid.y,
                  "No core coordinate found at logical ({}, {}): the grid is {}x{}", logical.x, logical.y,
                  chip.compute_grid.x, chip.compute_grid.y);
    switch (chip.arch) {
        case ARCH::GRAYSKULL: return {logical.x + 1, grayskull_noc_row(chip, logical.y)};
        case ARCH::WORMHOLE_B0: return {logical.x + 18, logical.y + 18};
        default: return {logical.x + (logical.x < 7 ? 1 : 3), logical.y + 2};  // columns 8 and 9 are not Tensix
    }
}

std::string hard_coded_coordinates_hint(const ChipSpec& chip) {
    std::string boards;
    for (const Board& board : known_boards()) {
        if (board.name == "e75" || board.name == "e150" || board.name == "n150" || board.name == "p150") {
            const CoreCoord first = worker_noc_core(board.chip, {0, 0});
            boards += fmt::format("{}({}, {}) on {}", boards.empty() ? "" : ", ", first.x, first.y, board.name);
        }
    }
    const CoreCoord here = worker_noc_core(chip, {0, 0});
    return fmt::format(
        "If the kernel hard-codes another card's coordinates, choose that card with TILEWORK_BOARD: logical core "
        "(0, 0) is at ({}, {}) here, and at {}",
        here.x, here.y, boards);
}

DramEndpoint dram_endpoint(const ChipSpec& chip, uint32_t bank) {
    CARD_REQUIRES(bank < chip.dram_banks, "there is no DRAM bank {}: the chip has {}", bank, chip.dram_banks);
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
