#include "tilework/ops/normalization/row_norm_plan.hpp"

#include <numeric>

#include "tilework/base/math.hpp"
#include "tilework/card/work_split.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/core/shards.hpp"

namespace tilework {
namespace {

bool is_in_rows(const OptionalTensor& tensor) { return tensor && tensor->layout() == Layout::ROW_MAJOR; }

void require_norm_parameter(std::string_view role, const OptionalTensor& parameter, const RowNormCall& call) {
    if (!parameter) {
        return;
    }
    if (call.stage == NormStage::AfterGather && !call.input.has_2d_shards()) {
        require_plain_floats(role, *parameter);
    }
    const Shape& shape = parameter->padded_shape();
    CARD_REQUIRES(parameter->layout() == Layout::TILE || shape.from_end(1) == kTileSide,
                  "{}'s last padded dim needs to equal tile width, but it is {} in ROW_MAJOR; reshape it to "
                  "[1, 1, {}, 32], or use TILE_LAYOUT",
                  role, shape, TileCount(call.input).cols);
}

/// The circular buffers of an interleaved norm, which holds a whole row of tiles or else streams it in parts.
struct RowBuffers {
    const RowNormCall& call;
    uint64_t held;
    bool streams = false;
    bool is_welford = false;

    uint64_t step() const { return call.is_wide() ? 4 : 8; }
    bool has_rows() const { return call.input.layout() == Layout::ROW_MAJOR; }
    bool has_parameters() const { return call.weight || call.bias; }
    bool has_row_parameters() const { return is_in_rows(call.weight) || is_in_rows(call.bias); }
    bool finishes_in_float32() const { return is_welford && call.input.dtype() == DataType::FLOAT32; }

    /// The input, the residual and the result, on their way in and out.
    uint64_t passing_bytes() const {
        const uint64_t tiled = (call.residual ? 2 * step() : held) + 2 * step();
        const uint64_t in_rows = streams ? 6 * step() : 2 * held + 4 * step();
        return (has_rows() ? in_rows : tiled) * tile_bytes(call.input.dtype()) + 2 * step() * tile_bytes(call.residual);
    }

    uint64_t bytes() const {
        const bool centred = streams || ((call.centres || call.residual) && !finishes_in_float32());
        const uint64_t rows = (centred ? 1 : 0) + (is_welford ? 0 : 1) + (call.centres && call.residual ? 1 : 0);
        const uint64_t small =
            (call.centres ? 12 : 10) + (streams && !is_welford ? 1 : 0) + (has_parameters() ? 2 * step() : 0);
        return passing_bytes() + held * (tile_bytes(call.weight) + tile_bytes(call.bias)) +
               (rows * held + small) * float_tile_bytes(call.is_wide()) +
               (is_welford ? 2 : 4) * float_tile_bytes(false);
    }

    /// Welford's kernel reads ahead if there is room.
    uint64_t read_ahead_bytes() const {
        const uint64_t tile = tile_bytes(call.input.dtype());
        return call.residual ? 2 * (held - step()) * (tile + tile_bytes(call.residual)) : 2 * held * tile;
    }
};

/// Blackhole follows `use_welford` only where it is the quicker way.
bool blackhole_takes_welford(const RowNormCall& call, bool fits) {
    const DataType dtype = call.input.dtype();
    const bool is_bfloat16 = dtype == DataType::BFLOAT16;
    const uint64_t width = call.input.padded_shape().from_end(1);
    if (dtype == DataType::FLOAT32 || (is_bfloat16 && !call.weight && !call.bias)) {
        return true;
    }
    if (!call.weight || !call.bias) {
        return fits && is_bfloat16 && width >= 3232;
    }
    return fits && (call.residual ? width >= 2880 || (is_bfloat16 && width <= 256) : is_bfloat16);
}

void stream_rows(RowBuffers& buffers, uint64_t room) {
    const RowNormCall& call = buffers.call;
    CARD_REQUIRES(
        !buffers.has_row_parameters(),
        "The LayerNorm large-tensor path does not support row-major gamma/beta, and whole rows need {} bytes of "
        "L1 where {} are available; pass gamma/beta in TILE layout",
        buffers.bytes(), room);
    const bool is_crowded = buffers.has_parameters() || call.input.dtype() == DataType::FLOAT32;
    if (buffers.bytes() >= room) {
        buffers.held = std::min<uint64_t>(buffers.held, (is_crowded ? 56 : 112) / (call.is_wide() ? 2 : 1));
    }
    buffers.streams = true;
    while (buffers.held > buffers.step() && buffers.bytes() >= room) {
        buffers.held -= buffers.step();
    }
    CARD_REQUIRES(buffers.bytes() < room,
                  "LayerNorm streaming circular buffers require {} bytes, but only {} bytes of the allocator's L1 span "
                  "are available; free a tensor in L1, or move it to DRAM",
                  buffers.bytes(), room);
    if (buffers.is_welford) {
        require_reciprocals(call);
    }
}

uint64_t l1_capacity(const Planner& card) { return card.chip().l1_bytes - card.chip().l1_unreserved_base; }

void require_interleaved_half(const RowNormCall& call) {
    require_tiled(call.op, call.input);
    CARD_REQUIRES(call.input.logical_shape().rank() >= 4, "the input must have rank 4, but is {}",
                  call.input.logical_shape());
    const bool has_float32 =
        call.input.dtype() == DataType::FLOAT32 || (call.stats && call.stats->dtype() == DataType::FLOAT32);
    CARD_REQUIRES(!has_float32 || call.is_wide(),
                  "Float32 input requires fp32_dest_acc_en=true in the compute kernel config, and so do float32 stats");
}

/// On a 2D grid, the cores of a column share each row.
CoreCoord grid_of_half(const RowNormCall& call, const Planner& card) {
    const TileCount tiles(call.input);
    const auto cores = [](uint64_t count, size_t most) {
        return static_cast<size_t>(find_max_block_size(static_cast<uint32_t>(count), static_cast<uint32_t>(most)));
    };
    return {cores(tiles.rows, card.grid().x), cores(tiles.cols, card.grid().y)};
}

CardProgram& program_of_half(const RowNormCall& call, Planner& card, std::string name) {
    const TileCount tiles(call.input);
    const CoreRangeSet cores = call.uses_2d_grid ? cores_in(grid_of_half(call, card)) : card.cores_for(tiles.rows);
    return card.program(std::move(name), cores)
        .does(call.work_on(call.uses_2d_grid ? tiles.rows * tiles.cols / cores.num_cores()
                                             : div_up(tiles.rows, cores.num_cores()) * tiles.cols));
}

uint64_t bytes_before_gather(const RowNormCall& call, const Planner& card, uint64_t out) {
    const uint64_t cols = TileCount(call.input).cols;
    const uint64_t in = tile_bytes(call.input.dtype()) + tile_bytes(call.residual);
    const uint64_t sum = float_tile_bytes(call.is_wide());
    if (uses_welford(call.program_config)) {
        const uint64_t tiles = 2 * std::gcd(cols, uint64_t{call.is_wide() ? 4U : 8U});
        return tiles * (in + 2 * out) + (call.residual ? (tiles + 2) * sum : 0);
    }
    const uint64_t least = 2 * cols * in + ((call.residual ? 2 : 1) * cols + 1) * sum + call.stats_tiles() * out;
    if (call.uses_2d_grid) {
        return least + (cols + grid_of_half(call, card).y + 2) * sum;
    }
    return least + cols * sum <= l1_capacity(card) ? least + cols * sum : least;
}

}  // namespace

Work RowNormCall::work_on(uint64_t tiles) const {
    const uint64_t sums = stage == NormStage::AfterGather ? 0 : stats_tiles() + 1;
    const uint64_t scalings = stage == NormStage::BeforeGather ? 0 : stats_tiles();
    const uint64_t passes = sums + scalings + (weight ? 1 : 0) + (bias ? 1 : 0) + (residual ? 1 : 0);
    const uint64_t width = input.has_2d_shards() ? shards_of(input).shape[1] : input.padded_shape()[-1];
    const uint64_t rows = div_up(tiles, std::max<uint64_t>(width / kTileSide, 1));
    // Cores that share a row meet twice for each statistic.
    const uint64_t meetings = width < input.padded_shape()[-1] ? 4 * stats_tiles() : 0;
    return {.packed_bytes = tiles * passes * float_tile_bytes(is_wide()),
            .stalls = rows * passes + meetings,
            .filled_tiles = 1,
            .read_steps = rows,
            .write_steps = rows,
            .batch = is_wide() ? 4U : 8U};
}

bool uses_welford(const OptionalNormConfig& config) {
    return config && std::visit([](const auto& held) { return held.use_welford; }, *config);
}

bool asks_for_in_place(const OptionalNormConfig& config) {
    const auto* sharded = config ? std::get_if<LayerNormShardedMultiCoreProgramConfig>(&*config) : nullptr;
    return sharded != nullptr && sharded->inplace;
}

void require_norm_operands(const RowNormCall& call) {
    require_row_dtype("Input", call.input);
    require_tiled_residual(call.residual, call.input);
    require_norm_parameter("Gamma", call.weight, call);
    require_norm_parameter("Beta", call.bias, call);
    if (call.weight && call.bias && (call.stage == NormStage::Whole || call.input.has_2d_shards())) {
        CARD_REQUIRES(call.weight->layout() == call.bias->layout(),
                      "Gamma and beta must have the same layout, but the weight is {} and the bias {}",
                      call.weight->layout(), call.bias->layout());
    }
    CARD_REQUIRES(call.centres || !uses_welford(call.program_config),
                  "Welford's algorithm is not supported for RMSNorm");
}

void require_reciprocals(const RowNormCall& call) {
    CARD_REQUIRES(call.reciprocals,
                  "Reciprocal tensor not provided for Welford layernorm; pass recip_tensor, from "
                  "ttnn.create_layer_norm_reciprocals");
}

Tensor plan_interleaved_norm(const RowNormCall& call, Planner& card, std::string_view arguments_key) {
    const Tensor& input = call.input;
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(!call.program_config || std::holds_alternative<LayerNormDefaultProgramConfig>(*call.program_config),
                  "Input tensor must be sharded when using a sharded program config, but is in {}",
                  input.memory_config());
    const bool asks_for_welford = uses_welford(call.program_config);
    if (input.layout() == Layout::ROW_MAJOR) {
        CARD_REQUIRES(shape[-1] % kTileSide == 0, "ROW_MAJOR input requires W ({}) to be a multiple of tile width (32)",
                      shape[-1]);
        CARD_REQUIRES(input.dtype() != DataType::FLOAT32 || call.is_wide(),
                      "ROW_MAJOR float32 input requires fp32_dest_acc_en=True in the compute kernel config");
        CARD_REQUIRES(!asks_for_welford, "LayerNorm with use_welford=True requires TILE input");
    }
    Tensor result = result_in(call.op, input, {shape, input.dtype(), input.layout()}, call.result_memory());

    const uint64_t room =
        std::min<uint64_t>(card.free_l1(), l1_capacity(card) - card.options().l1_small_size) * 95 / 100;
    const TileCount tiles(input);
    RowBuffers buffers{call, tiles.cols, false, asks_for_welford && call.is_wide()};
    buffers.held = round_up(tiles.cols, buffers.step());
    if (buffers.is_welford && card.is_blackhole()) {
        buffers.is_welford = blackhole_takes_welford(call, buffers.bytes() < room);
    }
    const bool can_stream = buffers.has_rows() || !buffers.has_row_parameters();
    if (can_stream && (buffers.bytes() >= room || (buffers.finishes_in_float32() && call.residual))) {
        stream_rows(buffers, room);
    }
    const uint64_t ahead = buffers.is_welford && !buffers.streams ? buffers.read_ahead_bytes() : 0;
    const uint64_t bytes = buffers.bytes() + (buffers.bytes() + ahead < room ? ahead : 0);

    const CoreRangeSet cores = card.cores_for(tiles.rows);
    CardProgram& program = card.program("LayerNormDeviceOperation", cores)
                               .buffer(bytes)
                               .does(call.work_on(div_up(tiles.rows, cores.num_cores()) * tiles.cols))
                               .keyed_by(std::span<const char>(arguments_key), bytes);
    if (!can_stream) {
        const uint64_t step = buffers.step();
        const uint64_t per_tile =
            RowBuffers{call, buffers.held + 1, false, buffers.is_welford}.bytes() - buffers.bytes();
        program.shrinks_with({"the tiles of a row that a core holds (as it does for a weight and bias in TILE_LAYOUT)",
                              buffers.held, [=, held = buffers.held](uint64_t fewer) {
                                  return fewer % step == 0 ? std::optional(bytes - (held - fewer) * per_tile)
                                                           : std::nullopt;
                              }});
    }
    return result;
}

Tensor plan_before_gather(const RowNormCall& call, Planner& card) {
    require_interleaved_half(call);
    const MemoryConfig memory = call.result_memory();
    CARD_REQUIRES(!memory.has_2d_shards(), "Output memory config must be interleaved for an interleaved input, got: {}",
                  memory);
    if (uses_welford(call.program_config)) {
        require_reciprocals(call);
    }
    for (const OptionalTensor& summed : {OptionalTensor(call.input), call.residual}) {
        if (summed) {
            CARD_REQUIRES(!summed->has_2d_shards(), "Residual tensor must be interleaved, but is in {}",
                          summed->memory_config());
            ttnn::fill_implicit_tile_padding(*summed, 0);
        }
    }
    Shape shape = call.input.logical_shape();
    shape[-1] = static_cast<uint32_t>(call.stats_tiles() * kTileSide);
    Tensor result =
        result_in(call.op, call.input, {shape, call.dtype.value_or(call.input.dtype()), Layout::TILE}, memory);
    program_of_half(call, card, "LayerNormPreAllGatherDeviceOperation")
        .buffer(bytes_before_gather(call, card, tile_bytes(result.dtype())));
    return result;
}

Tensor plan_after_gather(const RowNormCall& call, Planner& card) {
    require_interleaved_half(call);
    const Tensor& input = call.input;
    uint64_t stats_bytes = 0;
    if (const OptionalTensor& stats = call.stats) {
        require_tiled(call.op, *stats);
        require_row_dtype("Stats", *stats);
        CARD_REQUIRES(stats->logical_shape().rank() >= 4 && TileCount(*stats).rows == TileCount(input).rows,
                      "Stats and input must match in all but the last dimension, got stats: {} vs input: {}",
                      stats->padded_shape(), input.padded_shape());
        stats_bytes = TileCount(*stats).cols * tile_bytes(stats->dtype());
    }
    Tensor result = result_in(call.op, input, {input.logical_shape(), call.dtype.value_or(input.dtype()), Layout::TILE},
                              call.result_memory());

    const uint64_t in = tile_bytes(input.dtype());
    const uint64_t room = l1_capacity(card) * 95 / 100;
    uint64_t held = TileCount(input).cols / (call.uses_2d_grid ? grid_of_half(call, card).y : 1);
    held = held * in > room && !call.uses_2d_grid ? room / in / 7 : held;
    const uint64_t rows = (call.centres ? 1 : 0) + (call.weight || (call.centres && call.bias) ? 1 : 0) +
                          (call.weight && call.bias ? 1 : 0);
    program_of_half(call, card, "LayerNormPostAllGatherDeviceOperation")
        .buffer(held * (in + tile_bytes(call.weight) + tile_bytes(call.bias) + tile_bytes(result.dtype())))
        .buffer((rows * held + (call.centres ? 5 : 2)) * float_tile_bytes(call.is_wide()))
        .buffer(stats_bytes + float_tile_bytes(false) + float_tile_bytes(input.dtype() == DataType::FLOAT32));
    return result;
}

}  // namespace tilework
