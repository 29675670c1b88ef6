#include "tilework/ops/eltwise/chain.hpp"

#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

using Parameters = std::array<std::optional<float>, 2>;

/// Each parameter's default; none where it must be given, and zero where the op has no such parameter.
Parameters preset_parameters(UnaryOpType type) {
#define TILEWORK_ONE(name, TYPE, doc, first, preset) \
    if (type == UnaryOpType::TYPE) {                 \
        const std::optional<float> value preset;     \
        return {value, 0.0F};                        \
    }
#define TILEWORK_TWO(name, TYPE, doc, first, preset, second, other_preset) \
    if (type == UnaryOpType::TYPE) {                                       \
        const std::optional<float> value preset;                           \
        const std::optional<float> other other_preset;                     \
        return {value, other};                                             \
    }
    TILEWORK_ONE_PARAMETER_UNARY_OPS(TILEWORK_ONE)
    TILEWORK_TWO_PARAMETER_UNARY_OPS(TILEWORK_TWO)
#undef TILEWORK_ONE
#undef TILEWORK_TWO
    return {0.0F, 0.0F};
}

UnaryOpType unary_op_named(const std::string& wanted) {
#define TILEWORK_TYPE(name, TYPE, ...) UnaryOpType::TYPE,
    for (const UnaryOpType type : {TILEWORK_UNARY_OPS(TILEWORK_TYPE)}) {
        if (wanted == name_of(type)) {
            return type;
        }
    }
#undef TILEWORK_TYPE
    TT_FATAL(wanted == "gelu_approx", "Unknown unary op: '{}' is not an activation", wanted);
    return UnaryOpType::GELU;
}

}  // namespace

UnaryChain::UnaryChain(std::string_view op, const Activations& ops, DataType dtype) {
    for (const UnaryWithParam& unary : ops) {
        Step step{unary_routine(unary.op_type, lane_kind(dtype)), {}};
        TT_FATAL(step.routine != nullptr, "{}: {} does not support {} input dtype {}", op, name_of(unary.op_type),
                 is_floating_point(dtype) ? "floating-point" : "integer", dtype);
        const Parameters presets = preset_parameters(unary.op_type);
        for (size_t i = 0; i < presets.size(); ++i) {
            const std::optional<float> value = i < unary.params.size() ? unary.params[i] : presets[i];
            TT_FATAL(value.has_value(), "{}: {} needs more than the {} parameter(s) given", op, name_of(unary.op_type),
                     unary.params.size());
            step.parameters[i] = value.value_or(0);
        }
        steps_.push_back(step);
    }
}

}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

UnaryWithParam::UnaryWithParam(const std::string& name) : op_type(tilework::unary_op_named(name)) {}

}  // namespace ttnn::TILEWORK_CURRENT
