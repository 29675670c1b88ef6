// What a card does for a group norm. A core works on one group of one sample at a time: a block of its tiles.

#include <bit>

#include "tilework/base/math.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/normalization/channel_norms.hpp"
#include "tilework/ops/normalization/group_layout.hpp"
#include "tilework/ops/normalization/operands.hpp"

namespace tilework {
namespace {

/// A core's share, in tiles, and the sizes in bytes that its buffers are made of.
struct GroupShare {
    GroupShare(const GroupNorm& op, uint32_t channels, uint64_t sample_rows)
        : rows(sample_rows),
          cols(div_up(channels, kTileSide)),
          columns{op.input_tensor.padded_shape()[3] / static_cast<uint32_t>(op.num_groups), channels},
          span(columns.span()),
          groups(channels / columns.size),
          tile(tile_bytes(op.input_tensor.dtype())),
          mask(op.input_mask ? tile_bytes(op.input_mask) : float_tile_bytes(false)),
          parameters(cols * (tile_bytes(op.weight) + tile_bytes(op.bias))),
          has_padding(op.input_tensor.logical_shape()[2] != op.input_tensor.padded_shape()[2]),
          is_welford(op.use_welford && !has_padding) {}

    /// Welford's kernel keeps every group's mask and statistics.
    uint64_t welford_bytes() const { return groups * (span * mask + 3 * tile) + parameters + float_tile_bytes(false); }

    uint64_t rows;  // of one sample
    uint64_t cols;
    GroupColumns columns;
    uint64_t span;
    uint64_t groups;
    uint64_t tile;
    uint64_t mask;
    uint64_t parameters;
    bool has_padding;
    bool is_welford;
};

Layout group_result_layout(const GroupNorm& op) { return op.output_layout.value_or(op.input_tensor.layout()); }

void require_group_parameter(std::string_view role, const OptionalTensor& parameter) {
    if (parameter) {
        CARD_REQUIRES(parameter->layout() == Layout::ROW_MAJOR && parameter->padded_shape().from_end(1) == kTileSide,
                      "{} tensor must have ROW_MAJOR layout, in rows of 32, but is {} in {}; make it with "
                      "ttnn.create_group_norm_weight_bias_rm",
                      role, parameter->logical_shape(), parameter->layout());
    }
}

void require_group_arguments(const GroupNorm& op) {
    const Tensor& input = op.input_tensor;
    const Shape& padded = input.padded_shape();
    if (op.inplace.value_or(false)) {
        CARD_REQUIRES(input.layout() != Layout::TILE,
                      "In-place operation not supported: Tile layout requires non-inplace tensors; pass inplace=False");
        CARD_REQUIRES(group_result_layout(op) == input.layout(),
                      "In-place operation not allowed: Input and output tensor layouts differ; pass inplace=False");
        CARD_REQUIRES(input.has_2d_shards(),
                      "inplace groupnorm not supported for unsharded tensors; pass inplace=False");
    }
    CARD_REQUIRES(input.memory_config().memory_layout() != TensorMemoryLayout::WIDTH_SHARDED,
                  "Input tensor cannot be width-sharded");
    require_plain_floats("Input", input);
    CARD_REQUIRES(padded[2] % kTileSide == 0,
                  "H*W must be a multiple of the tile height (32) for a ROW_MAJOR input, but it is {}", padded);
    CARD_REQUIRES(padded[3] % op.num_groups == 0,
                  "channel must be divisible by num_groups ({}) with its padding, but is {}", op.num_groups, padded[3]);
    require_group_parameter("Gamma", op.weight);
    require_group_parameter("Beta", op.bias);
    if (op.weight && op.bias) {
        CARD_REQUIRES(op.weight->dtype() == op.bias->dtype(),
                      "Gamma and beta must have the same dtype, got gamma: {} vs beta: {}", op.weight->dtype(),
                      op.bias->dtype());
    }
    CARD_REQUIRES(!op.negative_mask || (input.has_2d_shards() && input.layout() == Layout::ROW_MAJOR &&
                                        group_result_layout(op) == Layout::ROW_MAJOR && !op.use_welford),
                  "Negative mask support is only available for sharded input tensors, in ROW_MAJOR layout in and out, "
                  "without use_welford");
}

void require_group_mask(std::string_view role, const OptionalTensor& mask, const GroupNorm& op,
                        const GroupShare& share) {
    if (!mask) {
        return;
    }
    const Shape& shape = mask->padded_shape();
    const auto groups = static_cast<uint32_t>(op.num_groups);
    CARD_REQUIRES(mask->layout() == Layout::TILE, "{} must have TILE layout, got: {}", role, mask->layout());
    // It may have a second half, for a last row of tiles that is partly padding.
    CARD_REQUIRES(shape.rank() == 4 && (shape[1] == groups || (share.has_padding && shape[1] == 2 * groups)) &&
                      shape[2] == kTileSide,
                  "{} dim1 must match number of groups, and its height a tile's: it is {} for {} groups", role, shape,
                  groups);
    CARD_REQUIRES(shape[3] == share.span * kTileSide,
                  "{} width ({}) must have the same width as block_wt * TILE_WIDTH ({}), the tiles that a group of {} "
                  "channels touches",
                  role, shape[3], share.span * kTileSide, share.columns.size);
}

void require_group_share(const GroupNorm& op, const GroupShare& share) {
    require_group_mask("Input mask", op.input_mask, op, share);
    require_group_mask("Negative mask", op.negative_mask, op, share);
    CARD_REQUIRES(
        !share.is_welford || share.groups <= 16,
        "num_groups_per_core ({}) must be <= 16 when use_welfords is true; spread the channels over more cores",
        share.groups);
}

Tensor group_result(const GroupNorm& op, Layout layout) {
    const Tensor& input = op.input_tensor;
    return result_in(GroupNorm::kOp.name, input, {input.logical_shape(), input.dtype(), layout},
                     op.memory_config.value_or(DRAM_MEMORY_CONFIG));
}

Work group_work(const GroupNorm& op, const GroupShare& share, uint64_t cores) {
    const uint64_t blocks = div_up(TileCount(op.input_tensor).rows * static_cast<uint64_t>(op.num_groups), cores);
    // For each group's mean and variance, one core fetches the sums of all that share it, one after another.
    const uint64_t sharing =
        div_up(TileCount(op.input_tensor).rows, std::max<uint64_t>(share.rows * op.input_tensor.padded_shape()[0], 1));
    Work work{.packed_bytes = 12 * blocks * share.span * float_tile_bytes(false),
              .stalls = 2 * share.groups * std::max<uint64_t>(sharing, 8)};
    if (const Stream read = Stream::reading(op.input_tensor); read.transfers != 0) {
        const uint64_t tiles = blocks * share.span * cores;
        work.read_steps = work.write_steps = 1;
        work.streams = {read.of(3 * tiles * share.tile, 3 * tiles),
                        Stream::writing(op.input_tensor).of(tiles * share.tile, tiles)};
    }
    return work;
}

uint64_t sharded_group_bytes(const GroupNorm& op, const GroupShare& share, const ShardSpec& shard, Planner& card) {
    const uint64_t narrow = float_tile_bytes(false);
    const uint64_t whole = shard.shape[0] / kTileSide * share.cols * share.tile;
    const uint64_t repacked = shard.shape[1] % kTileSide != 0 ? 2 * share.cols * share.tile : 0;
    const uint64_t untilized = group_result_layout(op) == Layout::ROW_MAJOR ? whole : 0;
    if (share.is_welford) {
        return whole + repacked + untilized + share.welford_bytes() + 5 * share.tile + narrow;
    }
    const uint64_t least = whole + repacked + share.parameters + (share.rows * share.span + 4) * share.tile +
                           2 * share.span * share.mask + (4 + (share.has_padding ? share.span + 1 : 0)) * narrow;
    // With a negative mask the result is built in the input's buffer. A card makes one if it is short of room.
    if (op.negative_mask) {
        return least + 2 * share.span * tile_bytes(op.negative_mask);
    }
    const bool makes_mask =
        untilized != 0 && op.input_tensor.layout() == Layout::ROW_MAJOR && least + untilized > card.free_l1();
    return least + (makes_mask ? 2 * share.span * narrow : untilized);
}

Tensor plan_sharded_groups(const GroupNorm& op, const ShardSpec& given, Planner& card) {
    const Tensor& input = op.input_tensor;
    const Shape& padded = input.padded_shape();
    const CoreCoord box = given.grid.bounding_box().grid_size();
    const CoreGrid grid = op.core_grid.value_or(CoreGrid{box.x, box.y});
    CARD_REQUIRES(given.num_cores() == box.x * box.y,
                  "Sharded groupnorm does not support non-rectangular core grids, as in {}", input.memory_config());
    CARD_REQUIRES(grid.x == box.x && grid.y == box.y, "core_grid ({}x{}) must match shard grid dimensions ({}x{})",
                  grid.x, grid.y, box.x, box.y);
    const ShardSpec& shard = checked_shards(input, box, card);
    const auto [height, width] = shard.shape;
    const uint32_t batches = padded[0];
    const uint32_t rows = batches * padded[2];
    const uint32_t size = padded[3] / static_cast<uint32_t>(op.num_groups);
    CARD_REQUIRES(rows % height == 0 && padded[3] % width == 0, "{} must divide into whole shards of {}x{}", padded,
                  height, width);
    CARD_REQUIRES(width % size == 0,
                  "per_core_N ({}) must be divisible by num_datum_row_per_group ({}): a core needs whole groups", width,
                  size);
    CARD_REQUIRES(height % padded[2] == 0 || padded[2] % height == 0,
                  "a shard of {} rows must hold whole samples of {} rows, or an equal part of one", height, padded[2]);
    const GroupShare share(op, width, std::min(height, padded[2]) / kTileSide);
    require_group_share(op, share);

    Tensor result = op.inplace.value_or(false) ? input : group_result(op, group_result_layout(op));
    CARD_REQUIRES(
        result.has_2d_shards() && result.memory_config().is_l1(),
        "Only L1 buffers can have an associated circular buffer: the result of a sharded input would be in {}; "
        "pass the input's memory_config",
        result.memory_config());
    const uint64_t bytes = sharded_group_bytes(op, share, shard, card);
    card.program("GroupNormDeviceOperation", shard.grid)
        .buffer(bytes)
        .does(group_work(op, share, shard.num_cores()))
        .keyed_by(op.arguments(), bytes);
    return result;
}

CoreGrid checked_group_grid(const GroupNorm& op, const Planner& card) {
    const Shape& padded = op.input_tensor.padded_shape();
    const auto groups = static_cast<uint32_t>(op.num_groups);
    const uint64_t rows = TileCount(op.input_tensor).rows;
    CARD_REQUIRES(op.core_grid || !op.num_out_blocks,
                  "num_out_blocks cannot be specified when core_grid is auto-selected; give both, or neither");
    const CoreGrid most = op.core_grid.value_or(CoreGrid{card.grid().x, card.grid().y});
    CARD_REQUIRES(most.x <= card.grid().x && most.y <= card.grid().y,
                  "core_grid ({}x{}) must be contained within device grid ({}x{})", most.x, most.y, card.grid().x,
                  card.grid().y);
    const std::optional<CoreGrid> best = group_norm_grid(most, padded[3], groups, rows, padded[0]);
    if (!best) {
        CARD_REFUSES("Cannot find any valid core grid for {} in {} groups: the channels must be whole tiles", padded,
                     groups);
    }
    const GroupCut cut(most, padded[3], groups);
    CARD_REQUIRES(
        !op.core_grid || cut.divides(rows, padded[0]),
        "Requested core_grid (x={}, y={}) is invalid for the input dimensions: it cuts the {} rows of tiles of "
        "{} batches into {} parts. The largest valid grid that fits is (x={}, y={}).",
        most.x, most.y, rows, padded[0], cut.down, best->x, best->y);
    return op.core_grid.value_or(*best);
}

/// A sample's rows go through a core in this many blocks.
uint64_t out_blocks_of(const GroupNorm& op, const GroupShare& share, const GroupCut& cut) {
    const int asked = op.core_grid ? op.num_out_blocks.value_or(1) : -1;
    const Shape& padded = op.input_tensor.padded_shape();
    const uint64_t per_core = uint64_t{padded[2]} * padded[3] / (uint64_t{cut.across} * cut.down);
    const uint64_t blocks =
        asked == -1 ? std::bit_ceil(std::clamp<uint64_t>(per_core >> 16, 1, 256)) : static_cast<uint64_t>(asked);
    CARD_REQUIRES(blocks >= 1 && blocks <= share.rows,
                  "num_out_blocks ({}) must be in [1, block_h ({})], a core's rows of tiles, or else -1",
                  static_cast<int64_t>(blocks), share.rows);
    return blocks;
}

/// The buffers of an interleaved group norm.
struct GroupBuffers {
    GroupShare share;
    bool tilizes = false;
    bool untilizes = false;

    uint64_t bytes_with(uint64_t rows) const {
        const uint64_t block = rows * share.span * share.tile;
        if (share.is_welford) {
            return 4 * block + share.welford_bytes() + 5 * share.tile;
        }
        const uint64_t tilized = tilizes ? round_up(share.rows, rows) * share.span * share.tile : 0;
        return (untilizes ? 9 : 7) * block + tilized + share.parameters + 8 * share.tile + float_tile_bytes(false) +
               (share.has_padding ? 4 : 2) * share.span * share.mask;
    }
};

/// A card changes layouts with ops of their own if that is quicker, or if the buffers would not fit.
GroupBuffers group_buffers(const GroupNorm& op, const GroupShare& share, const GroupCut& cut, uint64_t block_rows,
                           const Planner& card) {
    GroupBuffers buffers{share, op.input_tensor.layout() == Layout::ROW_MAJOR,
                         group_result_layout(op) == Layout::ROW_MAJOR};
    CARD_REQUIRES(
        !(buffers.tilizes || buffers.untilizes) || !(share.is_welford || card.is_blackhole()),
        "interleaved (non-sharded) input and output must be in TILE layout on Blackhole, and with use_welford");
    const uint64_t room = uint64_t{card.chip().l1_bytes - card.chip().l1_unreserved_base} * 95 / 100;
    const auto fits = [&] { return buffers.bytes_with(block_rows) + 23 * share.tile <= room; };
    const uint32_t batches = op.input_tensor.padded_shape()[0];
    buffers.tilizes =
        buffers.tilizes && fits() && cut.across * cut.down > 32 && (batches < cut.down || batches % cut.down == 0);
    buffers.untilizes = buffers.untilizes && fits();
    return buffers;
}

Tensor plan_interleaved_groups(const GroupNorm& op, Planner& card) {
    const Tensor& input = op.input_tensor;
    const Shape& padded = input.padded_shape();
    const CoreGrid grid = checked_group_grid(op, card);
    const GroupCut cut(grid, padded[3], static_cast<uint32_t>(op.num_groups));
    const GroupShare share(op, padded[3] / cut.across, TileCount(input).rows / std::max(cut.down, padded[0]));
    require_group_share(op, share);
    CARD_REQUIRES(input.dtype() != DataType::FLOAT32 || has_wide_dst(op.compute_kernel_config, true),
                  "group_norm with Float32 input requires fp32_dest_acc_en=true in the compute kernel config");
    uint64_t rows = share.rows / out_blocks_of(op, share, cut);
    const GroupBuffers buffers = group_buffers(op, share, cut, rows, card);
    if (buffers.untilizes && div_up(share.cols, share.groups) != share.span) {
        rows = 1;
    }

    const bool is_tilized_first = input.layout() == Layout::ROW_MAJOR && !buffers.tilizes;
    const Tensor tiled = is_tilized_first ? ttnn::tilize_with_zero_padding(input, input.memory_config()) : input;
    const Tensor result = group_result(op, buffers.untilizes ? Layout::ROW_MAJOR : Layout::TILE);
    uint64_t bytes = buffers.bytes_with(rows);
    if (share.is_welford) {
        // It keeps its whole share of the input for the second pass, if there is room.
        const uint64_t keeping = bytes + (share.rows * share.cols - rows * share.span) * share.tile;
        bytes = keeping < card.free_l1() * 95 / 100 ? keeping : bytes;
    }
    card.program("GroupNormDeviceOperation", cores_in({grid.x / cut.across * cut.across, grid.y}))
        .buffer(bytes)
        .does(group_work(op, share, uint64_t{cut.across} * cut.down))
        .keyed_by(op.arguments(), bytes)
        .shrinks_with(
            {fmt::format("a block's rows of tiles ({} / num_out_blocks)", share.rows), rows, [buffers](uint64_t fewer) {
                 return buffers.share.rows % fewer == 0 ? std::optional(buffers.bytes_with(fewer)) : std::nullopt;
             }});
    return result.layout() == group_result_layout(op) ? result : ttnn::to_layout(result, Layout::ROW_MAJOR);
}

}  // namespace

Tensor GroupNorm::plan(Planner& card) const {
    if (input_tensor.logical_volume() == 0) {
        return results();
    }
    require_group_arguments(*this);
    const std::optional<ShardSpec>& shard = input_tensor.memory_config().shard_spec();
    return shard ? plan_sharded_groups(*this, *shard, card) : plan_interleaved_groups(*this, card);
}

}  // namespace tilework
