// What a card does to repeat a tensor: a program for each dimension, from the last.

#include <numeric>

#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/reshaping_ops.hpp"

namespace tilework {
namespace {

/// Whether each core repeats only what it has, along the one axis that is repeated.
bool repeats_within_shards(const Tensor& input, const Shape& counts, const MemoryConfig& memory) {
    const auto repeats = [](uint32_t count) { return count != 1; };
    const Shape& shape = input.logical_shape();
    if (!input.has_2d_shards() || !input.memory_config().is_l1() || !is_evenly_sharded(input) || shape.rank() < 2 ||
        std::ranges::count_if(counts, repeats) != 1 || (has_tiles(input) && !fills_its_tiles(shape)) ||
        (memory.has_2d_shards() && (memory.is_dram() || memory.memory_layout() != strategy_of(input)))) {
        return false;
    }
    const auto* axis = shape.begin() + (std::ranges::find_if(counts, repeats) - counts.begin());
    if (axis + 1 == shape.end()) {
        return has_tiles(input) || strategy_of(input) == TensorMemoryLayout::HEIGHT_SHARDED;
    }
    return shards_of(input).shape[0] % std::accumulate(axis, shape.end() - 1, uint64_t{1}, std::multiplies()) == 0;
}

/// Over the whole chip. Rows need shards of whole words that divide them, and else stay interleaved.
MemoryConfig spread_result(const Planner& card, const Tensor& input, const Shape& shape, const MemoryConfig& memory) {
    const TensorMemoryLayout kind = memory.memory_layout();
    const auto spread = [&](const Shape& padded, const ShardShape& unit) {
        return spread_shards(kind, card.grid(), orientation_of(input), padded, unit);
    };
    if (has_tiles(input)) {
        return memory.with_shard_spec(spread(tiled_shape(shape), kTileShards));
    }
    const uint32_t width = shape.from_end(1);
    const auto suits = [&](uint32_t cols) {
        return width % cols == 0 && cols * input.element_size() % kL1Alignment == 0;
    };
    ShardSpec shards = spread(shape, {1, 1});
    if (kind == TensorMemoryLayout::WIDTH_SHARDED) {
        while (shards.shape[1] < width && !suits(shards.shape[1])) {
            ++shards.shape[1];
        }
        shards.grid = num_cores_to_corerangeset(width / shards.shape[1], card.grid(),
                                                shards.orientation == ShardOrientation::ROW_MAJOR);
    } else if (!suits(shards.shape[1])) {
        shards = spread(shape, kTileShards);
    }
    return suits(shards.shape[1]) ? memory.with_shard_spec(shards) : interleaved_like(memory);
}

Tensor repeated_along(Planner& card, const Tensor& from, uint32_t axis, uint32_t count, const MemoryConfig& memory,
                      bool is_generated) {
    Shape shape = from.logical_shape();
    shape[axis] *= count;
    Tensor to = place(card, shape, from.dtype(), from.layout(), memory);
    const uint64_t page = round_up(aligned_page(card, to), page_alignment(card, from.memory_config()));
    // The newer program holds eight pages if they fit, but passes whole matrices on within L1 a tile at a time.
    uint64_t depth =
        has_tiles(from) && axis + 2 < shape.rank() && from.memory_config().is_l1() && memory.is_l1() ? 1 : 8;
    while (depth > 2 && !has_l1_for(card, depth * page)) {
        depth -= 2;
    }
    const CoreRangeSet cores = card.cores_for(to.tensor_spec().page_grid().pages());
    if (is_generated && (depth == 1 || has_l1_for(card, depth * page))) {
        moving_program(card, "RepeatCodegenDeviceOperation", cores, from, to, axis).buffer(depth * page);
        return to;
    }
    constexpr uint64_t kLongestPiece = 65536;
    const uint64_t piece =
        axis + 1 == shape.rank() ? bytes_per_page(from) : std::min(bytes_per_page(from), kLongestPiece);
    moving_program(card, "RepeatDeviceOperation", cores, from, to, axis)
        .buffer((has_tiles(from) || strategy_of(from) == TensorMemoryLayout::HEIGHT_SHARDED ? 1 : 2) * (piece + 128));
    return to;
}

}  // namespace

Tensor Repeat::plan(Planner& card) const {
    const Shape shape = result_shape();
    if (shape.volume() == 0 || shape.empty()) {
        return results();
    }
    const Shape times = counts.to_rank(shape.rank());
    Tensor tensor = seen_as(input, input.logical_shape().to_rank(shape.rank()));
    MemoryConfig memory = output_tensor ? output_tensor->memory_config()
                                        : memory_config.value_or(input.memory_config().with_shard_spec(std::nullopt));
    const bool in_shards = repeats_within_shards(tensor, times, memory);
    if (is_left_open(memory)) {
        const auto scaled = in_shards ? scaled_shards(tensor, shape) : std::nullopt;
        memory = scaled ? memory.with_shard_spec(scaled) : spread_result(card, input, shape, memory);
    }
    const bool repeats_tiles = times.from_end(1) != 1 || times.from_end(2) != 1;
    const bool has_usual_rank = shape.rank() >= 2 && shape.rank() <= 4;
    const bool goes_by_rows =
        has_tiles(input) && !fills_its_tiles(tensor.logical_shape()) && (repeats_tiles || !has_usual_rank);
    const bool is_generated =
        has_usual_rank && !(goes_by_rows && is_block_float(input.dtype())) &&
        (has_tiles(input) || !in_shards || strategy_of(input) == TensorMemoryLayout::HEIGHT_SHARDED);
    if (!in_shards && tensor.has_2d_shards() && (goes_by_rows || !has_tiles(input))) {
        tensor = to_memory_config(tensor, L1_MEMORY_CONFIG);
    }
    if (goes_by_rows) {
        tensor = is_generated ? untilize(tensor) : to_layout(tensor, Layout::ROW_MAJOR);
    }
    for (auto axis = static_cast<uint32_t>(shape.rank()); axis-- > 0;) {
        if (times[axis] != 1) {
            const bool is_last =
                std::all_of(times.begin(), times.begin() + axis, [](uint32_t count) { return count == 1; });
            const bool lands =
                is_last && !goes_by_rows && !output_tensor &&
                (has_tiles(input) || memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED || in_shards);
            const MemoryConfig meanwhile = output_tensor ? DRAM_MEMORY_CONFIG : interleaved_like(memory);
            tensor = repeated_along(card, tensor, axis, times[axis], lands ? memory : meanwhile, is_generated);
        }
    }
    tensor = to_layout(tensor, input.layout(), input.dtype());
    return output_tensor ? copy(tensor, *output_tensor) : to_memory_config(tensor, memory);
}

}  // namespace tilework
