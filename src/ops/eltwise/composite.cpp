#include "tilework/ops/eltwise/composite.hpp"

#include <cmath>

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/card.hpp"
#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

struct Clamp {
    static constexpr OpInfo kOp{.name = "clamp"};
    Tensor input;
    std::optional<Operand> min;
    std::optional<Operand> max;
    OptionalMemoryConfig memory_config;
    OptionalTensor output_tensor;
    TILEWORK_ARGUMENTS(input, min, max, memory_config, output_tensor)

    Tensor promoted() const {
        const auto is_float = [](const std::optional<Operand>& bound) { return !bound || bound->is_float(); };
        const bool promotes = input.dtype() == DataType::INT32 && is_float(min) && is_float(max);
        return promotes ? ttnn::typecast(input, DataType::FLOAT32, memory_config) : input;
    }

    /// A card takes a lone bound of any float dtype, but two only of the input's.
    Operand lone(const Operand& bound, const Tensor& x) const {
        const Tensor* given = bound.tensor();
        const bool differs = given != nullptr && given->dtype() != x.dtype() && is_floating_point(given->dtype()) &&
                             is_floating_point(x.dtype());
        return differs ? Operand(ttnn::typecast(*given, x.dtype(), memory_config)) : bound;
    }

    Tensor in_steps(const Tensor& x) const {
        if (min && max) {
            return ttnn::minimum(ttnn::maximum(x, *min, {}, memory_config), *max, {}, memory_config, output_tensor);
        }
        if (min) {
            return ttnn::maximum(x, lone(*min, x), {}, memory_config, output_tensor);
        }
        if (max) {
            return ttnn::minimum(x, lone(*max, x), {}, memory_config, output_tensor);
        }
        CARD_REFUSES("Only one of 'min' or 'max' can be None. Please provide one value for this {}", x.logical_shape());
    }

    Tensor compose() const {
        const Tensor x = promoted();
        if (min && max && min->tensor() == nullptr) {
            return ttnn::hardtanh(x, min->number(), max->number(), memory_config, output_tensor);
        }
        return in_steps(x);
    }

    Tensor plan(Planner& /*card*/) const {
        CARD_REQUIRES(
            !min || !max ||
                ((min->tensor() == nullptr) == (max->tensor() == nullptr) && min->is_float() == max->is_float()),
            "the bounds must be two tensors, two floats or two integers; for numbers, write 0.0 and 6.0");
        if ((min && min->tensor() != nullptr) || (max && max->tensor() != nullptr)) {
            return in_steps(input);
        }
        const UnaryWithParam held(FusableOp::CLAMP_TSS, min ? min->number() : -HUGE_VAL,
                                  max ? max->number() : HUGE_VAL);
        return ttnn::unary_chain(promoted(), {held}, memory_config, output_tensor);
    }
};

struct IsClose {
    static constexpr OpInfo kOp{.name = "isclose"};
    Tensor a;
    Tensor b;
    float rtol;
    float atol;
    bool equal_nan;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(a, b, rtol, atol, equal_nan, memory_config)

    Tensor compose() const {
        const DataType dtype = is_floating_point(a.dtype()) ? a.dtype() : DataType::FLOAT32;
        return map_formula(kOp.name, {a, b, equal_nan ? 1 : 0}, dtype, memory_config, std::nullopt,
                           formula_routine(Formula::is_close), {rtol, atol});
    }

    Tensor plan(Planner& card) const {
        const auto as_floats = [](const Tensor& tensor) {
            CARD_REQUIRES(is_floating_point(tensor.dtype()) || tensor.dtype() == DataType::INT32,
                          "Input tensor dtype {} is not supported; use typecast", tensor.dtype());
            return tensor.dtype() == DataType::INT32 ? ttnn::typecast(tensor, DataType::FLOAT32) : tensor;
        };
        const Tensor x = as_floats(a);
        const Tensor y = as_floats(b);
        CARD_REQUIRES(x.dtype() == y.dtype() || (!is_block_float(x.dtype()) && !is_block_float(y.dtype())),
                      "Mixed dtype is not supported with block floats, but the operands are {} and {}", x.dtype(),
                      y.dtype());
        CARD_REQUIRES(std::isfinite(rtol) && std::isfinite(atol) && rtol >= 0 && atol >= 0,
                      "rtol and atol must be a finite, non-negative value, got {} and {}", rtol, atol);
        return binary_program_of_any_layout(card, {kOp.name, x, y, x.dtype(), equal_nan ? 1U : 0U},
                                            {.memory_config = memory_config});
    }
};

struct NextAfter {
    static constexpr OpInfo kOp{.name = "nextafter"};
    Tensor a;
    Tensor b;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(a, b, memory_config)

    Tensor compose() const {
        require_floats(kOp.name, a);
        const double last_place = a.dtype() == DataType::FLOAT32 ? 0x1p-23 : 0x1p-7;
        return map_formula(kOp.name, {a, b}, common_dtype(a, b, a.dtype()), memory_config, std::nullopt,
                           formula_routine(Formula::next_after), {last_place, last_place * 0x1p-126});
    }

    Tensor plan(Planner& card) const {
        CARD_REQUIRES(a.dtype() == b.dtype() && !is_block_float(a.dtype()),
                      "takes two BFLOAT16 or two FLOAT32 tensors, but these are {} and {}", a.dtype(), b.dtype());
        return binary_program_of_any_layout(card, {kOp.name, a, b, a.dtype()}, {.memory_config = memory_config});
    }
};

struct Outer {
    static constexpr OpInfo kOp{.name = "outer"};
    Tensor a;
    Tensor b;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(a, b, memory_config)

    Tensor compose() const {
        CARD_REQUIRES(a.logical_shape().rank() >= 1 && b.logical_shape().rank() >= 1,
                      "needs vectors, but the inputs are {} and {}", a.logical_shape(), b.logical_shape());
        return ttnn::multiply(ttnn::unsqueeze(a, -1), ttnn::unsqueeze(b, -2), std::nullopt, memory_config);
    }

    Tensor plan(Planner& /*card*/) const {
        const DataType dtype = a.dtype();
        const bool is_narrow = dtype == DataType::BFLOAT16 || dtype == DataType::BFLOAT8_B;
        CARD_REQUIRES(dtype == b.dtype() && (is_narrow || dtype == DataType::FLOAT32 || is_32_bit_integer(dtype)),
                      "inputs must have the same dtype, of BFLOAT16, BFLOAT8_B, FLOAT32, INT32 and UINT32, but got {} "
                      "and {}",
                      dtype, b.dtype());
        const auto raised = [](const Tensor& vector, int dim) {
            const MemoryConfig& memory = vector.memory_config();
            const bool stays = !memory.has_2d_shards() || memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED;
            const MemoryConfig interleaved(TensorMemoryLayout::INTERLEAVED, memory.buffer_type());
            return ttnn::unsqueeze(stays ? vector : ttnn::to_memory_config(vector, interleaved), dim);
        };
        const Tensor column = raised(a, -1);
        const Tensor row = raised(b, -2);
        if (is_narrow && matrix_count(column.logical_shape()) == 1 && matrix_count(row.logical_shape()) == 1) {
            return ttnn::matmul(ttnn::to_layout(column, Layout::TILE), ttnn::to_layout(row, Layout::TILE), false, false,
                                memory_config);
        }
        return ttnn::multiply(column, row, std::nullopt, memory_config);
    }
};

struct Polyval {
    static constexpr OpInfo kOp{.name = "polyval"};
    Tensor input;
    std::vector<float> coeffs;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(input, coeffs, memory_config)

    Tensor compose() const {
        CARD_REQUIRES(!coeffs.empty(), "coeffs should be 1 or more coefficients");
        const bool promotes = is_32_bit_integer(input.dtype()) && coeffs.size() > 1;
        return map_values<1>(kOp.name, {input}, promotes ? DataType::FLOAT32 : input.dtype(), memory_config,
                             std::nullopt, [this](double x) {
                                 double sum = coeffs.front();
                                 for (size_t i = 1; i < coeffs.size(); ++i) {
                                     sum = sum * x + coeffs[i];
                                 }
                                 return sum;
                             });
    }

    Tensor plan(Planner& /*card*/) const {
        if (coeffs.size() == 1) {
            return ttnn::full_like(input, coeffs[0], {}, {}, std::nullopt, memory_config);
        }
        Tensor sum = ttnn::multiply(input, coeffs[0], {}, memory_config);
        for (size_t i = 1; i + 1 < coeffs.size(); ++i) {
            sum = ttnn::add(sum, coeffs[i], {}, memory_config);
            sum = ttnn::multiply(input, sum, {}, memory_config);
        }
        return ttnn::add(sum, coeffs.back(), {}, memory_config);
    }
};

struct Prelu {
    static constexpr OpInfo kOp{.name = "prelu"};
    Tensor input;
    Tensor weight;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(input, weight, memory_config)

    void require_weights(bool may_be_one) const {
        const Shape& shape = input.logical_shape();
        const uint64_t weights = weight.logical_volume();
        CARD_REQUIRES((may_be_one && weights == 1) || (shape.rank() >= 2 && weights == shape[1]),
                      "Mismatch of parameter numbers and input channel size. Found parameter numbers = {} and the "
                      "input is {}; a single weight goes as a number",
                      weights, shape);
    }

    Tensor compose() const {
        require_weights(true);
        const Tensor slopes = along_axis(weight, input.logical_shape().rank(), 1);
        if (!is_floating_point(input.dtype())) {
            return ttnn::where(ttnn::ltz(input), ttnn::multiply(input, slopes), input);
        }
        return map_formula(kOp.name, {input, slopes}, input.dtype(), memory_config, std::nullopt,
                           formula_routine(Formula::prelu));
    }

    Tensor plan(Planner& /*card*/) const {
        require_weights(false);
        const size_t rank = input.logical_shape().rank();
        const Tensor slopes = rank > 2 ? along_axis(weight, rank, 1) : weight;
        const Tensor is_negative = ttnn::ltz(input, memory_config);
        return ttnn::where(is_negative, ttnn::multiply(input, slopes), input);
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor addalpha(const Tensor& a, const Tensor& b, float alpha, const OptionalMemoryConfig& memory_config,
                const OptionalTensor& output_tensor) {
    return add(a, b, std::nullopt, memory_config, output_tensor, {}, {}, {{UnaryOpType::MUL_UNARY_SFPU, alpha}});
}

Tensor subalpha(const Tensor& a, const Tensor& b, float alpha, const OptionalMemoryConfig& memory_config,
                const OptionalTensor& output_tensor) {
    return subtract(a, b, std::nullopt, memory_config, output_tensor, {}, {}, {{UnaryOpType::MUL_UNARY_SFPU, alpha}});
}

Tensor rdiv(const Tensor& input, float value, const std::optional<std::string>& rounding_mode,
            const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor,
            const OptionalCores& sub_core_grids) {
    return binary_op(quotient_function("rdiv", rounding_mode), value, input,
                     {.memory_config = memory_config, .output_tensor = output_tensor, .cores = sub_core_grids});
}

Tensor clamp(const Tensor& input, const std::optional<Operand>& min, const std::optional<Operand>& max,
             const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(Clamp{input, min, max, memory_config, output_tensor});
}

Tensor isclose(const Tensor& a, const Tensor& b, float rtol, float atol, bool equal_nan,
               const OptionalMemoryConfig& memory_config) {
    return launch(IsClose{a, b, rtol, atol, equal_nan, memory_config});
}

Tensor nextafter(const Tensor& a, const Tensor& b, const OptionalMemoryConfig& memory_config) {
    return launch(NextAfter{a, b, memory_config});
}

Tensor outer(const Tensor& a, const Tensor& b, const OptionalMemoryConfig& memory_config) {
    return launch(Outer{a, b, memory_config});
}

Tensor polyval(const Tensor& input, const std::vector<float>& coeffs, const OptionalMemoryConfig& memory_config) {
    return launch(Polyval{input, coeffs, memory_config});
}

Tensor prelu(const Tensor& input, const Operand& weight, const OptionalMemoryConfig& memory_config) {
    if (weight.tensor() == nullptr) {
        return unary_chain(input, {UnaryWithParam(FusableOp::PRELU_SFPU, weight.number())}, memory_config);
    }
    return launch(Prelu{input, *weight.tensor(), memory_config});
}

}  // namespace ttnn_builtin::ops
