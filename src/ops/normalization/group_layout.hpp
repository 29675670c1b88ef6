#pragma once

#include "tilework/ops/types.hpp"

// How a card divides a group norm among its cores, and the masks that tell them where each group lies.

#pragma GCC visibility push(default)

namespace tilework {

/// A core's channels begin at a tile's first column. A group's columns count from the first tile that it touches.
struct GroupColumns {
    uint32_t size;      // channels in a group
    uint32_t per_core;  // channels on a core

    uint32_t start_of(uint32_t group) const { return group * size % per_core % kTileSide; }
    bool contains(uint32_t group, uint32_t col) const { return col >= start_of(group) && col < start_of(group) + size; }
    /// The most tiles that a group touches.
    uint32_t span() const;
};

/// An interleaved input is cut into `across` columns of whole groups and whole tiles, and the grid's other cores cut
/// it into `down` rows. Both are zero if there are no such columns.
struct GroupCut {
    GroupCut(const CoreGrid& grid, uint32_t channels, uint32_t groups);

    bool divides(uint64_t tile_rows, uint32_t batches) const {
        return down != 0 && tile_rows % down == 0 && (down < batches || down % batches == 0);
    }

    uint32_t across;
    uint32_t down = 0;
};

/// The widest, and then tallest, grid within `most` that divides the input. One with no idle cores comes first.
std::optional<CoreGrid> group_norm_grid(const CoreGrid& most, uint32_t channels, uint32_t groups, uint64_t tile_rows,
                                        uint32_t batches);

}  // namespace tilework

namespace ttnn_builtin::ops {

/// On the host: ones where each group lies in its tiles. With `rows_in_last_tile`, the same follows for so many rows.
Tensor create_group_norm_input_mask(int num_channel, int num_groups, int num_cores_across_channel,
                                    DataType data_type = DataType::BFLOAT16, uint32_t tile_height = TILE_SIZE,
                                    uint32_t tile_width = TILE_SIZE, uint32_t rows_in_last_tile = 0);

/// Zeros where each group lies in its tiles, and ones elsewhere.
Tensor create_group_norm_input_negative_mask(int num_channel, int num_groups, int num_cores_across_channel,
                                             DataType data_type = DataType::BFLOAT16, uint32_t tile_height = TILE_SIZE,
                                             uint32_t tile_width = TILE_SIZE);

CoreGrid determine_expected_group_norm_dram_grid_size(const MeshDevice& device, int num_channels, int num_groups,
                                                      int input_nhw, int num_batches = 1);

/// The shards, of whole groups and whole rows of tiles, that use the most cores; and their grid. As upstream's are,
/// COL_MAJOR ones are given as [channels, rows].
std::pair<MemoryConfig, CoreGrid> determine_expected_group_norm_sharded_config_and_grid_size(
    const MeshDevice& device, int num_channels, int num_groups, int input_nhw, bool is_height_sharded,
    bool is_row_major = false);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
