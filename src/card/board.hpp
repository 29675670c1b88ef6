#pragma once

#include <span>
#include <string_view>

#include "tilework/card/core_coord.hpp"

#pragma GCC visibility push(default)

namespace tt {

enum class ARCH : uint8_t { GRAYSKULL = 1, WORMHOLE_B0 = 2, BLACKHOLE = 3, QUASAR = 4, Invalid = 0xFF };

/// The name that ARCH_NAME uses.
TILEWORK_DESCRIBED(ARCH)

enum class CoreType : uint8_t { ARC, DRAM, ACTIVE_ETH, IDLE_ETH, PCIE, TENSIX, ROUTER_ONLY, HARVESTED, ETH, WORKER };

using ChipId = int;

}  // namespace tt

TILEWORK_FORMATTED(tt::ARCH);

namespace tilework {

inline constexpr uint32_t kL1Alignment = 16;

/// One chip, as a program sees it under fast dispatch.
struct ChipSpec {
    ARCH arch;
    CoreCoord compute_grid;
    uint32_t l1_bytes;
    uint32_t l1_unreserved_base;
    uint32_t l1_bank_base;  // where L1 buffers may start
    uint32_t dram_banks;
    uint64_t dram_bank_bytes;
    uint32_t dram_unreserved_base;
    uint32_t dram_alignment;
    uint32_t harvested_rows = 0;  // a bit for each NoC row whose cores are fused off, where kernels can tell

    uint32_t cores() const { return static_cast<uint32_t>(compute_grid.x * compute_grid.y); }
    bool operator==(const ChipSpec&) const = default;
};

/// Consecutive chips of a mesh, in row-major order.
struct ChipRange {
    uint32_t first = 0;
    uint32_t count = 1;

    bool overlaps(ChipRange other) const { return first < other.first + other.count && other.first < first + count; }
    bool operator==(const ChipRange&) const = default;
};

struct Board {
    std::string_view name;
    ChipSpec chip;
    uint32_t rows;
    uint32_t cols;
    uint32_t links = 4;  // of Ethernet, between two neighbouring chips

    uint32_t chips() const { return rows * cols; }
};

std::span<const Board> known_boards();

/// For each DRAM bank, the core that reads it fastest. Cards differ by which cores they lack; this is one of them.
std::vector<CoreCoord> cores_beside_dram(const ChipSpec& chip, bool on_second_noc);

}  // namespace tilework

#pragma GCC visibility pop
