// A layer or RMS norm of shards. The cores that share a row send each other their sums.

#include "tilework/base/math.hpp"
#include "tilework/card/work_split.hpp"
#include "tilework/ops/normalization/row_norm_plan.hpp"

namespace tilework {
namespace {

using NormBlocks = LayerNormShardedMultiCoreProgramConfig;

/// How the cores that share a row add their sums.
struct Exchange {
    uint64_t sums;        // that a core collects
    uint64_t collectors;  // among which a shard's rows are divided
};

NormBlocks blocks_of(const RowNormCall& call) {
    const auto* given = call.program_config ? std::get_if<NormBlocks>(&*call.program_config) : nullptr;
    if (given != nullptr) {
        return *given;
    }
    const std::optional<ShardSpec>& shard = call.input.memory_config().shard_spec();
    if (call.program_config || call.stage != NormStage::Whole || !shard) {
        CARD_REFUSES("a sharded input needs a LayerNormShardedMultiCoreProgramConfig, and this one is in {}",
                     call.input.memory_config());
    }
    return {shard->grid.bounding_box().grid_size(), 1, shard->shape[0] / kTileSide, shard->shape[1] / kTileSide};
}

void require_norm_blocks(const RowNormCall& call, const NormBlocks& blocks, const ShardSpec& shard) {
    CARD_REQUIRES(blocks.subblock_w != 0 && blocks.block_w % blocks.subblock_w == 0,
                  "block_w must be divisible by subblock_w, but they are {} and {}", blocks.block_w, blocks.subblock_w);
    CARD_REQUIRES(blocks.block_h == shard.shape[0] / kTileSide,
                  "block_h ({}) must match the shard height in tiles ({})", blocks.block_h, shard.shape[0] / kTileSide);
    CARD_REQUIRES(blocks.block_w == shard.shape[1] / kTileSide, "block_w ({}) must match the shard width in tiles ({})",
                  blocks.block_w, shard.shape[1] / kTileSide);
    const bool has_all_dst = call.compute_config && call.compute_config->dst_full_sync_en;
    const size_t most = (has_all_dst ? 16 : 8) / (call.is_wide() ? 2 : 1);
    CARD_REQUIRES(blocks.subblock_w <= most,
                  "subblock_wt={}, but subblock width must be at most {} tiles with fp32_dest_acc_en={} and "
                  "dst_full_sync_en={}",
                  blocks.subblock_w, most, call.is_wide(), has_all_dst);

    const TileCount tiles(call.input);
    const uint64_t across = div_up(tiles.cols, blocks.block_w);
    const uint64_t down = div_up(tiles.rows, blocks.block_h);
    CARD_REQUIRES(blocks.block_w == div_up(tiles.cols, across),
                  "block_w ({}) must equal to K (in tiles) / num_cores ({}), rounded up", blocks.block_w,
                  div_up(tiles.cols, across));
    CARD_REQUIRES(blocks.block_h == div_up(tiles.rows, down), "block_h ({}) must equal ceil(Mt / num_cores) ({})",
                  blocks.block_h, div_up(tiles.rows, down));
}

Exchange exchange_of(const RowNormCall& call, const NormBlocks& blocks, const ShardSpec& shard, const Planner& card) {
    const TileCount tiles(call.input);
    const CoreRange box = shard.grid.bounding_box();
    const CoreCoord size = box.grid_size();
    const uint64_t across = div_up(tiles.cols, blocks.block_w);
    const bool by_rows = shard.orientation == ShardOrientation::ROW_MAJOR;
    const bool is_one_row = tiles.rows == blocks.block_h;
    const bool is_rectangle = shard.num_cores() == size.x * size.y;
    if (!is_rectangle) {
        CARD_REQUIRES(is_one_row && call.stage == NormStage::Whole,
                      "Sharded layernorm supports a non-rectangular core grid only when the whole height fits on one "
                      "core, and not around a gather; the shards are in {}",
                      call.input.memory_config());
        CARD_REQUIRES(shard.grid.contains(num_cores_to_corerangeset_in_subcoregrids(box.start_coord, shard.num_cores(),
                                                                                    CoreRangeSet(box), by_rows)),
                      "Sharded layernorm requires a non-rectangular core grid to fill its {} x {} bounding box in "
                      "shard order",
                      size.x, size.y);
    }
    const bool has_two_stages =
        is_one_row && is_rectangle && size.x > 1 && (by_rows ? size.y > 1 : size.y == card.grid().y);
    // Upstream looks for the second collector under the first.
    CARD_REQUIRES(by_rows || !is_one_row || across == 1 || (has_two_stages ? blocks.block_h : size.y) > 1,
                  "Start core must be within grid size: a card cannot run one row of COL_MAJOR shards on {}x{} cores; "
                  "use ROW_MAJOR orientation",
                  size.x, size.y);
    return has_two_stages ? Exchange{size.x + size.y - 1, by_rows ? size.x : size.y} : Exchange{across, across};
}

void require_sharded_stats(const RowNormCall& call) {
    const Shape& padded = call.input.padded_shape();
    CARD_REQUIRES(padded.rank() >= 4 && padded[-2] == kTileSide,
                  "Only activations with batch size = 32 are supported, as [1, 1, 32, W], but the input is {}", padded);
    CARD_REQUIRES(!uses_welford(call.program_config), "Welford's algorithm is not supported for distributed layernorm");
    if (const OptionalTensor& stats = call.stats) {
        const std::optional<ShardSpec>& shard = stats->memory_config().shard_spec();
        CARD_REQUIRES(shard && shard->num_cores() == 1, "Stats must be sharded with num_cores = 1, but are in {}",
                      stats->memory_config());
        CARD_REQUIRES(stats->layout() == Layout::TILE && stats->dtype() == DataType::BFLOAT16,
                      "Only bfloat16 is supported for stats, in TILE layout, but they are {} in {}", stats->dtype(),
                      stats->layout());
    }
}

Tensor sharded_norm_result(const RowNormCall& call, const NormBlocks& blocks, const ShardSpec& shard) {
    const Tensor& input = call.input;
    const MemoryConfig& own = input.memory_config();
    const MemoryConfig memory = call.result_memory();
    CARD_REQUIRES(memory.has_2d_shards(), "Sharded inputs require sharded outputs, but {} was asked for", memory);
    CARD_REQUIRES(memory.buffer_type() == own.buffer_type() && memory.memory_layout() == own.memory_layout(),
                  "Input and output memory layouts and buffer types must match, got input: {} vs output: {}", own,
                  memory);
    Shape shape = input.logical_shape();
    if (call.stage == NormStage::BeforeGather) {
        shape[-1] = static_cast<uint32_t>(call.stats_tiles() * kTileSide);
        const ShardSpec first(CoreRangeSet(shard.grid.bounding_box().start_coord), {shard.shape[0], shape[-1]},
                              shard.orientation);
        return make_output(call.op, input, {shape, DataType::BFLOAT16, Layout::TILE}, memory.with_shard_spec(first));
    }
    if (blocks.inplace) {
        return input;
    }
    const ShardSpec wanted = memory.shard_spec().value_or(shard);
    CARD_REQUIRES(wanted.shape[0] == shard.shape[0] && (wanted.shape == shard.shape || call.stats),
                  "each core writes its own shard of the result, so {} must have the shards of the input's {}", memory,
                  own);
    return make_output(call.op, input, {shape, call.dtype.value_or(input.dtype()), Layout::TILE},
                       memory.with_shard_spec(wanted));
}

/// The circular buffers, as what a core needs once and for each row of tiles in its shard.
struct ShardBuffers {
    uint64_t once = 0;
    uint64_t per_row = 0;
};

/// In tiles of the sums' own format.
ShardBuffers sum_tiles(const RowNormCall& call, uint64_t cols, const Exchange& exchange, bool is_welford) {
    const uint64_t stats = call.stats_tiles();
    if (is_welford) {
        return {2 * exchange.sums, 2 * cols + 8};
    }
    if (call.stage == NormStage::BeforeGather) {
        return {stats * exchange.sums + 1, cols + 2 * stats};
    }
    if (call.stage == NormStage::AfterGather) {
        return {2 * stats, 2 * cols + 3 * stats};
    }
    const bool masks_a_copy = call.centres && call.input.logical_shape()[-1] % kTileSide != 0;
    return {stats * exchange.sums + 1, (masks_a_copy ? 3 : 2) * cols + 2 * stats + 1};
}

}  // namespace

Tensor plan_sharded_norm(const RowNormCall& call, Planner& card) {
    const Tensor& input = call.input;
    CARD_REQUIRES(input.layout() == Layout::TILE, "ROW_MAJOR input is not supported with sharded tensors");
    CARD_REQUIRES(input.memory_config().memory_layout() != TensorMemoryLayout::HEIGHT_SHARDED,
                  "Height sharded inputs are not supported, but this {} is one", input.logical_shape());
    CARD_REQUIRES(!call.residual || call.residual->memory_config() == input.memory_config(),
                  "Both a and b should have the same memory config, but the input is in {} and the residual is not",
                  input.memory_config());
    const NormBlocks blocks = blocks_of(call);
    const ShardSpec& shard = checked_shards(input, blocks.compute_with_storage_grid_size, card);
    require_norm_blocks(call, blocks, shard);
    if (call.stage != NormStage::Whole) {
        require_sharded_stats(call);
    }
    const Exchange exchange = exchange_of(call, blocks, shard, card);
    const bool is_welford = blocks.use_welford && call.is_wide() && input.dtype() == DataType::FLOAT32;
    if (is_welford) {
        require_reciprocals(call);
    }
    Tensor result = sharded_norm_result(call, blocks, shard);

    const uint64_t cols = blocks.block_w;
    const uint64_t sum = float_tile_bytes(call.is_wide());
    const ShardBuffers sums = sum_tiles(call, cols, exchange, is_welford);
    const bool masks_columns = input.logical_shape()[-1] % kTileSide != 0 && !call.stats;
    const uint64_t constants = (call.stage == NormStage::BeforeGather ? 1 : 2) + (masks_columns ? cols : 0);
    const bool moves_result = call.stats && result.memory_config() != input.memory_config();
    const ShardBuffers buffers{sums.once * sum + cols * (tile_bytes(call.weight) + tile_bytes(call.bias)) +
                                   (is_welford ? 0 : constants * float_tile_bytes(false)),
                               sums.per_row * sum + (moves_result ? cols * tile_bytes(result.dtype()) : 0)};
    const uint64_t scale = call.stage == NormStage::Whole && !is_welford ? sum : 0;
    const auto bytes_with = [=](uint64_t rows) {
        return buffers.once + rows * buffers.per_row + div_up(rows, exchange.collectors) * scale;
    };
    card.program("LayerNormDeviceOperation", shard.grid)
        .buffer(bytes_with(blocks.block_h))
        .does(call.work_on(blocks.block_h * cols))
        .shrinks_with({"block_h (the shards' height in tiles)", blocks.block_h, bytes_with});
    return result;
}

}  // namespace tilework
