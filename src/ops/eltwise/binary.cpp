#include "tilework/base/math.hpp"
#include "tilework/base/per_thread.hpp"
#include "tilework/ops/eltwise/binary_op.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/card.hpp"
#include "tilework/ops/eltwise/ranges.hpp"
#include "tilework/tensor/values.hpp"
#include "tilework/tile/absorbing_product.hpp"
#include "tilework/tile/casts.hpp"
#include "tilework/tile/stored_arithmetic.hpp"

namespace tilework {
namespace {

constexpr uint32_t kStoredBlockLanes = 16 * kBlockLanes;

bool is_routine(const BinaryFunction& function, std::initializer_list<BinaryOpType> types) {
    return function.formula == nullptr && std::ranges::find(types, function.type) != types.end();
}

bool has_activations(const BinaryOptions& options) {
    return !options.a_activations.empty() || !options.b_activations.empty() || !options.activations.empty();
}

/// Whether a card's product of floats is zero wherever a factor is. Only the vector engine with a 32-bit DST keeps to
/// IEEE, and block floats go to the matrix engine.
bool zero_absorbs(const Binary& op, DataType computed) {
    const auto dtype_of = [&](const Operand& operand) {
        return operand.tensor() != nullptr ? operand.tensor()->dtype() : computed;
    };
    const std::array dtypes{dtype_of(op.a), dtype_of(op.b), op.dtype_of_result()};
    const auto is_wide = [](DataType dtype) { return dtype == DataType::FLOAT32 || is_32_bit_integer(dtype); };
    return is_floating_point(computed) &&
           (is_block_float(dtypes[0]) || is_block_float(dtypes[1]) || std::ranges::none_of(dtypes, is_wide));
}

/// Null if the op is not defined on the dtype.
BinaryRoutine routine_of(const Binary& op, DataType computed) {
    if (const BinaryFormula* formula = op.function.formula) {
        return is_floating_point(computed)   ? formula->floats
               : computed == DataType::INT32 ? formula->signed_integers
                                             : formula->unsigned_integers;
    }
    return op.function.type == BinaryOpType::MUL && zero_absorbs(op, computed)
               ? absorbing_product
               : binary_routine(op.function.type, lane_kind(computed));
}

/// Of an operand that is a number.
Lane number_lane(const Binary& op, const Operand& operand, DataType computed) {
    if (operand.tensor() != nullptr) {
        return 0;
    }
    return op.function.formula == nullptr ? operand_lane(op.name(), op.function.type, operand.number(), computed)
                                          : lane_of(op.name(), operand.number(), computed);
}

/// Whether both operands' stored tiles line up with the result's, or the second is one row.
bool combines_as_stored(std::span<const Pages> inputs, const Pages& out) {
    const auto suits = [&](const Pages& pages, bool may_be_a_row) {
        return pages.tiled() && pages.format() == DataFormat::Float16_b && pages.width() == out.width() &&
               (pages.height() == out.height() || (may_be_a_row && pages.height() == 1));
    };
    return inputs.size() == 2 && out.card() == nullptr && out.shape().volume() >= kStoredBlockLanes &&
           suits(out, false) && suits(inputs[0], false) && suits(inputs[1], true);
}

/// Does the block's whole tiles, and gives what is left of it.
Block combine_stored(StoredArithmetic arithmetic, std::span<const Pages> inputs, const Pages& out, Block block) {
    const uint32_t cols = block.rows % kTileSide == 0 ? round_down(block.cols, kTileSide) : 0;
    if (cols != 0) {
        auto& tiles = per_thread<std::array<std::vector<std::byte*>, 3>, struct OperandTiles>();
        const bool repeats_row = inputs[1].height() != out.height();
        for (size_t i = 0; i < tiles.size(); ++i) {
            const Pages& pages = i < inputs.size() ? inputs[i] : out;
            pages.list_tiles({broadcast_matrix(pages.shape(), out.shape(), block.matrix),
                              i == 1 && repeats_row ? 0 : block.row, block.col, kTileSide, cols},
                             Pages::Onward::Across, tiles[i]);
        }
        arithmetic(tiles[0].data(), tiles[1].data(), tiles[2].data(), cols / kTileSide, repeats_row);
    }
    block.col += cols;
    block.cols -= cols;
    return block;
}

}  // namespace

DataType Binary::computed_dtype() const {
    using enum BinaryOpType;
    const DataType first = (a.tensor() != nullptr ? a : b).tensor()->dtype();
    const DataType second = b.tensor() != nullptr ? b.tensor()->dtype() : first;
    if (is_floating_point(first) && is_floating_point(second)) {
        return first;
    }
    // Only products and quotients take an integer tensor with a float one.
    const bool always_gives_floats =
        is_routine(function, {DIV}) || name() == "floor_div" || function.formula == &formulas::div_no_nan;
    const bool promotes = always_gives_floats || is_routine(function, {MUL, DIV_FLOOR, DIV_TRUNC});
    if (promotes && (is_floating_point(first) || is_floating_point(second))) {
        return is_floating_point(first) ? first : second == DataType::FLOAT32 ? second : DataType::BFLOAT16;
    }
    const DataType common = common_dtype(a, b, first);
    const bool follows_number = is_32_bit_integer(common) &&
                                (promotes || (common == DataType::INT32 && is_routine(function, {FMOD, REMAINDER})));
    return always_gives_floats || (follows_number && (a.is_float() || b.is_float())) ? DataType::FLOAT32 : common;
}

DataType Binary::dtype_of_result() const {
    using enum BinaryOpType;
    const DataType computed = computed_dtype();
    const bool widens = computed == DataType::UINT8 && is_routine(function, {EQ, NE, LT, LE, GT, GE});
    return result_dtype(options.dtype, options.output_tensor, widens ? DataType::UINT16 : computed);
}

Tensor Binary::results() const {
    const DataType computed = computed_dtype();
    CARD_REQUIRES(routine_of(*this, computed) != nullptr, "is not supported for {}", computed);
    // These throw for what `run` could not do.
    number_lane(*this, a, computed);
    number_lane(*this, b, computed);
    for (const Activations* ops : {&options.a_activations, &options.b_activations, &options.activations}) {
        const UnaryChain checked(name(), *ops, computed);
    }
    return broadcast_output(name(), std::array{a, b}, dtype_of_result(), options.memory_config, options.output_tensor);
}

void Binary::run(const Run& run) const {
    const DataType computed = computed_dtype();
    const LaneKind kind = lane_kind(computed);
    const BinaryRoutine routine = routine_of(*this, computed);
    OperandPages sources;
    sources.add(run, a, number_lane(*this, a, computed));
    sources.add(run, b, number_lane(*this, b, computed));
    RangeWatch watch(run);
    const DataType second = b.tensor() != nullptr ? b.tensor()->dtype() : computed;
    const auto sfpu = sfpu_of(run.result().card(), computed, {second, dtype_of_result()});
    const bool raises_on_card = sfpu && kind == LaneKind::Float && is_routine(function, {BinaryOpType::POWER});
    const auto chain_of = [&](const Activations& ops) {
        return UnaryChain(function.name, ops, computed, UnaryChain::Use::Fused, &watch, sfpu);
    };
    const std::array chains{chain_of(options.a_activations), chain_of(options.b_activations),
                            chain_of(options.activations)};

    const std::span<const Pages> inputs = sources.inputs();
    const Pages& out = run.result();
    const bool casts = out.format() != row_of(computed).format;
    const StoredArithmetic stored =
        function.formula == nullptr && !has_activations(options) && combines_as_stored(inputs, out)
            ? stored_arithmetic_for(function.type)
            : nullptr;
    const BlockGrid grid = stored != nullptr ? BlockGrid(out.shape(), kTileSide, kStoredBlockLanes / kTileSide)
                                             : broadcast_grid(inputs, out);
    grid.for_each(2, [&](const Block& whole, Lane* scratch) {
        const Block block = stored != nullptr ? combine_stored(stored, inputs, out, whole) : whole;
        if (block.cols == 0) {
            return;
        }
        const size_t stride = round_up(block.cols, kLaneGroup);
        const size_t count = block.rows * stride;
        for (size_t i = 0; i < 2; ++i) {
            Lane* lanes = scratch + i * grid.lanes();
            sources[i].load_as(kind, inputs, out.shape(), block, lanes, stride);
            chains[i](lanes, block.rows, block.cols, stride);
        }
        if (!raises_on_card) {
            routine(scratch, scratch + grid.lanes(), scratch, count);
        } else if (b.tensor() != nullptr) {
            sfpu->combine(BinaryOpType::POWER, scratch, scratch + grid.lanes(), scratch, count);
        } else {
            sfpu->combine_with_number(BinaryOpType::POWER, scratch, scratch + grid.lanes(), scratch, count, false);
        }
        chains[2](scratch, block.rows, block.cols, stride);
        if (casts) {
            cast_lanes(scratch, count, kind, out.format());
        }
        out.write(block, scratch, stride);
    });
    watch.report();
}

BinaryFunction quotient_function(const char* name, const std::optional<std::string>& rounding_mode) {
    if (!rounding_mode) {
        return {BinaryOpType::DIV, name};
    }
    CARD_REQUIRES(rounding_mode == "floor" || rounding_mode == "trunc",
                  "{}: Incorrect rounding mode '{}' (expected None, 'trunc', or 'floor')", name, *rounding_mode);
    return {rounding_mode == "floor" ? BinaryOpType::DIV_FLOOR : BinaryOpType::DIV_TRUNC, name};
}

Tensor binary_op(BinaryFunction function, Operand a, Operand b, BinaryOptions options) {
    // A card's remainder of floats by a number is a unary op, with that op's limits.
    if (b.tensor() == nullptr && a.tensor() != nullptr &&
        is_routine(function, {BinaryOpType::FMOD, BinaryOpType::REMAINDER}) && !options.dtype &&
        !has_activations(options) && is_floating_point(a.tensor()->dtype())) {
        const FusableOp unary = function.type == BinaryOpType::FMOD ? FusableOp::FMOD : FusableOp::REMAINDER;
        return ttnn::unary_chain(*a.tensor(), {UnaryWithParam(unary, b.number())}, options.memory_config,
                                 options.output_tensor, options.cores);
    }
    CARD_REQUIRES(a.tensor() != nullptr || b.tensor() != nullptr, "{}: at least one operand must be a tensor",
                  function.name);
    return launch(Binary{function, std::move(a), std::move(b), std::move(options)});
}

}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor div(const tilework::Operand& a, const tilework::Operand& b, bool fast_and_approximate_mode,
           const std::optional<std::string>& rounding_mode, const OptionalDataType& dtype,
           const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor,
           const Activations& activations, const Activations& a_activations, const Activations& b_activations) {
    return tilework::binary_op(
        tilework::quotient_function("divide", rounding_mode), a, b,
        {dtype, memory_config, output_tensor, activations, a_activations, b_activations, fast_and_approximate_mode});
}

}  // namespace ttnn_builtin::ops
