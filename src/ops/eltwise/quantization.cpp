#include "tilework/ops/eltwise/quantization.hpp"

#include <cmath>

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/card.hpp"
#include "tilework/tile/card_math.hpp"

namespace tilework {
namespace {

/// A scale or a zero point, shaped to broadcast against the input.
class QuantizationParameter {
public:
    QuantizationParameter(std::string_view op, std::string_view what, const Operand& given, const Tensor& input,
                          const std::optional<int32_t>& axis)
        : number_(given.number()) {
        if (given.tensor() == nullptr) {
            return;
        }
        const Shape& shape = input.logical_shape();
        const uint32_t along = axis_of(op, axis.value_or(0), shape);
        const bool single = given.tensor()->logical_volume() == 1;
        CARD_REQUIRES(single || axis, "{}: Per-tensor quantization only takes scalar-tensor {}s, but this one is {}",
                      op, what, given.tensor()->logical_shape());
        CARD_REQUIRES(
            single || (shape.rank() != 0 && given.tensor()->logical_volume() == shape[along]),
            "{}: Size of the {} tensor doesn't match the size of the input tensor along the given axis: {} and {}", op,
            what, given.tensor()->logical_shape(), shape);
        tensor_ = along_axis(*given.tensor(), shape.rank(), along);
    }

    Operand operand() const { return tensor_ ? Operand(*tensor_) : Operand(number_); }

private:
    Scalar number_;
    OptionalTensor tensor_;
};

bool holds_levels(DataType dtype) {
    return dtype == DataType::INT32 || dtype == DataType::UINT8 || dtype == DataType::INT8;
}

double within(DataType dtype, double level) { return std::clamp(level, row_of(dtype).lowest, row_of(dtype).highest); }

/// The level nearest to `x * factor + shift`, with halves away from zero. A card keeps a sign and 7 bits in an int32.
double nearest_level(double x, float factor, double shift, DataType dtype) {
    const float level = std::round(std::fma(static_cast<float>(x), factor, static_cast<float>(shift)));
    return is_a_byte(dtype) ? within(dtype, level) : std::clamp(level, -127.0F, 127.0F);
}

/// Gives a value's level. With a tensor for the zero point a card divides, adds and typecasts, which neither rounds
/// nor keeps an int32 to 8 bits.
struct Quantizer {
    DataType result;
    bool typecasts;
    bool has_narrow_steps;

    Quantizer(DataType from, DataType to, const Operand& zero_point)
        : result(to),
          typecasts(zero_point.tensor() != nullptr),
          has_narrow_steps(from != DataType::FLOAT32 && card_math({}).has_value()) {}

    float stored(double value) const {
        const auto wide = static_cast<float>(value);
        return has_narrow_steps ? bfloat16(wide).to_float() : wide;
    }

    double operator()(double x, double scale, double zero) const {
        if (!typecasts) {
            return nearest_level(x, 1 / static_cast<float>(scale), zero, result);
        }
        const float level = stored(stored(x / stored(scale)) + stored(zero));
        return is_a_byte(result) ? within(result, level) : level;
    }
};

/// Each of the three: levels go in if there is a `from`, and come out if there is a `to`.
struct Quantization {
    using Levels = std::optional<std::array<Operand, 2>>;  // a scale and a zero point

    static constexpr OpInfo kOp{.name = "requantize"};
    Tensor input;
    Levels from;
    Levels to;
    std::optional<int32_t> axis;
    OptionalDataType dtype;
    OptionalMemoryConfig memory_config;
    OptionalTensor output_tensor;
    TILEWORK_ARGUMENTS(input, from, to, axis, dtype, memory_config, output_tensor)

    std::string_view name() const { return !from ? "quantize" : !to ? "dequantize" : kOp.name; }
    DataType result() const { return result_dtype(dtype, output_tensor, to ? DataType::INT32 : DataType::BFLOAT16); }

    std::array<Operand, 2> shaped(const std::array<Operand, 2>& levels) const {
        return {QuantizationParameter(name(), "scale", levels[0], input, axis).operand(),
                QuantizationParameter(name(), "zero-point", levels[1], input, axis).operand()};
    }

    Tensor quantized(const std::array<Operand, 2>& levels) const {
        CARD_REQUIRES(is_floating_point(input.dtype()), "Quantize only takes floating-point number inputs, got {}",
                      input.dtype());
        CARD_REQUIRES(holds_levels(result()), "Quantize only supports int32 or uint8 outputs, got {}", result());
        return map_values<3>(name(), {input, levels[0], levels[1]}, result(), memory_config, output_tensor,
                             Quantizer(input.dtype(), result(), levels[1]));
    }

    Tensor dequantized(const std::array<Operand, 2>& levels) const {
        CARD_REQUIRES(holds_levels(input.dtype()), "Dequantize only supports int32 or uint8 inputs, got {}",
                      input.dtype());
        CARD_REQUIRES(is_floating_point(result()), "Dequantize only supports floating-point outputs, got {}", result());
        return map_values<3>(name(), {input, levels[0], levels[1]}, result(), memory_config, output_tensor,
                             [](double q, double s, double z) { return (q - z) * s; });
    }

    Tensor requantized(const std::array<Operand, 2>& old, const std::array<Operand, 2>& levels) const {
        const DataType stored = result();
        CARD_REQUIRES(holds_levels(input.dtype()) && holds_levels(stored),
                      "Requantize only supports int32 or uint8, got {} and {}", input.dtype(), stored);
        const auto tensors = std::ranges::count_if(std::array{old[0], old[1], levels[0], levels[1]},
                                                   [](const Operand& given) { return given.tensor() != nullptr; });
        // A card joins the two steps if all four are numbers, or all are tensors along an axis.
        const bool joins = tensors == 0 || (tensors == 4 && axis);
        const Quantizer quantizer(joins ? DataType::FLOAT32 : DataType::BFLOAT16, stored, levels[1]);
        return map_values<5>(name(), {input, old[0], old[1], levels[0], levels[1]}, stored, memory_config,
                             output_tensor, [=](double q, double s, double z, double new_s, double new_z) {
                                 if (!joins) {
                                     return quantizer(quantizer.stored((q - z) * s), new_s, new_z);
                                 }
                                 const auto ratio = static_cast<float>(s / new_s);
                                 const double shift = new_z - static_cast<float>(z * ratio);
                                 return quantizer.typecasts ? quantizer(q * ratio, 1, shift)
                                                            : nearest_level(q, ratio, shift, stored);
                             });
    }

    Tensor compose() const {
        if (from && to) {
            return requantized(shaped(*from), shaped(*to));
        }
        if (to) {
            return quantized(shaped(*to));
        }
        if (from) {
            return dequantized(shaped(*from));
        }
        return input;
    }

    /// One program if the zero point is a number, and otherwise arithmetic on floats between typecasts.
    Tensor plan_step(Planner& card, const Tensor& x, const std::array<Operand, 2>& levels, DataType stored,
                     const ResultPlace& place) const {
        const Tensor* scale = levels[0].tensor();
        const Tensor* zero = levels[1].tensor();
        CARD_REQUIRES(scale == nullptr || scale->dtype() == DataType::BFLOAT16 || scale->dtype() == DataType::FLOAT32,
                      "Quantization only takes floating-point number scales, of BFLOAT16 or FLOAT32, got {}",
                      scale->dtype());
        CARD_REQUIRES(zero == nullptr || zero->dtype() == DataType::INT32,
                      "Quantization only takes int32 zero-points for now, got {}", zero->dtype());
        CARD_REQUIRES(!axis || (from && to) || (scale != nullptr && scale->logical_shape().rank() == 1),
                      "Per-channel quantization expects 1D scale tensors");
        const auto as = [](const Tensor& tensor, DataType type) {
            return tensor.dtype() == type ? tensor : ttnn::typecast(tensor, type);
        };
        const auto [step, shift] = shaped(levels);
        if (zero == nullptr) {
            const OptionalTensor scales =
                scale != nullptr ? OptionalTensor(as(*step.tensor(), DataType::FLOAT32)) : std::nullopt;
            const Tensor wide = as(x, regrouping_dtype(x.dtype()));
            return binary_program(card,
                                  {.name = name(), .a = wide, .b = scales, .dtype = stored, .has_wide_number = true},
                                  {.memory_config = place.memory_config, .output_tensor = place.output_tensor});
        }
        const DataType floats = is_floating_point(x.dtype()) ? regrouping_dtype(x.dtype()) : DataType::FLOAT32;
        const Tensor scaled = ttnn::multiply(as(x, floats), scale != nullptr ? as(*step.tensor(), floats) : step);
        return ttnn::typecast(ttnn::add(scaled, as(*shift.tensor(), floats)), stored, place.memory_config,
                              place.output_tensor);
    }

    Tensor plan(Planner& card) const {
        CARD_REQUIRES(!axis || !is_a_byte(result()),
                      "Per-channel (axis) quantize does not support int8/uint8 output yet; use int32");
        CARD_REQUIRES(!is_block_float(result()), "Dequantize only supports BFLOAT16 and FLOAT32 outputs, got {}",
                      result());
        Tensor x = input;
        const auto is_tensor = [](const Operand& given) { return given.tensor() != nullptr; };
        if (from && to && (std::ranges::any_of(*from, is_tensor) || std::ranges::any_of(*to, is_tensor))) {
            x = plan_step(card, x, *from, DataType::BFLOAT16, {});
        }
        if (const Levels& last = to ? to : from) {
            x = plan_step(card, x, *last, result(), {memory_config, output_tensor});
        }
        return x;
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor quantize(const Tensor& input, const Operand& scale, const Operand& zero_point,
                const std::optional<int32_t>& axis, const OptionalDataType& dtype,
                const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(
        Quantization{input, std::nullopt, std::array{scale, zero_point}, axis, dtype, memory_config, output_tensor});
}

Tensor dequantize(const Tensor& input, const Operand& scale, const Operand& zero_point,
                  const std::optional<int32_t>& axis, const OptionalDataType& dtype,
                  const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(
        Quantization{input, std::array{scale, zero_point}, std::nullopt, axis, dtype, memory_config, output_tensor});
}

Tensor requantize(const Tensor& input, const Operand& in_scale, const Operand& in_zero_point, const Operand& out_scale,
                  const Operand& out_zero_point, const std::optional<int32_t>& axis, const OptionalDataType& dtype,
                  const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(Quantization{input, std::array{in_scale, in_zero_point}, std::array{out_scale, out_zero_point}, axis,
                               dtype, memory_config, output_tensor});
}

}  // namespace ttnn_builtin::ops
