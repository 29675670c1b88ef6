#include "tilework/ops/eltwise/card.hpp"

#include "tilework/base/math.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/tile/sfpu_passes.hpp"

namespace tilework {
namespace {

constexpr uint64_t kValuesOfATile = uint64_t{kTileSide} * kTileSide;

uint64_t rows_in(const Shape& padded) { return matrix_count(padded) * padded.from_end(2); }

Shape padded_as(const Tensor& tensor, const Shape& shape) {
    return TensorSpec(shape, {DataType::BFLOAT16, tensor.layout(), {}}).padded_shape();
}

/// Whether the last shards are not full.
bool has_uneven_shards(const Tensor& tensor) {
    const auto& shards = tensor.shard_spec();
    const Shape& padded = tensor.padded_shape();
    return shards && (rows_in(padded) % shards->shape[0] != 0 || padded.from_end(1) % shards->shape[1] != 0);
}

bool has_l1_shards(const Tensor& tensor) { return tensor.memory_config().is_l1() && tensor.shard_spec().has_value(); }

bool have_one_grid(const Tensor& a, const Tensor& b) {
    const auto& first = a.shard_spec();
    const auto& second = b.shard_spec();
    return first && second && first->grid == second->grid && a.memory_config().is_l1() && b.memory_config().is_l1();
}

bool lacks_shards(const MemoryConfig& memory) {
    return memory.has_2d_shards() && !memory.shard_spec() && !memory.nd_shard_spec();
}

/// Shards as small as the whole grid allows, on as many cores as they then need.
MemoryConfig spread_over_grid(const Planner& card, const MemoryConfig& memory, const Shape& padded, Layout layout) {
    const uint64_t unit = layout == Layout::TILE ? kTileSide : 1;
    const CoreCoord grid = card.grid();
    const bool in_blocks = memory.memory_layout() == TensorMemoryLayout::BLOCK_SHARDED;
    const bool by_height = memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED;
    const uint64_t height = std::max(rows_in(padded), unit);
    const uint64_t width = std::max<uint64_t>(padded.from_end(1), unit);
    const uint64_t rows = round_up(div_up<uint64_t>(height, in_blocks   ? grid.y
                                                            : by_height ? grid.x * grid.y
                                                                        : 1),
                                   unit);
    const uint64_t cols = round_up(div_up<uint64_t>(width, in_blocks ? grid.x : by_height ? 1 : grid.x * grid.y), unit);
    const uint64_t down = div_up(height, rows);
    const uint64_t across = div_up(width, cols);
    const CoreRangeSet cores = in_blocks ? CoreRange({0, 0}, {across - 1, down - 1})
                                         : num_cores_to_corerangeset(static_cast<uint32_t>(down * across), grid, true);
    return memory.with_shard_spec(ShardSpec(cores, {static_cast<uint32_t>(rows), static_cast<uint32_t>(cols)}));
}

/// A unary op narrows rows only to pieces that are aligned and all of one width, or else to whole tiles' widths.
MemoryConfig spread_rows_by_width(const Planner& card, const MemoryConfig& memory, const Tensor& input) {
    const uint32_t width = input.padded_shape().from_end(1);
    const uint32_t most = card.all_cores().num_cores();
    uint32_t cols = div_up(width, most);
    while (cols <= width && (width % cols != 0 || cols * input.element_size() % kL1Alignment != 0)) {
        ++cols;
    }
    cols = cols <= width ? cols : round_up(div_up(width, most), kTileSide);
    return memory.with_shard_spec(ShardSpec(num_cores_to_corerangeset(div_up(width, cols), card.grid(), true),
                                            {static_cast<uint32_t>(rows_in(input.padded_shape())), cols}));
}

/// Fills in the shards of a config that names only their kind: from the first sharded operand, if there is one.
MemoryConfig with_shards_from(const Planner& card, const MemoryConfig& memory, std::span<const Tensor> operands,
                              const Shape& shape, Layout layout) {
    if (!lacks_shards(memory)) {
        return memory;
    }
    const auto sharded = std::ranges::find_if(operands, &Tensor::is_sharded);
    return sharded != operands.end() ? memory.with_shard_spec(memory_grown_to(*sharded, shape).shard_spec())
                                     : spread_over_grid(card, memory, padded_as(operands.front(), shape), layout);
}

uint32_t cores_holding(const Tensor& tensor) {
    const auto& shards = tensor.shard_spec();
    return shards ? shards->num_cores() : 0;
}

void require_shallow_broadcast(std::span<const Tensor> operands, const Shape& shape) {
    for (const Tensor& operand : operands) {
        for (uint32_t n = 7; n <= shape.rank(); ++n) {
            CARD_REQUIRES(operand.logical_shape().from_end(n) == shape.from_end(n),
                          "Broadcasting rule violation for rank >= 7: Broadcast is supported up to rank 6, but {} "
                          "would grow to {}",
                          operand.logical_shape(), shape);
        }
    }
}

/// Lists a program. With `on_shards`, each core works on its own shard of the result.
CardProgram& program_over(Planner& card, std::string name, const Tensor& result, bool on_shards,
                          const OptionalCores& among, uint64_t vector_passes) {
    const uint64_t tiles = div_up(result.physical_volume(), kValuesOfATile);
    CoreRangeSet cores = card.cores_for(tiles, among);
    if (const auto& shards = result.shard_spec(); on_shards && shards) {
        CARD_REQUIRES(!among || among->contains(shards->grid), "sub_core_grids must hold the shards' cores, {}",
                      shards->grid);
        cores = shards->grid;
    }
    const uint64_t share = div_up<uint64_t>(tiles, cores.num_cores());
    return card.program(std::move(name), cores)
        .does({.vector_tiles = share * vector_passes, .packed_bytes = share * tile_bytes(result.dtype())});
}

uint64_t passes_for(const Activations& ops) {
    uint64_t passes = 0;
    for (const UnaryWithParam& op : ops) {
        passes += sfpu_passes(static_cast<UnaryOpType>(op.op_type));
    }
    return passes;
}

/// An operand that is repeated down the result is read again for each tile, from the few banks that hold it.
Stream operand_stream(const Tensor& operand, const Tensor& result) {
    Stream stream = Stream::reading(operand);
    const uint64_t pages = result.tensor_spec().page_grid().pages();
    if (stream.transfers != 0 && stream.transfers < pages && operand.logical_shape().from_end(1) != 1) {
        stream.banks = static_cast<uint32_t>(std::min<uint64_t>(stream.transfers, UINT32_MAX));
        stream = stream.of(stream.bytes / stream.transfers * pages, pages);
    }
    return stream;
}

/// What a key holds of a tensor whose shape is an argument of the kernels.
auto all_but_shape(const Tensor& tensor) { return std::tuple(tensor.dtype(), tensor.layout(), tensor.memory_config()); }

bool unary_works_on_shards(const Tensor& input, const Tensor& result) {
    const auto is_whole_tiles = [](const Tensor& tensor) {
        const auto& shards = tensor.shard_spec();
        return shards && !has_uneven_shards(tensor) &&
               uint64_t{shards->shape[0]} * shards->shape[1] % kValuesOfATile == 0;
    };
    const auto& from = input.shard_spec();
    const auto& to = result.shard_spec();
    return from && to && from->orientation == to->orientation && have_one_grid(input, result) &&
           is_whole_tiles(input) && is_whole_tiles(result);
}

/// Which operand is repeated within a tile, down its rows or else across its columns.
struct Repetition {
    bool a_down = false;
    bool a_across = false;
    bool b_down = false;
    bool b_across = false;

    bool is_of_a() const { return a_down || (a_across && !b_down); }
    bool is_of_b() const { return !is_of_a() && (b_down || b_across); }
};

Repetition repetition_of(const Shape& a, const Shape& b) {
    const auto repeats = [](const Shape& one, const Shape& other, uint32_t n) {
        return one.from_end(n) == 1 && other.from_end(n) != 1;
    };
    return {repeats(a, b, 2), repeats(a, b, 1), repeats(b, a, 2), repeats(b, a, 1)};
}

MemoryConfig binary_result_memory(const Planner& card, std::span<const Tensor> operands, const Shape& shape,
                                  Layout layout, const OptionalMemoryConfig& asked) {
    const Tensor& a = operands.front();
    const Tensor& b = operands.back();
    if (operands.size() == 1) {
        return with_shards_from(card, asked.value_or(a.memory_config()), operands, shape, layout);
    }
    if (!asked) {
        const bool follows_b =
            cores_holding(b) > cores_holding(a) && (a.has_2d_shards() || a.memory_config().is_dram());
        return memory_grown_to(follows_b ? b : a, shape);
    }
    // The kind of shards that was asked for gives way to an operand's.
    if (lacks_shards(*asked) && (a.has_2d_shards() || b.has_2d_shards())) {
        return memory_grown_to(a.has_2d_shards() ? a : b, shape);
    }
    return with_shards_from(card, *asked, operands, shape, layout);
}

bool binary_works_on_shards(const Tensor& a, const OptionalTensor& b, const Tensor& result) {
    const bool keeps_shards = has_l1_shards(a) && has_l1_shards(result) && a.shard_spec() == result.shard_spec();
    if (!b) {
        return keeps_shards && !has_uneven_shards(a);
    }
    if (a.logical_shape() == b->logical_shape() && a.memory_config() == b->memory_config()) {
        const bool suits =
            a.has_2d_shards() ? have_one_grid(a, result) : a.memory_config().is_l1() && has_l1_shards(result);
        return keeps_shards || (suits && !has_uneven_shards(a) && !has_uneven_shards(result));
    }
    const Repetition repeated = repetition_of(a.logical_shape(), b->logical_shape());
    const bool is_column_or_number = repeated.b_across || (repeated.b_down && b->logical_shape().from_end(1) == 1);
    return keeps_shards && !has_uneven_shards(a) && !b->has_2d_shards() && is_column_or_number &&
           a.logical_shape() == result.logical_shape() &&
           a.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED;
}

}  // namespace

MemoryConfig memory_grown_to(const Tensor& tensor, const Shape& shape) {
    std::optional<ShardSpec> shards = tensor.shard_spec();
    if (!shards || tensor.physical_volume() == 0) {
        return tensor.memory_config();
    }
    const Shape& from = tensor.padded_shape();
    const Shape to = padded_as(tensor, shape);
    const auto grown = [](uint64_t side, uint64_t after, uint64_t before) {
        return static_cast<uint32_t>(std::clamp<uint64_t>(side * after / before, kTileSide, UINT32_MAX));
    };
    shards->shape = {grown(shards->shape[0], rows_in(to), rows_in(from)),
                     grown(shards->shape[1], to.from_end(1), from.from_end(1))};
    return tensor.memory_config().with_shard_spec(shards);
}

void require_one_layout(const Tensor& first, const Tensor& other) {
    // One row of a face lies alike in both layouts.
    const uint64_t values = other.logical_volume();
    const bool is_one_short_row = values <= kTileSide / 2 && values == other.logical_shape().from_end(1);
    TT_FATAL(other.layout() == first.layout() || is_one_short_row,
             "the operands must have one layout, but {} is {} and {} is {}. A card reads both alike, and returns "
             "garbage; use to_layout",
             first.logical_shape(), first.layout(), other.logical_shape(), other.layout());
}

Tensor unary_program(Planner& card, const Tensor& input, const Activations& ops, DataType dtype,
                     const ResultPlace& place) {
    const auto allocate = [&] {
        const Shape& shape = input.logical_shape();
        const MemoryConfig asked = place.memory_config.value_or(input.memory_config());
        if (!asked.has_2d_shards()) {
            return card.allocate({shape, input.padded_shape(), {dtype, input.layout(), asked}});
        }
        const bool narrows_rows = lacks_shards(asked) && !input.has_2d_shards() &&
                                  input.layout() == Layout::ROW_MAJOR &&
                                  asked.memory_layout() == TensorMemoryLayout::WIDTH_SHARDED && shape.volume() != 0;
        return card.allocate({shape,
                              {dtype, input.layout(),
                               narrows_rows ? spread_rows_by_width(card, asked, input)
                                            : with_shards_from(card, asked, {&input, 1}, shape, input.layout())}});
    };
    Tensor result = place.output_tensor ? *place.output_tensor : allocate();
    CARD_REQUIRES(result.layout() == input.layout(),
                  "Output format (tile/row-major) must match input when preallocated, but they are {} and {}",
                  result.layout(), input.layout());
    if (result.logical_volume() == 0) {
        return result;
    }
    CARD_REQUIRES(input.padded_shape().rank() >= 2 || !input.has_2d_shards() || !result.has_2d_shards(),
                  "Rank must be at least 2 for row-major shards, but the input is {}", input.logical_shape());
    const bool on_shards = unary_works_on_shards(input, result);
    program_over(card, "UnaryDeviceOperation", result, on_shards, place.cores, passes_for(ops))
        .tiles(on_shards ? 0 : 2, input.dtype())
        .tiles(ops.front().op_type == FusableOp::LOGIT ? 2 : 0, input.dtype())
        .tiles(on_shards ? 0 : 2, dtype)
        .keyed_by(ops, all_but_shape(input), all_but_shape(result), place.cores, on_shards,
                  input.layout() == Layout::ROW_MAJOR ? input.padded_shape() : Shape());
    return result;
}

Tensor binary_program(Planner& card, const BinaryProgram& program, const BinaryOptions& options) {
    const Tensor& a = program.a;
    const Tensor& b = program.b ? *program.b : a;
    const std::array both{a, b};
    const std::span<const Tensor> operands(both.data(), program.b ? 2 : 1);
    const Shape shape = broadcast_shape(a.logical_shape(), b.logical_shape());
    require_shallow_broadcast(operands, shape);
    const Layout layout = a.layout() == b.layout() ? a.layout() : Layout::TILE;
    Tensor result = options.output_tensor
                        ? *options.output_tensor
                        : card.allocate({shape,
                                         {program.dtype, layout,
                                          binary_result_memory(card, operands, shape, layout, options.memory_config)}});
    if (shape.volume() == 0) {
        return result;
    }

    const bool on_shards = binary_works_on_shards(a, program.b, result);
    const Repetition repeated = repetition_of(a.logical_shape(), b.logical_shape());
    const DataType of_number = program.has_wide_number ? DataType::FLOAT32 : regrouping_dtype(a.dtype());
    const DataType second = program.b ? b.dtype() : of_number;
    const bool has_wide_dst = std::ranges::any_of(std::array{a.dtype(), second, result.dtype()}, [](DataType dtype) {
        return dtype == DataType::FLOAT32 || is_32_bit_integer(dtype);
    });
    const uint64_t at_once = !on_shards || !b.has_2d_shards() ? 1 : program.is_on_sfpu ? 2 : has_wide_dst ? 4 : 8;
    const bool prepares_a = program.prepares_a || !options.a_activations.empty();
    const bool prepares_b = program.prepares_b || !options.b_activations.empty();
    // The packer does a lone relu.
    const bool is_relu = options.activations.size() == 1 && options.activations.front().op_type == FusableOp::RELU;
    const uint64_t passes = (is_relu ? 0 : passes_for(options.activations)) + passes_for(options.a_activations) +
                            passes_for(options.b_activations) + (program.is_on_sfpu ? 1 : 0) +
                            (program.prepares_a ? 1 : 0) + (program.prepares_b ? 1 : 0);
    CardProgram& listed = program_over(card, "BinaryNgDeviceOperation", result, on_shards, options.cores, passes);
    listed.work.filled_tiles = program.b ? 0 : 1;
    listed.work.streams = {operand_stream(a, result), program.b ? operand_stream(b, result) : Stream(),
                           Stream::writing(result)};
    listed.tiles(on_shards && a.has_2d_shards() ? 0 : 2, a.dtype())
        .tiles(prepares_a ? at_once : 0, a.dtype())
        .tiles(!program.b                       ? 1
               : on_shards && b.has_2d_shards() ? 0
                                                : 2,
               second)
        .tiles(prepares_b ? at_once : 0, second)
        .tiles(repeated.is_of_a() ? 2 : 0, a.dtype())
        .tiles(repeated.is_of_b() ? 2 : 0, second)
        .tiles(on_shards ? 0 : 2, result.dtype())
        .keyed_by(program.name, program.variant, program.is_on_sfpu, program.b.has_value(), all_but_shape(a),
                  all_but_shape(b), all_but_shape(result), repeated, on_shards, options.activations,
                  options.a_activations, options.b_activations, options.cores);
    return result;
}

Tensor binary_program_of_any_layout(Planner& card, BinaryProgram program, const BinaryOptions& options) {
    const Tensor& second = program.b ? *program.b : program.a;
    const bool are_rows = program.a.layout() == Layout::ROW_MAJOR && second.layout() == Layout::ROW_MAJOR;
    CARD_REQUIRES(!are_rows || !options.output_tensor,
                  "Optional output tensor with Row Major input is not supported right now for Elementwise operations, "
                  "and that includes the in-place ones; this {} is row-major",
                  program.a.logical_shape());
    if (are_rows && !program.a.has_2d_shards() && !second.has_2d_shards()) {
        return binary_program(card, program, options);
    }
    const auto tile = [](Tensor& tensor) {
        if (tensor.layout() != Layout::TILE) {
            tensor = ttnn::to_layout(tensor, Layout::TILE);
        }
    };
    tile(program.a);
    if (program.b) {
        tile(*program.b);
    }
    const Tensor result = binary_program(card, program, options);
    return are_rows ? ttnn::to_layout(result, Layout::ROW_MAJOR) : result;
}

Tensor ternary_program(Planner& card, std::string_view name, std::span<const Operand> operands, DataType dtype,
                       const ResultPlace& place) {
    std::vector<Tensor> tensors;
    uint32_t numbers = 0;
    Shape shape;
    for (const Operand& operand : operands) {
        numbers = 2 * numbers + (operand.tensor() == nullptr ? 1 : 0);
        if (operand.tensor() != nullptr) {
            tensors.push_back(*operand.tensor());
            shape = broadcast_shape(shape, tensors.back().logical_shape());
        }
    }
    const Tensor& first = tensors.front();
    CARD_REQUIRES(first.has_2d_shards() || first.layout() == Layout::TILE,
                  "Ternary operation requires tensor to be in Tile layout when working with non-sharded input tensor, "
                  "but this {} is row-major",
                  first.logical_shape());
    CARD_REQUIRES(first.has_2d_shards() || !place.output_tensor || place.output_tensor->layout() == Layout::TILE,
                  "Ternary operation requires output tensor to be in Tile layout when working with non-sharded tensor");
    require_shallow_broadcast(tensors, shape);
    const auto allocate = [&] {
        const MemoryConfig memory = place.memory_config
                                        ? with_shards_from(card, *place.memory_config, tensors, shape, first.layout())
                                        : memory_grown_to(*std::ranges::max_element(tensors, {}, cores_holding), shape);
        return card.allocate({shape, {dtype, memory.has_2d_shards() ? first.layout() : Layout::TILE, memory}});
    };
    Tensor result = place.output_tensor ? *place.output_tensor : allocate();
    if (shape.volume() == 0) {
        return result;
    }

    const bool on_shards = !has_uneven_shards(result) && std::ranges::all_of(tensors, [&](const Tensor& tensor) {
        return tensor.logical_shape() == shape && tensor.memory_config() == first.memory_config() &&
               have_one_grid(tensor, result) && !has_uneven_shards(tensor);
    });
    const auto differs = [&](uint32_t n) {
        return std::ranges::any_of(
            tensors, [&](const Tensor& tensor) { return tensor.logical_shape().from_end(n) != shape.from_end(n); });
    };
    const bool repeats_rows = tensors.size() == 3 && differs(2) && !differs(1);
    CardProgram& program = program_over(card, "TernaryDeviceOperation", result, on_shards, place.cores, 1);
    for (const Tensor& tensor : tensors) {
        require_one_layout(first, tensor);
        program.tiles(on_shards ? 0 : repeats_rows ? 4 : 2, tensor.dtype());
    }
    program.tiles(on_shards ? 0 : 2, result.dtype())
        .keyed_by(name, numbers, tensors, all_but_shape(result), place.cores);
    return result;
}

}  // namespace tilework
