// How a card takes products and finds the largest value's position.

#include <bit>
#include <cmath>
#include <numeric>

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/card_steps.hpp"
#include "tilework/ops/reduction/reduce.hpp"

namespace tilework {
namespace {

/// Multiplies the matrices along the first or the second of four dimensions.
Tensor multiply_matrices(Planner& card, const Tensor& input, uint32_t axis, const MemoryConfig& memory,
                         const OptionalTensor& supplied = std::nullopt) {
    const Tensor tiles = in_padded_tiles(input, input.memory_config());
    Shape shape = tiles.logical_shape();
    shape[axis] = 1;
    Tensor output = supplied ? *supplied : result_in(tiles, {shape, tiles.dtype(), Layout::TILE}, memory);
    const CoreRangeSet cores = card.cores_for(tiles_in_all(output));
    card.program("ProdNcDeviceOperation", cores)
        .tiles(4, tiles.dtype())
        .does({.matrix_tiles = div_up(tiles_in_all(tiles), cores.num_cores())})
        .keyed_by(tiles, output, axis);
    return output;
}

/// One core multiplies the tiles, and the host the values of the last.
Tensor multiply_everything(Planner& card, const Tensor& input, const Shape& shape, const MemoryConfig& memory) {
    CARD_REQUIRES(!input.has_2d_shards(), "Memory layout must be INTERLEAVED for a product of everything, but is {}",
                  input.memory_config());
    const Tensor tiles = in_padded_tiles(input, input.memory_config());
    const DataType wide = is_block_float(tiles.dtype()) ? DataType::FLOAT32 : tiles.dtype();
    const Tensor last = result_in(tiles, {{1, 1, 1, kTileSide * kTileSide}, wide, Layout::TILE}, memory);
    card.program("ProdAllDeviceOperation", card.cores_for(1))
        .tiles(2, tiles.dtype())
        .tiles(2, wide)
        .does({.matrix_tiles = tiles_in_all(tiles)})
        .keyed_by(tiles, last);
    return result_in(tiles, {shape, tiles.dtype(), Layout::TILE}, memory);
}

Tensor multiply_along(Planner& card, const Tensor& input, uint32_t axis, const MemoryConfig& memory) {
    const auto rank = static_cast<uint32_t>(input.logical_shape().rank());
    if (rank > 4) {
        SmallVector<int64_t> order(rank);
        std::iota(order.begin(), order.end(), 0);
        std::swap(order[axis], order[rank - 3]);
        const Tensor turned = axis == rank - 3 ? input : ttnn::permute(input, order, memory);
        Shape kept = turned.logical_shape();
        kept[-3] = 1;
        const Tensor products = ttnn::reshape(multiply_matrices(card, with_four_dims(turned), 1, memory), kept);
        return axis == rank - 3 ? products : ttnn::permute(products, order, memory);
    }
    const int64_t of_four = axis + 4 - rank;
    if (of_four < 2) {
        return multiply_matrices(card, with_four_dims(input), static_cast<uint32_t>(of_four), memory);
    }
    const Tensor turned = ttnn::permute(with_four_dims(input), {of_four, 0, 1, 5 - of_four}, memory);
    const Tensor products = multiply_matrices(card, turned, 0, memory);
    const Tensor row = ttnn::permute(products, {1, 2, 0, 3}, memory);
    return of_four == 2 ? row : ttnn::permute(row, {0, 1, 3, 2}, memory);
}

/// Cores search a part of each row, and the first one compares what they found.
void search_rows(Planner& card, const ArgMax& op) {
    const Tensor& input = op.input_tensor;
    const uint64_t width = input.logical_shape().from_end(1);
    const uint64_t size = input.element_size();
    const uint64_t rows = op.dim && !op.keepdim ? input.logical_shape().from_end(2) : 1;
    CARD_REQUIRES(rows > 1 || op.enable_secondary_dm != true,
                  "enable_secondary_dm needs at least two output rows, which keepdim and a missing dim rule out");
    const bool has_two_readers = rows > 1 && op.enable_secondary_dm != false;
    const uint64_t alignment = input.memory_config().is_dram() ? card.chip().dram_alignment : kL1Alignment;
    const uint64_t per_block = alignment / std::min<uint64_t>(size, 2);
    const uint64_t blocks = div_up(width, per_block);
    uint64_t wanted = blocks;
    if (op.sub_core_grids) {
        CARD_REQUIRES(op.sub_core_grids->ranges().size() <= 2,
                      "Multicore argmax only supports up to 2 core grid ranges, but got {}", *op.sub_core_grids);
        wanted = op.sub_core_grids->num_cores();
    } else if (has_two_readers) {
        const double balanced = std::ceil(std::sqrt(static_cast<double>(width * size) / 8));
        wanted = std::min(blocks, std::bit_ceil(static_cast<uint64_t>(balanced)));
    }
    const CoreRangeSet cores = card.cores_for(wanted, op.sub_core_grids);
    const uint64_t part = div_up(blocks, cores.num_cores()) * per_block;
    const uint64_t positions = round_up(rows * sizeof(uint32_t), 32U);
    card.program("ArgMaxDeviceOperation", cores)
        .buffer(round_up(part * size, 32U) * (has_two_readers ? 2 : 1))
        .buffer(positions * (cores.num_cores() + 1))
        .buffer(round_up(rows * size, 32U) * cores.num_cores())
        .does({.vector_tiles = div_up(rows_in_all(input) * part, kTileSide)});
}

Tensor search_matrices(Planner& card, const ArgMax& op, uint32_t axis, const MemoryConfig& memory) {
    const Tensor tiles = ttnn::to_layout(op.input_tensor, Layout::TILE);
    Shape kept = tiles.logical_shape();
    kept[axis] = 1;
    const Tensor positions = result_in(tiles, {kept, DataType::UINT32, Layout::TILE}, memory);
    const CoreRangeSet cores = card.cores_for(tiles_in_all(positions), op.sub_core_grids);
    card.program("ArgMaxNCDeviceOperation", cores)
        .tiles(2, tiles.dtype())
        .tiles(2, DataType::UINT32)
        .does({.vector_tiles = div_up(tiles_in_all(tiles), cores.num_cores())})
        .keyed_by(tiles, positions, axis, op.sub_core_grids);
    const Tensor rows = ttnn::to_layout(positions, Layout::ROW_MAJOR);
    return op.output_tensor ? *op.output_tensor
                            : ttnn::reshape(rows, reduced_shape(kept, Axes().set(axis), op.keepdim));
}

}  // namespace

Tensor Prod::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    const Axes axes = axes_of(kOp.name, dim, shape);
    const Shape reduced = reduced_shape(shape, axes, keepdim);
    if (shape.empty() || shape.volume() == 0) {
        return make_output(kOp.name, input_tensor, {reduced, input_tensor.dtype(), input_tensor.layout()},
                           memory_config, output_tensor);
    }
    const MemoryConfig memory = memory_config.value_or(input_tensor.memory_config());
    CARD_REQUIRES(is_floating_point(input_tensor.dtype()),
                  "unsupported data type for prod, expected BFLOAT16, FLOAT32 or BFLOAT8_B but got {}",
                  input_tensor.dtype());
    Tensor tensor = with_padding_filled(input_tensor);
    const std::vector<uint32_t> all = listed_axes(axes, shape);
    if (all.size() == shape.rank()) {
        const Tensor product = multiply_everything(card, tensor, reduced, memory);
        return output_tensor.value_or(product);
    }
    CARD_REQUIRES(tensor.dtype() != DataType::BFLOAT4_B, "ttnn.prod with a dim argument does not support bfloat4_b");
    if (!output_tensor) {
        return ttnn::reshape(multiply_along(card, tensor, all.front(), memory), reduced);
    }
    CARD_REQUIRES(shape.rank() == 4 && all.back() < 2,
                  "with an output tensor, the rank should be 4 and the dims 0 or 1, but dimension {} of {} is named",
                  all.back(), shape);
    for (const uint32_t axis : std::views::reverse(all)) {
        tensor = multiply_matrices(card, tensor, axis, memory, axis == all.front() ? output_tensor : std::nullopt);
    }
    return tensor;
}

Tensor ArgMax::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    const MemoryConfig memory = memory_config.value_or(input_tensor.memory_config());
    const uint32_t axis = axis_of(kOp.name, dim.value_or(-1), shape);
    const bool is_along_rows = input_tensor.layout() == Layout::ROW_MAJOR && axis + 1 >= shape.rank();
    CARD_REQUIRES(!enable_secondary_dm || is_along_rows,
                  "enable_secondary_dm applies only to ROW_MAJOR argmax over the last dim, or with no dim");
    if (shape.empty() || shape.volume() == 0) {
        return results();
    }
    for (const MemoryConfig& used :
         {input_tensor.memory_config(), output_tensor ? output_tensor->memory_config() : memory}) {
        CARD_REQUIRES(!used.has_2d_shards(),
                      "Only INTERLEAVED memory layout is supported for inputs and outputs, but one is in {}", used);
    }
    CARD_REQUIRES(!output_tensor || output_tensor->layout() == Layout::ROW_MAJOR,
                  "Output tensor must have ROW_MAJOR layout, but is tiled");
    if (is_along_rows) {
        Tensor positions = results();
        search_rows(card, *this);
        return positions;
    }
    CARD_REQUIRES(has_dtype(input_tensor, {DataType::BFLOAT16, DataType::FLOAT32}),
                  "Only BFLOAT16, FLOAT32 are supported for inputs with TILE layout, or along another dimension than "
                  "the last, but the input is {}",
                  input_tensor.dtype());
    CARD_REQUIRES(dim, "For inputs with TILE layout, dim parameter must be specified; or make the input row-major");
    if (axis + 2 < shape.rank()) {
        return search_matrices(card, *this, axis, memory);
    }
    const Tensor tiles = ttnn::to_layout(input_tensor, Layout::TILE);
    Tensor positions = results();
    card.program("ArgMaxDeviceOperation", card.cores_for(1))
        .tiles(1, tiles.dtype())
        .buffer(bytes_in_a_row(positions))
        .does({.vector_tiles = tiles_in_all(tiles) * kTileSide});
    return positions;
}

}  // namespace tilework
