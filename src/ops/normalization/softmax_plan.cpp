// What a card does for a softmax. One kernel serves attention, along the last of four dimensions; another does so in
// shards; and general ones serve the other dimensions.

#include "tilework/base/math.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/normalization/operands.hpp"
#include "tilework/ops/normalization/softmax_op.hpp"
#include "tilework/tile/sfpu_passes.hpp"

namespace tilework {
namespace {

using SoftmaxBlocks = SoftmaxShardedMultiCoreProgramConfig;

Tensor tiled_for_softmax(const Tensor& tensor) {
    if (tensor.layout() == Layout::TILE) {
        return tensor;
    }
    Shape padded = tensor.padded_shape().to_rank(std::max<size_t>(tensor.padded_shape().rank(), 2));
    padded[-1] = round_up(padded[-1], kTileSide);
    padded[-2] = round_up(padded[-2], kTileSide);
    return ttnn::tilize_with_val_padding(tensor, padded, -std::numeric_limits<float>::infinity(),
                                         tensor.memory_config());
}

/// Upstream compares a position among four dimensions with the last of the tensor's own.
bool tilizes_input(const Softmax& op) {
    const size_t rank = op.input_tensor.logical_shape().rank();
    return !op.is_in_place() && (op.kind == Softmax::Kind::Masked || op.mask || rank + op.axis_from_end() == 5);
}

void require_mask(const Softmax& op, const Tensor& mask) {
    const Shape& given = op.input_tensor.padded_shape();
    const Shape shape = op.is_attention() || given.rank() >= 4 ? given : given.to_rank(4);
    const Shape& own = mask.padded_shape();
    if (!op.is_in_place()) {
        CARD_REQUIRES(own.from_end(1) == shape.from_end(1),
                      "Input and mask inner dimensions must match, got input: {} vs mask: {}, with their padding",
                      shape, own);
        CARD_REQUIRES(own.from_end(2) == 1 || own.from_end(2) == kTileSide,
                      "Mask height must be 1 or input tensor tile height (32), got: {}; only the in-place form takes a "
                      "full causal mask",
                      own.from_end(2));
    } else if (mask.layout() == Layout::ROW_MAJOR) {
        CARD_REQUIRES(
            own.rank() == 4 && own[3] == kTileSide && own[2] == shape[-1] / kTileSide,
            "Non-sharded mask shape must match expected shape, which in ROW_MAJOR is [N, 1, {}, 32], but it is {}",
            shape[-1] / kTileSide, own);
    }
    if (mask.has_2d_shards()) {
        CARD_REQUIRES(own == shape, "Sharded mask shape must match input tensor shape {}, but is {}", shape, own);
        return;
    }
    CARD_REQUIRES(own.rank() > 2 && (shape.rank() < 4 || own[1] == 1),
                  "Non-sharded mask intermediate dimensions must be 1, as in [N, 1, H, W], but it is {}", own);
    if (op.blocks() == nullptr) {
        CARD_REQUIRES(own[0] == shape[0], "Input and mask batch sizes must match, got {} for input and {} for mask",
                      shape, own);
        CARD_REQUIRES(op.kind != Softmax::Kind::SharedCausal,
                      "Scale causal mask HW dims softmax not supported in default program config");
    }
}

void require_softmax_arguments(const Softmax& op) {
    const Shape& shape = op.input_tensor.logical_shape();
    require_row_dtype("Input", op.input_tensor);
    CARD_REQUIRES(op.kind == Softmax::Kind::Plain || op.is_attention() || shape.rank() <= 4,
                  "Tensor rank is greater than 4: the input is {}", shape);
    CARD_REQUIRES(op.kind != Softmax::Kind::PlainInPlace || shape.rank() == 4,
                  "Currently softmax inplace supports dim -1 of 4D tensors, but the input is {}", shape);
    CARD_REQUIRES(op.input_tensor.layout() == Layout::TILE || tilizes_input(op),
                  "Inputs to softmax must be tilized, but this {} is {}{}", shape, op.input_tensor.layout(),
                  op.is_in_place() ? "" : "; a card tilizes it itself for the last of four dimensions");
    if (op.mask) {
        require_mask(op, *op.mask);
    } else if (!op.is_attention()) {
        CARD_REQUIRES(!op.scale, "Scale value must not be set when mask is not present");
        CARD_REQUIRES(!op.is_causal_mask, "Causal-mask softmax requires an attention mask");
    }
}

/// For a core that has so many lines, of that many tiles.
Work softmax_work(const Softmax& op, uint64_t lines, uint64_t length) {
    const uint64_t passes = 3 + (op.numeric_stable ? 2 : 0) + (op.mask ? 2 : 0);
    return {.vector_tiles = lines * (length * sfpu_passes(UnaryOpType::EXP) + sfpu_passes(UnaryOpType::RECIP)),
            .packed_bytes = lines * length * passes * float_tile_bytes(op.has_wide_dst()),
            .stalls = lines * passes,
            .filled_tiles = 2,
            .read_steps = lines,
            .write_steps = lines,
            .batch = op.has_wide_dst() ? 4U : 8U};
}

/// The tiles that go through DST together: all that fit, or fewer if that takes no more steps.
uint64_t softmax_step(uint64_t cols, bool is_wide) {
    const uint64_t most = is_wide ? 4 : 8;
    const uint64_t even = div_up(cols, div_up(cols, most));
    return cols % even == 0 && even != 5 && even != 7 ? even : most;
}

uint64_t attention_kernel_bytes(const Softmax& op, const Planner& card) {
    const Tensor& input = op.input_tensor;
    const bool is_float32 = input.dtype() == DataType::FLOAT32;
    const uint64_t in = tile_bytes(input.dtype());
    const uint64_t narrow = float_tile_bytes(false);
    const uint64_t sum = float_tile_bytes(op.has_wide_dst());
    const uint64_t value = float_tile_bytes(op.has_wide_dst() && (is_float32 || op.compute_kernel_config));
    const uint64_t step = softmax_step(TileCount(input).cols, op.has_wide_dst());
    const uint64_t cols = round_up(TileCount(input).cols, step);

    // To find its largest value, a row is kept as it came or else as it is after masking.
    const bool keeps_masked = op.numeric_stable && (op.mask || input.logical_shape()[-1] % kTileSide != 0);
    const uint64_t whole = ((op.numeric_stable && !keeps_masked ? cols : 2 * step) + 2 * step) * in +
                           (keeps_masked ? 2 : 1) * cols * value +
                           (op.mask ? (cols + step) * value + narrow + cols * tile_bytes(op.mask) : 0);
    const uint64_t constants = 2 * sum + narrow + float_tile_bytes(is_float32) + (op.numeric_stable ? value : 0);
    if (whole + 5 * value <= uint64_t{card.chip().l1_bytes} * 9 / 10) {
        return whole + constants;
    }
    const uint64_t part = round_down(80, step);
    return (part + 2 * step) * in + (2 * part + 1) * value + 2 * sum + constants +
           (op.mask ? part * (value + tile_bytes(op.mask)) + narrow : 0);
}

uint64_t general_kernel_bytes(const Softmax& op, uint64_t length, const Planner& card) {
    const DataType dtype = op.input_tensor.dtype();
    CARD_REQUIRES(dtype != DataType::FLOAT32 || op.has_wide_dst(),
                  "FP32 destination accumulation must be enabled when input tensor has FLOAT32 data type; set "
                  "fp32_dest_acc_en");
    const uint64_t in = tile_bytes(dtype);
    const uint64_t sum = float_tile_bytes(op.has_wide_dst());
    if (op.axis_from_end() > 2) {
        return 5 * in + 5 * (op.has_wide_dst() ? sum : in);
    }
    constexpr uint64_t kMostForWholeLines = uint64_t{512} * 1024;
    const uint64_t constant = float_tile_bytes(dtype == DataType::FLOAT32);
    const uint64_t whole = 2 * length * (in + sum) + 3 * sum + 2 * constant;
    return card.chip().l1_unreserved_base + whole <= kMostForWholeLines ? whole + constant
                                                                        : 4 * in + 6 * sum + 3 * constant;
}

void plan_interleaved_softmax(const Softmax& op, Planner& card) {
    const TileCount tiles(op.input_tensor);
    const uint32_t axis = op.axis_from_end();
    const uint64_t side = op.input_tensor.padded_shape().from_end(axis);
    const uint64_t length = axis > 2 ? side : div_up(side, kTileSide);
    const uint64_t lines = tiles.rows * tiles.cols / length;
    const CoreRangeSet cores = card.cores_for(lines);
    card.program("SoftmaxDeviceOperation", cores)
        .buffer(op.uses_attention_kernel() ? attention_kernel_bytes(op, card) : general_kernel_bytes(op, length, card))
        .does(softmax_work(op, div_up(lines, cores.num_cores()), length));
}

void require_softmax_blocks(const Softmax& op, const SoftmaxBlocks& blocks, const ShardSpec& shard) {
    const Tensor& input = op.input_tensor;
    CARD_REQUIRES(blocks.subblock_w != 0 && blocks.block_w % blocks.subblock_w == 0,
                  "block_w must be divisible by subblock_w, but they are {} and {}", blocks.block_w, blocks.subblock_w);
    CARD_REQUIRES(blocks.block_h == shard.shape[0] / kTileSide,
                  "block_h ({}) must match the shard height in tiles ({})", blocks.block_h, shard.shape[0] / kTileSide);
    CARD_REQUIRES(blocks.block_w == shard.shape[1] / kTileSide, "block_w ({}) must match the shard width in tiles ({})",
                  blocks.block_w, shard.shape[1] / kTileSide);
    CARD_REQUIRES(blocks.block_w == TileCount(input).cols,
                  "shard width must equal to input tensor shape[3], but block_w is {} tiles and the input is {}",
                  blocks.block_w, input.logical_shape());
    if (!op.mask || op.mask->has_2d_shards()) {
        return;
    }
    const CoreCoord grid = blocks.compute_with_storage_grid_size;
    if (op.kind == Softmax::Kind::SharedCausal) {
        CARD_REQUIRES(op.scale, "Scale value is required for scale causal mask HW dims softmax");
        CARD_REQUIRES(shard.orientation == ShardOrientation::ROW_MAJOR && op.mask->layout() == Layout::TILE,
                      "Input must have ROW_MAJOR shard orientation, and the mask TILE layout, for scale causal mask HW "
                      "dims softmax");
    } else {
        CARD_REQUIRES(TileCount(input).rows / blocks.block_h == grid.x * grid.y,
                      "number of shards must equal to number of cores, but there are {} whole ones for {}x{}",
                      TileCount(input).rows / blocks.block_h, grid.x, grid.y);
    }
}

void plan_sharded_softmax(const Softmax& op, const SoftmaxBlocks& blocks, Planner& card) {
    const ShardSpec& shard = checked_shards(op.input_tensor, blocks.compute_with_storage_grid_size, card);
    require_softmax_blocks(op, blocks, shard);
    const uint64_t cols = blocks.block_w;
    const uint64_t sum = float_tile_bytes(op.has_wide_dst());
    CardProgram& program = card.program("SoftmaxDeviceOperation", shard.grid)
                               .buffer(((op.numeric_stable ? 2 : 1) * (cols + 1) + 1) * sum)
                               .buffer(float_tile_bytes(op.input_tensor.dtype() == DataType::FLOAT32))
                               .does(softmax_work(op, blocks.block_h, cols));
    if (op.mask) {
        const bool has_own_rows = op.is_causal_mask && op.kind != Softmax::Kind::SharedCausal;
        const uint64_t rows_of_own = op.mask->has_2d_shards() ? 0 : 2;
        program.buffer(cols * sum + float_tile_bytes(false))
            .tiles((has_own_rows ? rows_of_own : 1) * cols, op.mask->dtype());
    }
}

}  // namespace

Tensor Softmax::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    if (shape.empty() || shape.volume() == 0) {
        return results();
    }
    require_softmax_arguments(*this);
    // Held as long as on a card, since they may be in L1.
    const Tensor scaled =
        kind == Kind::Attention && !mask ? ttnn::multiply(input_tensor, scale.value_or(1)) : input_tensor;
    const Tensor scores = tiled_for_softmax(scaled);
    const OptionalTensor terms = mask && !is_in_place() ? tiled_for_softmax(*mask) : mask;

    Tensor result =
        is_in_place() ? input_tensor
                      : result_in(name(), scores, result_spec(), memory_config.value_or(input_tensor.memory_config()));
    if (const SoftmaxBlocks* sharded = blocks()) {
        plan_sharded_softmax(*this, *sharded, card);
    } else {
        plan_interleaved_softmax(*this, card);
    }
    // Upstream ends with a reshape, which mistakes the padding for a change of width.
    const std::optional<ShardSpec>& shard = result.memory_config().shard_spec();
    CARD_REQUIRES(
        is_attention() || !shard || shape[-1] % kTileSide == 0 || shard->shape[1] == result.padded_shape()[-1],
        "Changing the last dimension of a sharded tensor is not supported: a result whose rows are cut into "
        "shards needs whole tiles, but it is {}",
        shape);
    return result;
}

}  // namespace tilework
