// What a card does to choose among scores. It sorts whole tiles, with a tile of positions beside each of values.

#include <bit>

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/transformer/card.hpp"
#include "tilework/ops/transformer/choice.hpp"

namespace tilework {
namespace {

constexpr uint32_t kNarrowestRanked = 64;
constexpr uint64_t kSortingPasses = 8;  // of the SFPU, for each tile

/// The same tiles under another shape.
Tensor seen_as(const Tensor& tensor, const Shape& shape) {
    return {TensorSpec(shape, tensor.tensor_spec().tensor_layout()), tensor.storage()};
}

Shape with_width(Shape shape, uint32_t width) {
    shape[-1] = width;
    return shape;
}

bool splits_rows(uint32_t width, uint64_t tile_rows, uint32_t k) {
    return k <= 64 && std::has_single_bit(width) && width < 65535 && width >= (tile_rows <= 2 ? 1024 : 8192);
}

/// How many cores sort a part of each row, before one more merges their best. 0 if the grid has no room.
uint64_t cores_across_a_row(uint64_t across, uint64_t kept, const CoreCoord& grid) {
    uint64_t best = 0;
    const auto cost = [&](uint64_t cores) { return 7 * across / cores + 2 * cores * kept; };
    // They are a rectangle that leaves a column and two rows free.
    const uint64_t most = grid.x >= 2 && grid.y >= 3 ? std::bit_floor(grid.x - 1) * std::bit_floor(grid.y - 2) : 0;
    for (uint64_t cores = std::min(most, across / 2); cores > 1; cores /= 2) {
        best = best == 0 || cost(cores) < cost(best) ? cores : best;
    }
    return best;
}

/// Blackhole has a way of its own for long rows and for many results.
bool takes_long_route(const Planner& card, const TopK& call, const Tensor& rows) {
    const uint32_t width = rows.padded_shape()[-1];
    const bool is_plain = call.largest && !call.stable && !call.indices_tensor && !call.output_tensor &&
                          !call.sub_core_grids && rows.dtype() == DataType::BFLOAT16 && !rows.has_2d_shards();
    return card.is_blackhole() && is_plain && call.k <= 2048 && round_up(call.k, 16U) <= rows.logical_shape()[-1] &&
           rows.logical_shape()[-1] <= 1 << 19 && (call.k > 64 || (width >= 4096 && !splits_rows(width, 3, call.k)));
}

Tensors plan_long_route(Planner& card, const TopK& call, const Tensor& rows) {
    const Shape& shape = rows.logical_shape();
    const Shape kept = with_width(shape, round_up(call.k, 16U));
    const MemoryConfig& memory = rows.memory_config();
    const uint64_t count = matrix_count(shape) * shape.from_end(2);
    const Tensor in_rows = card.allocate({shape, {DataType::BFLOAT16, Layout::ROW_MAJOR, memory}});
    card.program("TopkRoutePrepDeviceOperation", card.cores_for(tile_rows_in(rows) * div_up(tiles_across(rows), 8)))
        .tiles(4 * std::min<uint64_t>(tiles_across(rows), 8), DataType::BFLOAT16);
    const Tensor positions = card.allocate({kept, {DataType::UINT32, Layout::ROW_MAJOR, memory}});
    card.program("TopkLargeIndicesDeviceOperation", card.cores_for(count))
        .buffer(uint64_t{16} * std::max(std::bit_ceil(call.k), 512U))
        .does({.vector_tiles =
                   div_up(count, card.chip().cores()) * div_up(shape[-1], constants::TILE_HW) * kSortingPasses});
    Tensors made{card.allocate({kept, {DataType::BFLOAT16, Layout::TILE, memory}}),
                 card.allocate({kept, {call.index_dtype(), Layout::TILE, memory}})};
    card.program("TopkRouteFinishDeviceOperation", card.cores_for(2 * tile_rows_in(made[0]) * tiles_across(made[0])))
        .tiles(6, DataType::BFLOAT16)
        .tiles(1, call.index_dtype());
    return made;
}

/// Gives whole tiles of the best values and positions of each row of `input`.
Tensors plan_sorting(Planner& card, const TopK& call, const Tensor& input, const MemoryConfig& memory) {
    const float worst = (call.largest ? -1.0F : 1.0F) * std::numeric_limits<float>::infinity();
    Tensor rows = input;
    if (const uint32_t width = rows.logical_shape()[-1]; width < kNarrowestRanked) {
        rows = ttnn::pad(rows, {{0, 0}, {0, 0}, {0, 0}, {0, kNarrowestRanked - width}}, worst);
    }
    if (rows.logical_shape() != rows.padded_shape()) {
        rows = ttnn::fill_implicit_tile_padding(rows, worst);
    }
    CARD_REQUIRES(!memory.has_2d_shards(), "Sharded implementation not supported yet, but the results would be in {}",
                  memory);
    const CoreRangeSet among = call.sub_core_grids.value_or(card.all_cores());
    const CoreRangeSet by_rows = card.cores_for(tile_rows_in(rows), among);
    const uint64_t across = tiles_across(rows);
    const uint32_t kept = div_up(call.k, kTileSide);
    uint64_t parts = 0;
    if (splits_rows(rows.padded_shape()[-1], tile_rows_in(rows), call.k)) {
        CARD_REQUIRES(among.ranges().size() == 1, "Only one core range is supported right now, got {}",
                      among.ranges().size());
        parts = cores_across_a_row(across, kept, among.bounding_box().grid_size());
    }

    const Shape shape = with_width(rows.logical_shape(), kept * kTileSide);
    Tensors made = call.output_tensor ? listed(*call.output_tensor)
                                      : Tensors{card.allocate({shape, {rows.dtype(), Layout::TILE, memory}}),
                                                card.allocate({shape, {call.index_dtype(), Layout::TILE, memory}})};
    const uint64_t index = tile_bytes(call.index_dtype());
    const uint64_t stored = tile_bytes(rows.dtype()) + index;
    const uint64_t sorted = tile_bytes(regrouping_dtype(rows.dtype())) + index;
    if (parts != 0) {
        const uint64_t merged = parts * kept;
        card.program("TopKDeviceOperation", card.cores_for(parts + 1, among))
            .buffer(6 * stored + (merged + std::max(merged, across / parts)) * sorted)
            .does({.vector_tiles = tile_rows_in(rows) * (across / parts + merged) * kSortingPasses});
        return made;
    }
    const auto bytes_for = [=](uint64_t k) { return (2 + div_up(k, kTileSide)) * (stored + 2 * sorted); };
    card.program("TopKDeviceOperation", by_rows)
        .buffer(bytes_for(call.k))
        .does({.vector_tiles = div_up(tile_rows_in(rows), by_rows.num_cores()) * across * kept * kSortingPasses})
        .shrinks_with({"k", call.k, bytes_for});
    return made;
}

}  // namespace

Tensors TopK::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    const uint32_t axis = axis_of(kOp.name, dim, shape);
    const bool is_last = axis + 1 >= shape.rank();
    CARD_REQUIRES(is_last || !indices_tensor,
                  "Indices tensor is only supported for a reduction on the last dimension, but dim is {} of {}", dim,
                  shape);
    if (shape.empty() || shape.volume() == 0 || k == 0) {
        return results();
    }
    require_movable_tiles("the input", input_tensor);
    if (indices_tensor) {
        require_tilized("indices_tensor", *indices_tensor);
    }
    for (const Tensor& supplied : output_tensor ? listed(*output_tensor) : Tensors()) {
        require_tilized("an output tensor", supplied);
    }
    const MemoryConfig memory = memory_config.value_or(input_tensor.memory_config());
    const Tensor turned =
        is_last ? input_tensor : ttnn::transpose(input_tensor, axis, -1, input_tensor.memory_config());
    const Shape& along = turned.logical_shape();
    const uint32_t inner = along.from_end(3);
    const Tensor rows =
        seen_as(turned, {static_cast<uint32_t>(matrix_count(along) / inner), inner, along.from_end(2), along[-1]});
    const bool is_long = is_last && !memory.has_2d_shards() && takes_long_route(card, *this, rows);
    Tensors made = is_long ? plan_long_route(card, *this, rows) : plan_sorting(card, *this, rows, memory);
    if (output_tensor) {
        return made;
    }
    for (Tensor& result : made) {
        if (result.logical_shape()[-1] != k && (!is_last || shape.rank() != 4)) {
            result = ttnn::slice(result, {0, 0, 0, 0}, with_width(result.logical_shape(), k), {}, memory);
        }
        result = seen_as(result, with_width(along, k));
        if (!is_last) {
            result = ttnn::transpose(result, axis, -1, turned.memory_config());
        } else if (result.memory_config() != memory) {
            result = ttnn::to_memory_config(result, memory);
        }
    }
    return made;
}

Tensor Moe::plan(Planner& card) const {
    const uint64_t across = tiles_across(input_tensor);
    const uint64_t down = tile_rows_in(input_tensor);
    require_tilized("the input", input_tensor);
    require_tilized("the expert mask", expert_mask_tensor);
    require_tilized("the topk mask", topk_mask_tensor);
    CARD_REQUIRES(across >= 2 && std::has_single_bit(across),
                  "Input shape inner dim {} must be a power of 2 from 64 on, pad with -infinity if necessary",
                  input_tensor.logical_shape()[3]);
    CARD_REQUIRES(!memory_config || !memory_config->has_2d_shards(), "Sharded implementation not supported yet");
    Tensor output = results();
    card.program("MoeDeviceOperation", card.cores_for(1))
        .tiles(6 + 3 * down, input_tensor.dtype())
        .tiles(across, expert_mask_tensor.dtype())
        .tiles(1, topk_mask_tensor.dtype())
        .tiles(5 + 2 * (across + down), DataType::BFLOAT16)
        .does({.vector_tiles = down * across * kSortingPasses});
    return output;
}

Tensor Sampling::plan(Planner& card) const {
    const Tensor& values = input_values_tensor;
    const Shape& shape = values.logical_shape();
    CARD_REQUIRES(values.dtype() == DataType::BFLOAT16, "Only BFLOAT16 is supported for inputs, but they are {}",
                  values.dtype());
    require_tilized("the values", values);
    require_not_sharded("the values", values);
    CARD_REQUIRES(shape[3] >= kTileSide && std::has_single_bit(shape[3]),
                  "Input inner dim ({}) must yield a power-of-2 number of tiles", shape[3]);
    require_index_rows("the indices", input_indices_tensor);
    require_not_sharded("the indices", input_indices_tensor);
    require_index_rows("k", k);
    require_index_rows("p", p, {DataType::BFLOAT16});
    require_index_rows("temp", temp, {DataType::BFLOAT16});
    CARD_REQUIRES(!sub_core_grids || sub_core_grids->num_cores() >= shape[2],
                  "Subcore grid expects a core for each of {} users", shape[2]);
    Tensor output = results();
    require_not_sharded("the output", output);
    const uint64_t across = tiles_across(values);
    card.program("SamplingDeviceOperation", card.cores_for(shape[2], sub_core_grids))
        .tiles(23 + 2 * across, DataType::BFLOAT16)
        .tiles(across, DataType::UINT32)
        .buffer(128 + uint64_t{8} * shape[2])
        .does({.vector_tiles = across * kSortingPasses});
    return output;
}

}  // namespace tilework
