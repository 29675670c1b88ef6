#pragma once

#include <optional>

#include "tilework/card/board.hpp"

// Where a chip's cores and DRAM banks are, in the coordinates that kernels use.

namespace tilework {

/// The whole grid of NoC nodes.
CoreCoord noc_grid_size(const ChipSpec& chip);

/// Throws if the chip has no such core.
CoreCoord worker_noc_core(const ChipSpec& chip, const CoreCoord& logical);

/// A sentence for errors that a kernel written for another board would cause.
std::string hard_coded_coordinates_hint(const ChipSpec& chip);

/// A DRAM bank's node, and where the bank starts among the addresses of that node's channel.
struct DramEndpoint {
    CoreCoord node;
    uint64_t offset;
};
DramEndpoint dram_endpoint(const ChipSpec& chip, uint32_t bank);

}  // namespace tilework
