#include "tilework/ops/eltwise/unary.hpp"

#include "tilework/memory/storage_order.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/card.hpp"
#include "tilework/ops/eltwise/ranges.hpp"
#include "tilework/tensor/values.hpp"
#include "tilework/tile/casts.hpp"

namespace tilework {
namespace {

bool card_has_for_integers(FusableOp op, DataType dtype) {
    using enum FusableOp;
    switch (op) {
        case ABS:
        case BITCAST:
        case IDENTITY:
        case RELU:
        case RELU6:
        case RELU_MAX:
        case RELU_MIN:
        case TYPECAST: return true;
        case BITWISE_AND:
        case BITWISE_OR:
        case BITWISE_XOR:
        case EQZ:
        case FILL:
        case LEFT_SHIFT:
        case LOGICAL_NOT_UNARY:
        case NEZ:
        case RIGHT_SHIFT:
        case SQUARE: return dtype != DataType::UINT8;
        case ADD_UNARY_SFPU:
        case BITWISE_NOT:
        case MAXIMUM:
        case MINIMUM:
        case RSUB:
        case SUB_UNARY_SFPU:
        case UNARY_EQ:
        case UNARY_GE:
        case UNARY_GT:
        case UNARY_LE:
        case UNARY_LT:
        case UNARY_NE:
        case WHERE_TSS: return is_32_bit_integer(dtype);
        case ABS_INT32:
        case CLAMP_TSS:
        case GEZ:
        case GTZ:
        case LEZ:
        case LTZ:
        case NEG:
        case SIGNBIT: return dtype == DataType::INT32;
        case REMAINDER: return dtype == DataType::UINT32;
        case LEAKY_RELU: return dtype != DataType::INT32;
        default: return false;
    }
}

void require_on_card(const Planner& card, const UnaryWithParam& unary, DataType from, DataType to) {
    const auto is_plain = [](DataType dtype) { return dtype == DataType::BFLOAT16 || dtype == DataType::FLOAT32; };
    const FusableOp op = unary.op_type;
    CARD_REQUIRES(op != FusableOp::LGAMMA || (is_plain(from) && is_plain(to)),
                  "LGAMMA requires BFLOAT16 or FLOAT32 input and output, got {} and {}", from, to);
    CARD_REQUIRES(op != FusableOp::SOFTCAP || card.is_blackhole(), "SOFTCAP is implemented for Blackhole only");
    CARD_REQUIRES(op != FusableOp::SOFTCAP || from == DataType::BFLOAT16 || from == DataType::BFLOAT8_B,
                  "SOFTCAP supports BFLOAT16 and BFLOAT8_B inputs, got dtype {}", from);
    CARD_REQUIRES(op != FusableOp::SIGMOID || unary.params.empty() || unary.params[0] == 2 || unary.params[0] == 4,
                  "Invalid Vector mode value. Expected vector mode C (2) or RC (4) for sigmoid, got {}",
                  unary.params[0]);
}

struct Unary {
    static constexpr OpInfo kOp{.name = "unary_chain"};
    Tensor input_tensor;
    Activations ops_chain;
    OptionalMemoryConfig memory_config;
    OptionalTensor output_tensor;
    OptionalCores sub_core_grids;
    TILEWORK_ARGUMENTS(input_tensor, ops_chain, memory_config, output_tensor, sub_core_grids)

    std::string_view name() const { return ops_chain.size() == 1 ? name_of(ops_chain.front().op_type) : kOp.name; }

    UnaryChain chain(RangeWatch* watch = nullptr, const std::optional<CardSfpu>& sfpu = std::nullopt) const {
        return {name(), ops_chain, input_tensor.dtype(), UnaryChain::Use::Alone, watch, sfpu};
    }

    bool has(FusableOp op) const { return std::ranges::count(ops_chain, op, &UnaryWithParam::op_type) != 0; }

    Tensor results() const {
        const Shape& shape = input_tensor.logical_shape();
        CARD_REQUIRES(!has(FusableOp::ALT_COMPLEX_ROTATE90) || shape.from_end(1) % 2 == 0,
                      "alt_complex_rotate90: the last dimension must be even, but the input is {}", shape);
        return make_output(name(), input_tensor,
                           {shape, result_dtype(std::nullopt, output_tensor, chain().dtype()), input_tensor.layout()},
                           memory_config, output_tensor);
    }

    Tensor plan(Planner& card) const {
        CARD_REQUIRES(!ops_chain.empty(), "Op chain cannot be empty");
        if (has(FusableOp::MULTIGAMMALN)) {
            return plan_multigammaln();
        }
        const DataType from = input_tensor.dtype();
        const DataType computed = chain().dtype();
        const DataType to = result_dtype(std::nullopt, output_tensor, computed);
        const auto converts = [](DataType dtype) { return is_floating_point(dtype) && dtype != DataType::BFLOAT4_B; };
        CARD_REQUIRES(to == computed || (converts(to) && converts(from) && computed == from),
                      "Preallocated output dtype {} is not compatible with the result's {}: only BFLOAT16, FLOAT32 and "
                      "BFLOAT8_B convert to each other",
                      to, computed);
        for (const UnaryWithParam& unary : ops_chain) {
            CARD_REQUIRES(
                is_floating_point(from) || has(FusableOp::TYPECAST) || card_has_for_integers(unary.op_type, from),
                "{} does not support integer input dtype {}; use typecast", name_of(unary.op_type), from);
            require_on_card(card, unary, from, to);
        }
        return unary_program(card, input_tensor, ops_chain, to, {memory_config, output_tensor, sub_core_grids});
    }

    Tensor plan_multigammaln() const {
        Tensor sum = ttnn::lgamma(input_tensor, memory_config);
        for (const float shift : {0.5F, 1.0F, 1.5F}) {
            const Tensor term = ttnn::lgamma(ttnn::subtract(input_tensor, shift, {}, memory_config), memory_config);
            sum = ttnn::add(sum, term, {}, memory_config);
        }
        return ttnn::add(sum, 1.0F, {}, memory_config, output_tensor);
    }

    void run(const Run& run) const {
        RangeWatch watch(run);
        const UnaryChain steps =
            chain(&watch, sfpu_of(run.result().card(), input_tensor.dtype(), {run.result_tensor().dtype()}));
        const Pages& out = run.result();
        if (steps.runs_as_stored(run[input_tensor], out)) {
            return;
        }
        const bool casts = out.format() != row_of(steps.dtype()).format;
        const auto map = [&](Lane* lanes, size_t /*pitch*/, size_t count, const Block* block) {
            steps(lanes, count, block);
            if (casts) {
                cast_lanes(lanes, count, lane_kind(steps.dtype()), out.format());
            }
        };
        if (has(FusableOp::FILL) && !has(FusableOp::ALT_COMPLEX_ROTATE90) && !steps.is_watched() &&
            lie_alike({}, out)) {
            std::array<Lane, kLaneGroup> same{};
            map(same.data(), 0, same.size(), nullptr);
            fill_in_storage_order(out, same[0]);
            return;
        }
        OperandPages source;
        source.add(run, input_tensor, 0);
        source.map_into(out, std::nullopt, steps.is_watched(), map);
        watch.report();
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor unary_chain(const Tensor& input, Activations ops, const OptionalMemoryConfig& memory_config,
                   const OptionalTensor& output_tensor, const tilework::OptionalCores& sub_core_grids) {
    return tilework::launch(tilework::Unary{input, std::move(ops), memory_config, output_tensor, sub_core_grids});
}

}  // namespace ttnn_builtin::ops
