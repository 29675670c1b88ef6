#include "tilework/ops/eltwise/ternary.hpp"

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/card.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

struct Where {
    static constexpr OpInfo kOp{.name = "where"};
    std::array<Operand, 3> operands;  // the predicate, which is a tensor, and the two values
    OptionalMemoryConfig memory_config;
    OptionalTensor output_tensor;
    OptionalCores sub_core_grids;
    TILEWORK_ARGUMENTS(operands, memory_config, output_tensor, sub_core_grids)

    const Tensor& predicate() const { return *operands[0].tensor(); }

    DataType chosen_dtype() const {
        const bool promotes =
            is_32_bit_integer(predicate().dtype()) && (operands[1].is_float() || operands[2].is_float());
        return common_dtype(operands[1], operands[2], promotes ? DataType::FLOAT32 : predicate().dtype());
    }

    Tensor results() const {
        const DataType dtype = chosen_dtype();
        for (const Operand& operand : operands) {
            lane_of(kOp.name, operand.number(), dtype);
        }
        return broadcast_output(kOp.name, operands, result_dtype(std::nullopt, output_tensor, dtype), memory_config,
                                output_tensor);
    }

    Tensor plan(Planner& card) const {
        const auto& [given, if_true, if_false] = operands;
        const DataType dtype = chosen_dtype();
        const Tensor* values = if_true.tensor() != nullptr ? if_true.tensor() : if_false.tensor();
        const Tensor condition = is_floating_point(dtype) && !is_floating_point(predicate().dtype())
                                     ? ttnn::typecast(predicate(), dtype)
                                     : predicate();
        if (values == nullptr) {
            CARD_REQUIRES(is_floating_point(dtype) || is_32_bit_integer(dtype),
                          "does not support integer input dtype {} with two numbers; use typecast", dtype);
            // The numbers are in the program's key.
            return unary_program(card, condition, {{FusableOp::WHERE_TSS, if_true.number(), if_false.number()}},
                                 result_dtype(std::nullopt, output_tensor, dtype),
                                 {memory_config, output_tensor, sub_core_grids});
        }
        if (if_true.tensor() != nullptr && if_false.tensor() != nullptr) {
            return ternary_program(card, kOp.name, std::array<Operand, 3>{condition, if_true, if_false}, dtype,
                                   {memory_config, output_tensor, sub_core_grids});
        }
        CARD_REQUIRES(is_floating_point(dtype) || is_32_bit_integer(dtype),
                      "Input tensor dtype {} is not supported with a number as the other value; use typecast", dtype);
        CARD_REQUIRES(condition.dtype() == dtype,
                      "Mixed dtype is not supported with a number as the other value, but the predicate is {} and the "
                      "values are {}; use typecast",
                      condition.dtype(), dtype);
        const Shape shape = broadcast_shape(condition.logical_shape(), values->logical_shape());
        Tensor result =
            binary_program(card, {kOp.name, condition, *values, dtype, values == if_true.tensor() ? 0U : 1U},
                           {.memory_config = memory_config.value_or(memory_grown_to(*values, shape)),
                            .output_tensor = output_tensor,
                            .cores = sub_core_grids});
        require_one_layout(condition, *values);
        return result;
    }

    void run(const Run& run) const {
        const DataType dtype = chosen_dtype();
        const OperandPages sources(run, operands, dtype);
        const Pages& out = run.result();
        sources.map_into(out, std::nullopt, false, [&](Lane* lanes, size_t pitch, size_t count, const Block*) {
            select_lanes(lanes, sources.inputs()[0].kind(), lanes + pitch, lanes + 2 * pitch, count);
            convert_lanes(lanes, count, lane_kind(dtype), out.kind());
        });
    }
};

/// The other ops that a card has one program of three operands for.
struct Ternary {
    enum class Kind : uint8_t { Addcmul, Addcdiv, Lerp, Mac, SnakeBeta };

    static constexpr OpInfo kOp{.name = "ternary"};
    Kind kind;
    Tensor a;
    Operand b;
    Operand c;
    Scalar value;
    OptionalMemoryConfig memory_config;
    OptionalTensor output_tensor;
    OptionalCores sub_core_grids{};
    TILEWORK_ARGUMENTS(kind, a, b, c, value, memory_config, output_tensor, sub_core_grids)

    std::string_view name() const {
        return std::array{"addcmul", "addcdiv", "lerp", "mac", "snake_beta"}.at(static_cast<size_t>(kind));
    }

    bool any_tensor(FunctionRef<bool(const Tensor&)> holds) const {
        return holds(a) || (b.tensor() != nullptr && holds(*b.tensor())) ||
               (c.tensor() != nullptr && holds(*c.tensor()));
    }

    bool has_integers() const {
        return any_tensor([](const Tensor& tensor) { return !is_floating_point(tensor.dtype()); });
    }

    bool has_one_dtype() const {
        return !any_tensor([&](const Tensor& tensor) { return tensor.dtype() != a.dtype(); });
    }

    /// As binary ops, which is exact for integers.
    Tensor in_steps() const {
        const auto plus = [&](const Operand& left, const Operand& right) {
            const Tensor sum = ttnn::add(left, right, std::nullopt, memory_config);
            return output_tensor ? ttnn::assign(sum, *output_tensor) : sum;
        };
        const auto times = [&](const Operand& left, const Operand& right) {
            return ttnn::multiply(left, right, std::nullopt, memory_config);
        };
        switch (kind) {
            case Kind::Addcmul: return plus(a, times(times(b, value), c));
            case Kind::Addcdiv: return plus(a, ttnn::divide(times(b, value), c, std::nullopt, memory_config));
            case Kind::Lerp: return plus(a, times(ttnn::subtract(b, a, std::nullopt, memory_config), c));
            default: return plus(times(a, b), c);
        }
    }

    Tensor compose() const {
        if (has_integers() && kind != Kind::Addcdiv && kind != Kind::SnakeBeta) {
            return in_steps();
        }
        require_floats(name(), a);
        common_dtype(a, b, a.dtype());
        using enum Formula;
        const Formula formula = std::array{addcmul, addcdiv, lerp, mac, snake}.at(static_cast<size_t>(kind));
        return map_formula(name(), {a, b, c}, result_dtype(std::nullopt, output_tensor, common_dtype(a, c, a.dtype())),
                           memory_config, output_tensor, formula_routine(formula), {value.value});
    }

    /// The program cannot repeat a block float's row, column or, among three tensors, single value.
    bool falls_back() const {
        const Shape shape = broadcast_shape(std::array<Operand, 3>{a, b, c});
        const auto differs = [&](const Tensor& tensor, uint32_t n) {
            return tensor.logical_shape().from_end(n) != shape.from_end(n);
        };
        const bool repeats_rows = any_tensor([&](const Tensor& tensor) { return differs(tensor, 2); });
        const bool repeats_columns = any_tensor([&](const Tensor& tensor) { return differs(tensor, 1); });
        const bool repeats_values =
            b.tensor() != nullptr && c.tensor() != nullptr && repeats_rows &&
            !any_tensor([&](const Tensor& tensor) { return differs(tensor, 1) != differs(tensor, 2); });
        const bool has_blocks = any_tensor([](const Tensor& tensor) { return is_block_float(tensor.dtype()); });
        return (has_blocks && (kind == Kind::Addcdiv || repeats_rows != repeats_columns || repeats_values)) ||
               (has_integers() && kind != Kind::Addcmul);
    }

    void require_snake_operands() const {
        const Shape& row = b.tensor()->logical_shape();
        CARD_REQUIRES(a.dtype() == DataType::BFLOAT16 || a.dtype() == DataType::FLOAT32,
                      "snake_beta supports only BFLOAT16 or FLOAT32, got {}", a.dtype());
        CARD_REQUIRES(!any_tensor([](const Tensor& tensor) { return tensor.layout() != Layout::TILE; }),
                      "snake_beta requires tile layout for all inputs");
        CARD_REQUIRES(
            a.logical_shape().rank() >= 2 && row == c.tensor()->logical_shape() &&
                (row == a.logical_shape() ||
                 (row.volume() == row.from_end(1) && row.from_end(1) == a.logical_shape().from_end(1))),
            "alpha and beta must each be one row as wide as the matrix {}, or of its shape, but are {} and {}",
            a.logical_shape(), row, c.tensor()->logical_shape());
    }

    Tensor plan(Planner& card) const {
        const bool is_addcmul = kind == Kind::Addcmul;
        const bool in_parts = kind != Kind::SnakeBeta && falls_back();
        CARD_REQUIRES(has_one_dtype() || !(is_addcmul || kind == Kind::SnakeBeta || (kind == Kind::Lerp && in_parts)),
                      "requires all input tensors to have the same dtype, but some are not {}; use typecast",
                      a.dtype());
        CARD_REQUIRES(!is_addcmul || is_32_bit_integer(a.dtype()) ||
                          (is_floating_point(a.dtype()) && a.dtype() != DataType::BFLOAT4_B),
                      "Addcmul supports only BFLOAT16, BFLOAT8_B, FLOAT32, INT32, and UINT32 dtypes. Got {}",
                      a.dtype());
        CARD_REQUIRES(kind != Kind::Lerp || a.dtype() != DataType::UINT32, "lerp does not support UINT32 inputs");
        if (kind == Kind::SnakeBeta) {
            require_snake_operands();
        }
        if (in_parts) {
            CARD_REQUIRES(kind != Kind::Mac || (!output_tensor && !sub_core_grids),
                          "output_tensor and sub_core_grids are not supported for integers, or for block floats that "
                          "are broadcast within a tile");
            return in_steps();
        }
        if (b.tensor() == nullptr && c.tensor() == nullptr) {
            return ttnn::unary_chain(a, {{FusableOp::MAC_TSS, b.number(), c.number()}}, memory_config, output_tensor);
        }
        const bool follows_first = !is_addcmul && kind != Kind::Addcdiv;
        return ternary_program(
            card, name(), std::array<Operand, 3>{a, b, c}, a.dtype(),
            {follows_first ? memory_config.value_or(a.memory_config()) : memory_config, output_tensor, sub_core_grids});
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor where(const Tensor& predicate, const Operand& true_value, const Operand& false_value,
             const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor,
             const OptionalCores& sub_core_grids) {
    return launch(Where{{predicate, true_value, false_value}, memory_config, output_tensor, sub_core_grids});
}

Tensor addcmul(const Tensor& a, const Tensor& b, const Tensor& c, Scalar value,
               const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(Ternary{Ternary::Kind::Addcmul, a, b, c, value, memory_config, output_tensor});
}

Tensor addcdiv(const Tensor& a, const Tensor& b, const Tensor& c, float value,
               const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(Ternary{Ternary::Kind::Addcdiv, a, b, c, value, memory_config, output_tensor});
}

Tensor lerp(const Tensor& input, const Tensor& end, const Operand& weight, const OptionalMemoryConfig& memory_config,
            const OptionalTensor& output_tensor) {
    return launch(Ternary{Ternary::Kind::Lerp, input, end, weight, 1, memory_config, output_tensor});
}

Tensor mac(const Tensor& a, const Operand& b, const Operand& c, const OptionalMemoryConfig& memory_config,
           const OptionalTensor& output_tensor, const OptionalCores& sub_core_grids) {
    return launch(Ternary{Ternary::Kind::Mac, a, b, c, 1, memory_config, output_tensor, sub_core_grids});
}

Tensor snake_beta(const Tensor& input, const Tensor& alpha, const Tensor& beta,
                  const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(Ternary{Ternary::Kind::SnakeBeta, input, alpha, beta, 1, memory_config, output_tensor});
}

}  // namespace ttnn_builtin::ops
