#include "tilework/memory/storage_order.hpp"
#include "tilework/ops/eltwise/binary_op.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/card.hpp"
#include "tilework/ops/eltwise/ranges.hpp"
#include "tilework/ops/eltwise/stored_binary.hpp"
#include "tilework/tensor/values.hpp"
#include "tilework/tile/absorbing_product.hpp"
#include "tilework/tile/casts.hpp"
#include "tilework/tile/stored_arithmetic.hpp"

namespace tilework {
namespace {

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

/// Models spend their time in this, and floats are exact enough for bfloat16.
void narrow_bias_gelu(const Lane* a, const Lane* b, Lane* out, size_t count) {
    binary_routine(BinaryOpType::ADD, LaneKind::Float)(a, b, out, count);
    unary_routine(UnaryOpType::GELU, LaneKind::Float)(out, count, 0, 0);
}

/// Null if the op is not defined on the dtype.
BinaryRoutine routine_of(const Binary& op, DataType computed) {
    if (const BinaryFormula* formula = op.function.formula) {
        const bool is_narrow = is_floating_point(computed) && op.dtype_of_result() != DataType::FLOAT32;
        return formula == &formulas::bias_gelu && is_narrow ? narrow_bias_gelu : formula->routine(lane_kind(computed));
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

/// For most plain ops, unpacking and packing would be nearly all the work.
bool runs_as_stored(const Binary& op, DataType computed, const OperandPages& sources, const Pages& out) {
    const std::span<const Pages> inputs = sources.inputs();
    // This one activation gives the same before rounding and after.
    const Activations& after = op.options.activations;
    const bool rectifies = computed == DataType::BFLOAT16 && after.size() == 1 && after[0].op_type == FusableOp::RELU;
    if (!op.options.a_activations.empty() || !op.options.b_activations.empty() || (!after.empty() && !rectifies)) {
        return false;
    }
    if (computed == DataType::FLOAT32 || is_32_bit_integer(computed)) {
        const BinaryRoutine routine = routine_of(op, computed);
        const auto combine = [routine](const std::byte* a, const std::byte* b, std::byte* to, size_t count) {
            routine(reinterpret_cast<const Lane*>(a), reinterpret_cast<const Lane*>(b), reinterpret_cast<Lane*>(to),
                    count);
        };
        return inputs.size() == 2 && visit_in_storage_order(inputs, out, row_of(computed).format, combine);
    }
    if (computed != DataType::BFLOAT16 || op.function.formula != nullptr || op.a.tensor() == nullptr) {
        return false;
    }
    const auto combine = [rectifies, routine = stored_binary_routine(op.function.type), number = sources[1].scalar](
                             const std::byte* a, const std::byte* b, std::byte* to, size_t count) {
        routine(a, b, number, to, count);
        if (rectifies) {
            stored_unary_routine(UnaryOpType::RELU)(to, to, count, 0, 0);
        }
    };
    return visit_in_storage_order(inputs, out, DataFormat::Float16_b, combine) ||
           (!rectifies && combine_stored(op.function.type, inputs, out));
}

}  // namespace

#define TILEWORK_DEFINE(name, ...) \
    const BinaryFormula formulas::name{#name, [](LaneKind kind) { return binary_routine(PairFormula::name, kind); }};
TILEWORK_BINARY_FLOAT_FORMULAS(TILEWORK_DEFINE)
TILEWORK_BINARY_INTEGER_FORMULAS(TILEWORK_DEFINE)
#undef TILEWORK_DEFINE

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
    if (runs_as_stored(*this, computed, sources, run.result())) {
        return;
    }
    RangeWatch watch(run);
    const DataType second = b.tensor() != nullptr ? b.tensor()->dtype() : computed;
    const auto sfpu = sfpu_of(run.result().card(), computed, {second, dtype_of_result()});
    const bool raises_on_card = sfpu && kind == LaneKind::Float && is_routine(function, {BinaryOpType::POWER});
    const auto chain_of = [&](const Activations& ops) {
        return UnaryChain(function.name, ops, computed, UnaryChain::Use::Fused, &watch, sfpu);
    };
    const std::array chains{chain_of(options.a_activations), chain_of(options.b_activations),
                            chain_of(options.activations)};

    const Pages& out = run.result();
    const bool casts = out.format() != row_of(computed).format;
    const bool is_watched = std::ranges::any_of(chains, &UnaryChain::is_watched);
    sources.map_into(out, kind, is_watched, [&](Lane* lanes, size_t pitch, size_t count, const Block* block) {
        chains[0](lanes, count, block);
        chains[1](lanes + pitch, count, block);
        if (!raises_on_card) {
            routine(lanes, lanes + pitch, lanes, count);
        } else if (b.tensor() != nullptr) {
            sfpu->combine(BinaryOpType::POWER, lanes, lanes + pitch, lanes, count);
        } else {
            sfpu->combine_with_number(BinaryOpType::POWER, lanes, lanes + pitch, lanes, count, false);
        }
        chains[2](lanes, count, block);
        if (casts) {
            cast_lanes(lanes, count, kind, out.format());
        }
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
