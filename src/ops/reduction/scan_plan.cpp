// How a card keeps running totals and sorts.

#include <bit>
#include <cmath>
#include <numeric>

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/reduction/card_steps.hpp"
#include "tilework/ops/reduction/scan.hpp"

namespace tilework {
namespace {

/// `length` is how many tiles each total goes through.
Tensor accumulate_tiles(Planner& card, const RunningTotal& op, const Tensor& input, uint64_t length, uint64_t totals) {
    const DataType dtype = input.dtype();
    Tensor output = result_in(input, {input.logical_shape(), dtype, Layout::TILE},
                              op.memory_config.value_or(input.memory_config()));
    const CoreRangeSet cores = card.cores_for(tiles_in_all(input) / length);
    card.program("AccumulationDeviceOperation", cores)
        .buffer(8UL * tile_bytes(dtype) + totals * tile_bytes(is_floating_point(dtype) ? DataType::FLOAT32 : dtype))
        .does({.vector_tiles = div_up(tiles_in_all(input), cores.num_cores())});
    return output;
}

/// Rows are padded to a power of two, and row-major tensors to a whole number of tiles' rows.
Tensor padded_for_sorting(const Tensor& lines) {
    const Shape& shape = lines.logical_shape();
    const bool is_tiled = lines.layout() == Layout::TILE;
    const uint32_t width = std::max(std::bit_ceil(shape[-1]), 2 * kTileSide);
    const auto unit = static_cast<uint32_t>(kTileSide / std::gcd(uint64_t{kTileSide}, matrix_count(shape)));
    const uint32_t height = is_tiled ? shape[-2] : round_up(shape[-2], unit);
    Tensor filled = with_padding_filled(lines);
    if (width == lines.padded_shape()[-1] && height == shape[-2]) {
        return filled;
    }
    return ttnn::pad(filled, {{0, 0}, {0, 0}, {0, height - shape[-2]}, {0, width - shape[-1]}}, 0);
}

/// A core sorts a row of tiles if it can hold it. Else the cores share it, in their L1 or else through memory.
void add_sorting_program(Planner& card, const Sort& op, const Tensor& rows, DataType index) {
    const bool is_tiled = rows.layout() == Layout::TILE;
    const bool is_widened = rows.dtype() == DataType::UINT16;
    const uint64_t pair = uint64_t{tile_bytes(is_widened ? DataType::FLOAT32 : rows.dtype())} + tile_bytes(index);
    const uint64_t width = tiles_in_a_row(rows);
    const uint64_t height = is_tiled ? rows_of_tiles(rows) : rows_in_all(rows) / kTileSide;
    const uint64_t all = card.all_cores().num_cores();
    const uint64_t share = std::clamp<uint64_t>(width / all, 2, 128);
    uint64_t units = all;
    uint64_t bytes = (is_tiled ? 12 : 20) * pair;
    if (width <= (is_widened && !is_tiled ? 32 : 64)) {
        units = height;
        bytes = (is_tiled ? 6 + width : 4 * width) * pair + (is_widened ? 5120 : 1024);
    } else if (!is_widened && width <= share * all) {
        units = width / share;
        bytes = (is_tiled ? 8 + share : 5 + 4 * share) * pair + 6144;
    }
    const CoreRangeSet cores = card.cores_for(units);
    const uint64_t stages = std::bit_width(width);
    card.program("SortDeviceOperation", cores)
        .buffer(bytes)
        .does({.vector_tiles = div_up(height * width, cores.num_cores()) * stages * (stages + 1) / 2})
        .keyed_by(rows, index, op.descending, op.stable, op.memory_config);
}

}  // namespace

Tensor RunningTotal::plan(Planner& card) const {
    const Shape& shape = input.logical_shape();
    if (shape.empty() || shape.volume() == 0) {
        return results();
    }
    CARD_REQUIRES(input.layout() == Layout::TILE, "The provided input tensor has a non-tile layout: {}",
                  input.layout());
    CARD_REQUIRES(!input.has_2d_shards(),
                  "accumulation operations do not support sharded input tensors, but it is in {}",
                  input.memory_config());
    const uint32_t axis = axis_of(name(), dim, shape);
    const auto from_end = static_cast<uint32_t>(shape.rank() - axis);
    const DataType total = result_dtype(dtype, out, input.dtype());
    const bool is_compensated = total == DataType::FLOAT32 && !multiplies && !disable_compensated_sum;
    const uint64_t totals = is_compensated ? 2 : 1;
    Tensor tensor = total == input.dtype() ? input : ttnn::typecast(input, total);
    if (from_end <= 2 && !multiplies && !reverse_order && total == DataType::BFLOAT16) {
        tensor = accumulate_tiles(card, *this, tensor, div_up(shape[axis], kTileSide), 0);
    } else if (from_end >= 4) {
        tensor = accumulate_tiles(card, *this, tensor, shape[axis], totals);
    } else {
        // Whole tiles are added, so the dimension goes first, and a side of 1 takes a tile's room.
        tensor = shape.rank() < 4 ? with_four_dims(tensor) : tensor;
        SmallVector<int64_t> order(tensor.logical_shape().rank());
        std::iota(order.begin(), order.end(), 0);
        std::swap(order[0], order[order.size() - from_end]);
        tensor = ttnn::permute(tensor, order, tensor.memory_config());
        tensor = accumulate_tiles(card, *this, tensor, shape[axis], totals);
        tensor = ttnn::reshape(ttnn::permute(tensor, order, tensor.memory_config()), shape);
    }
    return out.value_or(tensor);
}

Tensor MovingAverage::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    CARD_REQUIRES(input_tensor.dtype() == DataType::BFLOAT16, "Input tensor must be BFLOAT16, got: {}",
                  input_tensor.dtype());
    require_tiled(kOp.name, input_tensor);
    require_tiled(kOp.name, out.value_or(input_tensor));
    CARD_REQUIRES(shape.rank() == 4 && shape[0] == 1, "EMA input must be 4D [1, B, C, T], but is {}", shape);
    CARD_REQUIRES(!std::isnan(alpha), "EMA alpha must be a valid number, got NaN");
    Tensor output = results();
    Cores among;
    if (core_grid && core_grid->x * core_grid->y != 0) {
        among = CoreRange({0, 0}, {core_grid->x - 1, core_grid->y - 1});
    }
    const CoreRangeSet cores = card.cores_for(rows_of_tiles(input_tensor), among);
    card.program("EmaDeviceOperation", cores)
        .tiles(5, DataType::BFLOAT16)
        .does({.vector_tiles = div_up(tiles_in_all(input_tensor), cores.num_cores())});
    return output;
}

Tensors Sort::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    if (length() == 1 || shape.volume() == 0) {
        if (!out && !input_tensor.has_2d_shards() && shape.volume() != 0) {
            card.program("CloneOperation", card.all_cores()).buffer(2 * aligned_page_bytes(card, input_tensor));
        }
        return results();
    }
    const uint32_t axis = axis_of(kOp.name, dim, shape);
    const auto last = static_cast<uint32_t>(shape.rank() - 1);
    const MemoryConfig memory =
        out ? std::get<0>(*out).memory_config() : memory_config.value_or(input_tensor.memory_config());
    const MemoryConfig working = memory.has_2d_shards() ? DRAM_MEMORY_CONFIG : memory;

    Tensor rows =
        input_tensor.has_2d_shards() ? ttnn::to_memory_config(input_tensor, DRAM_MEMORY_CONFIG) : input_tensor;
    rows = with_axes_swapped(rows, axis, last, rows.memory_config());
    const Shape turned = rows.logical_shape();
    rows = with_four_dims(rows);
    const Shape unpadded = rows.logical_shape();
    rows = padded_for_sorting(rows);
    const DataType index = out ? std::get<1>(*out).dtype() : index_dtype();
    Tensors sorted{result_in(rows, {rows.logical_shape(), rows.dtype(), rows.layout()}, working),
                   result_in(rows, {rows.logical_shape(), index, rows.layout()}, working)};
    add_sorting_program(card, *this, rows, index);
    if (out) {
        return {std::get<0>(*out), std::get<1>(*out)};
    }
    for (Tensor& result : sorted) {
        result = ttnn::reshape(cut_to(result, unpadded, working), turned);
        result = with_axes_swapped(result, axis, last, input_tensor.memory_config());
        result = memory.has_2d_shards() ? ttnn::to_memory_config(result, memory) : result;
    }
    return sorted;
}

}  // namespace tilework
