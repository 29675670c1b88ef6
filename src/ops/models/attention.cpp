#include "tilework/ops/models/attention.hpp"

#include "tilework/card/work_split.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/movement/parts.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/transformer/card.hpp"
#include "tilework/ops/transformer/head_moves.hpp"
#include "tilework/ops/transformer/operands.hpp"
#include "tilework/ops/transformer/paged_cache.hpp"
#include "tilework/ops/transformer/rotary.hpp"

namespace tilework {
namespace {

std::vector<CoreCoord> cores_of_users(std::string_view name, const Tensor& tensor) {
    CARD_REQUIRES(tensor.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED &&
                      tensor.logical_shape().rank() == 4,
                  "{} must be [1, users, heads, head size] and HEIGHT_SHARDED, but is {}", name, tensor.tensor_spec());
    const ShardSpec shards = shards_of(tensor);
    return corerange_to_cores(shards.grid, tensor.logical_shape()[1],
                              shards.orientation == ShardOrientation::ROW_MAJOR);
}

/// For each user of `input`, the angles that lie on its core.
Tensor angles_beside(const Tensor& angles, const Tensor& input) {
    const std::vector<CoreCoord> held = cores_of_users("cos and sin", angles);
    std::vector<std::pair<uint32_t, uint32_t>> runs;
    for (const CoreCoord& core : cores_of_users("the queries and the keys", input)) {
        const auto place = static_cast<uint32_t>(std::ranges::find(held, core) - held.begin());
        TT_FATAL(place != held.size(), "the core {} has a user and no angles, so a card would read other memory", core);
        if (runs.empty() || runs.back().second != place) {
            runs.emplace_back(place, place);
        }
        ++runs.back().second;
    }
    Tensors parts;
    const Shape& shape = angles.logical_shape();
    std::ranges::transform(runs, std::back_inserter(parts), [&](const auto& run) {
        return ttnn::slice(angles, {0, run.first, 0, 0}, {1, run.second, 1, shape[3]});
    });
    return ttnn::concat(parts, 1);
}

void require_other_cores(const Tensor& first, const Tensor& second) {
    CARD_REQUIRES(
        first.has_2d_shards() && second.has_2d_shards() && !shards_of(first).grid.intersects(shards_of(second).grid),
        "the two inputs must be sharded and must not overlap, but are in {} and {}", first.memory_config(),
        second.memory_config());
}

/// Of block shards, how many cores share a sequence's heads.
uint32_t cores_across(const Tensor& input) {
    const ShardSpec shards = shards_of(input);
    const CoreCoord size = shards.grid.bounding_box().grid_size();
    return static_cast<uint32_t>(shards.orientation == ShardOrientation::ROW_MAJOR ? size.x : size.y);
}

/// Of the queries, the keys and the values.
std::array<HeadOrder, 3> orders_of(const ModelHeads& op) {
    using enum ModelHeads::Of;
    const uint32_t group = op.heads / op.kv_heads;
    if (op.model == Bert && op.input.has_2d_shards()) {
        const uint32_t each = op.heads / cores_across(op.input);
        return {{{0, each, 3 * each}, {each, each, 3 * each}, {2 * each, each, 3 * each}}};
    }
    switch (op.model) {
        case Fused: return {{{0, group, group + 2}, {group, 1, group + 2}, {group + 1, 1, group + 2}}};
        case Separate: return {{{0}, {0, 1, 2}, {1, 1, 2}}};
        case Segformer: return {{{0}, {0}, {0}}};
        default: return {{{0}, {op.heads}, {op.heads + op.kv_heads}}};
    }
}

}  // namespace

std::tuple<Tensor, Tensor> FusedRotation::compose() const {
    const auto rotated = [&](const Tensor& input) {
        return ttnn::to_layout(ttnn::experimental::rotary_embedding_llama(input, angles_beside(cos_cache, input),
                                                                          angles_beside(sin_cache, input), trans_mat,
                                                                          true, std::nullopt, compute_kernel_config),
                               input.layout());
    };
    require_other_cores(q_input_tensor, k_input_tensor);
    return {rotated(q_input_tensor), rotated(k_input_tensor)};
}

std::tuple<Tensor, Tensor> FusedRotation::plan(Planner& card) const {
    const Shape& shape = q_input_tensor.logical_shape();
    for (const Tensor* operand : {&q_input_tensor, &k_input_tensor, &cos_cache, &sin_cache, &trans_mat}) {
        require_dtype_among("each operand", *operand, {DataType::BFLOAT16});
        CARD_REQUIRES(operand->memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                      "each operand must be HEIGHT_SHARDED, but {} is in {}", operand->logical_shape(),
                      operand->memory_config());
    }
    CARD_REQUIRES(
        shape[1] == k_input_tensor.logical_shape()[1] && shape[1] <= 32 && cos_cache.logical_shape()[1] == 2 * shape[1],
        "Q and K must have the same batch size, at most 32, and cos twice that, but they are {}, {} and {}", shape,
        k_input_tensor.logical_shape(), cos_cache.logical_shape());
    CARD_REQUIRES(shape[3] % kTileSide == 0 && (shape[3] <= 128 || !has_wide_dst(compute_kernel_config)),
                  "the head size, {}, must be whole tiles, and at most 128 with fp32_dest_acc_en", shape[3]);
    std::tuple made{card.allocate(q_input_tensor.tensor_spec()), card.allocate(k_input_tensor.tensor_spec())};
    card.program("RotaryEmbeddingLlamaFusedQKDeviceOperation", shards_of(cos_cache).grid.bounding_box())
        .tiles(3 * tiles_across(q_input_tensor), DataType::BFLOAT16)
        .does({.matrix_tiles = 4 * tiles_across(q_input_tensor)});
    return made;
}

std::tuple<Tensor, Tensor> FusedCacheUpdate::compose() const {
    const auto update = [&](const Tensor& cache, const Tensor& input) {
        return ttnn::experimental::paged_update_cache(cache, input, update_idxs, update_idxs_tensor, share_cache,
                                                      page_table, batch_offset, compute_kernel_config);
    };
    return {update(cache_tensor1, input_tensor1), update(cache_tensor2, input_tensor2)};
}

std::tuple<Tensor, Tensor> FusedCacheUpdate::plan(Planner& card) const {
    require_other_cores(input_tensor1, input_tensor2);
    if (input_tensor1.layout() == Layout::TILE) {
        return compose();
    }
    card.program("PagedFusedUpdateCacheDeviceOperation",
                 shards_of(input_tensor1).grid.merge(shards_of(input_tensor2).grid))
        .tiles(4 * tiles_across(cache_tensor1), cache_tensor1.dtype())
        .tiles(4 * tiles_across(cache_tensor1), DataType::BFLOAT16);
    return {cache_tensor1, cache_tensor2};
}

std::string_view ModelHeads::name() const {
    constexpr std::array kNames{
        "split_query_key_value_and_split_heads", "create_qkv_heads",         "create_qkv_heads_from_separate_tensors",
        "nlp_create_qkv_heads_falcon7b",         "nlp_create_qkv_heads_vit", "nlp_create_qkv_heads_segformer"};
    return kNames.at(static_cast<size_t>(model));
}

uint32_t ModelHeads::head_size() const {
    const uint64_t in_input = model == Of::Separate || model == Of::Segformer ? heads : heads + uint64_t{2} * kv_heads;
    const uint32_t width = input.logical_shape()[3];
    CARD_REQUIRES(kv_heads != 0 && heads != 0 && heads % kv_heads == 0 && width % (in_input * kTileSide) == 0 &&
                      ((model != Of::Falcon && model != Of::Vit) || width == 64 * in_input),
                  "Unsupported input shape {} for {} query heads and {} key heads", input.logical_shape(), heads,
                  kv_heads);
    return static_cast<uint32_t>(width / in_input);
}

std::tuple<Tensor, Tensor, Tensor> ModelHeads::results() const {
    require_floats_of_rank("the input", input, 4);
    const Shape& shape = input.logical_shape();
    const Shape& of_keys = input_kv.value_or(input).logical_shape();
    const uint32_t size = head_size();
    CARD_REQUIRES(shape[1] == 1, "Unsupported input shape {}: it must be [B, 1, S, width]", shape);
    CARD_REQUIRES(!input_kv || (of_keys.rank() == 4 && of_keys[0] == shape[0] && of_keys[1] == 1 &&
                                of_keys[3] == 2 * kv_heads * size),
                  "{} does not hold {} key and value heads of size {} for {}", of_keys, kv_heads, size, shape);
    CARD_REQUIRES(!input.has_2d_shards() || model > Of::Separate || kv_heads % cores_across(input) == 0,
                  "{} heads do not divide among the cores of {}", kv_heads, input.memory_config());
    const auto result = [&](size_t place, const Shape& made) {
        MemoryConfig memory = memory_config.value_or(input.memory_config());
        if (memory.has_2d_shards() && input.has_2d_shards()) {
            const ShardSpec shards = shards_of(input);
            const auto rows =
                static_cast<uint32_t>(div_up(matrix_count(made) * round_up(made[2], kTileSide), shards.num_cores()));
            memory = memory.with_shard_spec(
                ShardSpec(shards.grid, {rows, round_up(made[3], kTileSide)}, shards.orientation));
        }
        return make_output(name(), input, {made, input.dtype(), Layout::TILE}, memory, outputs[place]);
    };
    const Shape values{shape[0], kv_heads, of_keys[2], size};
    return {result(0, {shape[0], heads, shape[2], size}),
            result(1, transposes_key ? Shape{shape[0], kv_heads, size, of_keys[2]} : values), result(2, values)};
}

std::tuple<Tensor, Tensor, Tensor> ModelHeads::plan(Planner& card) const {
    const Shape& shape = input.logical_shape();
    require_movable_tiles("the input", input);
    if (model == Of::Bert) {
        require_dtype_among("the input", input, {DataType::BFLOAT16, DataType::BFLOAT8_B});
        CARD_REQUIRES(input.has_2d_shards() || (shape[0] >= 7 && shape[0] <= 9),
                      "Input batch size must be between 7 to 9 for bert large TM ops, but the input is {}", shape);
        CARD_REQUIRES(input.has_2d_shards() || shape[0] <= card.grid().x,
                      "a batch of {} needs as many columns of cores", shape[0]);
    }
    const bool is_in_blocks =
        model == Of::Fused || model == Of::Separate || (model == Of::Bert && input.has_2d_shards());
    CARD_REQUIRES(!is_in_blocks || input.memory_config().memory_layout() == TensorMemoryLayout::BLOCK_SHARDED,
                  "Input tensor memory layout must be BLOCK_SHARDED but got {}", input.memory_config());
    CARD_REQUIRES(is_in_blocks || !memory_config.value_or(input.memory_config()).is_sharded(),
                  "Output memory config layout must be INTERLEAVED");
    auto made = results();
    const Tensor& keys = std::get<1>(made);
    if (!is_in_blocks) {
        card.program("NlpCreateHeadsDeviceOperation", card.cores_for(tile_rows_in(input)))
            .only_moves()
            .tiles(2 * tiles_across(input), input.dtype());
        return made;
    }
    const uint64_t turned = transposes_key ? tile_rows_in(keys) * tiles_across(keys) / shards_of(input).num_cores() : 0;
    card.program("CreateQKVHeadsDeviceOperation", shards_of(input).grid)
        .tiles(model == Of::Bert ? uint64_t{2} * div_up(shape[2], kTileSide) : turned, input.dtype())
        .does({.matrix_tiles = turned});
    return made;
}

void ModelHeads::run(const Run& run) const {
    const std::array<HeadOrder, 3> orders = orders_of(*this);
    const Pages& keys = run[input_kv ? *input_kv : input];
    copy_heads(run[input], orders[0], run.result(0), false);
    copy_heads(keys, orders[1], run.result(1), transposes_key);
    copy_heads(keys, orders[2], run.result(2), false);
}

Tensor UsersProducts::compose() const {
    require_floats_of_rank("the queries", a, 4);
    require_floats_of_rank("the second operand", b, 4);
    const auto [one, heads, users, depth] = a.logical_shape().to_array_4D();
    const auto [batch, groups, rows, cols] = b.logical_shape().to_array_4D();
    CARD_REQUIRES(one == 1 && users == batch && groups != 0 && heads % groups == 0 &&
                      (groups == 1 || called == "group_attn_matmul"),
                  "the operands must be [1, heads, users, K] and [users, groups, K, N], but are {} and {}",
                  a.logical_shape(), b.logical_shape());
    const Tensor used =
        num_tokens ? ttnn::slice(b, {0, 0, 0, 0}, {batch, groups, round_up(*num_tokens, kTileSide), cols}) : b;
    const Tensor by_user = ttnn::reshape(ttnn::transpose(ttnn::typecast(a, regrouping_dtype(a.dtype())), 0, 2),
                                         Shape{users, groups, heads / groups, depth});
    const Tensor products = ttnn::matmul(by_user, used, false, transposes, std::nullopt, DataType::FLOAT32,
                                         std::nullopt, std::nullopt, compute_kernel_config);
    const Tensor by_head =
        ttnn::transpose(ttnn::reshape(products, Shape{users, heads, 1, products.logical_shape()[3]}), 0, 2);
    return ttnn::typecast(by_head, result_dtype(dtype, output, a.dtype()), std::nullopt, output);
}

Tensor UsersProducts::plan(Planner& card) const {
    require_tilized("the queries", a);
    require_tilized("the second operand", b);
    CARD_REQUIRES(
        (a.dtype() != DataType::FLOAT32 && b.dtype() != DataType::FLOAT32) || has_wide_dst(compute_kernel_config),
        "when inputs are in fp32 format, fp32_dest_acc_en must be set");
    const bool is_grouped = called == "group_attn_matmul";
    const uint32_t heads = a.logical_shape()[1];
    CARD_REQUIRES(!is_grouped || b.logical_shape()[0] == kTileSide,
                  "Only batch 32 is supported, but the second operand is {}", b.logical_shape());
    const CoreRangeSet cores =
        card.cores_for(is_grouped ? std::max(heads, kTileSide) : heads, CoreRange({0, 0}, {grid.x - 1, grid.y - 1}));
    MemoryConfig memory = memory_config.value_or(a.memory_config());
    const uint32_t width = round_up(transposes ? num_tokens.value_or(0) : b.logical_shape()[3], kTileSide);
    if (memory.has_2d_shards()) {
        const bool row_wise = !a.has_2d_shards() || shards_of(a).orientation == ShardOrientation::ROW_MAJOR;
        memory = memory.with_shard_spec(ShardSpec(
            num_cores_to_corerangeset(heads, grid, row_wise), {round_up(a.logical_shape()[2], kTileSide), width},
            row_wise ? ShardOrientation::ROW_MAJOR : ShardOrientation::COL_MAJOR));
    }
    Tensor result = fused_results(card, *this, memory);
    const uint64_t across = std::min<uint64_t>(width / kTileSide, 8);
    const uint64_t depth = tiles_across(a);
    CardProgram& program = card.program("AttnMatmulDeviceOperation", cores).does({.matrix_tiles = depth * width});
    if (is_grouped) {
        program.tiles(a.has_2d_shards() ? 0 : depth, a.dtype())
            .tiles(uint64_t{2} * b.logical_shape()[1] * depth * across, b.dtype())
            .tiles(4 * across, DataType::BFLOAT16);
    } else {
        program.tiles(depth + 4, a.dtype()).tiles(3, DataType::BFLOAT16);
    }
    return result;
}

}  // namespace tilework
