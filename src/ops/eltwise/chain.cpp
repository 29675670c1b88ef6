#include "tilework/ops/eltwise/chain.hpp"

#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/memory/storage_order.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/ranges.hpp"
#include "tilework/tensor/values.hpp"
#include "tilework/tile/casts.hpp"
#include "tilework/tile/stored_arithmetic.hpp"

namespace tilework {
namespace {

#define TILEWORK_NAME(name, ...) #name,
constexpr std::array kFusableNames{TILEWORK_FUSABLE_OPS(TILEWORK_NAME)};
constexpr size_t kVectorOps = std::array{TILEWORK_UNARY_OPS(TILEWORK_NAME)}.size();
constexpr size_t kFormulas = std::array{TILEWORK_UNARY_FORMULAS(TILEWORK_NAME)}.size();
#undef TILEWORK_NAME

/// Null if the op has none for that kind of lane.
UnaryRoutine routine_of(FusableOp op, LaneKind kind) {
    const auto number = static_cast<size_t>(op);
    if (number < kVectorOps) {
        return unary_routine(static_cast<UnaryOpType>(op), kind);
    }
    if (kind != LaneKind::Float) {
        return op == FusableOp::SIGNBIT ? unary_routine(UnaryOpType::LTZ, kind) : nullptr;
    }
    return number - kVectorOps < kFormulas ? unary_routine(static_cast<UnaryFormula>(number - kVectorOps)) : nullptr;
}

/// A second parameter of SIGMOID that upstream lacks: there this mode is a chain of four ops.
constexpr double kSigmoidByRoughExp = 2;

using Presets = std::array<std::optional<double>, 2>;

/// Each parameter's default; none where it must be given, and zero where the op has no such parameter.
Presets presets_of(FusableOp type) {
#define TILEWORK_TWO(name, TYPE, doc, first, preset, second, other_preset, ...) \
    if (type == FusableOp::TYPE) {                                              \
        const std::optional<double> value preset;                               \
        const std::optional<double> other other_preset;                         \
        return {value, other};                                                  \
    }
#define TILEWORK_ONE(name, TYPE, doc, first, preset, ...) TILEWORK_TWO(, TYPE, , , preset, , = 0.0)
#define TILEWORK_CASE(name, TYPE, ...) case FusableOp::TYPE:
    TILEWORK_ONE_PARAMETER_UNARY_OPS(TILEWORK_ONE)
    TILEWORK_TWO_PARAMETER_UNARY_OPS(TILEWORK_TWO)
    TILEWORK_ONE_PARAMETER_FORMULAS(TILEWORK_ONE)
    TILEWORK_TWO_PARAMETER_FORMULAS(TILEWORK_TWO)
    TILEWORK_IRREGULAR_FORMULAS(TILEWORK_TWO)
    switch (type) {
        TILEWORK_OPS_WITH_A_NUMBER(TILEWORK_CASE)
        case FusableOp::FILL:
        case FusableOp::POWER_ITERATIVE:
        case FusableOp::PRELU_SFPU: return {std::nullopt, 0.0};
        case FusableOp::BITCAST:
        case FusableOp::CLAMP_TSS:
        case FusableOp::TYPECAST: return {};
        default: return {0.0, 0.0};
    }
#undef TILEWORK_CASE
#undef TILEWORK_ONE
#undef TILEWORK_TWO
}

std::array<double, 2> parameters_of(std::string_view op, const UnaryWithParam& unary) {
    const Presets presets = presets_of(unary.op_type);
    std::array<double, 2> values{};
    for (size_t i = 0; i < presets.size(); ++i) {
        const std::optional<double> value = i < unary.params.size() ? unary.params[i] : presets[i];
        CARD_REQUIRES(value.has_value(), "{}: {} needs more than the {} parameter(s) given", op, name_of(unary.op_type),
                      unary.params.size());
        values[i] = value.value_or(0);
    }
    const double first = values[0];
    CARD_REQUIRES(unary.op_type != FusableOp::POLYGAMMA || (first >= 1 && first <= 11 && first == std::trunc(first)),
                  "{}: polygamma order must be in range [1, 11], got {}", op, first);
    CARD_REQUIRES(unary.op_type != FusableOp::SOFTCAP || first != 0, "{}: softcap's beta must be non-zero", op);
    return values;
}

DataType dtype_numbered(std::string_view op, double number) {
    CARD_REQUIRES(number >= 0 && number < static_cast<int>(DataType::INVALID),
                  "{}: {} is not a supported dtype's number", op, number);
    return static_cast<DataType>(static_cast<int>(number));
}

FusableOp unary_op_named(const std::string& wanted) {
    for (size_t i = 0; i < kFusableNames.size(); ++i) {
        if (wanted == kFusableNames[i]) {
            return static_cast<FusableOp>(i);
        }
    }
    CARD_REQUIRES(wanted == "gelu_approx" || wanted == "sigmoid_approx", "Unknown unary op: '{}' is not an activation",
                  wanted);
    return wanted == "gelu_approx" ? FusableOp::GELU : FusableOp::SIGMOID;
}

void rotate_pairs(Lane* lanes, size_t count) {
    for (size_t i = 0; i + 1 < count; i += 2) {
        lanes[i] = -std::exchange(lanes[i + 1], lanes[i]);
    }
}

Approximation approximation_of(const UnaryWithParam& unary) {
    const size_t flag = unary.op_type == FusableOp::SIGMOID ? 1 : 0;  // after its vector mode
    if (flag >= unary.params.size()) {
        return Approximation::Unsaid;
    }
    return unary.params[flag] != 0 ? Approximation::Yes : Approximation::No;
}

bool is_cut_short(FusableOp formula) {
    using enum FusableOp;
    return formula == DIGAMMA || formula == HARDMISH || formula == I0 || formula == SOFTSHRINK || formula == WHERE_TSS;
}

}  // namespace

std::optional<CardSfpu> sfpu_of(const CardMath* card, const OptionalComputeConfig& config) {
    return card != nullptr ? std::optional(CardSfpu{*card, config && config->math_approx_mode}) : std::nullopt;
}

std::optional<CardSfpu> sfpu_of(const CardMath* card, DataType input, std::initializer_list<DataType> others) {
    if (card == nullptr) {
        return std::nullopt;
    }
    const auto is_wide = [](DataType dtype) { return dtype == DataType::FLOAT32 || !is_floating_point(dtype); };
    CardSfpu sfpu{*card, false, input == DataType::FLOAT32};
    sfpu.math.wide_dst = is_wide(input) || std::ranges::any_of(others, is_wide);
    return sfpu;
}

const char* name_of(FusableOp op) { return kFusableNames.at(static_cast<size_t>(op)); }

UnaryChain::UnaryChain(std::string_view op, const Activations& ops, DataType dtype, Use use, RangeWatch* watch,
                       const std::optional<CardSfpu>& sfpu)
    : dtype_(dtype), sfpu_(sfpu) {
    for (const UnaryWithParam& unary : ops) {
        append(op, unary, use);
        if (watch != nullptr && is_floating_point(dtype_) && !steps_.empty()) {
            is_watched_ |= watch->wrap(unary.op_type, unary.params.empty() ? 0 : unary.params[0], steps_.back());
        }
    }
}

bool UnaryChain::runs_as_stored(const Pages& in, const Pages& out) const {
    if (!only_ || steps_.size() != 1 || is_watched_ || dtype_ != DataType::BFLOAT16) {
        return false;
    }
    const auto apply = [routine = stored_unary_routine(only_->op), given = *only_](
                           const std::byte* values, const std::byte*, std::byte* to, size_t count) {
        routine(values, to, count, given.first, given.second);
    };
    return visit_in_storage_order({&in, 1}, out, DataFormat::Float16_b, apply);
}

void UnaryChain::append(std::string_view op, const UnaryWithParam& unary, Use use) {
    using Op = FusableOp;
    const Op type = unary.op_type;
    const auto [first, second] = parameters_of(op, unary);
    const LaneKind kind = lane_kind(dtype_);
    TILEWORK_REQUIRES(
        use == Use::Alone || (type != Op::TYPECAST && type != Op::BITCAST && type != Op::ALT_COMPLEX_ROTATE90),
        "{}: fusing {} is not implemented; use unary_chain", op, name_of(type));

    // A bound outside an integer dtype's range holds nothing back.
    const auto hold_integers = [&](double low, double high) {
        const auto [lowest, highest] = value_range(dtype_);
        append_with_number(op, BinaryOpType::MAXIMUM, std::clamp(low, lowest, highest));
        append_with_number(op, BinaryOpType::MINIMUM, std::clamp(high, lowest, highest));
    };
    switch (kind == LaneKind::Float ? Op::IDENTITY : type) {
        case Op::RELU_MAX: hold_integers(0, std::max(first, 0.0)); return;
        case Op::RELU_MIN: hold_integers(first, INFINITY); return;
        case Op::HARDTANH: hold_integers(first, second); return;
        case Op::RELU6: hold_integers(0, 6); return;
        default: break;
    }
    if (type == Op::LEAKY_RELU && kind == LaneKind::Unsigned) {
        return;
    }

#define TILEWORK_CASE(name, TYPE, BINARY, number_first) \
    case Op::TYPE: append_with_number(op, BinaryOpType::BINARY, first, number_first); return;
    switch (type) {
        TILEWORK_OPS_WITH_A_NUMBER(TILEWORK_CASE)
        case Op::ABS_INT32: append(op, Op::ABS, use); return;
        case Op::BITCAST: append_bitcast(op, dtype_numbered(op, second)); return;
        case Op::CLAMP_TSS: append(op, {Op::HARDTANH, first, second}, use); return;
        case Op::POWER_ITERATIVE: append(op, {Op::POWER, std::trunc(first)}, use); return;
        case Op::PRELU_SFPU: append(op, {Op::LEAKY_RELU, first}, use); return;
        case Op::TYPECAST: append_typecast(dtype_numbered(op, second)); return;
        case Op::FILL: {
            const Lane value = lane_of(op, kind == LaneKind::Float ? first : std::trunc(first), dtype_);
            steps_.emplace_back([value](Lane* lanes, size_t count) { fill_lanes(lanes, 0, 1, count, value); });
            return;
        }
        default: break;
    }
#undef TILEWORK_CASE

    if (type == Op::ALT_COMPLEX_ROTATE90 && kind == LaneKind::Float) {
        steps_.emplace_back(rotate_pairs);
        return;
    }
    const UnaryRoutine routine = routine_of(type, kind);
    CARD_REQUIRES(routine != nullptr, "{}: {} does not support {} input dtype {}", op, name_of(type),
                  kind == LaneKind::Float ? "floating-point" : "integer", dtype_);
    if (sfpu_ && kind == LaneKind::Float) {
        append_on_card(*sfpu_, unary, static_cast<float>(first), static_cast<float>(second));
        return;
    }
    if (static_cast<size_t>(type) < kVectorOps) {
        only_ = {static_cast<UnaryOpType>(type), static_cast<float>(first), static_cast<float>(second)};
    }
    steps_.emplace_back([routine, a = static_cast<float>(first), b = static_cast<float>(second)](
                            Lane* lanes, size_t count) { routine(lanes, count, a, b); });
}

void UnaryChain::append_on_card(const CardSfpu& sfpu, const UnaryWithParam& unary, float first, float second) {
    using Op = FusableOp;
    const Op type = unary.op_type;
    if (type == Op::SIGMOID && unary.params.size() > 1 && unary.params[1] == kSigmoidByRoughExp) {
        for (const UnaryWithParam& part : Activations{Op::NEG, {Op::EXP, 1.0}, {Op::ADD_UNARY_SFPU, 1.0}, Op::RECIP}) {
            append("sigmoid", part, Use::Fused);
        }
    } else if (type == Op::ERFINV) {
        steps_.emplace_back([=](Lane* lanes, size_t count) { sfpu.inverse_erf(lanes, count); });
    } else if (static_cast<size_t>(type) < kVectorOps) {
        steps_.emplace_back([=, approximation = approximation_of(unary)](Lane* lanes, size_t count) {
            sfpu.apply(static_cast<UnaryOpType>(type), lanes, count, approximation, first, second);
        });
    } else {
        steps_.emplace_back([=, routine = routine_of(type, LaneKind::Float)](Lane* lanes, size_t count) {
            routine(lanes, count, first, second);
            sfpu.store(is_cut_short(type) ? Storing::CutShort : Storing::NearestAway, lanes, count);
        });
    }
}

void UnaryChain::append_with_number(std::string_view op, BinaryOpType type, double number, bool number_first) {
    const BinaryRoutine routine = binary_routine(type, lane_kind(dtype_));
    CARD_REQUIRES(routine != nullptr, "{}: {} does not support input dtype {}", op, name_of(type), dtype_);
    const std::optional<CardSfpu> sfpu = is_floating_point(dtype_) ? sfpu_ : std::nullopt;
    steps_.emplace_back([=, value = operand_lane(op, type, number, dtype_)](Lane* lanes, size_t count) {
        const Scratch numbers(count);
        fill_lanes(numbers.data(), 0, 1, round_up(count, kLaneGroup), value);
        const Lane* a = number_first ? numbers.data() : lanes;
        const Lane* b = number_first ? lanes : numbers.data();
        sfpu ? sfpu->combine_with_number(type, a, b, lanes, count, number_first) : routine(a, b, lanes, count);
    });
}

void UnaryChain::append_typecast(DataType to) {
    steps_.emplace_back(
        [=, from = lane_kind(dtype_), format = datatype_to_dataformat_converter(to)](Lane* lanes, size_t count) {
            cast_lanes(lanes, count, from, format);
            if (to == DataType::BFLOAT16) {
                std::transform(lanes, lanes + count, lanes, [](Lane lane) -> Lane { return bfloat16(lane); });
            }
        });
    dtype_ = to;
}

void UnaryChain::append_bitcast(std::string_view op, DataType to) {
    const auto bits = [](DataType dtype) {
        const bool half = dtype == DataType::BFLOAT16 || dtype == DataType::UINT16;
        return is_block_float(dtype) ? 0 : dtype == DataType::UINT8 ? 8 : half ? 16 : 32;
    };
    CARD_REQUIRES(bits(to) != 0 && bits(to) == bits(dtype_), "{}: {} and {} must have the same bit size", op, dtype_,
                  to);
    if (bits(to) == 16 && to != dtype_) {
        steps_.emplace_back([to](Lane* lanes, size_t count) {
            std::transform(lanes, lanes + count, lanes, [to](Lane lane) {
                return lane_from_bits(to == DataType::BFLOAT16 ? bits_of(lane) << 16 : bits_of(lane) >> 16);
            });
        });
    }
    dtype_ = to;
}

}  // namespace tilework

namespace ttnn_builtin::unary_types {

UnaryWithParam::UnaryWithParam(const std::string& name) : op_type(tilework::unary_op_named(name)) {
    if (name.ends_with("_approx")) {
        params = op_type == UnaryOpType::GELU ? std::vector{1.0} : std::vector{4.0, 1.0};
    } else if (op_type == UnaryOpType::GELU || op_type == UnaryOpType::EXP) {
        params = {op_type == UnaryOpType::EXP ? 1.0 : 0.0};  // by name, each has the opposite of its kernel's default
    }
}

}  // namespace ttnn_builtin::unary_types
