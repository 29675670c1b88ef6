#pragma once

#include <string>

#include "tilework/ops/types.hpp"
#include "tilework/tile/elementwise.hpp"

namespace ttnn::TILEWORK_CURRENT {

namespace operations::unary {

using tilework::UnaryOpType;

/// A unary op with its parameters, to be fused into another op.
struct UnaryWithParam {
    UnaryWithParam(UnaryOpType type, std::vector<float> parameters = {})
        : op_type(type), params(std::move(parameters)) {}
    UnaryWithParam(UnaryOpType type, float parameter) : op_type(type), params{parameter} {}
    /// An op's name, such as "relu".
    UnaryWithParam(const std::string& name);
    UnaryWithParam(const char* name) : UnaryWithParam(std::string(name)) {}

    UnaryOpType op_type;
    std::vector<float> params;
};
using EltwiseUnaryWithParam = UnaryWithParam;

enum class GeluVariant : uint8_t { Accurate, FastLut, Tanh };

}  // namespace operations::unary

using operations::unary::GeluVariant;
using operations::unary::UnaryOpType;
using operations::unary::UnaryWithParam;
using Activations = std::vector<UnaryWithParam>;

/// Applies the ops in turn, in fp32 or 32-bit integers, and rounds once.
Tensor unary_chain(const Tensor& input, const Activations& ops,
                   const OptionalMemoryConfig& memory_config = std::nullopt,
                   const OptionalTensor& output_tensor = std::nullopt);

// clang-format off
#define TILEWORK_DECLARE(name, TYPE, parameters, ...)                                            \
    inline Tensor name(const Tensor& input __VA_OPT__(,) __VA_ARGS__,                            \
                       const OptionalMemoryConfig& memory_config = std::nullopt,                 \
                       const OptionalTensor& output_tensor = std::nullopt) {                     \
        return unary_chain(input, {{UnaryOpType::TYPE, std::vector<float> parameters}}, memory_config, output_tensor); \
    }
#define TILEWORK_PLAIN(name, TYPE, doc) TILEWORK_DECLARE(name, TYPE, ())
#define TILEWORK_APPROXIMABLE(name, TYPE, doc) \
    TILEWORK_DECLARE(name, TYPE, (), bool /*fast_and_approximate_mode*/ = false)
#define TILEWORK_ONE(name, TYPE, doc, first, preset) \
    TILEWORK_DECLARE(name, TYPE, (1, first), float first preset)
#define TILEWORK_TWO(name, TYPE, doc, first, preset, second, other_preset) \
    TILEWORK_DECLARE(name, TYPE, (std::initializer_list<float>{first, second}), float first preset, float second other_preset)

TILEWORK_PLAIN_UNARY_OPS(TILEWORK_PLAIN)
TILEWORK_APPROXIMABLE_UNARY_OPS(TILEWORK_APPROXIMABLE)
TILEWORK_ONE_PARAMETER_UNARY_OPS(TILEWORK_ONE)
TILEWORK_TWO_PARAMETER_UNARY_OPS(TILEWORK_TWO)
TILEWORK_APPROXIMABLE(gelu, GELU, "")
TILEWORK_PLAIN(tanh, TANH, "")
TILEWORK_PLAIN(swish, SILU, "")
TILEWORK_DECLARE(round, ROUND, (1, static_cast<float>(decimals.value_or(0))), const std::optional<int32_t>& decimals = std::nullopt)

#undef TILEWORK_TWO
#undef TILEWORK_ONE
#undef TILEWORK_APPROXIMABLE
#undef TILEWORK_PLAIN
#undef TILEWORK_DECLARE
// clang-format on

inline Tensor gelu(const Tensor& input, GeluVariant variant, const OptionalMemoryConfig& memory_config = std::nullopt,
                   const OptionalTensor& output_tensor = std::nullopt) {
    const UnaryOpType type = variant == GeluVariant::Tanh ? UnaryOpType::GELU_TANH : UnaryOpType::GELU;
    return unary_chain(input, {type}, memory_config, output_tensor);
}

/// The lower or upper triangle of each matrix, and zero elsewhere.
Tensor tril(const Tensor& input, int32_t diagonal = 0, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor triu(const Tensor& input, int32_t diagonal = 0, const OptionalMemoryConfig& memory_config = std::nullopt);

}  // namespace ttnn::TILEWORK_CURRENT
