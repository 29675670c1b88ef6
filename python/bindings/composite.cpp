#include "tilework/ops/eltwise/composite.hpp"

#include "operands.hpp"
#include "tilework/ops/eltwise/complex.hpp"
#include "tilework/ops/eltwise/quantization.hpp"
#include "tilework/ops/eltwise/ternary.hpp"

namespace tilework::python {
namespace {

void bind_gated_units(nb::module_& module) {
    const auto bind = [&](const char* name, decltype(&ttnn::glu) op, const char* gate) {
        module.def(name, op, "input_tensor"_a, "dim"_a = -1, nb::kw_only(), optional_arg("memory_config"), WithoutGil(),
                   fmt::format("The left half of each row, times the {} of the right half.", gate).c_str());
    };
    bind("glu", &ttnn::glu, "sigmoid");
    bind("reglu", &ttnn::reglu, "relu");
    bind("swiglu", &ttnn::swiglu, "silu");
    module.def(
        "geglu",
        [](const Tensor& input, int32_t dim, const OptionalMemoryConfig& memory, std::optional<GeluVariant> variant) {
            return ttnn::geglu(input, dim, memory, variant.value_or(GeluVariant::ACCURATE));
        },
        "input_tensor"_a, "dim"_a = -1, nb::kw_only(), optional_arg("memory_config"), optional_arg("variant"),
        WithoutGil(), "The left half of each row, times the gelu of the right half.");
    module.def(
        "situ_glu",
        [](const Tensor& gate, const Tensor& up, float beta1, float beta2, const OptionalMemoryConfig& memory,
           const OptionalCores& cores, const std::optional<SubDeviceId>& sub_device) {
            return ttnn::situ_glu(gate, up, beta1, beta2, memory, cores_of(gate, cores, sub_device));
        },
        "gate"_a, "up"_a, "beta1"_a, "beta2"_a, nb::kw_only(), optional_arg("memory_config"),
        optional_arg("sub_core_grids"), optional_arg("sub_device_id"), WithoutGil(),
        "softcap(gate, beta1) * sigmoid(gate) * softcap(up, beta2).");
}

void bind_pair_ops(nb::module_& module) {
    module.def("addalpha", &ttnn::addalpha, "input_tensor_a"_a, "input_tensor_b"_a, "alpha"_a, nb::kw_only(),
               optional_arg("memory_config"), optional_arg("output_tensor"), WithoutGil(), "a + alpha * b.");
    module.def("subalpha", &ttnn::subalpha, "input_tensor_a"_a, "input_tensor_b"_a, "alpha"_a, nb::kw_only(),
               optional_arg("memory_config"), optional_arg("output_tensor"), WithoutGil(), "a - alpha * b.");
    module.def("rdiv", &ttnn::rdiv, "input_tensor"_a, "value"_a, nb::kw_only(), optional_arg("rounding_mode"),
               optional_arg("memory_config"), optional_arg("output_tensor"), optional_arg("sub_core_grids"),
               WithoutGil(), R"(value / input, rounded if `rounding_mode` is "floor" or "trunc".)");
    module.def("isclose", &ttnn::isclose, "input_tensor_a"_a, "input_tensor_b"_a, nb::kw_only(), "rtol"_a = 1e-5,
               "atol"_a = 1e-8, "equal_nan"_a = false, optional_arg("memory_config"), WithoutGil(),
               "1 where |a - b| <= atol + rtol * |b|, else 0.");
    module.def("nextafter", &ttnn::nextafter, "input_tensor_a"_a, "input_tensor_b"_a, nb::kw_only(),
               optional_arg("memory_config"), WithoutGil(), "The next value of the dtype after a, toward b.");
    module.def("outer", &ttnn::outer, "input_tensor_a"_a, "input_tensor_b"_a, nb::kw_only(),
               optional_arg("memory_config"), WithoutGil(),
               "The outer products: [..., N] and [..., M] give [..., N, M].");
    module.def("polyval", &ttnn::polyval, "input_tensor_a"_a, "coeffs"_a, nb::kw_only(), optional_arg("memory_config"),
               WithoutGil(), "A polynomial of each element; the highest power's coefficient comes first.");
    module.def(
        "prelu",
        [](const Tensor& input, const std::variant<Tensor, double, std::array<double, 1>>& weight,
           const OptionalMemoryConfig& memory) {
            if (const auto* list = std::get_if<2>(&weight)) {
                return ttnn::prelu(input, list->front(), memory);
            }
            return ttnn::prelu(input, weight.index() == 0 ? Operand(std::get<0>(weight)) : Operand(std::get<1>(weight)),
                               memory);
        },
        "input_tensor_a"_a, "weight"_a, nb::kw_only(), optional_arg("memory_config"), WithoutGil(),
        "x where x > 0, else weight * x, with a number as the weight, or a tensor of one per index of dimension 1.");

    nb::enum_<BcastOpMath>(module, "BcastOpMath", "What bcast computes.")
        .value("ADD", BcastOpMath::ADD)
        .value("SUB", BcastOpMath::SUB)
        .value("MUL", BcastOpMath::MUL);
    nb::enum_<BcastOpDim>(module, "BcastOpDim", "What bcast repeats its second operand along.")
        .value("H", BcastOpDim::H)
        .value("W", BcastOpDim::W)
        .value("HW", BcastOpDim::HW);
    module.def(
        "bcast",
        [](const Tensor& a, const Tensor& b, BcastOpMath math, BcastOpDim dim, const OptionalMemoryConfig& memory,
           const OptionalTensor& output) { return ttnn::bcast(a, b, math, dim, memory, output); },
        "input_a"_a, "input_b"_a, "math_op"_a, "dim"_a, nb::kw_only(), optional_arg("memory_config"),
        optional_arg("output_tensor"), WithoutGil(),
        "Combines a with the first row (H), column (W) or element (HW) of each matrix of b.");
}

void bind_ternary_ops(nb::module_& module) {
    module.def(
        "addcmul",
        [](const Tensor& a, const Tensor& b, const Tensor& c, double value, const OptionalMemoryConfig& memory,
           const OptionalTensor& output) { return ttnn::addcmul(a, b, c, value, memory, output); },
        "input_a"_a, "input_b"_a, "input_c"_a, nb::kw_only(), "value"_a = 1.0, optional_arg("memory_config"),
        optional_arg("output_tensor"), WithoutGil(), "a + value * b * c.");
    module.def("addcdiv", &ttnn::addcdiv, "input_a"_a, "input_b"_a, "input_c"_a, nb::kw_only(), "value"_a = 1.0,
               optional_arg("memory_config"), optional_arg("output_tensor"), WithoutGil(), "a + value * b / c.");
    module.def("lerp", &ttnn::lerp, "input"_a, "end"_a, "weight"_a, nb::kw_only(), optional_arg("memory_config"),
               optional_arg("output_tensor"), WithoutGil(), "input + weight * (end - input).");
    module.def(
        "mac",
        [](const Tensor& a, const Tensor& b, const Tensor& c, const OptionalMemoryConfig& memory,
           const OptionalTensor& output,
           const OptionalCores& cores) { return ttnn::mac(a, b, c, memory, output, cores); },
        "input_tensor_a"_a, "input_tensor_b"_a, "input_tensor_c"_a, nb::kw_only(), optional_arg("memory_config"),
        optional_arg("output_tensor"), optional_arg("sub_core_grids"), WithoutGil(), "a * b + c.");
    // Upstream's names for the operands depend on which of them are numbers.
    for (const auto& [second, third] :
         {std::pair{"input_tensor_b", "value"}, {"value", "input_tensor_c"}, {"value1", "value2"}}) {
        module.def(
            "mac",
            [](const Tensor& a, const Operand& b, const Operand& c, const OptionalMemoryConfig& memory) {
                return ttnn::mac(a, as_float(b), as_float(c), memory);
            },
            "input_tensor_a"_a, nb::arg(second), nb::arg(third), nb::kw_only(), optional_arg("memory_config"),
            WithoutGil(), "a * b + c.");
    }
    module.def("snake_beta", &ttnn::snake_beta, "input_tensor"_a, "alpha"_a, "beta"_a, nb::kw_only(),
               optional_arg("memory_config"), optional_arg("output_tensor"), WithoutGil(),
               "x + sin(alpha * x)^2 / beta, with an alpha and a beta per column.");
}

void bind_quantization(nb::module_& module) {
    const auto bind = [&](const char* name, decltype(&ttnn::quantize) op, const char* doc) {
        module.def(name, op, "input_tensor"_a, "scale"_a, "zero_point"_a, nb::kw_only(), optional_arg("axis"),
                   optional_arg("dtype"), optional_arg("memory_config"), optional_arg("output_tensor"), WithoutGil(),
                   doc);
    };
    bind("quantize", &ttnn::quantize,
         "round(input / scale + zero_point), saturated to 8 bits; tensors apply along `axis`.");
    bind("dequantize", &ttnn::dequantize, "(input - zero_point) * scale; tensors apply along `axis`.");
    module.def("requantize", &ttnn::requantize, "input_tensor"_a, "in_scale"_a, "in_zero_point"_a, "out_scale"_a,
               "out_zero_point"_a, nb::kw_only(), optional_arg("axis"), optional_arg("dtype"),
               optional_arg("memory_config"), optional_arg("output_tensor"), WithoutGil(),
               "Dequantizes and quantizes again, rounding once.");
}

template <class Result>
void bind_complex_op(nb::module_& module, const char* name,
                     Result (*op)(const ComplexTensor&, const OptionalMemoryConfig&), const char* doc) {
    module.def(name, op, "input_tensor"_a, nb::kw_only(), optional_arg("memory_config"), WithoutGil(), doc);
}

void bind_complex_ops(nb::module_& module) {
    nb::class_<ComplexTensor>(module, "ComplexTensor", "Two tensors of one shape: the real and the imaginary parts.")
        .def_prop_ro("real", [](const ComplexTensor& self) { return self.real(); })
        .def_prop_ro("imag", [](const ComplexTensor& self) { return self.imag(); })
        .def("deallocate", &ComplexTensor::deallocate, "Frees each part that has no other owner.");
    module.def("complex_tensor", &ttnn::complex_tensor, "real"_a, "imag"_a, "Pairs two tensors, without copying them.");
    bind_complex_op<Tensor>(module, "real", &ttnn::real, "The real parts.");
    bind_complex_op<Tensor>(module, "imag", &ttnn::imag, "The imaginary parts.");
    bind_complex_op<Tensor>(module, "abs", &ttnn::abs, "The magnitudes of complex numbers.");
    bind_complex_op<Tensor>(module, "angle", &ttnn::angle, "The angles of complex numbers, in radians.");
    bind_complex_op<Tensor>(module, "is_real", &ttnn::is_real, "1 where the imaginary part is zero, else 0.");
    bind_complex_op<Tensor>(module, "is_imag", &ttnn::is_imag, "1 where the real part is zero, else 0.");
    bind_complex_op<ComplexTensor>(module, "conj", &ttnn::conj, "The complex conjugates.");
    bind_complex_op<ComplexTensor>(module, "reciprocal", &ttnn::reciprocal, "The reciprocals of complex numbers.");
    bind_complex_op<ComplexTensor>(module, "polar", &ttnn::polar,
                                   "Complex numbers from a radius (the real part) and an angle (the imaginary part).");
}

}  // namespace

void bind_composite(nb::module_& module) {
    bind_gated_units(module);
    bind_pair_ops(module);
    bind_ternary_ops(module);
    bind_quantization(module);
    bind_complex_ops(module);
}

const Family kCompositeFamily(bind_composite);

}  // namespace tilework::python
