// How a card moves values by index. Its programs work along rows, so it turns any other dimension into the last.

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/indexed.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/card_steps.hpp"

namespace tilework {
namespace {

// Rows of more tiles than this are shared among the cores.
constexpr uint64_t kWidestForOneCore = 60;

void add_gathering_program(Planner& card, const Gather& op, const Tensor& input, const Tensor& index,
                           const Tensor& output) {
    const uint64_t width = tiles_in_a_row(input);
    const uint64_t picked = tiles_in_a_row(index);
    const bool is_tiled = input.layout() == Layout::TILE;
    const bool is_generated = is_tiled && input.dtype() == DataType::BFLOAT16 && !input.has_2d_shards() &&
                              !index.has_2d_shards() && !output.has_2d_shards();
    const bool is_shared = picked > kWidestForOneCore || (is_tiled && width > kWidestForOneCore);
    const uint64_t rows = is_tiled ? rows_of_tiles(index) : rows_in_all(index);
    const CoreRangeSet cores = card.cores_for(is_shared || is_generated ? rows * picked : rows, op.sub_core_grids);
    CardProgram& program = card.program(is_generated ? "GatherCodegenDeviceOperation" : "GatherDeviceOperation", cores);
    program.does({.vector_tiles = div_up(index.logical_volume(), uint64_t{kTileSide} * cores.num_cores())});
    if (!is_tiled) {
        program.buffer(bytes_in_a_row(input) * (is_shared ? 2 : 1) +
                       div_up(bytes_in_a_row(index) + bytes_in_a_row(output), is_shared ? cores.num_cores() : 1));
        return;
    }
    uint64_t held = is_shared ? 3 : width + 1;
    if (is_generated) {
        // It holds a whole row of tiles, or else equal parts of it.
        const uint64_t free = card.free_l1();
        const uint64_t room = (free - std::min<uint64_t>(free, tile_bytes(index.dtype()))) / tile_bytes(input.dtype());
        held = width + std::max<uint64_t>(picked, 4);
        held = held <= room ? held : div_up(width, div_up(width, std::max<uint64_t>(room, 3) - 1)) + 1;
    }
    program.tiles(held, input.dtype()).tiles(1, index.dtype());
}

Tensor gather_on_card(Planner& card, const Gather& op, const Tensor& input, const Tensor& index,
                      const MemoryConfig& memory) {
    const uint32_t axis = axis_of(Gather::kOp.name, op.dim, input.logical_shape());
    const auto last = static_cast<uint32_t>(input.logical_shape().rank() - 1);
    Tensor positions = with_axes_swapped(index, axis, last, index.memory_config());
    const Shape turned = positions.logical_shape();
    positions = with_padding_filled(with_four_dims(positions));
    Tensor rows = with_axes_swapped(input, axis, last, input.memory_config());
    Shape needed = turned;
    needed[-1] = rows.logical_shape()[-1];
    rows = with_padding_filled(with_four_dims(cut_to(rows, needed, input.memory_config())));
    const Tensor output =
        op.out ? *op.out : result_in(rows, {positions.logical_shape(), input.dtype(), input.layout()}, memory);
    add_gathering_program(card, op, rows, positions, output);
    return op.out ? output : with_axes_swapped(ttnn::reshape(output, turned), axis, last, index.memory_config());
}

/// Row-major in any case. Rows go through L1 in pieces that take a sixteenth of what is free.
Tensor scatter_on_card(Planner& card, const Scatter& op) {
    const Shape& shape = op.input.logical_shape();
    for (const Tensor& operand : {op.input, op.index, op.src}) {
        CARD_REQUIRES(!operand.has_2d_shards(), "Sharded tensors are not supported, but this {} is in {}",
                      operand.logical_shape(), operand.memory_config());
    }
    if (shape.empty() || shape.volume() == 0 || op.index.logical_volume() == 0) {
        return op.results();
    }
    const uint32_t axis = axis_of(Scatter::kOp.name, op.dim, shape);
    const auto last = static_cast<uint32_t>(shape.rank() - 1);
    const auto in_rows = [&](const Tensor& operand) {
        return with_axes_swapped(ttnn::to_layout(operand, Layout::ROW_MAJOR), axis, last, operand.memory_config());
    };
    const Tensor rows = in_rows(op.input);
    const Tensor positions = in_rows(op.index);
    const Tensor values = in_rows(cut_to(op.src, op.index.logical_shape()));
    const MemoryConfig memory = op.memory_config.value_or(op.input.memory_config());
    Tensor output = result_in(rows, {rows.logical_shape(), rows.dtype(), Layout::ROW_MAJOR}, memory);

    const uint64_t longest = round_up(std::max<uint64_t>(card.free_l1() / 16 * 9 / 10, 64) - 32, 32U);
    const auto piece = [&](const Tensor& of, uint64_t size) {
        return round_up(std::min<uint64_t>(of.logical_shape()[-1], longest) * size, 32U);
    };
    const bool is_widened = op.reduce && rows.dtype() == DataType::BFLOAT16;
    const CoreRangeSet cores = card.cores_for(rows_in_all(rows), op.sub_core_grids);
    card.program("ScatterDeviceOperation", cores)
        .buffer(2 * piece(rows, rows.element_size()) + piece(positions, positions.element_size()) +
                piece(values, values.element_size()) + (is_widened ? piece(rows, sizeof(float)) : 0))
        .does({.vector_tiles = div_up(rows.logical_volume(), uint64_t{kTileSide} * cores.num_cores())});
    output = with_axes_swapped(output, axis, last, memory);
    return ttnn::to_layout(output, op.input.layout());
}

}  // namespace

Tensor Gather::plan(Planner& card) const {
    if (index.logical_shape().empty() || index.logical_volume() == 0) {
        return results();
    }
    CARD_REQUIRES(has_dtype(index, {DataType::UINT32, DataType::UINT16}),
                  "Index tensor must be of type UINT32 or UINT16, but is {}; typecast it first", index.dtype());
    CARD_REQUIRES(input.layout() == index.layout(),
                  "Input tensor and index tensor must have the same layout, but have {} and {}", input.layout(),
                  index.layout());
    CARD_REQUIRES(!sparse_grad, "Sparse gradient is not supported");
    const MemoryConfig memory = memory_config.value_or(input.memory_config());
    const auto has_ragged_shards = [](const Tensor& tensor) {
        return tensor.has_2d_shards() && tensor.memory_config().memory_layout() != TensorMemoryLayout::HEIGHT_SHARDED &&
               tensor.layout() == Layout::ROW_MAJOR && tensor.logical_shape()[-1] % kTileSide != 0;
    };
    if (out || (!has_ragged_shards(input) && !has_ragged_shards(index))) {
        return gather_on_card(card, *this, input, index, memory);
    }
    const auto in_tiles = [](const Tensor& tensor) {
        return ttnn::to_layout(ttnn::to_memory_config(tensor, L1_MEMORY_CONFIG), Layout::TILE);
    };
    const Tensor values = in_tiles(input);
    const Tensor tiles = gather_on_card(card, *this, values, in_tiles(index), L1_MEMORY_CONFIG);
    return ttnn::to_memory_config(ttnn::to_layout(tiles, Layout::ROW_MAJOR), memory);
}

Tensor Scatter::plan(Planner& card) const {
    constexpr uint32_t kLongestInt32Line = 256;
    for (const Tensor& operand : {input, index, src}) {
        const Shape& shape = operand.logical_shape();
        if (operand.layout() == Layout::TILE && !shape.empty()) {
            CARD_REQUIRES(operand.dtype() != DataType::FLOAT32,
                          "Scatter doesn't work for fp32 tiled tensors, such as this {}; make it row-major", shape);
            CARD_REQUIRES(!has_dtype(operand, {DataType::INT32, DataType::UINT32}) || shape[dim] <= kLongestInt32Line,
                          "Scatter doesn't work for int32 tensors that have scatter row longer than {} elements in "
                          "tiles, such as this {}; make it row-major",
                          kLongestInt32Line, shape);
        }
    }
    return scatter_on_card(card, *this);
}

Tensor TosaScatter::plan(Planner& card) const {
    return scatter_on_card(card, {input, 1, over_channels(index, input.logical_shape()), src, memory_config});
}

Tensor IndexFill::plan(Planner& card) const {
    CARD_REQUIRES(input.layout() == Layout::ROW_MAJOR, "Only supporting row major layout, but the input is tiled");
    CARD_REQUIRES(index.logical_shape().rank() == 1 && index.dtype() == DataType::UINT32,
                  "Index tensor must be 1D and have UINT32 dtype, but is {} of {}", index.logical_shape(),
                  index.dtype());
    CARD_REQUIRES(dim >= 0, "Invalid dimension {}: count it from the front", dim);
    const bool is_float = std::holds_alternative<double>(value);
    CARD_REQUIRES(is_float ? is_floating_point(input.dtype()) : input.dtype() == DataType::INT32,
                  "Value type must match input tensor dtype, a float for BFLOAT16 or FLOAT32 and an int for INT32, but "
                  "got {} for {}",
                  is_float ? "a float" : "an int", input.dtype());
    Tensor output = results();
    card.program("IndexFillOperation", card.cores_for(rows_in_all(input)))
        .only_moves()
        .buffer(3 * aligned_page_bytes(card, input) + aligned_page_bytes(card, index));
    return output;
}

Tensor IndexedFill::plan(Planner& card) const {
    const Shape& shape = input_tensor_a.logical_shape();
    const Layout layout = input_tensor_a.layout();
    CARD_REQUIRES(shape.rank() == 4, "only rank-4 tensors are supported, but the input is {}", shape);
    CARD_REQUIRES(input_tensor_b.layout() == layout, "Inputs must be same layout, but are {} and {}", layout,
                  input_tensor_b.layout());
    CARD_REQUIRES(batch_id.layout() == Layout::ROW_MAJOR && has_dtype(batch_id, {DataType::UINT32, DataType::INT32}) &&
                      rows_in_all(batch_id) == 1,
                  "batch_id must be one ROW_MAJOR row of UINT32 or INT32, but is {}", batch_id.tensor_spec());
    const auto add_program = [&](const Tensor& output) {
        const uint64_t pages = layout == Layout::TILE ? tiles_in_all(output) : rows_in_all(output);
        card.program("IndexedFillDeviceOperation", card.cores_for(pages))
            .only_moves()
            .buffer(2 * round_up(aligned_page_bytes(card, output), 32U) + round_up(bytes_in_a_row(batch_id), 32U));
    };
    const int64_t axis = axis_of(kOp.name, dim, shape);
    if (axis < (layout == Layout::TILE ? 2 : 3)) {
        Tensor output = results();
        add_program(output);
        return output;
    }
    // The dimension lies within pages, so it goes first.
    const MemoryConfig memory(TensorMemoryLayout::INTERLEAVED, input_tensor_a.memory_config().buffer_type());
    const Tensor whole = ttnn::permute(input_tensor_a, {axis, 0, 1, 5 - axis}, memory);
    const Tensor parts = ttnn::permute(input_tensor_b, {axis, 0, 1, 5 - axis}, memory);
    const Tensor filled = result_in(parts, {whole.logical_shape(), whole.dtype(), layout}, memory);
    add_program(filled);
    return ttnn::permute(filled, axis == 2 ? SmallVector<int64_t>{1, 2, 0, 3} : SmallVector<int64_t>{1, 2, 3, 0},
                         memory_config.value_or(input_tensor_a.memory_config()));
}

/// One core has room, twice, for the coordinates of every value.
Tensors Nonzero::plan(Planner& card) const {
    CARD_REQUIRES(!memory_config || !memory_config->has_2d_shards(),
                  "output_memory_config must be INTERLEAVED, but is {}", memory_config.value_or(DRAM_MEMORY_CONFIG));
    Tensors outputs = results();
    card.program("NonZeroIndicesDeviceOperation", card.cores_for(1))
        .buffer(2 * bytes_in_a_row(outputs[1]))
        .buffer(aligned_page_bytes(card, input_tensor) + 64)
        .does({.vector_tiles = div_up(input_tensor.logical_volume(), kTileSide)});
    return outputs;
}

}  // namespace tilework
