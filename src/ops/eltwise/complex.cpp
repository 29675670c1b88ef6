#include "tilework/ops/eltwise/complex.hpp"

#include <cmath>

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"

namespace tilework {
namespace {

/// The two ops that compute both parts.
struct OfBothParts {
    static constexpr OpInfo kOp{.name = "reciprocal"};
    bool is_polar;
    Tensor real;
    Tensor imag;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(is_polar, real, imag, memory_config)

    std::string_view name() const { return is_polar ? "polar" : kOp.name; }

    Tensor part(Formula formula, const Tensor& a, const Tensor& b, double factor = 1) const {
        return map_formula(name(), {a, b}, real.dtype(), memory_config, std::nullopt, formula_routine(formula),
                           {factor});
    }

    std::array<Tensor, 2> compose() const {
        require_floats(name(), real);
        if (is_polar) {
            return {part(Formula::times_cos, real, imag), part(Formula::times_sin, real, imag)};
        }
        return {part(Formula::over_squared_length, real, imag), part(Formula::over_squared_length, imag, real, -1)};
    }

    std::array<Tensor, 2> plan(Planner& /*card*/) const {
        const OptionalMemoryConfig& memory = memory_config;
        const auto times = [&](const Tensor& a, const Tensor& b) { return ttnn::multiply(a, b, {}, memory); };
        if (is_polar) {
            return {times(real, ttnn::cos(imag, memory)), times(real, ttnn::sin(imag, memory))};
        }
        const Tensor inverse =
            ttnn::reciprocal(ttnn::add(ttnn::square(real, memory), ttnn::square(imag, memory), {}, memory), memory);
        return {times(real, inverse), times(ttnn::neg(imag, memory), inverse)};
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

ComplexTensor complex_tensor(const Tensor& real, const Tensor& imag) {
    CARD_REQUIRES(real.logical_shape() == imag.logical_shape(),
                  "complex_tensor: the parts must have one shape, but are {} and {}", real.logical_shape(),
                  imag.logical_shape());
    return ComplexTensor({real, imag});
}

Tensor real(const ComplexTensor& input, const OptionalMemoryConfig& memory_config) {
    return memory_config ? to_memory_config(input.real(), *memory_config) : input.real();
}

Tensor imag(const ComplexTensor& input, const OptionalMemoryConfig& memory_config) {
    return memory_config ? to_memory_config(input.imag(), *memory_config) : input.imag();
}

Tensor abs(const ComplexTensor& input, const OptionalMemoryConfig& memory_config) {
    return hypot(input.real(), input.imag(), std::nullopt, memory_config);
}

Tensor angle(const ComplexTensor& input, const OptionalMemoryConfig& memory_config) {
    return atan2(input.imag(), input.real(), std::nullopt, memory_config);
}

Tensor is_real(const ComplexTensor& input, const OptionalMemoryConfig& memory_config) {
    return eqz(input.imag(), memory_config);
}

Tensor is_imag(const ComplexTensor& input, const OptionalMemoryConfig& memory_config) {
    return eqz(input.real(), memory_config);
}

ComplexTensor conj(const ComplexTensor& input, const OptionalMemoryConfig& memory_config) {
    return ComplexTensor({input.real(), neg(input.imag(), memory_config)});
}

ComplexTensor reciprocal(const ComplexTensor& input, const OptionalMemoryConfig& memory_config) {
    return ComplexTensor(launch(OfBothParts{false, input.real(), input.imag(), memory_config}));
}

ComplexTensor polar(const ComplexTensor& input, const OptionalMemoryConfig& memory_config) {
    return ComplexTensor(launch(OfBothParts{true, input.real(), input.imag(), memory_config}));
}

}  // namespace ttnn_builtin::ops
