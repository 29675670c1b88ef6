#include "tilework/ops/normalization/group_layout.hpp"

#include "tilework/base/math.hpp"
#include "tilework/card/work_split.hpp"
#include "tilework/ops/normalization/operands.hpp"

namespace tilework {
namespace {

/// Gives the quotient.
uint32_t checked_share(std::string_view name, int value, std::string_view parts_name, int parts) {
    CARD_REQUIRES(value > 0 && parts > 0 && value % parts == 0,
                  "group_norm: {} ({}) must be positive and divisible by {} ({})", name, value, parts_name, parts);
    return static_cast<uint32_t>(value / parts);
}

uint32_t checked_tile_rows(int input_nhw) {
    CARD_REQUIRES(input_nhw > 0, "group_norm: input_nhw must be positive, but is {}", input_nhw);
    return div_up(static_cast<uint32_t>(input_nhw), kTileSide);
}

Tensor group_mask(int channels, int groups, int cores, DataType dtype, const std::array<uint32_t, 2>& tile,
                  uint32_t last_rows, bool is_negative) {
    TILEWORK_REQUIRES(tile[0] == kTileSide && tile[1] == kTileSide,
                      "group_norm: masks for tiles of {}x{} are not implemented", tile[0], tile[1]);
    CARD_REQUIRES(last_rows < kTileSide, "group_norm: rows_in_last_tile ({}) must be in [0, 32)", last_rows);
    const uint32_t size = checked_share("num_channel", channels, "num_groups", groups);
    const GroupColumns columns{size, size * checked_share("num_groups", groups, "num_cores_across_channel", cores)};
    const auto count = static_cast<uint32_t>(groups);
    // Upstream's is as wide as if one core had all the channels.
    const uint32_t width = GroupColumns{size, size * count}.span() * kTileSide;
    const Shape shape{1, last_rows != 0 ? 2 * count : count, kTileSide, width};
    std::vector<float> values(shape.volume(), is_negative ? 1 : 0);
    for (uint32_t matrix = 0; matrix < shape[1]; ++matrix) {
        for (uint32_t row = 0; row < (matrix < count ? kTileSide : last_rows); ++row) {
            float* line = values.data() + (size_t{matrix} * kTileSide + row) * width;
            std::fill_n(line + columns.start_of(matrix % count), size, is_negative ? 0 : 1);
        }
    }
    return Tensor::from_vector(values, TensorSpec(shape, {dtype, Layout::TILE, {}}));
}

}  // namespace

uint32_t GroupColumns::span() const {
    uint32_t most = 1;
    for (uint32_t first = 0; first < per_core; first += size) {
        most = std::max(most, div_up(first % kTileSide + size, kTileSide));
    }
    return most;
}

GroupCut::GroupCut(const CoreGrid& grid, uint32_t channels, uint32_t groups)
    : across(static_cast<uint32_t>(std::min<size_t>(grid.x, groups))) {
    while (across != 0 && (groups % across != 0 || channels % (across * kTileSide) != 0)) {
        --across;
    }
    down = across != 0 ? static_cast<uint32_t>(grid.x / across * grid.y) : 0;
}

std::optional<CoreGrid> group_norm_grid(const CoreGrid& most, uint32_t channels, uint32_t groups, uint64_t tile_rows,
                                        uint32_t batches) {
    std::optional<CoreGrid> with_idle_cores;
    for (size_t x = most.x; x != 0; --x) {
        for (size_t y = most.y; y != 0; --y) {
            const GroupCut cut({x, y}, channels, groups);
            if (cut.divides(tile_rows, batches)) {
                if (x % cut.across == 0) {
                    return CoreGrid{x, y};
                }
                with_idle_cores = with_idle_cores.value_or(CoreGrid{x, y});
            }
        }
    }
    return with_idle_cores;
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor create_group_norm_input_mask(int num_channel, int num_groups, int num_cores_across_channel, DataType data_type,
                                    uint32_t tile_height, uint32_t tile_width, uint32_t rows_in_last_tile) {
    return group_mask(num_channel, num_groups, num_cores_across_channel, data_type, {tile_height, tile_width},
                      rows_in_last_tile, false);
}

Tensor create_group_norm_input_negative_mask(int num_channel, int num_groups, int num_cores_across_channel,
                                             DataType data_type, uint32_t tile_height, uint32_t tile_width) {
    return group_mask(num_channel, num_groups, num_cores_across_channel, data_type, {tile_height, tile_width}, 0, true);
}

CoreGrid determine_expected_group_norm_dram_grid_size(const MeshDevice& device, int num_channels, int num_groups,
                                                      int input_nhw, int num_batches) {
    checked_share("num_channels", num_channels, "num_groups", num_groups);
    CARD_REQUIRES(num_batches > 0, "group_norm: num_batches must be >= 1, got {}", num_batches);
    const CoreCoord most = device.compute_with_storage_grid_size();
    const std::optional<CoreGrid> grid =
        group_norm_grid({most.x, most.y}, static_cast<uint32_t>(num_channels), static_cast<uint32_t>(num_groups),
                        checked_tile_rows(input_nhw), static_cast<uint32_t>(num_batches));
    if (!grid) {
        CARD_REFUSES("group_norm: no grid divides {} rows in {} batches, and {} channels into whole tiles", input_nhw,
                     num_batches, num_channels);
    }
    return *grid;
}

std::pair<MemoryConfig, CoreGrid> determine_expected_group_norm_sharded_config_and_grid_size(
    const MeshDevice& device, int num_channels, int num_groups, int input_nhw, bool is_height_sharded,
    bool is_row_major) {
    const uint32_t size = checked_share("num_channels", num_channels, "num_groups", num_groups);
    const uint32_t channels = kTileSide * checked_share("num_channels", num_channels, "the tile's width", kTileSide);
    const uint32_t tile_rows = checked_tile_rows(input_nhw);
    const CoreCoord most = device.compute_with_storage_grid_size();
    const auto most_down = static_cast<uint32_t>(is_row_major ? most.y : most.x);
    const auto most_across = static_cast<uint32_t>(is_row_major ? most.x : most.y);

    const auto down =
        static_cast<uint32_t>(find_max_block_size(tile_rows, is_height_sharded ? most_down * most_across : most_down));
    uint32_t across = is_height_sharded ? 1 : most_across;
    while (channels % (8 * across) != 0 || channels / across % size != 0 || channels / across < kTileSide) {
        --across;
    }
    const uint32_t rows = tile_rows / down * kTileSide;
    const auto shards = [](TensorMemoryLayout kind, const CoreGrid& grid, const std::array<uint32_t, 2>& shape,
                           ShardOrientation orientation) {
        return std::pair(MemoryConfig(kind, BufferType::L1, ShardSpec(cores_in({grid.x, grid.y}), shape, orientation)),
                         grid);
    };
    if (is_height_sharded) {
        return shards(TensorMemoryLayout::HEIGHT_SHARDED, {std::min(down, most_down), div_up(down, most_down)},
                      {rows, channels}, ShardOrientation::ROW_MAJOR);
    }
    return is_row_major ? shards(TensorMemoryLayout::BLOCK_SHARDED, {across, down}, {rows, channels / across},
                                 ShardOrientation::ROW_MAJOR)
                        : shards(TensorMemoryLayout::BLOCK_SHARDED, {down, across}, {channels / across, rows},
                                 ShardOrientation::COL_MAJOR);
}

}  // namespace ttnn_builtin::ops
