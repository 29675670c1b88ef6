#pragma once

#include <string>

#include "tilework/ops/eltwise/fusable_table.hpp"
#include "tilework/ops/types.hpp"
#include "tilework/tile/elementwise.hpp"

#pragma GCC visibility push(default)

namespace tilework {

using OptionalCores = std::optional<CoreRangeSet>;

/// Upstream's own `UnaryWithParam`, in an op that is built from its tree.
template <class T>
concept TreesActivation = requires(const T& activation) {
    activation.type();
    activation.has_parameter();
};

}  // namespace tilework

namespace ttnn_builtin::unary_types {

#define TILEWORK_ENUMERATOR(name, TYPE, ...) TYPE,
enum class UnaryOpType : uint8_t { TILEWORK_FUSABLE_OPS(TILEWORK_ENUMERATOR) };
#undef TILEWORK_ENUMERATOR

/// A unary op with its parameters, to be fused into another op.
struct UnaryWithParam {
    UnaryWithParam(UnaryOpType type, const std::vector<float>& parameters = {})
        : op_type(type), params(parameters.begin(), parameters.end()) {}
    UnaryWithParam(UnaryOpType type, double parameter) : op_type(type), params{parameter} {}
    UnaryWithParam(UnaryOpType type, double first, double second) : op_type(type), params{first, second} {}
    UnaryWithParam(tilework::UnaryOpType type, const std::vector<float>& parameters = {})
        : UnaryWithParam(static_cast<UnaryOpType>(type), parameters) {}
    /// An op's name, such as "relu".
    UnaryWithParam(const std::string& name);
    UnaryWithParam(const char* name) : UnaryWithParam(std::string(name)) {}
    template <tilework::TreesActivation Activation>
    UnaryWithParam(const Activation& other);

    UnaryOpType op_type;
    std::vector<double> params;  // wide enough for any 32-bit integer
};
using EltwiseUnaryWithParam = UnaryWithParam;

enum class GeluVariant : uint8_t { ACCURATE, FAST_LUT, TANH };
enum class SigmoidMode : uint8_t { FAST_APPROXIMATE, ACCURATE_FAST_EXP, ACCURATE };

}  // namespace ttnn_builtin::unary_types

// Not in `ops`, where `ttnn` would show them beside a tree's own.
namespace ttnn_builtin {
using unary_types::GeluVariant;
using unary_types::SigmoidMode;
using unary_types::UnaryOpType;
using unary_types::UnaryWithParam;
}  // namespace ttnn_builtin

namespace ttnn_builtin::ops {

using Activations = std::vector<UnaryWithParam>;

/// Applies the ops in turn, in fp32 or 32-bit integers, and rounds once.
Tensor unary_chain(const Tensor& input, Activations ops, const OptionalMemoryConfig& memory_config = std::nullopt,
                   const OptionalTensor& output_tensor = std::nullopt,
                   const tilework::OptionalCores& sub_core_grids = std::nullopt);

// clang-format off
#define TILEWORK_DECLARE(name, arguments, ...)                                                   \
    inline Tensor name(const Tensor& input __VA_OPT__(,) __VA_ARGS__,                            \
                       const OptionalMemoryConfig& memory_config = std::nullopt,                 \
                       const OptionalTensor& output_tensor = std::nullopt,                       \
                       const tilework::OptionalCores& cores = std::nullopt) {                    \
        return unary_chain(input, {UnaryWithParam arguments}, memory_config, output_tensor,      \
                           cores);                                                               \
    }
#define TILEWORK_PLAIN(name, TYPE, ...) TILEWORK_DECLARE(name, (UnaryOpType::TYPE))
#define TILEWORK_APPROXIMABLE(name, TYPE, doc) \
    TILEWORK_DECLARE(name, (UnaryOpType::TYPE, approximate ? 1.0 : 0.0), bool approximate = false)
#define TILEWORK_ONE(name, TYPE, doc, first, preset, ...) \
    TILEWORK_DECLARE(name, (UnaryOpType::TYPE, first), double first preset)
#define TILEWORK_TWO(name, TYPE, doc, first, preset, second, other_preset, ...) \
    TILEWORK_DECLARE(name, (UnaryOpType::TYPE, first, second), double first preset, double second other_preset)

TILEWORK_PLAIN_UNARY_OPS(TILEWORK_PLAIN)
TILEWORK_APPROXIMABLE_UNARY_OPS(TILEWORK_APPROXIMABLE)
TILEWORK_ONE_PARAMETER_UNARY_OPS(TILEWORK_ONE)
TILEWORK_TWO_PARAMETER_UNARY_OPS(TILEWORK_TWO)
TILEWORK_APPROXIMABLE(gelu, GELU, "")
TILEWORK_PLAIN(tanh, TANH, "")
TILEWORK_PLAIN(swish, SILU, "")
TILEWORK_PLAIN_FORMULAS(TILEWORK_PLAIN)
TILEWORK_ONE_PARAMETER_FORMULAS(TILEWORK_ONE)
TILEWORK_TWO_PARAMETER_FORMULAS(TILEWORK_TWO)
TILEWORK_DECLARE(sigmoid_accurate, (UnaryOpType::SIGMOID, 4, approximate ? 2 : 0), bool approximate = false)
TILEWORK_PLAIN(alt_complex_rotate90, ALT_COMPLEX_ROTATE90, "")
TILEWORK_ONE(fill, FILL, "", fill_value, )
TILEWORK_ONE(rpow, RPOW, "", exponent, )
TILEWORK_DECLARE(round, (UnaryOpType::ROUND, decimals.value_or(0)), const std::optional<int32_t>& decimals = std::nullopt)
TILEWORK_DECLARE(logit, (UnaryOpType::LOGIT, eps.value_or(-1)), std::optional<float> eps = std::nullopt)
TILEWORK_DECLARE(bitcast, (UnaryOpType::BITCAST, static_cast<int>(input.dtype()), static_cast<int>(dtype)), DataType dtype)

#undef TILEWORK_TWO
#undef TILEWORK_ONE
#undef TILEWORK_APPROXIMABLE
#undef TILEWORK_PLAIN
#undef TILEWORK_DECLARE
// clang-format on

inline Tensor gelu(const Tensor& input, GeluVariant variant, const OptionalMemoryConfig& memory_config = std::nullopt,
                   const OptionalTensor& output_tensor = std::nullopt,
                   const tilework::OptionalCores& cores = std::nullopt) {
    const UnaryOpType type = variant == GeluVariant::TANH ? UnaryOpType::GELU_TANH : UnaryOpType::GELU;
    return unary_chain(input, {UnaryWithParam(type, variant == GeluVariant::FAST_LUT ? 1.0 : 0.0)}, memory_config,
                       output_tensor, cores);
}

inline Tensor logical_not_(const Tensor& input) { return logical_not(input, std::nullopt, input); }

}  // namespace ttnn_builtin::ops

namespace tilework {

/// Upstream's list of unary ops. In this namespace, UnaryOpType is those of them that have vector routines.
using FusableOp = ttnn_builtin::UnaryOpType;
using ttnn_builtin::GeluVariant;
using ttnn_builtin::SigmoidMode;
using ttnn_builtin::UnaryWithParam;

}  // namespace tilework

#pragma GCC visibility pop
