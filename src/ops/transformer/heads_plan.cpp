// What a card does to split and join heads. Of a sharded input, each core keeps to the heads that it has.

#include <numeric>

#include "tilework/card/work_split.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/transformer/card.hpp"
#include "tilework/ops/transformer/head_ops.hpp"

namespace tilework {
namespace {

/// Each row of cores has one sequence, and each core some whole groups of heads.
void require_blocks_of_heads(const SplitHeads& call, const MemoryConfig& memory) {
    const Tensor& input = call.input;
    CARD_REQUIRES(!call.input_kv, "KV tensor should not be provided when the input tensor is sharded");
    CARD_REQUIRES(input.memory_config().memory_layout() == TensorMemoryLayout::BLOCK_SHARDED,
                  "Input tensor memory layout must be BLOCK_SHARDED but got {}", input.memory_config());
    CARD_REQUIRES(memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                  "Output memory config layout must be HEIGHT_SHARDED but got {}", memory);
    const ShardSpec shards = shards_of(input);
    const CoreCoord last = shards.grid.bounding_box().end_coord;
    const bool is_by_rows = shards.orientation == ShardOrientation::ROW_MAJOR;
    const uint64_t down = (is_by_rows ? last.y : last.x) + 1;
    const uint64_t across = (is_by_rows ? last.x : last.y) + 1;
    CARD_REQUIRES(input.logical_shape()[0] == down, "Batch size {} must be equal to num cores {} along the height",
                  input.logical_shape()[0], down);
    CARD_REQUIRES(call.kv_heads % across == 0, "number of groups {} must be a multiple of the number of width cores {}",
                  call.kv_heads, across);
}

/// Each core has one key head, with its queries and its value.
void require_columns_of_heads(const SplitHeads& call, const MemoryConfig& memory) {
    CARD_REQUIRES(memory.has_2d_shards() && memory.memory_layout() != TensorMemoryLayout::WIDTH_SHARDED,
                  "Output memory config must be sharded and not WIDTH_SHARDED but got {}", memory);
    CARD_REQUIRES(!call.transposes_key, "Transpose K heads must be false for a sharded input");
    CARD_REQUIRES(call.kv_heads != 0, "a sharded input needs at least one KV head");
    const ShardSpec shards = shards_of(call.input);
    const auto require_heads = [&](const Tensor& tensor, uint32_t heads) {
        const std::array<uint32_t, 2> wanted{static_cast<uint32_t>(tile_rows_in(tensor) * kTileSide),
                                             heads * call.head_size()};
        const ShardSpec given = shards_of(tensor);
        CARD_REQUIRES(
            given.shape == wanted && given.orientation == ShardOrientation::ROW_MAJOR && given.grid == shards.grid &&
                call.kv_heads % given.num_cores() == 0,
            "Shard spec shape must equal [{}, {}], ROW_MAJOR, on one core for each of {} KV heads, but {} is in {}",
            wanted[0], wanted[1], call.kv_heads, tensor.logical_shape(), tensor.memory_config());
    };
    require_heads(call.input, call.heads / call.kv_heads + (call.input_kv ? 0 : call.kv_sections()));
    if (call.input_kv) {
        require_heads(*call.input_kv, call.kv_sections());
    }
    CARD_REQUIRES(tile_rows_in(call.input) == 1,
                  "a sharded input must be one tile high, since each head gets a shard of 32 rows, but is {}",
                  call.input.logical_shape());
}

/// How many heads each shard has, or 0 unless that is a whole number.
uint32_t heads_in_a_shard(const Tensor& input) {
    const std::array<uint32_t, 2> shard = shards_of(input).shape;
    const Shape& padded = input.padded_shape();
    return shard[1] == padded[3] && padded[2] != 0 && shard[0] % padded[2] == 0 ? shard[0] / padded[2] : 0;
}

}  // namespace

MemoryConfig SplitHeads::memory_for(const Shape& result) const {
    MemoryConfig asked = memory.value_or(input.memory_config());
    if (!asked.has_2d_shards() || !input.has_2d_shards()) {
        return asked;
    }
    const ShardSpec shards = shards_of(input);
    const CoreRangeSet every_core = every_core_beside(input);
    const CoreRangeSet cores = is_experimental
                                   ? num_cores_to_corerangeset_in_subcoregrids(
                                         {0, 0}, std::clamp(result[1], 1U, every_core.num_cores()), every_core, true)
                                   : shards.grid;
    const uint64_t tile_rows = div_up(matrix_count(result) * div_up(result[2], kTileSide), cores.num_cores());
    return {
        TensorMemoryLayout::HEIGHT_SHARDED, asked.buffer_type(),
        ShardSpec(cores,
                  {static_cast<uint32_t>(std::max<uint64_t>(tile_rows, 1) * kTileSide), round_up(result[3], kTileSide)},
                  shards.orientation)};
}

QueryKeyValueTensors SplitHeads::plan(Planner& card) const {
    const MemoryConfig asked = memory.value_or(input.memory_config());
    const DataType dtype = input.dtype();
    require_movable_tiles("the input", input);
    if (input_kv) {
        require_tilized("the KV tensor", *input_kv);
    } else if (is_tied) {
        CARD_REQUIRES(
            input.padded_shape()[-1] % (heads + uint64_t{2} * kv_heads) != 0,
            "Ambiguous kv_tied fused input shape: {} would also divide into untied heads; give input_kv apart",
            input.logical_shape());
    }
    if (!input.has_2d_shards()) {
        CARD_REQUIRES(!asked.has_2d_shards(), "Output memory config layout must be INTERLEAVED but got {}", asked);
        CARD_REQUIRES(!input_kv || !input_kv->has_2d_shards(),
                      "Input tensor must be sharded when KV tensor is sharded");
        QueryKeyValueTensors made = results();
        const uint64_t rows = tile_rows_in(input);
        const bool is_by_head = !transposes_key && !input_kv && rows < card.chip().cores();
        const CoreRangeSet cores = card.cores_for(is_by_head ? rows * (heads + uint64_t{2} * kv_heads) : rows);
        const uint64_t across = head_size() / kTileSide;
        card.program("NlpCreateHeadsDeviceOperation", cores)
            .tiles(transposes_key ? 12 : std::max<uint64_t>(4, 2 * std::gcd(across, uint64_t{8})), dtype)
            .does({.matrix_tiles = transposes_key ? div_up(rows, cores.num_cores()) * kv_heads * across : 0});
        return made;
    }
    if (is_experimental) {
        require_columns_of_heads(*this, asked);
        CARD_REQUIRES(heads <= card.chip().cores(), "Number of Q heads ({}) must be <= number of cores ({})", heads,
                      card.chip().cores());
        QueryKeyValueTensors made = results();
        card.program("NlpCreateHeadsDeviceOperation", cores_working_on(card, std::get<0>(made), heads)).only_moves();
        return made;
    }
    require_blocks_of_heads(*this, asked);
    QueryKeyValueTensors made = results();
    const std::array<uint32_t, 2> keys = shards_of(std::get<1>(made)).shape;
    const uint64_t turned = transposes_key ? uint64_t{keys[0]} * keys[1] / constants::TILE_HW : 0;
    card.program("CreateQKVHeadsDeviceOperation", shards_of(input).grid)
        .tiles(turned, dtype)
        .does({.matrix_tiles = turned});
    return made;
}

MemoryConfig JoinHeads::result_memory() const {
    MemoryConfig asked = memory.value_or(input.memory_config());
    if (!asked.has_2d_shards() || !input.has_2d_shards()) {
        return asked;
    }
    const uint32_t heads = heads_in_a_shard(input);
    if (heads == 0 || asked.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED) {
        return {asked.memory_layout(), asked.buffer_type()};
    }
    const ShardSpec shards = shards_of(input);
    return asked.with_shard_spec(
        ShardSpec(shards.grid, {shards.shape[0] / heads, shards.shape[1] * heads}, shards.orientation));
}

Tensor JoinHeads::plan(Planner& card) const {
    const Shape& shape = input.logical_shape();
    const MemoryConfig asked = memory.value_or(input.memory_config());
    CARD_REQUIRES(is_experimental || shape[3] % kTileSide == 0,
                  "Head size must be a multiple of 32 but was found to be {}", shape[3]);
    require_movable_tiles("the input", input);
    const bool is_gathered = !is_experimental && input.has_2d_shards() && !asked.has_2d_shards();
    const Tensor source = is_gathered ? ttnn::to_memory_config(input, asked) : input;
    if (source.has_2d_shards()) {
        const uint32_t heads = heads_in_a_shard(source);
        CARD_REQUIRES(source.memory_config().memory_layout() != TensorMemoryLayout::WIDTH_SHARDED && heads != 0 &&
                          shape[1] % heads == 0,
                      "each shard must hold whole heads of one sequence of {}, but it is in {}", shape,
                      source.memory_config());
        CARD_REQUIRES(asked.memory_layout() != TensorMemoryLayout::HEIGHT_SHARDED,
                      "Output memory config layout must not be HEIGHT_SHARDED but got {}", asked);
        CARD_REQUIRES(asked.has_2d_shards(), "Sharded input requires a sharded output memory config but got {}", asked);
    } else {
        CARD_REQUIRES(!asked.has_2d_shards(), "Output memory config layout must be INTERLEAVED but got {}", asked);
    }
    Tensor output = results();
    card.program("NLPConcatHeadsDeviceOperation", cores_working_on(card, source, tile_rows_in(source)))
        .only_moves()
        .tiles(source.has_2d_shards() ? 0 : 2 * tiles_across(source) * shape[1], source.dtype());
    return output;
}

}  // namespace tilework
