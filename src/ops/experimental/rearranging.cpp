#include "tilework/ops/experimental/rearranging.hpp"

#include <numeric>

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/core/slice_programs.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/ops/movement/parts.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/operands.hpp"
#include "tilework/ops/reduction/reduction.hpp"

namespace tilework {
namespace {

const Shape& four_dimensions(const Tensor& tensor) {
    CARD_REQUIRES(tensor.logical_shape().rank() == 4, "needs four dimensions, but got {}", tensor.logical_shape());
    return tensor.logical_shape();
}

/// [B, S, heads * size], or any shape of that order, as [B, heads, S, size].
Tensor cut_into_heads(const Tensor& input, uint32_t batch, uint32_t heads) {
    const uint32_t width = input.logical_shape().from_end(1);
    CARD_REQUIRES(heads != 0 && batch != 0 && width % (heads * kTileSide) == 0,
                  "{} does not divide into {} heads of whole tiles", input.logical_shape(), heads);
    const Shape shape(std::array<uint64_t, 4>{batch, row_count(input) / batch, heads, width / heads});
    return ttnn::transpose(ttnn::reshape(input, shape), 1, 2);
}

Tensor written_to(const OptionalTensor& output, const Tensor& values) {
    return output ? ttnn::copy(values, *output) : values;
}

void require_movable_pages(const Tensor& input) {
    require_movable_tiles("the input", input);
    require_not_sharded("the input", input);
}

}  // namespace

Tensor BertHeads::compose() const {
    const Shape& shape = four_dimensions(input_tensor);
    CARD_REQUIRES(shape == Shape({shape[0], 16, 384, 64}) && shape[0] >= 7 && shape[0] <= 9,
                  "the input must be [7 to 9, 16, 384, 64], but is {}", shape);
    return written_to(output_tensor, ttnn::reshape(ttnn::transpose(input_tensor, 1, 2), Shape{shape[0], 1, 384, 1024}));
}

Tensor BertHeads::plan(Planner& card) const {
    require_interleaved_tiles("the input", input_tensor, {DataType::BFLOAT16, DataType::BFLOAT8_B});
    Tensor result = fused_results(card, *this, memory_config.value_or(input_tensor.memory_config()));
    card.program("ConcatenateHeadsDeviceOperation", CoreRange({0, 0}, {11, input_tensor.logical_shape()[0] - 1}))
        .only_moves()
        .tiles(64, input_tensor.dtype());
    return result;
}

Tensor JoinPairHeads::compose() const {
    const Shape& shape = four_dimensions(input_tensor);
    return written_to(output_tensor, ttnn::reshape(ttnn::permute(input_tensor, {1, 2, 0, 3}),
                                                   Shape{1, shape[1], shape[2], shape[0] * shape[3]}));
}

Tensor JoinPairHeads::plan(Planner& card) const {
    require_movable_tiles("the input", input_tensor);
    TILEWORK_REQUIRES(!input_tensor.is_sharded(), "a sharded input is not implemented");
    const uint64_t tiles = 2 * tiles_across(input_tensor) * input_tensor.logical_shape()[0];
    return plan_as_one(card, *this, "NLPConcatHeadsBoltzDeviceOperation", tiles * tile_bytes(input_tensor.dtype()),
                       memory_config.value_or(input_tensor.memory_config()));
}

std::tuple<Tensor, Tensor, Tensor> SplitPairHeads::compose() const {
    const Shape& shape = four_dimensions(input);
    CARD_REQUIRES(shape[0] == 1 && shape[1] == shape[2], "the input must be [1, S, S, width], but is {}", shape);
    const uint32_t count = heads + 2 * kv_heads;
    const Tensor all = cut_into_heads(input_kv ? ttnn::concat({input, *input_kv}, -1) : input, 1, count);
    const Tensors parts = ttnn::split(ttnn::reshape(all, Shape{count, shape[1], shape[2], all.logical_shape()[3]}),
                                      SmallVector<int64_t>{heads, kv_heads, kv_heads}, 0);
    return {parts[0], parts[1], parts[2]};
}

std::tuple<Tensor, Tensor, Tensor> SplitPairHeads::plan(Planner& card) const {
    require_movable_tiles("the input", input);
    TILEWORK_REQUIRES(!input.is_sharded(), "a sharded input is not implemented");
    return plan_as_one(card, *this, "NlpCreateHeadsBoltzDeviceOperation", 4UL * tile_bytes(input.dtype()),
                       memory_config.value_or(input.memory_config()));
}

TwoTensors SplitQueryHeads::compose() const {
    CARD_REQUIRES(four_dimensions(input)[1] == 1, "the input must be [B, 1, S, width], but is {}",
                  input.logical_shape());
    const Tensor heads = cut_into_heads(input, input.logical_shape()[0], num_heads);
    const int64_t size = heads.logical_shape()[3];
    CARD_REQUIRES(split_head_dim != 0 && split_head_dim < size && split_head_dim % kTileSide == 0,
                  "split_head_dim, {}, must be whole tiles inside a head of {}", split_head_dim, size);
    const Tensors parts = ttnn::split(heads, SmallVector<int64_t>{split_head_dim, size - split_head_dim}, 3);
    return {parts[0], parts[1]};
}

TwoTensors SplitQueryHeads::plan(Planner& card) const {
    require_movable_pages(input);
    const uint64_t tiles = std::max<uint64_t>(4, 2 * std::gcd(tiles_across(input) / num_heads, uint64_t{8}));
    return plan_as_one(card, *this, "NlpCreateHeadsDeviceOperation", tiles * tile_bytes(input.dtype()),
                       memory_config.value_or(input.memory_config()));
}

Tensor HuggingFaceRotation::compose() const {
    const Shape& shape = four_dimensions(input_tensor);
    const Shape& angles = four_dimensions(cos_cache);
    const Shape used = is_decode_mode ? Shape{1, shape[1], 1, shape[3]} : Shape{1, 1, shape[2], shape[3]};
    CARD_REQUIRES(angles == sin_cache.logical_shape() && angles[3] == shape[3] && shape[3] % 2 == 0 &&
                      std::ranges::equal(angles, used, std::greater_equal()),
                  "the caches, {} and {}, must be alike and hold {}", angles, sin_cache.logical_shape(), used);
    const Tensors halves = ttnn::chunk(ttnn::typecast(input_tensor, regrouping_dtype(input_tensor.dtype())), 2, -1);
    return map_values<4>(
        kOp.name,
        {input_tensor, ttnn::slice(cos_cache, {0, 0, 0, 0}, used), ttnn::concat({ttnn::neg(halves[1]), halves[0]}, -1),
         ttnn::slice(sin_cache, {0, 0, 0, 0}, used)},
        input_tensor.dtype(), std::nullopt, std::nullopt,
        [](double x, double cos, double turned, double sin) { return x * cos + turned * sin; });
}

Tensor HuggingFaceRotation::plan(Planner& card) const {
    const uint64_t across = tiles_across(input_tensor);
    for (const Tensor* operand : {&input_tensor, &cos_cache, &sin_cache}) {
        require_tilized("each operand", *operand);
        CARD_REQUIRES(!is_decode_mode || operand->memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                      "in decode mode each operand must be height-sharded, but one is in {}", operand->memory_config());
    }
    CARD_REQUIRES(across == 1 || across % 2 == 0, "the head size must be 32 or a multiple of 64, but the input is {}",
                  input_tensor.logical_shape());
    const uint64_t bytes = (6 * across + 1) * tile_bytes(input_tensor.dtype()) +
                           (4 * across + 2) * tile_bytes(cos_cache.dtype()) + kNarrowTileBytes;
    return plan_as_one(card, *this, "RotaryEmbeddingHfDeviceOperation", bytes,
                       memory_config.value_or(input_tensor.memory_config()));
}

TwoTensors IndexedCacheUpdate::results() const {
    for (const auto& [cache, input] :
         {std::pair(&cache_tensor1, &input_tensor1), std::pair(&cache_tensor2, &input_tensor2)}) {
        const Shape& rows = four_dimensions(*input);
        const Shape& pages = four_dimensions(*cache);
        CARD_REQUIRES(
            rows == Shape({1, pages[1], rows[2], pages[3]}) && rows[2] <= physical_update_idxs_tensor.logical_volume(),
            "the input {} must have the heads of the cache {}, and an index for each row", rows, pages);
    }
    return {cache_tensor1, cache_tensor2};
}

TwoTensors IndexedCacheUpdate::plan(Planner& card) const {
    for (const Tensor* operand : {&cache_tensor1, &input_tensor1, &cache_tensor2, &input_tensor2}) {
        require_interleaved_tiles("each cache and input", *operand, {DataType::BFLOAT16});
    }
    require_interleaved_rows("the indices", physical_update_idxs_tensor, {DataType::INT32});
    CARD_REQUIRES(physical_update_idxs_tensor.logical_volume() <= 256, "takes at most 256 indices");
    return plan_as_one(card, *this, "IndexedFusedUpdateCacheDeviceOperation",
                       2 * kNarrowTileBytes + aligned_row_bytes(card, physical_update_idxs_tensor));
}

void IndexedCacheUpdate::run(const Run& run) const {
    const std::vector<double> indices = read_numbers(run[physical_update_idxs_tensor]);
    for (const size_t place : {0, 1}) {
        const Pages& from = run[place == 0 ? input_tensor1 : input_tensor2];
        const Pages& cache = run.result(place);
        const uint32_t heads = cache.shape()[1];
        const Scratch lanes(from.width());
        for (uint32_t row = 0; row < from.height(); ++row) {
            const auto index = static_cast<int64_t>(indices[row]);
            for (uint32_t head = 0; head < heads && index >= 0 && index < int64_t{cache.shape()[0]} * cache.height();
                 ++head) {
                from.read({head, row, 0, 1, from.width()}, lanes.data(), from.width());
                cache.write({static_cast<uint64_t>(index / cache.height() * heads + head),
                             static_cast<uint32_t>(index % cache.height()), 0, 1, from.width()},
                            lanes.data(), from.width());
            }
        }
    }
}

Tensor PaddedSlice::compose() const {
    four_dimensions(input);
    const auto& shards = memory_config.shard_spec();
    const bool by_height = memory_config.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED;
    CARD_REQUIRES(shards && (by_height || memory_config.memory_layout() == TensorMemoryLayout::BLOCK_SHARDED),
                  "the result must be in given shards by height or by blocks, but {} was asked for", memory_config);
    const Tensor part = ttnn::slice(ttnn::to_layout(input, Layout::ROW_MAJOR), start, end);
    const uint32_t channels = part.logical_shape()[3];
    const uint32_t width = by_height ? shards.value().shape[1] : channels;
    CARD_REQUIRES(width >= channels, "shards of {} columns cannot hold {}", width, channels);
    const Tensor matrix = ttnn::reshape(part, Shape(std::array<uint64_t, 4>{1, 1, row_count(part), channels}));
    const Tensor widened = ttnn::pad(matrix, {{0, width - channels}}, 0);
    return output ? ttnn::copy(widened, *output) : ttnn::clone(widened);
}

Tensor PaddedSlice::plan(Planner& card) const {
    require_not_sharded("the input", input);
    const uint64_t tiles = input.layout() == Layout::TILE ? 4 * tiles_across(input) : 0;
    Tensor shards = fused_results(card, *this, memory_config);
    add_padded_slice(card, input, row_count(shards), shards).tiles(tiles, input.dtype());
    return shards;
}

Tensors SplitSum::compose() const {
    const Shape& shape = input.logical_shape();
    const uint32_t axis = axis_of(name(), dim, shape);
    CARD_REQUIRES(axis + 2 < shape.rank(), "dim must be a batch dimension of {}, but is {}", shape, dim);
    CARD_REQUIRES(width != 0 && width % kTileSide == 0 && (is_in_two ? width < shape[-1] : shape[-1] % width == 0),
                  "{} cannot be cut at {}", shape, width);
    const Tensor total = ttnn::clone(ttnn::sum(input, dim, true, std::nullopt, compute_kernel_config));
    return is_in_two ? ttnn::split(total, SmallVector<int64_t>{width, shape[-1] - width}, -1)
                     : ttnn::split(total, width, -1);
}

Tensors SplitSum::plan(Planner& card) const {
    require_interleaved_tiles(
        "the input", input,
        {DataType::BFLOAT16, DataType::BFLOAT8_B, is_in_two ? DataType::FLOAT32 : DataType::BFLOAT16});
    const uint64_t tiles = 2 * std::gcd(uint64_t{input.logical_shape()[dim]}, uint64_t{8}) + 2;
    return plan_as_one(card, *this, "FastReduceNCDeviceOperation", tiles * tile_bytes(input.dtype()) + kNarrowTileBytes,
                       memory_config);
}

Tensor TilizeIntoShards::compose() const { return ttnn::clone(ttnn::to_layout(input_tensor, Layout::TILE)); }

Tensor TilizeIntoShards::plan(Planner& card) const {
    require_interleaved_rows("the input", input_tensor, {DataType::BFLOAT16});
    CARD_REQUIRES(output_memory_config.is_sharded(), "requires sharded output, but {} was asked for",
                  output_memory_config);
    Tensor result = fused_results(card, *this, output_memory_config);
    card.program("DeepseekMoEPostCombineTilizeDeviceOperation", card.all_cores())
        .buffer(needed(result.tensor_spec().sharding(), "shards").page_rows * kNarrowTileBytes);
    return result;
}

}  // namespace tilework
