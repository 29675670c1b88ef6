// What a card does to cut a tensor.

#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/reshaping_ops.hpp"

namespace tilework {
namespace {

/// The input's cores, each with less to hold. A card forgets that blocks may go column by column.
ShardSpec cut_shards(const Slice& op) {
    const bool in_tiles = op.takes_whole_tiles();
    const ShardSpec& old = shards_of(op.input);
    ShardSpec shards =
        refitted_shards(strategy_of(op.input), {old.grid, old.shape}, in_tiles ? tiled_shape(op.shape) : op.shape,
                        in_tiles ? kTileShards : ShardShape{1, 1});
    shards.orientation = old.orientation;
    return shards;
}

bool cuts_rows(const MemoryConfig& memory) {
    return memory.has_2d_shards() && memory.memory_layout() != TensorMemoryLayout::HEIGHT_SHARDED;
}

int64_t first_column(const Slice& op) { return op.shape.empty() ? 0 : op.start[op.shape.rank() - 1]; }

/// Whether its rows lie in these shards in a way that the programs cannot follow.
bool has_ragged_rows(const Tensor& input, const MemoryConfig& memory) {
    return !has_tiles(input) && cuts_rows(memory) &&
           (input.logical_shape().from_end(1) % kTileSide != 0 ||
            (!is_left_open(memory) && !has_aligned_shards(input, memory)));
}

bool must_leave_its_shards(const Slice& op, const MemoryConfig& memory) {
    const Tensor& input = op.input;
    if (has_tiles(input) || !input.has_2d_shards()) {
        return false;
    }
    if (cuts_rows(input.memory_config())) {
        return has_ragged_rows(input, input.memory_config()) || first_column(op) != 0;
    }
    const bool stays_by_height = memory.has_2d_shards() && !cuts_rows(memory) && !is_left_open(memory) && !op.has_steps;
    return input.logical_shape().rank() >= 2 && !fills_its_tiles(input.logical_shape()) && !stays_by_height;
}

uint64_t buffers_to_slice(Planner& card, const Slice& op, const Tensor& from, const Tensor& to) {
    const uint64_t positions = sizeof(uint32_t) * op.shape.rank();
    if (has_tiles(from)) {
        return 2 * bytes_per_page(from) + positions;
    }
    const uint64_t read_alignment = page_alignment(card, from.memory_config());
    const uint64_t alignment = std::max<uint64_t>(read_alignment, page_alignment(card, to.memory_config()));
    if (op.has_steps) {
        return 2 * round_up(uint64_t{from.padded_shape()[-1]} * from.element_size(), alignment);
    }
    const uint64_t offset = static_cast<uint64_t>(first_column(op)) * from.element_size();
    if (strategy_of(from) == TensorMemoryLayout::HEIGHT_SHARDED && strategy_of(to) == strategy_of(from) &&
        offset % kL1Alignment == 0) {
        return 0;
    }
    const uint64_t row = round_up(uint64_t{to.padded_shape()[-1]} * to.element_size(), alignment);
    const bool is_aligned = offset % read_alignment == 0;
    constexpr uint64_t kPieceOfLongRow = 8192;
    if (is_aligned && !has_l1_for(card, 2 * row)) {
        return 4 * kPieceOfLongRow + positions;
    }
    // As many rows are read at once as divide a core's share and fit in a burst.
    constexpr uint64_t kBurst = 4096;
    const uint64_t share = round_up(div_up(stacked_rows(op.shape), card.chip().cores()), kTileSide);
    uint64_t together = std::max<uint64_t>(kBurst / row, 1);
    while (share % together != 0) {
        --together;
    }
    return 2 * together * round_up(row, is_aligned ? alignment : 2 * alignment) + positions;
}

Tensor sliced_by_program(Planner& card, const Slice& op, const MemoryConfig& memory, const MemoryConfig& rows_memory) {
    const Tensor& input = op.input;
    const bool goes_by_rows = has_tiles(input) && !op.takes_whole_tiles();
    CARD_REQUIRES(!op.has_steps || input.dtype() != DataType::BFLOAT8_B,
                  "Strided slice is not supported for BFLOAT8 tensors; typecast this {} first", input.logical_shape());
    const Tensor from = goes_by_rows ? to_layout(input, Layout::ROW_MAJOR, std::nullopt, rows_memory) : input;
    const bool is_in_place = op.output_tensor && !goes_by_rows && op.output_tensor->layout() == from.layout();
    Tensor to = is_in_place ? *op.output_tensor : place(card, op.shape, from.dtype(), from.layout(), memory);
    by_indexed_rows(moving_program(card, "SliceDeviceOperation",
                                   card.cores_for(to.tensor_spec().page_grid().pages(), op.sub_core_grids), from, to,
                                   op.start, op.step))
        .buffer(buffers_to_slice(card, op, from, to));
    const auto is_cut_in_a_tile = [&](uint32_t n) {
        return op.shape.from_end(n) % kTileSide != 0 && op.shape.from_end(n) != input.logical_shape().from_end(n);
    };
    if (op.pad_value && has_tiles(to) && (is_cut_in_a_tile(1) || is_cut_in_a_tile(2))) {
        to = fill_implicit_tile_padding(to, *op.pad_value);
    }
    return to_layout(to, input.layout());
}

Tensor sliced(Planner& card, const Slice& op) {
    const Tensor& input = op.input;
    const MemoryConfig asked =
        op.output_tensor ? op.output_tensor->memory_config() : op.memory_config.value_or(input.memory_config());
    const auto settled = [&](const MemoryConfig& memory, const Tensor& tensor) {
        return is_left_open(memory)
                   ? memory.with_shard_spec(spread_shards(memory.memory_layout(), card.grid(), orientation_of(input),
                                                          tensor.padded_shape(), kTileShards))
                   : memory;
    };
    if (op.takes_all()) {
        return to_memory_config(input, settled(asked, input));
    }
    MemoryConfig memory = asked;
    if (!op.memory_config && !op.output_tensor && input.has_2d_shards() && op.shape.rank() >= 2) {
        memory = asked.with_shard_spec(cut_shards(op));
    }
    const bool leaves = must_leave_its_shards(op, memory);
    if (leaves || has_ragged_rows(input, memory) ||
        (is_left_open(memory) && strategy_of(input) != memory.memory_layout())) {
        Slice plain = op;
        plain.input = leaves ? to_memory_config(input, L1_MEMORY_CONFIG) : input;
        plain.output_tensor.reset();
        const Tensor part = sliced_by_program(card, plain, L1_MEMORY_CONFIG, L1_MEMORY_CONFIG);
        return to_memory_config(part, settled(memory, part));
    }
    if (is_left_open(memory)) {
        const Shape padded = op.takes_whole_tiles() ? tiled_shape(op.shape) : op.shape;
        memory = memory.with_shard_spec(scaled_shards(input, padded)
                                            .value_or(spread_shards(memory.memory_layout(), card.grid(),
                                                                    orientation_of(input), padded, kTileShards)));
    }
    return sliced_by_program(card, op, memory, asked);
}

bool has_equal_pieces(const Split& op) {
    return std::ranges::all_of(op.sizes, [&](int64_t size) { return size == op.sizes.front(); });
}

/// Pieces go to DRAM where shards cannot be divided, and where there are many and the whole would fill one core's L1.
MemoryConfig memory_of_pieces(Planner& card, const Split& op) {
    const Tensor& input = op.input;
    MemoryConfig memory = op.memory_config.value_or(input.memory_config());
    if (op.memory_config && !is_left_open(memory)) {
        return memory;
    }
    const auto count = static_cast<uint32_t>(op.sizes.size());
    const uint64_t whole = input.tensor_spec().compute_packed_buffer_size_bytes();
    if (!op.memory_config && memory.is_l1() && count > 2 &&
        !has_l1_for(card, whole + uint64_t{4} * count * tile_bytes(input.dtype()))) {
        return DRAM_MEMORY_CONFIG;
    }
    if (!memory.has_2d_shards()) {
        return memory;
    }
    Shape piece = input.padded_shape();
    if (!has_equal_pieces(op) || piece[op.axis] % count != 0) {
        return DRAM_MEMORY_CONFIG;
    }
    piece[op.axis] /= count;
    if (const auto scaled = strategy_of(input) == memory.memory_layout() ? scaled_shards(input, piece) : std::nullopt) {
        return memory.with_shard_spec(scaled);
    }
    return op.memory_config ? memory.with_shard_spec(spread_shards(memory.memory_layout(), card.grid(),
                                                                   orientation_of(input), piece, kTileShards))
                            : DRAM_MEMORY_CONFIG;
}

/// Equal runs of whole tiles along the width, of few enough matrices, have a program of their own.
bool splits_at_once(const Planner& card, const Split& op) {
    const Shape& shape = op.input.logical_shape();
    const size_t count = op.sizes.size();
    const uint64_t matrices = matrix_count(shape);
    return has_tiles(op.input) && shape.rank() >= 2 && op.axis + 1 == shape.rank() && has_equal_pieces(op) &&
           count > 1 && op.sizes.front() % kTileSide == 0 && shape[-2] >= 2 * kTileSide && count <= card.grid().y &&
           matrices <= card.grid().x && (count == 2 || matrices == shape.from_end(3));
}

}  // namespace

Tensor Slice::plan(Planner& card) const {
    if (shape.volume() == 0) {
        return results();
    }
    const Tensor part = sliced(card, *this);
    const bool has_landed = !output_tensor || part.storage().in_op == output_tensor->storage().in_op;
    return has_landed ? part : copy(part, *output_tensor);
}

Tensors Split::plan(Planner& card) const {
    CARD_REQUIRES(!sizes.empty() && std::ranges::find(sizes, 0) == sizes.end(),
                  "split_size should be greater than 0, but a piece of {} would be empty", input.logical_shape());
    const MemoryConfig memory = memory_of_pieces(card, *this);
    if (!splits_at_once(card, *this)) {
        const bool leaves_l1 = input.memory_config().is_l1() && memory.is_dram() && sizes.size() > 2;
        return pieces_of(leaves_l1 ? to_memory_config(input, DRAM_MEMORY_CONFIG) : input, memory);
    }
    Shape shape = input.logical_shape();
    shape[axis] = static_cast<uint32_t>(sizes.front());
    Tensors pieces(sizes.size());
    std::ranges::generate(pieces, [&] { return place(card, shape, input.dtype(), Layout::TILE, memory); });
    card.program("SplitDeviceOperation", card.cores_for(input.tensor_spec().page_grid().pages()))
        .only_moves()
        .tiles(2, input.dtype());
    return pieces;
}

}  // namespace tilework
