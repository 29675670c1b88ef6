// The `_bw` ops, by the forms of their signatures.

#include "tilework/ops/backward/gradients.hpp"

#include "bind_op.hpp"

namespace tilework::python {
namespace {

using AskedMemory = const OptionalMemoryConfig&;
using Wanted = const std::vector<bool>&;
using Names = std::initializer_list<const char*>;
using Parts = std::array<Tensor, 2>;

constexpr const char* kGradientDoc = "From the gradient of the op's result, a list of its operands' gradients.";

/// `describe` gives the op but for its rule, from the arguments that `named` describes.
template <class... Arguments, class... Named>
void bind_gradient(nb::module_& module, Names names, Gradients (*describe)(Arguments...), const Named&... named) {
    for (const char* name : names) {
        const auto call = [describe, rule = &gradient_rule(name)](Arguments... arguments) {
            Gradients op = describe(arguments...);
            op.rule = rule;
            return launch(std::move(op));
        };
        module.def(name, call, "grad_tensor"_a, named..., WithoutGil(), kGradientDoc);
    }
}

Gradients of_one(const Tensor& grad, const Tensor& a, float p, float q, AskedMemory memory) {
    return {nullptr, grad, a, 0, 0, {p, q}, memory};
}
Gradients with_one_parameter(const Tensor& grad, const Tensor& a, float p, AskedMemory memory) {
    return of_one(grad, a, p, 0, memory);
}
Gradients into(Gradients op, const OptionalTensor& first, const OptionalTensor& second = std::nullopt) {
    op.supplied = {first, second};
    return op;
}
Gradients of_two(const Tensor& grad, const Tensor& a, const Tensor& b, std::array<float, 2> parameters, Wanted wanted,
                 AskedMemory memory) {
    CARD_REQUIRES(wanted.size() == 2, "are_required_outputs must be two, but are {}", wanted.size());
    return {nullptr, grad, a, b, 0, parameters, memory, wanted};
}
Gradients with_a_number(const Tensor& grad, const Tensor& a, float b, float q, AskedMemory memory) {
    return {nullptr, grad, a, b, 0, {0, q}, memory};
}

using Rounding = const std::optional<std::string>&;
float is_rounded(Rounding mode) {
    CARD_REQUIRES(!mode || mode == "trunc" || mode == "floor",
                  "Incorrect rounding mode '{}' (expected None, 'trunc', or 'floor')", mode.value_or(""));
    return mode ? 1 : 0;
}
float is_by_tanh(GeluVariant variant) { return variant == GeluVariant::TANH ? 1 : 0; }
float is_by_tanh(const std::string& approximate) {
    CARD_REQUIRES(approximate == "none" || approximate == "tanh",
                  "Incorrect approximate mode '{}' (expected 'none', 'tanh')", approximate);
    return approximate == "tanh" ? 1 : 0;
}

void bind_unary_gradients(nb::module_& module) {
    const auto input = "input_tensor"_a;
    const auto memory = optional_arg("memory_config");
    const auto output = optional_arg("input_grad");
    const nb::kw_only keywords;
    bind_gradient(
        module,
        {"abs_bw",         "acos_bw",  "acosh_bw",        "asin_bw",      "asinh_bw",      "atan_bw",  "atanh_bw",
         "ceil_bw",        "cos_bw",   "cosh_bw",         "deg2rad_bw",   "digamma_bw",    "erf_bw",   "erfc_bw",
         "erfinv_bw",      "exp2_bw",  "expm1_bw",        "fill_zero_bw", "floor_bw",      "frac_bw",  "hardsigmoid_bw",
         "hardswish_bw",   "i0_bw",    "lgamma_bw",       "log10_bw",     "log1p_bw",      "log2_bw",  "log_bw",
         "log_sigmoid_bw", "logit_bw", "multigammaln_bw", "rad2deg_bw",   "reciprocal_bw", "relu6_bw", "relu_bw",
         "round_bw",       "selu_bw",  "sigmoid_bw",      "sign_bw",      "sin_bw",        "sinh_bw",  "softsign_bw",
         "square_bw",      "tan_bw",   "tanhshrink_bw",   "trunc_bw"},
        +[](const Tensor& g, const Tensor& a, AskedMemory to) { return of_one(g, a, 0, 0, to); }, input, keywords,
        memory);
    const auto with_output = +[](const Tensor& g, const Tensor& a, AskedMemory to, const OptionalTensor& out) {
        return into(of_one(g, a, 0, 0, to), out);
    };
    bind_gradient(module, {"exp_bw", "fill_bw", "neg_bw", "rsqrt_bw", "silu_bw", "sqrt_bw", "tanh_bw"}, with_output,
                  input, keywords, memory, output);
    bind_gradient(module, {"assign_bw"}, with_output, input, keywords, memory, optional_arg("input_a_grad"));
    bind_gradient(module, {"celu_bw", "elu_bw"}, with_one_parameter, input, keywords, "alpha"_a = 1.0F, memory);
    bind_gradient(module, {"hardshrink_bw", "softshrink_bw"}, with_one_parameter, input, keywords, "lambd"_a = 0.5F,
                  memory);
    bind_gradient(module, {"leaky_relu_bw"}, with_one_parameter, input, keywords, "negative_slope"_a = 0.01F, memory);
    bind_gradient(module, {"logiteps_bw"}, with_one_parameter, input, keywords, "eps"_a = 0.0F, memory);
    for (const auto& [name, parameter] :
         {std::pair{"div_no_nan_bw", "scalar"}, {"rpow_bw", "exponent"}, {"polygamma_bw", "n"}}) {
        bind_gradient(module, {name}, with_one_parameter, input, nb::arg(parameter), keywords, memory);
    }
    bind_gradient(module, {"hardtanh_bw"}, of_one, input, keywords, "min"_a = -1.0F, "max"_a = 1.0F, memory);
    bind_gradient(module, {"softplus_bw"}, of_one, input, keywords, "beta"_a = 1.0F, "threshold"_a = 20.0F, memory);
    bind_gradient(module, {"threshold_bw"}, of_one, input, "min"_a, "max"_a, keywords, memory);
    bind_gradient(
        module, {"pow_bw"},
        +[](const Tensor& g, const Tensor& a, float p, AskedMemory to, const OptionalTensor& out) {
            CARD_REQUIRES(p >= 0, "pow_bw: negative exponents are not supported, but this is {}", p);
            return into(of_one(g, a, p, 0, to), out);
        },
        input, "exponent"_a, keywords, memory, output);
    bind_gradient(
        module, {"gelu_bw"},
        +[](const Tensor& g, const Tensor& a, std::optional<GeluVariant> variant, AskedMemory to,
            const OptionalTensor& out) {
            return into(of_one(g, a, 0, is_by_tanh(variant.value_or(GeluVariant::ACCURATE)), to), out);
        },
        input, keywords, optional_arg("variant"), memory, output);
    bind_gradient(
        module, {"rdiv_bw"},
        +[](const Tensor& g, const Tensor& a, float p, Rounding mode, AskedMemory to) {
            return of_one(g, a, p, is_rounded(mode), to);
        },
        input, "scalar"_a, keywords, optional_arg("rounding_mode"), memory);
    using Bound = const std::optional<std::variant<Tensor, float>>&;
    bind_gradient(
        module, {"clamp_bw", "clip_bw"},
        +[](const Tensor& g, const Tensor& a, Bound min, Bound max, AskedMemory to) {
            CARD_REQUIRES(min || max, "clamp_bw: Only one of 'min' or 'max' can be None");
            const auto operand = [](const auto& bound) { return Operand(bound); };
            return Gradients{nullptr,
                             g,
                             a,
                             std::visit(operand, min.value_or(-INFINITY)),
                             std::visit(operand, max.value_or(INFINITY)),
                             {},
                             to};
        },
        input, optional_arg("min"), optional_arg("max"), keywords, memory);
}

void bind_binary_gradients(nb::module_& module) {
    const auto first = "input_tensor_a"_a;
    const auto second = "input_tensor_b"_a;
    const auto memory = optional_arg("memory_config");
    const auto wanted = "are_required_outputs"_a = nb::make_tuple(true, true);
    const std::array outputs{optional_arg("input_grad"), optional_arg("other_grad"), optional_arg("input_a_grad"),
                             optional_arg("input_b_grad")};
    const nb::kw_only keywords;
    using Output = const OptionalTensor&;
    bind_gradient(
        module,
        {"atan2_bw", "fmod_bw", "hypot_bw", "ldexp_bw", "logaddexp_bw", "logaddexp2_bw", "max_bw", "min_bw",
         "remainder_bw", "squared_difference_bw", "xlogy_bw"},
        +[](const Tensor& g, const Tensor& a, const Tensor& b, AskedMemory to) {
            return of_two(g, a, b, {}, {true, true}, to);
        },
        first, second, keywords, memory);
    bind_gradient(
        module, {"fmod_bw", "remainder_bw"},
        +[](const Tensor& g, const Tensor& a, float b, AskedMemory to) { return with_a_number(g, a, b, 0, to); }, first,
        "scalar"_a, keywords, memory);
    bind_gradient(
        module, {"add_bw", "sub_bw", "mul_bw"},
        +[](const Tensor& g, const Tensor& a, float b, AskedMemory to, Output out) {
            return into(with_a_number(g, a, b, 0, to), out);
        },
        first, "scalar"_a, keywords, memory, outputs[0]);
    const auto chosen = +[](const Tensor& g, const Tensor& a, const Tensor& b, Wanted which, AskedMemory to, Output x,
                            Output y) { return into(of_two(g, a, b, {}, which, to), x, y); };
    bind_gradient(module, {"add_bw", "sub_bw", "mul_bw"}, chosen, "input_tensor"_a, "other_tensor"_a, keywords, wanted,
                  memory, outputs[0], outputs[1]);
    bind_gradient(module, {"rsub_bw"}, chosen, first, second, keywords, wanted, memory, outputs[0], outputs[1]);
    bind_gradient(module, {"assign_bw"}, chosen, first, second, keywords, wanted, memory, outputs[2], outputs[3]);
    const auto scaled =
        +[](const Tensor& g, const Tensor& a, const Tensor& b, float alpha, Wanted which, AskedMemory to, Output x,
            Output y) { return into(of_two(g, a, b, {alpha, 0}, which, to), x, y); };
    bind_gradient(module, {"addalpha_bw"}, scaled, first, second, "alpha"_a = 1.0F, keywords, wanted, memory,
                  outputs[2], outputs[3]);
    bind_gradient(module, {"subalpha_bw"}, scaled, first, second, "alpha"_a = 1.0F, keywords, wanted, memory,
                  outputs[0], outputs[1]);
    bind_gradient(
        module, {"div_bw"},
        +[](const Tensor& g, const Tensor& a, float b, Rounding mode, AskedMemory to, Output out) {
            return into(with_a_number(g, a, b, is_rounded(mode), to), out);
        },
        first, "scalar"_a, optional_arg("rounding_mode"), keywords, memory, outputs[0]);
    bind_gradient(
        module, {"div_bw"},
        +[](const Tensor& g, const Tensor& a, const Tensor& b, Rounding mode, Wanted which, AskedMemory to, Output x,
            Output y) { return into(of_two(g, a, b, {0, is_rounded(mode)}, which, to), x, y); },
        "input_tensor"_a, "other_tensor"_a, keywords, optional_arg("rounding_mode"), wanted, memory, outputs[0],
        outputs[1]);
    using Variant = std::optional<GeluVariant>;
    using Approximate = const std::optional<std::string>&;
    static constexpr auto kByTanh = [](Variant variant, Approximate approximate) {
        return approximate ? is_by_tanh(*approximate) : is_by_tanh(variant.value_or(GeluVariant::ACCURATE));
    };
    bind_gradient(
        module, {"bias_gelu_bw"},
        +[](const Tensor& g, const Tensor& a, const Tensor& b, Variant variant, Approximate how, AskedMemory to) {
            return of_two(g, a, b, {0, kByTanh(variant, how)}, {true, true}, to);
        },
        first, second, keywords, optional_arg("variant"), optional_arg("approximate"), memory);
    bind_gradient(
        module, {"bias_gelu_bw"},
        +[](const Tensor& g, const Tensor& a, float b, Variant variant, Approximate how, AskedMemory to) {
            return with_a_number(g, a, b, kByTanh(variant, how), to);
        },
        "input_tensor"_a, "bias"_a, keywords, optional_arg("variant"), optional_arg("approximate"), memory);

    const auto third = "input_tensor_c"_a;
    bind_gradient(
        module, {"addcmul_bw", "addcdiv_bw"},
        +[](const Tensor& g, const Tensor& a, const Tensor& b, const Tensor& c, float alpha, AskedMemory to) {
            return Gradients{nullptr, g, a, b, c, {alpha, 0}, to, {true, true, true}};
        },
        first, second, third, "alpha"_a, keywords, memory);
    bind_gradient(
        module, {"lerp_bw"},
        +[](const Tensor& g, const Tensor& a, const Tensor& b, const Tensor& c, AskedMemory to) {
            return Gradients{nullptr, g, a, b, c, {}, to, {true, true, true}};
        },
        first, second, third, keywords, memory);
    bind_gradient(
        module, {"lerp_bw"},
        +[](const Tensor& g, const Tensor& a, const Tensor& b, float c, AskedMemory to) {
            return Gradients{nullptr, g, a, b, c, {}, to, {true, true}};
        },
        first, second, "scalar"_a, keywords, memory);
    bind_gradient(
        module, {"where_bw"},
        +[](const Tensor& g, const Tensor& a, const Tensor& b, const Tensor& c, AskedMemory to, Wanted which, Output x,
            Output y) { return Gradients{nullptr, g, a, b, c, {}, to, which, {x, y}}; },
        first, second, third, keywords, memory, wanted, outputs[2], outputs[3]);
}

Parts parts_of(const ComplexTensor& z) { return {z.real(), z.imag()}; }
Parts parts_of(const Tensor& real) { return {real, real}; }

std::vector<ComplexTensor> complex_gradients(const ComplexGradients& op) {
    const Tensors parts = launch(op);
    std::vector<ComplexTensor> gradients;
    for (size_t i = 0; i < parts.size(); i += 2) {
        gradients.emplace_back(Parts{parts[i], parts[i + 1]});
    }
    return gradients;
}

void bind_complex_gradients(nb::module_& module) {
    using enum ComplexGradients::Of;
    using Z = const ComplexTensor&;
    const auto bind_of_one = [&]<class Grad>(const char* name, ComplexGradients::Of op,
                                             std::type_identity<Grad> /*type*/) {
        module.def(
            name,
            [op](const Grad& g, Z a, const MemoryConfig& memory) {
                return complex_gradients({op, parts_of(g), parts_of(a), parts_of(a), 1, memory});
            },
            "grad_tensor"_a, "input_tensor"_a, nb::kw_only(), "memory_config"_a, WithoutGil(), kGradientDoc);
    };
    for (const auto& [name, op] :
         {std::pair{"abs_bw", Abs}, {"angle_bw", Angle}, {"real_bw", Real}, {"imag_bw", Imag}}) {
        bind_of_one(name, op, std::type_identity<Tensor>());
    }
    for (const auto& [name, op] : {std::pair{"conj_bw", Conj}, {"polar_bw", Polar}, {"reciprocal_bw", Reciprocal}}) {
        bind_of_one(name, op, std::type_identity<ComplexTensor>());
    }
    for (const auto& [name, op] : {std::pair{"add_bw", Add}, {"sub_bw", Sub}}) {
        module.def(
            name,
            [op = op](Z g, Z a, Z b, float alpha, AskedMemory memory) {
                return complex_gradients({op, parts_of(g), parts_of(a), parts_of(b), alpha, memory});
            },
            "grad_tensor"_a, "input_tensor_a"_a, "input_tensor_b"_a, "alpha"_a, nb::kw_only(),
            optional_arg("memory_config"), WithoutGil());
    }
    for (const auto& [name, op] : {std::pair{"mul_bw", Mul}, {"div_bw", Div}}) {
        module.def(
            name,
            [op = op](Z g, Z a, Z b, AskedMemory memory) {
                return complex_gradients({op, parts_of(g), parts_of(a), parts_of(b), 1, memory});
            },
            "grad_tensor"_a, "input_tensor_a"_a, "input_tensor_b"_a, nb::kw_only(), optional_arg("memory_config"),
            WithoutGil());
    }
}

void bind_gradients(nb::module_& module) {
    bind_unary_gradients(module);
    bind_binary_gradients(module);
    bind_complex_gradients(module);
    bind_op<ConcatGradients>(module);
    bind_op<RepeatGradient>(module);
    bind_op<ProductGradient>(module);
    bind_op<EmbeddingGradient>(module);
}

const Family kGradientsFamily(bind_gradients);

}  // namespace
}  // namespace tilework::python
