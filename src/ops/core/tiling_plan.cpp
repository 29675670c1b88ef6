// What a card does to turn rows into tiles and back.

#include "tilework/card/work_split.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/core/conversion_ops.hpp"
#include "tilework/ops/movement/windows.hpp"

namespace tilework {
namespace {

/// The tiles of an interleaved tensor, and how a program shares them among cores.
struct TileGrid {
    TileGrid(const Shape& padded, DataType from, DataType to, bool makes_tiles, const Planner& card)
        : across(padded.from_end(1) / kTileSide),
          down(padded.from_end(2) / kTileSide),
          rows(stacked_rows(padded) / kTileSide),
          pair(tile_bytes(from) + tile_bytes(to)),
          staged(makes_tiles ? tile_bytes(from) / kTileSide : 0),
          slack(makes_tiles ? 2 * card.chip().dram_alignment : 0) {}

    uint64_t squares(uint64_t side) const { return div_up(across, side) * div_up(down, side); }

    /// Of the smallest squares that leave a core over.
    uint64_t square_side(uint64_t cores) const {
        uint64_t side = 1;
        while (side * side < div_up(across * down, cores) || (squares(side) >= cores && squares(side) > 1)) {
            ++side;
        }
        return side;
    }

    uint64_t bytes_for(uint64_t tiles) const { return tiles * (pair + staged) + slack; }

    uint64_t across;
    uint64_t down;
    uint64_t rows;    // of all the matrices
    uint64_t pair;    // the bytes of a tile before and after
    uint64_t staged;  // and of one of its rows, where rows are aligned first
    uint64_t slack;
};

struct TileSplit {
    uint64_t units;
    uint64_t bytes;
};

/// One core takes as much of a row as divides it and fits.
TileSplit on_one_core(const Planner& card, const TileGrid& tiles) {
    const auto most = static_cast<uint32_t>(half_of_l1(card) / tiles.pair);
    return {1, tiles.pair * static_cast<uint64_t>(find_max_block_size(static_cast<uint32_t>(tiles.across), most))};
}

/// A core takes whole rows of tiles, `depth` at a time, unless those do not fit or squares keep more cores busy.
TileSplit by_rows_or_squares(Planner& card, const TileGrid& tiles, const OptionalCores& among, uint64_t depth = 1) {
    const uint64_t cores = std::max(among.value_or(card.all_cores()).num_cores(), 1U);
    const uint64_t side = tiles.square_side(cores);
    const bool is_wide = tiles.across > kTileSide && (tiles.down > kTileSide || tiles.across > tiles.down);
    const uint64_t by_rows = div_up(tiles.rows, div_up(tiles.rows, cores));
    if (!(is_wide && by_rows < tiles.squares(side)) && has_l1_for(card, tiles.bytes_for(tiles.across))) {
        return {by_rows, (tiles.rows > cores ? depth : 1) * tiles.across * tiles.pair};
    }
    uint64_t held = std::min(side, tiles.across);
    while (held > 1 && !has_l1_for(card, tiles.bytes_for(held))) {
        --held;
    }
    return {tiles.squares(side), tiles.bytes_for(held)};
}

void add_program(Planner& card, const char* name, const TileSplit& split, const OptionalCores& among,
                 const Tensor& from, const Tensor& to, Scalar pad_value = 0) {
    CardProgram& program =
        moving_program(card, name, card.cores_for(split.units, among), from, to, pad_value).buffer(split.bytes);
    // Cores that share a row of tiles each move their piece of its rows.
    Stream& rows = has_tiles(from) ? program.work.streams.back() : program.work.streams.front();
    rows.transfers =
        std::max(rows.transfers, std::min<uint64_t>(rows.transfers, kTileSide) * program.cores.num_cores());
    // A tile's 32 rows go together, unless there is padding to add or drop.
    if (from.physical_volume() == to.physical_volume()) {
        in_batches(program, has_tiles(from) ? 1 : kTileSide, has_tiles(to) ? 1 : kTileSide);
    }
}

bool are_in_l1(const Tensor& input, const MemoryConfig& memory) {
    return input.memory_config().is_l1() && memory.is_l1();
}

/// Whether each core can tilize its own shard.
bool tilizes_in_shards(const Tensor& input, const MemoryConfig& memory) {
    if (!input.has_2d_shards() || !are_in_l1(input, memory) || !is_whole_tiles(shards_of(input).shape)) {
        return false;
    }
    return memory.memory_layout() == strategy_of(input) ||
           (!memory.has_2d_shards() && strategy_of(input) == TensorMemoryLayout::HEIGHT_SHARDED &&
            orientation_of(input) == ShardOrientation::ROW_MAJOR);
}

void require_tiles_with_rows(const Tensor& input) {
    CARD_REQUIRES(has_tiles(input), "Can only untilize tile major data, but this {} is {}", input.logical_shape(),
                  input.layout());
    CARD_REQUIRES(input.dtype() != DataType::BFLOAT4_B,
                  "Only TILE layout is supported for {}, so this {} cannot be put in rows; typecast it first",
                  input.dtype(), input.logical_shape());
}

/// Upstream's newer program for interleaved bfloat16 and bfloat8_b, if it takes the call.
std::optional<TileSplit> by_generated_kernels(Planner& card, const Tensor& input, const MemoryConfig& memory) {
    constexpr uint64_t kMostTilesAcross = 195;
    const DataType dtype = input.dtype();
    const bool is_full = fills_its_tiles(input.logical_shape());
    const TileGrid tiles(input.padded_shape(), dtype, DataType::BFLOAT16, false, card);
    const bool is_one_row = is_full && tiles.rows == 1;
    if (input.has_2d_shards() || memory.has_2d_shards() || (tiles.across > kMostTilesAcross && !is_one_row) ||
        !(dtype == DataType::BFLOAT16 || (dtype == DataType::BFLOAT8_B && is_full))) {
        return std::nullopt;
    }
    // Cores that would be idle take equal parts of a row.
    const uint64_t spare = is_full ? std::max<uint64_t>(card.chip().cores() / tiles.rows, 1) : 1;
    const uint64_t parts = is_one_row ? spare
                                      : static_cast<uint64_t>(find_max_block_size(static_cast<uint32_t>(tiles.across),
                                                                                  static_cast<uint32_t>(spare)));
    const uint64_t each = div_up(tiles.across, parts);
    const uint64_t out = tile_bytes(DataType::BFLOAT16);
    const uint64_t result = memory.is_l1() ? div_up(tiles.rows * tiles.across, card.chip().cores()) * out : 0;
    for (const auto& [ins, outs] : {std::pair<uint64_t, uint64_t>{2, 2}, {2, 1}, {1, 1}}) {
        if (has_l1_for(card, (ins + outs) * each * out + result)) {
            return TileSplit{tiles.rows * div_up(tiles.across, each), each * (ins * tile_bytes(dtype) + outs * out)};
        }
    }
    return std::nullopt;
}

/// How many matrices a shard by height holds whole.
uint64_t matrices_in_a_shard(const Tensor& input) {
    return std::max(shards_of(input).shape[0] / input.padded_shape().from_end(2), 1U);
}

void require_unpaddable_shards(const Tensor& input, const Shape& shape, const MemoryConfig& memory) {
    const TensorMemoryLayout kind = strategy_of(input);
    const bool by_height = kind == TensorMemoryLayout::HEIGHT_SHARDED;
    CARD_REQUIRES(
        !memory.has_2d_shards() || by_height == (memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED),
        "Output memory config layout must match the input's {}, but is {}", kind, memory.memory_layout());
    const bool stays_by_width = kind == TensorMemoryLayout::WIDTH_SHARDED && memory.memory_layout() == kind;
    CARD_REQUIRES(by_height || stays_by_width || matrix_count(input.padded_shape()) == 1,
                  "Can only write unbatched output from {} to {}, but the input is {}; make it interleaved first", kind,
                  memory.memory_layout(), input.logical_shape());
    const uint32_t cut = input.padded_shape().from_end(1) - shape.from_end(1);
    CARD_REQUIRES(kind != TensorMemoryLayout::WIDTH_SHARDED || cut < shards_of(input).shape[1],
                  "Input tensor width difference ({}) must be less than shard width ({})", cut,
                  shards_of(input).shape[1]);
}

/// A card works out the shards anew, whichever were asked for.
MemoryConfig unpadded_memory(const Tensor& input, const Shape& shape, const MemoryConfig& memory) {
    const TensorMemoryLayout kind = memory.memory_layout();
    if (!memory.has_2d_shards() || (input.has_2d_shards() && kind != strategy_of(input))) {
        return memory;
    }
    const ShardSpec& old = input.has_2d_shards() ? shards_of(input) : shards_of(memory);
    ShardSpec shards = refitted_shards(kind, old, shape, kTileShards);
    if (kind == TensorMemoryLayout::WIDTH_SHARDED) {
        shards.shape = {static_cast<uint32_t>(stacked_rows(shape)),
                        input.has_2d_shards() ? old.shape[1] : shards.shape[1]};
    } else if (kind == TensorMemoryLayout::HEIGHT_SHARDED) {
        shards.shape[1] = input.has_2d_shards() ? shape.from_end(1) : old.shape[1];
        if (input.has_2d_shards() && matrices_in_a_shard(input) > 1) {
            shards.shape[0] = static_cast<uint32_t>(matrices_in_a_shard(input)) * shape.from_end(2);
        }
    }
    return memory.with_shard_spec(shards);
}

}  // namespace

Shape last_position(const Tensor& tensor) {
    Shape end;
    for (const uint32_t size : tensor.logical_shape()) {
        end.push_back(size - 1);
    }
    return end;
}

Tensor ToLayout::plan(Planner& card) const {
    const Shape& shape = tensor.logical_shape();
    const MemoryConfig memory = memory_config.value_or(tensor.memory_config());
    if (tensor.logical_volume() == 0) {
        return results();
    }
    if (layout == Layout::ROW_MAJOR) {
        CARD_REQUIRES(result_type() == regrouping_dtype(tensor.dtype()),
                      "dtype cannot be different from tensor dtype when converting to ROW_MAJOR_LAYOUT on device, but "
                      "{} would become {}; use typecast",
                      tensor.dtype(), result_type());
        return shape == tensor.padded_shape()
                   ? Untilize{tensor, memory, true, sub_core_grids}.plan(card)
                   : Unpad{tensor, last_position(tensor), memory, true, sub_core_grids}.plan(card);
    }
    CARD_REQUIRES(!tensor.has_2d_shards() || is_whole_tiles(shards_of(tensor).shape),
                  "Physical shard shape ({}, {}) must be tile {{32, 32}} sized! Make this {} interleaved first",
                  shards_of(tensor).shape[0], shards_of(tensor).shape[1], shape);
    if (fills_its_tiles(tensor.padded_shape())) {
        return Tilize{tensor, memory, dtype, true, false, sub_core_grids}.plan(card);
    }
    if (strategy_of(tensor) != TensorMemoryLayout::HEIGHT_SHARDED) {
        return TilizePadded{tensor, std::nullopt, pad_value, memory, dtype, true, sub_core_grids}.plan(card);
    }
    const Shape padded = tiled_shape(shape);
    const Tensor rows =
        pad(seen_as(tensor, shape.to_rank(padded.rank())), padded, std::vector<int64_t>(padded.rank()), pad_value);
    return seen_as(tilize(rows, memory, dtype), shape);
}

Tensor Tilize::plan(Planner& card) const {
    const Tensor& input = input_tensor;
    const Shape& padded = input.padded_shape();
    CARD_REQUIRES(!has_tiles(input), "Can only tilize row major data, but this {} is {}", input.logical_shape(),
                  input.layout());
    CARD_REQUIRES(fills_its_tiles(padded),
                  "the height and width of {} must be divisible by the tile's 32; use tilize_with_zero_padding",
                  padded);
    CARD_REQUIRES(use_multicore || !input.has_2d_shards(), "Multicore must be enabled for sharded input");
    require_aligned_shards(input, input.memory_config());
    if (input.physical_volume() == 0) {
        return results();
    }
    const DataType type = dtype.value_or(input.dtype());
    const TileGrid tiles(padded, input.dtype(), type, true, card);
    MemoryConfig memory = memory_config.value_or(input.memory_config());
    if (input.has_2d_shards() && !has_l1_for(card, tiles.bytes_for(tiles.across))) {
        return to_memory_config(tilize(to_memory_config(input, DRAM_MEMORY_CONFIG), std::nullopt, dtype), memory);
    }
    constexpr const char* kProgram = "TilizeDeviceOperation";
    const bool in_shards = !sub_core_grids && tilizes_in_shards(input, memory);
    memory = in_shards && memory.has_2d_shards() ? input.memory_config() : memory;
    Tensor output = place(card, input.logical_shape(), type, Layout::TILE, memory, padded);
    if (in_shards) {
        moving_program(card, kProgram, shards_of(input).grid, input, output)
            .tiles(memory.has_2d_shards() ? 0 : tiles.across, type);
    } else if (!use_multicore || use_low_perf) {
        add_program(card, kProgram, on_one_core(card, tiles), sub_core_grids, input, output);
    } else {
        add_program(card, kProgram,
                    input.has_2d_shards() ? TileSplit{tiles.rows, tiles.across * tiles.pair}
                                          : by_rows_or_squares(card, tiles, sub_core_grids),
                    sub_core_grids, input, output);
    }
    return output;
}

Tensor TilizePadded::plan(Planner& card) const {
    CARD_REQUIRES(!is_a_byte(input.dtype()),
                  "Can only tilize bfloat16/float32 or int32/uint32/uint16 tensors with padding, but this {} is {}",
                  input.logical_shape(), input.dtype());
    if (input.physical_volume() == 0) {
        return results();
    }
    if (strategy_of(input) != TensorMemoryLayout::HEIGHT_SHARDED) {
        require_aligned_shards(input, input.memory_config());
    }
    const Shape padded = padded_shape.value_or(tiled_shape(input.padded_shape()));
    const DataType type = dtype.value_or(input.dtype());
    const TileGrid tiles(padded, input.dtype(), type, true, card);
    const MemoryConfig memory = memory_config.value_or(input.memory_config());
    constexpr const char* kProgram = "TilizeWithValPaddingDeviceOperation";
    if (strategy_of(input) == TensorMemoryLayout::WIDTH_SHARDED && memory.memory_layout() == strategy_of(input) &&
        are_in_l1(input, memory) && padded.from_end(1) == input.padded_shape().from_end(1) && !sub_core_grids) {
        ShardSpec shards = shards_of(input);
        shards.shape[0] = static_cast<uint32_t>(stacked_rows(padded));
        Tensor output = place(card, input.logical_shape(), type, Layout::TILE, memory.with_shard_spec(shards));
        moving_program(card, kProgram, shards.grid, input, output, pad_value)
            .tiles(2 * tiles_in(shards) / matrix_count(padded), input.dtype())
            .buffer(bytes_per_page(input));
        return output;
    }
    Tensor output = place(card, input.logical_shape(), type, Layout::TILE, memory, padded);
    TileSplit split{tiles.rows, tiles.across * tiles.pair};
    if (!input.has_2d_shards()) {
        split = use_multicore ? by_rows_or_squares(card, tiles, sub_core_grids) : on_one_core(card, tiles);
    }
    add_program(card, kProgram, split, sub_core_grids, input, output, pad_value);
    return output;
}

Tensor Untilize::plan(Planner& card) const {
    const Tensor& input = input_tensor;
    require_tiles_with_rows(input);
    if (input.logical_volume() == 0) {
        return results();
    }
    const Shape& shape = input.logical_shape();
    const DataType type = regrouping_dtype(input.dtype());
    const MemoryConfig memory = memory_config.value_or(input.memory_config());
    CARD_REQUIRES(shape.rank() <= 4 || input.has_2d_shards() || fills_its_tiles(shape),
                  "MeshBuffer must be large enough to hold the tensor: above rank 4, a card cannot drop the padding of "
                  "{} here; use to_layout",
                  shape);
    if (const auto split =
            use_multicore && !sub_core_grids ? by_generated_kernels(card, input, memory) : std::nullopt) {
        Tensor output = place(card, shape, type, Layout::ROW_MAJOR, memory);
        add_program(card, "UntilizeCodegenDeviceOperation", *split, std::nullopt, input, output);
        return output;
    }
    if (!input.has_2d_shards() && shape != input.padded_shape()) {
        return Unpad{input, last_position(input), memory, use_multicore, sub_core_grids}.plan(card);
    }
    CARD_REQUIRES(!sub_core_grids || (use_multicore && !input.has_2d_shards() && !memory.has_2d_shards()),
                  "sub_core_grids needs use_multicore and interleaved memory, but {} would go to {}",
                  input.memory_config(), memory);
    const Shape padded = input.padded_shape().rank() == shape.rank() ? input.padded_shape() : shape;
    Tensor output = place(card, shape, type, Layout::ROW_MAJOR, memory, padded);
    require_aligned_shards(output, memory);
    constexpr const char* kProgram = "UntilizeDeviceOperation";
    const TileGrid tiles(input.padded_shape(), input.dtype(), type, false, card);
    if (!use_multicore ||
        (!input.has_2d_shards() && memory.has_2d_shards() && tiles.across * tiles.pair > half_of_l1(card))) {
        add_program(card, kProgram, on_one_core(card, tiles), std::nullopt, input, output);
    } else if (input.has_2d_shards()) {
        const auto [rows, cols] = shards_of(input).shape;
        const bool is_local = input.memory_config().is_l1();
        const uint64_t held = uint64_t{cols / kTileSide} * (rows == kTileSide ? 1 : 2);
        moving_program(card, kProgram, is_local ? shards_of(input).grid : card.cores_for(tiles.rows), input, output)
            .tiles(is_local ? 0 : held, input.dtype())
            .tiles(is_local && memory == input.memory_config() ? 0 : held, type);
    } else if (memory.has_2d_shards()) {
        const uint64_t depth = tiles.rows > card.chip().cores() ? 2 : 1;
        add_program(card, kProgram, {tiles.rows, depth * tiles.across * tiles.pair}, std::nullopt, input, output);
    } else {
        TileSplit split = by_rows_or_squares(card, tiles, sub_core_grids, 2);
        if (split.bytes > 2 * half_of_l1(card) && !has_l1_for(card, split.bytes)) {
            split = on_one_core(card, tiles);
        }
        add_program(card, kProgram, split, sub_core_grids, input, output);
    }
    return output;
}

Tensor Unpad::plan(Planner& card) const {
    require_tiles_with_rows(input);
    const Shape shape = result_shape();
    const DataType type = regrouping_dtype(input.dtype());
    const MemoryConfig memory = memory_config.value_or(input.memory_config());
    if (input.has_2d_shards()) {
        CARD_REQUIRES(!sub_core_grids, "Sharded untilize does not support sub core grid specification");
        require_unpaddable_shards(input, shape, memory);
    }
    Tensor output = place(card, shape, type, Layout::ROW_MAJOR, unpadded_memory(input, shape, memory));
    constexpr const char* kProgram = "UntilizeWithUnpaddingDeviceOperation";
    if (input.has_2d_shards()) {
        const ShardSpec& shards = shards_of(input);
        const bool by_height = strategy_of(input) == TensorMemoryLayout::HEIGHT_SHARDED;
        const uint64_t matrices = by_height ? matrices_in_a_shard(input) : matrix_count(input.padded_shape());
        moving_program(card, kProgram, shards.grid, input, output)
            .tiles(2 * (memory.has_2d_shards() ? tiles_in(shards) / matrices : shards.shape[1] / kTileSide), type);
        return output;
    }
    const TileGrid tiles(input.padded_shape(), input.dtype(), type, false, card);
    TileSplit split{tiles.rows, tiles.across * tiles.pair};
    if (!memory.has_2d_shards()) {
        split = use_multicore ? by_rows_or_squares(card, tiles, sub_core_grids) : on_one_core(card, tiles);
    }
    add_program(card, kProgram, split, sub_core_grids, input, output);
    return output;
}

}  // namespace tilework
