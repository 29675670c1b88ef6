#include "tilework/ops/transformer/rotary.hpp"

#include "tilework/card/work_split.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/transformer/card.hpp"
#include "tilework/ops/transformer/operands.hpp"
#include "tilework/tile/product.hpp"

namespace tilework {
namespace {

/// Writes the rotation of `rows` whole rows, which lie `width` apart in both areas.
using RotateRows = FunctionRef<void(const Lane* from, Lane* to, uint32_t rows, uint32_t width)>;

/// The inputs are x, cos and sin. Rows are rotated as whole tiles, with zeros beyond x.
void apply_rotation(const std::array<Pages, 3>& inputs, const Pages& out, std::optional<uint32_t> only_row,
                    RotateRows rotate) {
    Shape whole_tiles = out.shape();
    whole_tiles[-1] = round_up(out.width(), kTileSide);
    const BlockGrid grid(whole_tiles, kTileSide, whole_tiles[-1]);
    grid.for_each(4, [&](const Block& block, Lane* x) {
        Lane* rotated = x + grid.lanes();
        Lane* cos = rotated + grid.lanes();
        Lane* sin = cos + grid.lanes();
        const size_t width = block.cols;
        const uint32_t rows = std::min(block.rows, inputs[0].height() - std::min(block.row, inputs[0].height()));
        read_or_zero(inputs[0], block, x, width);
        const Block angles{block.matrix % matrix_count(inputs[1].shape()), only_row.value_or(block.row), 0,
                           only_row ? 1 : rows, block.cols};
        read_or_zero(inputs[1], angles, cos, width);
        read_or_zero(inputs[2], angles, sin, width);
        rotate(x, rotated, rows, block.cols);
        for (size_t row = 0; row < rows; ++row) {
            const size_t at = row * width;
            const size_t angle = only_row ? 0 : at;
            for (size_t col = 0; col < width; ++col) {
                x[at + col] = x[at + col] * cos[angle + col] + rotated[at + col] * sin[angle + col];
            }
        }
        out.write({block.matrix, block.row, 0, block.rows, out.width()}, x, width);
    });
}

void rotate_halves(const Lane* from, Lane* to, uint32_t rows, uint32_t width) {
    const size_t half = width / 2;
    for (size_t at = 0; at < size_t{rows} * width; at += width) {
        std::transform(from + at + half, from + at + width, to + at, std::negate());
        std::copy_n(from + at, half, to + at + half);
    }
}

/// The input's shards, or else equal ones on as many cores as divide its rows of tiles.
MemoryConfig rotated_memory(const Tensor& input, const OptionalMemoryConfig& asked) {
    MemoryConfig memory = asked.value_or(input.memory_config());
    if (memory.memory_layout() != TensorMemoryLayout::HEIGHT_SHARDED &&
        memory.memory_layout() != TensorMemoryLayout::BLOCK_SHARDED) {
        return memory;
    }
    if (input.has_2d_shards()) {
        return input.layout() == Layout::TILE ? memory.with_shard_spec(input.shard_spec())
                                              : MemoryConfig(memory.memory_layout(), memory.buffer_type());
    }
    const CoreRangeSet grid = every_core_beside(input);
    const auto rows = static_cast<uint32_t>(std::max<uint64_t>(tile_rows_in(input), 1));
    const auto cores = static_cast<uint32_t>(find_max_block_size(rows, grid.num_cores()));
    return memory.with_shard_spec(shards_in_turn(TensorMemoryLayout::HEIGHT_SHARDED, grid, 0, cores,
                                                 {rows / cores * kTileSide, input.padded_shape()[-1]})
                                      .shard_spec());
}

Work rotary_work(uint64_t tiles, const OptionalComputeConfig& config) {
    return {.matrix_tiles = 4 * tiles, .fidelity = config ? config->math_fidelity : MathFidelity::HiFi4};
}

void require_tile_high_shards(std::string_view name, const Tensor& tensor, uint32_t width) {
    CARD_REQUIRES(tensor.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED &&
                      shards_of(tensor).shape[0] == kTileSide && shards_of(tensor).shape[1] == width,
                  "{} for RoPE must be HEIGHT_SHARDED in shards of [32, {}], but is in {}", name, width,
                  tensor.memory_config());
}

/// Each core rotates the users that it has, and needs room only for three products.
void plan_llama_decode(Planner& card, const LlamaRotation& call) {
    const Tensor& input = call.input_tensor;
    const uint32_t users = input.logical_shape()[1];
    CARD_REQUIRES(input.logical_shape()[3] % kTileSide == 0,
                  "Head dim must be a multiple of TILE_WIDTH in decode mode, but the input is {}",
                  input.logical_shape());
    CARD_REQUIRES(input.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                  "in decode mode, inputs for RoPE must be HEIGHT_SHARDED, but the input is in {}",
                  input.memory_config());
    CARD_REQUIRES(users <= card.chip().cores(),
                  "In decode mode, RoPE is parallelized over batch dimension, but there are {} users for {} cores",
                  users, card.chip().cores());
    require_tile_high_shards("cos", call.cos_cache, input.logical_shape()[3]);
    require_tile_high_shards("sin", call.sin_cache, input.logical_shape()[3]);
    require_tile_high_shards("the transformation matrix", call.trans_mat, kTileSide);
    const ShardSpec shards = shards_of(input);
    card.program("RotaryEmbeddingLlamaDeviceOperation", shards.grid.bounding_box())
        .tiles(3 * tiles_across(input), DataType::BFLOAT16)
        .does(rotary_work(shards.shape[0] / kTileSide * tiles_across(input), call.compute_kernel_config));
}

/// Cores share out the sequences, then their rows, then their heads. One with few rows keeps all its angles at hand.
void plan_llama_prefill(Planner& card, const LlamaRotation& call) {
    const Tensor& input = call.input_tensor;
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(!input.has_2d_shards(), "Input tensor must be interleaved in prefill mode");
    if (call.cos_cache.has_2d_shards() || call.sin_cache.has_2d_shards()) {
        CARD_REQUIRES(call.cos_cache.logical_shape()[1] == 1,
                      "HEIGHT_SHARDED cos/sin in prefill RoPE requires head-broadcast, but they are {}",
                      call.cos_cache.logical_shape());
        require_tile_high_shards("cos", call.cos_cache, input.padded_shape()[3]);
        require_tile_high_shards("sin", call.sin_cache, input.padded_shape()[3]);
    }
    if (call.trans_mat.has_2d_shards()) {
        require_tile_high_shards("the transformation matrix", call.trans_mat, kTileSide);
    } else {
        CARD_REQUIRES(call.trans_mat.logical_shape()[2] == kTileSide,
                      "Transformation matrix must be [1, 1, 32, 32], but is {}", call.trans_mat.logical_shape());
    }
    const uint64_t cores = card.chip().cores();
    const uint64_t down = std::max(div_up(shape[2], kTileSide), 1U);
    const uint64_t by_batch = std::clamp<uint64_t>(shape[0], 1, cores);
    const uint64_t by_row = std::min(cores / by_batch, down);
    const uint64_t spare = cores / (by_batch * by_row);
    const uint64_t rows = div_up(down, by_row);
    const uint64_t turns = rows * div_up(shape[1], spare >= 4 ? spare : 1);
    const uint64_t kept = turns > 8 || call.cos_cache.logical_shape()[1] == shape[1] ? 1 : rows;
    card.program("RotaryEmbeddingLlamaDeviceOperation", card.all_cores())
        .tiles((6 * kept + 6) * tiles_across(input) + 1, DataType::BFLOAT16)
        .does(rotary_work(div_up(shape[0], by_batch) * turns * tiles_across(input), call.compute_kernel_config));
}

}  // namespace

CardMath HalvesRotation::math() const { return math_of(compute_kernel_config, kNarrowMath); }

Tensor HalvesRotation::results() const {
    for (const Tensor* operand : {&input_tensor, &cos_cache, &sin_cache}) {
        require_floats(kOp.name, *operand);
        CARD_REQUIRES(operand->logical_shape().rank() >= 2, "an operand must have rows and columns, but is {}",
                      operand->logical_shape());
    }
    Shape shape = input_tensor.logical_shape();
    const Shape& angles = cos_cache.logical_shape();
    shape[-1] = input_tensor.padded_shape()[-1];
    shape[-2] = round_up(shape[-2], kTileSide);
    CARD_REQUIRES(shape[-1] == kTileSide || shape[-1] % (2 * kTileSide) == 0,
                  "Input X dimension ({}) must be either 32 (single tile) or divisible by 64", shape[-1]);
    CARD_REQUIRES(angles == sin_cache.logical_shape() && cos_cache.dtype() == sin_cache.dtype(),
                  "Cosine and Sine cache dimensions must match, and their dtypes, but they are {} of {} and {} of {}",
                  angles, cos_cache.dtype(), sin_cache.logical_shape(), sin_cache.dtype());
    CARD_REQUIRES(matrix_count(angles) == 1 && cos_cache.padded_shape()[-1] == shape[-1],
                  "Cosine cache dimensions must match input dimensions. Expected [1, 1, rows, {}], but got {}",
                  shape[-1], angles);
    if (token_index) {
        CARD_REQUIRES(shape[0] == 1, "When token index is provided, sequence length must be 1, but the input is {}",
                      input_tensor.logical_shape());
        CARD_REQUIRES(*token_index < angles[-2], "Cosine cache dimensions must cover the token index {}, but are {}",
                      *token_index, angles);
    } else {
        CARD_REQUIRES(round_up(angles[-2], kTileSide) >= shape[-2],
                      "Cosine cache dimensions must cover the sequence length of {}, but are {}",
                      input_tensor.logical_shape(), angles);
    }
    return make_output(kOp.name, input_tensor, {shape, input_tensor.dtype(), Layout::TILE},
                       rotated_memory(input_tensor, memory_config));
}

Tensor HalvesRotation::plan(Planner& card) const {
    const MemoryConfig memory = memory_config.value_or(input_tensor.memory_config());
    CARD_REQUIRES(memory.memory_layout() != TensorMemoryLayout::WIDTH_SHARDED,
                  "memory layout must not be WIDTH_SHARDED but got {}", memory);
    const auto in_tiles = [](const Tensor& operand) {
        return operand.layout() == Layout::TILE ? operand : ttnn::tilize_with_zero_padding(operand);
    };
    const Tensor input = in_tiles(input_tensor);
    const Tensor cos = in_tiles(cos_cache);
    const Tensor sin = in_tiles(sin_cache);
    require_whole_row_shards("the input", input, tile_rows_in(input) * kTileSide);
    Tensor output = results();

    const uint64_t across = tiles_across(input);
    const uint64_t streamed = 2 * across * (uint64_t{!input.has_2d_shards()} + uint64_t{!output.has_2d_shards()});
    // The halves of a single tile are exchanged by a product.
    const bool is_single = across == 1;
    const CoreRangeSet cores = cores_working_on(card, input.has_2d_shards() ? input : output, tile_rows_in(input));
    card.program("RotaryEmbeddingDeviceOperation", cores)
        .tiles(streamed + (is_single ? 3 : 2 * across + 1), input.dtype())
        .tiles(4 * across + (is_single ? 0 : 2), cos.dtype())
        .tiles(1, is_single && input.dtype() == DataType::BFLOAT8_B ? DataType::BFLOAT8_B : DataType::BFLOAT16)
        .tiles(token_index ? 2 * across : 0, DataType::BFLOAT16)
        .does(rotary_work(div_up(tile_rows_in(input), cores.num_cores()) * across, compute_kernel_config))
        .keyed_by(input, cos, sin, token_index.has_value(), memory, compute_kernel_config);
    return output;
}

void HalvesRotation::run(const Run& run) const {
    apply_rotation({run[input_tensor], run[cos_cache], run[sin_cache]}, run.result(), token_index,
                   [](auto... arguments) { rotate_halves(arguments...); });
}

CardMath LlamaRotation::math() const { return math_of(compute_kernel_config, kNarrowMath); }

Tensor LlamaRotation::results() const {
    for (const Tensor* operand : {&input_tensor, &cos_cache, &sin_cache, &trans_mat}) {
        require_floats_of_rank("each operand", *operand, 4);
    }
    const Shape& shape = input_tensor.logical_shape();
    const Shape& angles = cos_cache.logical_shape();
    const Shape& tile = trans_mat.logical_shape();
    CARD_REQUIRES(angles == sin_cache.logical_shape(), "Cos and Sin dims must match, but are {} and {}", angles,
                  sin_cache.logical_shape());
    CARD_REQUIRES(
        angles[0] == 1 && angles[3] == shape[3] && (angles[1] == shape[1] || (angles[1] == 1 && !is_decode_mode)),
        "Cos dims must match input dims, but they are {} and {}", angles, shape);
    CARD_REQUIRES(matrix_count(tile) == 1 && tile[3] == kTileSide && tile[2] >= kTileSide,
                  "Transformation matrix must be [1, 1, 32, 32], on each core if it is sharded, but is {}", tile);
    CARD_REQUIRES(!is_decode_mode || shape[0] == 1, "in decode mode, seq_len (in dim 0) must be 1, but the input is {}",
                  shape);
    return make_output(kOp.name, input_tensor, {shape, input_tensor.dtype(), Layout::TILE}, memory_config);
}

Tensor LlamaRotation::plan(Planner& card) const {
    for (const Tensor* operand : {&input_tensor, &cos_cache, &sin_cache, &trans_mat}) {
        require_tilized("an operand", *operand);
        CARD_REQUIRES(operand->dtype() == DataType::BFLOAT16,
                      "All input tensors must have dtype = bfloat16, but {} is {}", operand->logical_shape(),
                      operand->dtype());
    }
    const uint32_t size = input_tensor.logical_shape()[3];
    const MemoryConfig memory = memory_config.value_or(input_tensor.memory_config());
    CARD_REQUIRES(size <= 256, "Head dim must be at most 256, but is {}", size);
    CARD_REQUIRES(size <= 128 || !has_wide_dst(compute_kernel_config),
                  "If head_dim is > 128, fp32_dest_acc_en must be False");
    CARD_REQUIRES(memory.memory_layout() == input_tensor.memory_config().memory_layout(),
                  "Input tensor and output tensor must have same memory layout, but are in {} and {}",
                  input_tensor.memory_config(), memory);
    Tensor output = results();
    (is_decode_mode ? plan_llama_decode : plan_llama_prefill)(card, *this);
    return output;
}

void LlamaRotation::run(const Run& run) const {
    const Scratch panel(constants::TILE_HW);
    run[trans_mat].read({0, 0, 0, kTileSide, kTileSide}, panel.data(), kTileSide);
    apply_rotation({run[input_tensor], run[cos_cache], run[sin_cache]}, run.result(),
                   is_decode_mode ? std::optional(0U) : std::nullopt,
                   [&](const Lane* from, Lane* to, uint32_t rows, uint32_t width) {
                       std::fill_n(to, rows * width, 0);
                       for (uint32_t col = 0; col < width; col += kTileSide) {
                           multiply_by_panel({from + col, width, to + col, width, rows, kTileSide}, panel.data());
                       }
                   });
}

}  // namespace tilework

namespace ttnn_builtin::experimental {

Tensor rotary_embedding(const Tensor& input, const Tensor& cos_cache, const Tensor& sin_cache,
                        std::optional<uint32_t> token_index, const OptionalMemoryConfig& memory_config,
                        const OptionalComputeConfig& compute_kernel_config) {
    return launch(
        tilework::HalvesRotation{input, cos_cache, sin_cache, token_index, memory_config, compute_kernel_config});
}

Tensor rotary_embedding_llama(const Tensor& input, const Tensor& cos_cache, const Tensor& sin_cache,
                              const Tensor& trans_mat, bool is_decode_mode, const OptionalMemoryConfig& memory_config,
                              const OptionalComputeConfig& compute_kernel_config) {
    return launch(tilework::LlamaRotation{input, cos_cache, sin_cache, trans_mat, is_decode_mode, memory_config,
                                          compute_kernel_config});
}

}  // namespace ttnn_builtin::experimental
