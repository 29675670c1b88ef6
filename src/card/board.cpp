#include "tilework/card/board.hpp"

#include <array>

namespace tt {

std::string describe(const ARCH& value) {
    switch (value) {
        case ARCH::GRAYSKULL: return "grayskull";
        case ARCH::WORMHOLE_B0: return "wormhole_b0";
        case ARCH::BLACKHOLE: return "blackhole";
        case ARCH::QUASAR: return "quasar";
        case ARCH::Invalid: break;
    }
    return "invalid";
}

}  // namespace tt

namespace tilework {
namespace {

constexpr uint64_t kGibibyte = uint64_t{1} << 30;

// The first free bytes move from one upstream release to the next. Wormhole's and Blackhole's are those of ttnn 0.81.
constexpr uint32_t kFirstFreeDramByte = 1'048'640;

constexpr ChipSpec kGrayskull{.arch = ARCH::GRAYSKULL,
                              .compute_grid = {12, 9},
                              .l1_bytes = 1'048'576,
                              .l1_unreserved_base = 102'400,
                              .l1_bank_base = 524'288,
                              .dram_banks = 8,
                              .dram_bank_bytes = kGibibyte,
                              .dram_unreserved_base = kFirstFreeDramByte,
                              .dram_alignment = 32};

// Which two rows an e75 has lost varies from card to card. These are the outermost.
constexpr ChipSpec harvested_grayskull() {
    ChipSpec chip = kGrayskull;
    chip.compute_grid = {11, 8};
    chip.l1_bank_base = chip.l1_unreserved_base;
    chip.harvested_rows = 1U << 1 | 1U << 11;
    return chip;
}

constexpr ChipSpec wormhole(size_t compute_rows) {
    return {.arch = ARCH::WORMHOLE_B0,
            .compute_grid = {8, compute_rows},
            .l1_bytes = 1'499'136,
            .l1_unreserved_base = 105'824,
            .l1_bank_base = 105'824,
            .dram_banks = 12,
            .dram_bank_bytes = kGibibyte,
            .dram_unreserved_base = kFirstFreeDramByte,
            .dram_alignment = 32};
}

constexpr ChipSpec blackhole(uint32_t dram_banks) {
    return {.arch = ARCH::BLACKHOLE,
            .compute_grid = {11, 10},
            .l1_bytes = 1'572'864,
            .l1_unreserved_base = 111'744,
            .l1_bank_base = 111'744,
            .dram_banks = dram_banks,
            .dram_bank_bytes = 4'278'190'080,
            .dram_unreserved_base = kFirstFreeDramByte + 64,
            .dram_alignment = 64};
}

// Each chip's first row is the board that ARCH_NAME picks.
constexpr std::array kBoards{
    Board{"e75", harvested_grayskull(), 1, 1}, Board{"e150", kGrayskull, 1, 1},
    Board{"n150", wormhole(8), 1, 1},          Board{"n300", wormhole(7), 1, 2, 2},
    Board{"t3000", wormhole(7), 2, 4, 2},      Board{"galaxy", wormhole(8), 8, 4},
    Board{"p150", blackhole(8), 1, 1},         Board{"p100", blackhole(7), 1, 1},
    Board{"p300", blackhole(8), 1, 2, 2},      Board{"p150_x2", blackhole(8), 1, 2},
    Board{"p150_x4", blackhole(8), 2, 2},      Board{"p300_x2", blackhole(8), 2, 2, 2},
    Board{"p150_x8", blackhole(8), 2, 4, 2},   Board{"blackhole_galaxy", blackhole(8), 8, 4, 2},
};

}  // namespace

std::span<const Board> known_boards() { return kBoards; }

std::vector<CoreCoord> cores_beside_dram(const ChipSpec& chip, bool on_second_noc) {
    TILEWORK_REQUIRES(chip.arch != ARCH::GRAYSKULL, "the cores beside the DRAM banks of a {} are not known", chip.arch);
    std::vector<CoreCoord> cores;
    if (chip.arch == ARCH::WORMHOLE_B0) {
        const size_t last = chip.compute_grid.y - 1;
        cores = {{3, last}, {0, 0}, {0, 4}, {0, 5}, {4, 0}, {7, last}, {4, 1}, {4, 6}, {6, 3}, {4, 2}, {4, 4}, {4, 5}};
    } else if (on_second_noc) {
        cores = {{0, 0}, {0, 8}, {0, 2}, {0, 5}, {6, 0}, {6, 8}, {6, 2}, {6, 5}};
    } else {
        cores = {{0, 9}, {0, 0}, {0, 7}, {0, 3}, {6, 9}, {6, 1}, {6, 6}, {6, 4}};
    }
    cores.resize(chip.dram_banks);
    return cores;
}

}  // namespace tilework
