#pragma once

#include <cmath>
#include <variant>

#include "tilework/ops/eltwise/unary.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// A tensor or a number.
class Operand {
public:
    Operand(const Tensor& given) : held_(given) {}
    template <class Number>
        requires std::is_convertible_v<Number, Scalar>
    Operand(const Number& given)
        : held_(Scalar(given).value),
          is_float_(std::is_floating_point_v<Number> || std::fmod(Scalar(given).value, 1) != 0) {}

    /// Null for a number.
    const Tensor* tensor() const { return std::get_if<Tensor>(&held_); }
    /// Zero for a tensor.
    double number() const { return tensor() == nullptr ? std::get<double>(held_) : 0; }
    /// Whether it is a number that was written as a float: 2.0 turns some ops on integers into ops on floats.
    bool is_float() const { return is_float_; }

    auto attribute_values() const { return std::tie(held_, is_float_); }

private:
    std::variant<Tensor, double> held_;
    bool is_float_ = false;
};

struct BinaryOptions {
    OptionalDataType dtype{};
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    Activations activations{};
    Activations a_activations{};
    Activations b_activations{};
    std::optional<bool> approximate{};
    OptionalCores cores{};

    auto attribute_values() const {
        return std::tie(dtype, memory_config, output_tensor, activations, a_activations, b_activations, approximate,
                        cores);
    }
};

/// A binary row of the formula table. It gives no routine for a kind of lane that it is not defined on.
struct BinaryFormula {
    const char* name;
    BinaryRoutine (*routine)(LaneKind kind);
};

namespace formulas {
#define TILEWORK_DECLARE(name, ...) extern const BinaryFormula name;
TILEWORK_BINARY_FLOAT_FORMULAS(TILEWORK_DECLARE)
TILEWORK_BINARY_INTEGER_FORMULAS(TILEWORK_DECLARE)
#undef TILEWORK_DECLARE
}  // namespace formulas

/// A row of either table. A card's rules go by the name.
struct BinaryFunction {
    BinaryFunction(BinaryOpType routine) : BinaryFunction(routine, name_of(routine)) {}
    BinaryFunction(BinaryOpType routine, const char* called) : name(called), type(routine) {}
    BinaryFunction(const BinaryFormula& row) : name(row.name), formula(&row) {}

    auto attribute_values() const { return std::tie(name, type, formula); }

    const char* name;
    BinaryOpType type = BinaryOpType::ADD;  // unless there is a formula
    const BinaryFormula* formula = nullptr;
};

/// The function of `div` or `rdiv`, for a rounding mode of "floor", "trunc" or none.
BinaryFunction quotient_function(const char* name, const std::optional<std::string>& rounding_mode);

/// Broadcasts as NumPy does. The result has the first tensor's dtype, and is tiled if either tensor is.
Tensor binary_op(BinaryFunction function, Operand a, Operand b, BinaryOptions options);

/// The ops that have an in-place form, `name_`.
// clang-format off
#define TILEWORK_IN_PLACE_BINARY_OPS(X)                                                                    \
    X(add) X(bias_gelu) X(divide) X(eq) X(ge) X(gt) X(ldexp) X(le) X(logaddexp) X(logaddexp2)              \
    X(logical_and) X(logical_or) X(logical_xor) X(lt) X(multiply) X(ne) X(rsub) X(squared_difference) X(subtract)
// clang-format on

}  // namespace tilework

namespace ttnn_builtin::ops {

// clang-format off
/// Upstream takes a span.
struct ActivationList : Activations {
    using Activations::Activations;
    ActivationList(const Activations& all) : Activations(all) {}
    template <std::ranges::range Some>
        requires std::convertible_to<std::ranges::range_value_t<Some>, UnaryWithParam>
    ActivationList(const Some& all) : Activations(all.begin(), all.end()) {}
};

#define TILEWORK_DECLARE(name, which)                                                                                  \
    inline Tensor name(const tilework::Operand& a, const tilework::Operand& b,                                         \
                       const OptionalDataType& dtype = std::nullopt,                                                   \
                       const OptionalMemoryConfig& memory_config = std::nullopt,                                       \
                       const OptionalTensor& output_tensor = std::nullopt, const ActivationList& activations = {},        \
                       const ActivationList& a_activations = {}, const ActivationList& b_activations = {}, std::optional<bool> approximate = {}) {                 \
        return tilework::binary_op(which, a, b,                                                                        \
                                   {dtype, memory_config, output_tensor, activations, a_activations, b_activations, approximate});  \
    }
#define TILEWORK_IN_PLACE(name)                                                                                        \
    inline Tensor name##_(const Tensor& a, const tilework::Operand& b, const ActivationList& activations = {},            \
                          const ActivationList& a_activations = {}, const ActivationList& b_activations = {}) {              \
        return name(a, b, std::nullopt, std::nullopt, a, activations, a_activations, b_activations);                   \
    }
#define TILEWORK_ROUTINE(name, TYPE, doc) TILEWORK_DECLARE(name, tilework::BinaryOpType::TYPE)
#define TILEWORK_FORMULA(name, ...) TILEWORK_DECLARE(name, tilework::formulas::name)
TILEWORK_REGULAR_BINARY_OPS(TILEWORK_ROUTINE)
TILEWORK_ROUTINE(divide, DIV, "")
TILEWORK_ROUTINE(pow, POWER, "")
TILEWORK_BINARY_FLOAT_FORMULAS(TILEWORK_FORMULA)
TILEWORK_BINARY_INTEGER_FORMULAS(TILEWORK_FORMULA)
TILEWORK_IN_PLACE_BINARY_OPS(TILEWORK_IN_PLACE)
#undef TILEWORK_IN_PLACE
#undef TILEWORK_FORMULA
#undef TILEWORK_ROUTINE
#undef TILEWORK_DECLARE
// clang-format on

/// `rounding_mode` is "floor" or "trunc". With none, integers divide to float32.
Tensor div(const tilework::Operand& a, const tilework::Operand& b, bool fast_and_approximate_mode = false,
           const std::optional<std::string>& rounding_mode = std::nullopt, const OptionalDataType& dtype = std::nullopt,
           const OptionalMemoryConfig& memory_config = std::nullopt, const OptionalTensor& output_tensor = std::nullopt,
           const Activations& activations = {}, const Activations& a_activations = {},
           const Activations& b_activations = {});

/// The result has the dtype of the first value that is a tensor, or else the predicate's; with float numbers, a
/// 32-bit integer predicate gives float32.
Tensor where(const Tensor& predicate, const tilework::Operand& true_value, const tilework::Operand& false_value,
             const OptionalMemoryConfig& memory_config = std::nullopt,
             const OptionalTensor& output_tensor = std::nullopt,
             const tilework::OptionalCores& sub_core_grids = std::nullopt);

/// Float bounds make an int32 a float32.
Tensor clamp(const Tensor& input, const std::optional<tilework::Operand>& min = std::nullopt,
             const std::optional<tilework::Operand>& max = std::nullopt,
             const OptionalMemoryConfig& memory_config = std::nullopt,
             const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn_builtin::ops

namespace ttnn {

// Comparisons give tensors too.
// clang-format off
#define TILEWORK_DECLARE(symbol, name)                                                                      \
    template <std::convertible_to<tilework::Operand> A, std::convertible_to<tilework::Operand> B>           \
        requires std::same_as<A, Tensor> || std::same_as<B, Tensor>                                         \
    Tensor operator symbol(const A& a, const B& b) {                                                        \
        return ttnn_builtin::ops::name(a, b);                                                          \
    }
TILEWORK_DECLARE(+, add)
TILEWORK_DECLARE(-, subtract)
TILEWORK_DECLARE(*, multiply)
TILEWORK_DECLARE(/, divide)
TILEWORK_DECLARE(==, eq)
TILEWORK_DECLARE(!=, ne)
TILEWORK_DECLARE(<, lt)
TILEWORK_DECLARE(<=, le)
TILEWORK_DECLARE(>, gt)
TILEWORK_DECLARE(>=, ge)
#undef TILEWORK_DECLARE
// clang-format on

}  // namespace ttnn

#pragma GCC visibility pop
