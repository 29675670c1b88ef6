// What a card does to reorder dimensions: one of three exchanges in four dimensions, or its general program.

#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshaping_ops.hpp"

namespace tilework {
namespace {

enum class Exchange : uint8_t { None, Batches, ChannelsAndRows, RowsAndColumns };

/// Of a rank up to four, as if it were four.
Order in_four_dimensions(const Order& order) {
    Order four = swapping(4, 0, 0);
    for (size_t axis = 0, added = 4 - order.size(); axis < order.size(); ++axis) {
        four[added + axis] = static_cast<uint32_t>(order[axis] + added);
    }
    return four;
}

Exchange exchange_of(const Order& four) {
    if (four == Order{1, 0, 2, 3}) {
        return Exchange::Batches;
    }
    if (four == Order{0, 2, 1, 3}) {
        return Exchange::ChannelsAndRows;
    }
    return four == Order{0, 1, 3, 2} ? Exchange::RowsAndColumns : Exchange::None;
}

Shape padded_result(const Tensor& input, const Order& order) {
    const Shape shape = permuted_shape(input.logical_shape(), order);
    return has_tiles(input) ? tiled_shape(shape) : shape;
}

/// Whether the programs that work on a core's own shard can take these.
bool suits_local_programs(const MemoryConfig& memory, Layout layout) {
    return memory.has_2d_shards() && memory.is_l1() && memory.memory_layout() != TensorMemoryLayout::BLOCK_SHARDED &&
           (layout == Layout::TILE || is_left_open(memory) || shards_of(memory).numel() % (kTileSide * kTileSide) == 0);
}

bool suits_local_programs(const Tensor& input) {
    return suits_local_programs(input.memory_config(), input.layout()) && is_evenly_sharded(input);
}

/// Shards that were left open are the input's, scaled, or else spread over the chip.
MemoryConfig with_permuted_shards(const Planner& card, const Tensor& input, const Order& order,
                                  const MemoryConfig& memory) {
    if (!is_left_open(memory)) {
        return memory;
    }
    const Shape padded = padded_result(input, order);
    const auto scaled = strategy_of(input) == memory.memory_layout() ? scaled_shards(input, padded) : std::nullopt;
    return memory.with_shard_spec(
        scaled ? *scaled
               : spread_shards(memory.memory_layout(), card.grid(), orientation_of(input), padded, kTileShards));
}

MemoryConfig exchanged_memory(const Tensor& input, const Order& order, const OptionalMemoryConfig& asked) {
    if (asked && !is_left_open(*asked)) {
        return *asked;
    }
    MemoryConfig open = asked.value_or(input.memory_config().with_shard_spec(std::nullopt));
    const Exchange exchange = exchange_of(order);
    if (!suits_local_programs(input)) {
        return open;
    }
    if (exchange == Exchange::Batches || (exchange == Exchange::ChannelsAndRows && !has_tiles(input))) {
        return asked.value_or(input.memory_config());
    }
    ShardSpec shards = shards_of(input);
    if (exchange == Exchange::RowsAndColumns && !asked && matrix_count(input.logical_shape()) == 1 &&
        shards.shape[1] == input.padded_shape()[-1]) {
        std::swap(shards.shape[0], shards.shape[1]);
        return {TensorMemoryLayout::WIDTH_SHARDED, open.buffer_type(), shards};
    }
    const auto scaled = scaled_shards(input, padded_result(input, order));
    if (scaled && open.memory_layout() == strategy_of(input)) {
        return open.with_shard_spec(scaled);
    }
    return asked.value_or(L1_MEMORY_CONFIG);
}

Tensor permuted_result(Planner& card, const Tensor& input, const Order& order, const MemoryConfig& memory) {
    return place(card, permuted_shape(input.logical_shape(), order), input.dtype(), input.layout(),
                 with_permuted_shards(card, input, order, memory));
}

/// Tiles whose last two axes go elsewhere are moved a face's row at a time, and rows are moved in blocks of 32.
CardProgram& with_permuting_work(CardProgram& program, const Tensor& input, const Tensor& output, const Order& order) {
    const size_t last = order.size() - 1;
    Stream& written = program.work.streams.back();
    if (order[last] != last) {
        program.work.packed_bytes =
            div_up(output.tensor_spec().compute_packed_buffer_size_bytes(), uint64_t{program.cores.num_cores()});
    }
    if (!has_tiles(input)) {
        return order[last] != last ? in_batches(program, kTileSide, kTileSide) : program;
    }
    if (std::min(order[last], order[last - 1]) != last - 1 && written.transfers != 0) {
        const uint64_t pieces = std::max(face_rows_in(input), face_rows_in(output));
        written.batch = div_up(pieces, written.transfers);
        written.transfers = pieces;
    }
    return program;
}

Tensor by_general_program(Planner& card, const Tensor& input, const Order& order, const MemoryConfig& memory,
                          double pad_value) {
    Tensor output = permuted_result(card, input, order, memory);
    const size_t last = order.size() - 1;
    const uint64_t tile = tile_bytes(input.dtype());
    // A tile that is transposed is held twice, and once more if it is first put together from rows.
    uint64_t bytes = order[last] == last ? 2 * tile : (has_tiles(input) && order[last] == last - 1 ? 4 : 6) * tile;
    if (!has_tiles(input) && order[last] == last) {
        bytes = 2 * round_up(uint64_t{input.logical_shape()[-1]} * input.element_size(),
                             page_alignment(card, input.memory_config()));
    }
    with_permuting_work(
        moving_program(card, "PermuteDeviceOperation", card.cores_for(output.tensor_spec().page_grid().pages()), input,
                       output, order, pad_value),
        input, output, order)
        .buffer(bytes);
    return output;
}

/// In bytes, on a core, where each has only its own shard to do or else where it has not.
uint64_t buffers_to_exchange(const Planner& card, Exchange exchange, const Tensor& from, const Tensor& to,
                             bool is_local) {
    const uint64_t tile = tile_bytes(from.dtype());
    const Shape& shape = from.logical_shape();
    if (exchange == Exchange::Batches) {
        return 2 * bytes_per_page(from);
    }
    if (exchange == Exchange::ChannelsAndRows && has_tiles(from)) {
        return 2 * tile + (shape[1] % kTileSide == 0 ? 0 : uint64_t{from.element_size()} * kFaceSide * kFaceSide);
    }
    if (exchange == Exchange::ChannelsAndRows) {
        const uint64_t row =
            std::max({uint64_t{shape[3]} * from.element_size(), aligned_page(card, from), aligned_page(card, to)});
        return is_local ? 0 : div_up(stacked_rows(shape), card.chip().cores()) * row;
    }
    if (has_tiles(from)) {
        return is_local ? 0 : 4 * tile;
    }
    // Rows are transposed a whole matrix at a time.
    const uint64_t down = div_up(shape[2], kTileSide);
    const uint64_t across = div_up(shape[3], kTileSide);
    const uint64_t waiting = !is_local ? 2 * down : (down > 8 ? 3 * down : 0);
    return (2 * across + down * across + waiting) * tile;
}

bool exchanges_locally(Exchange exchange, const Tensor& from, const Tensor& to) {
    if (!suits_local_programs(from) || !suits_local_programs(to.memory_config(), to.layout()) ||
        shards_of(from).grid != shards_of(to).grid || shards_of(from).shape[1] != from.padded_shape()[-1]) {
        return false;
    }
    const auto [rows, cols] = shards_of(to).shape;
    const bool has_whole_rows = cols == to.padded_shape()[-1];
    if (exchange != Exchange::RowsAndColumns) {
        return exchange == Exchange::ChannelsAndRows && !has_tiles(from) && has_whole_rows;
    }
    const uint32_t height = to.padded_shape()[-2];
    return (has_whole_rows && rows % height == 0 && shards_of(from).shape[0] % from.padded_shape()[-2] == 0) ||
           (has_tiles(from) && matrix_count(from.logical_shape()) == 1 && rows == height);
}

Tensor by_exchange(Planner& card, const Tensor& input, const Order& order, const OptionalMemoryConfig& asked,
                   double pad_value) {
    const Exchange exchange = exchange_of(order);
    const MemoryConfig memory = exchanged_memory(input, order, asked);
    if (!has_tiles(input)) {
        const Shape tiled = tiled_shape(input.logical_shape());
        const uint64_t matrix = (uint64_t{tiled[2]} + 2) * (tiled[3] + 2) * input.element_size();
        if (!input.has_2d_shards() || (exchange == Exchange::RowsAndColumns && !has_l1_for(card, matrix))) {
            return by_general_program(card, input, order, memory, pad_value);
        }
    }
    CARD_REQUIRES(exchange == Exchange::ChannelsAndRows || pad_value == 0,
                  "Non-zero padding {} is not supported for any transpose other than HC", pad_value);
    Tensor output = permuted_result(card, input, order, memory);
    const bool is_local = exchanges_locally(exchange, input, output);
    const CoreRangeSet cores =
        is_local ? shards_of(input).grid : card.cores_for(input.tensor_spec().page_grid().pages());
    with_permuting_work(moving_program(card, "TransposeDeviceOperation", cores, input, output, order, pad_value), input,
                        output, order)
        .buffer(buffers_to_exchange(card, exchange, input, output, is_local));
    return output;
}

/// The exchanges that a card makes an order of, in turn. None if it takes the general program.
std::vector<Order> exchanges_for(const Order& four, bool is_sharded) {
    const Order hc{0, 2, 1, 3};
    const Order wh{0, 1, 3, 2};
    if (exchange_of(four) != Exchange::None) {
        return {four};
    }
    if (is_sharded && four == Order{0, 2, 3, 1}) {
        return {hc, wh};
    }
    if (is_sharded && four == Order{0, 3, 1, 2}) {
        return {wh, hc};
    }
    if (is_sharded && four == Order{0, 3, 2, 1}) {
        return {wh, hc, wh};
    }
    return {};
}

}  // namespace

Tensor Permute::plan(Planner& card) const {
    if (input.logical_volume() == 0) {
        return results();
    }
    const MemoryConfig& old = input.memory_config();
    if (changes_nothing()) {
        const MemoryConfig memory = memory_config.value_or(old);
        return is_transpose && order.size() <= 4 ? clone(input, std::nullopt, memory) : to_memory_config(input, memory);
    }
    if (!is_transpose && memory_config && !is_left_open(*memory_config)) {
        require_aligned_shards(input, *memory_config);
    }
    if (!has_tiles(input) && input.has_2d_shards() && strategy_of(input) != TensorMemoryLayout::HEIGHT_SHARDED &&
        !fills_its_tiles(input.logical_shape())) {
        return Permute{to_memory_config(input, L1_MEMORY_CONFIG), order, memory_config, pad_value, is_transpose}.plan(
            card);
    }
    const double padding = pad_value.value_or(0).value;
    const MemoryConfig open = memory_config.value_or(old.with_shard_spec(std::nullopt));
    if (order.size() > 4) {
        return by_general_program(card, input, order, open, padding);
    }
    const Order four = in_four_dimensions(order);
    const std::vector<Order> exchanges = exchanges_for(four, input.has_2d_shards());
    // bfloat8_b moves as it is only in whole tiles.
    const bool breaks_tiles = std::min(four[2], four[3]) < 2;
    const bool is_widened = input.dtype() == DataType::BFLOAT8_B && breaks_tiles &&
                            (is_transpose || !input.has_2d_shards() || exchanges.size() == 1);
    Tensor tensor = seen_as(input, input.logical_shape().to_rank(4));
    tensor = is_widened ? typecast(tensor, DataType::BFLOAT16) : tensor;
    if (exchanges.empty()) {
        tensor = by_general_program(card, tensor, four, open, padding);
    } else if (exchanges.size() == 1) {
        const bool is_padded = is_transpose || exchange_of(four) == Exchange::ChannelsAndRows;
        tensor = by_exchange(card, tensor, four, memory_config, is_padded ? padding : 0);
    } else {
        for (const Order& step : exchanges) {
            const bool is_last = &step == &exchanges.back();
            tensor = launch(Permute{tensor, step, is_last ? memory_config : std::nullopt,
                                    exchange_of(step) == Exchange::ChannelsAndRows ? pad_value : std::nullopt, true});
        }
    }
    tensor = is_widened ? typecast(tensor, input.dtype()) : tensor;
    return seen_as(tensor, permuted_shape(input.logical_shape(), order));
}

}  // namespace tilework
