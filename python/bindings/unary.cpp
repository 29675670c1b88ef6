#include "tilework/ops/eltwise/unary.hpp"

#include <nanobind/stl/pair.h>

#include "bind_op.hpp"
#include "tilework/ops/eltwise/triangles.hpp"

namespace tilework::python {
namespace {

/// Binds a function of a tensor, the arguments that `named` describes, and where its result goes. As upstream's, those
/// arguments are keywords if they have defaults.
template <class Function, class... Named>
void bind_of_one(nb::module_& module, const char* name, Function function, const std::string& doc,
                 const Named&... named) {
    const auto bind = [&](const auto&... leading) {
        module.def(name, function, "input_tensor"_a, leading..., optional_arg("memory_config"),
                   optional_arg("output_tensor"), optional_arg("sub_core_grids"), WithoutGil(), doc.c_str());
    };
    if constexpr ((std::same_as<Named, nb::arg> && ...)) {
        bind(named..., nb::kw_only());
    } else {
        bind(nb::kw_only(), named...);
    }
}

/// Binds a row of the tables; `Parameters` are the types of the arguments that `named` describes.
template <class... Parameters, class... Named>
void bind_fusable(nb::module_& module, const char* name, FusableOp type, const char* what, const Named&... named) {
    if (type == FusableOp::SIGMOID) {
        return;  // it has modes of its own
    }
    const std::string doc = fmt::format("For each element x: {}.", what);
    if (type == FusableOp::MULTIGAMMALN || type == FusableOp::POLYGAMMA) {
        module.def(
            name,
            [type](const Tensor& input, Parameters... parameters, const OptionalMemoryConfig& memory) {
                return ttnn::unary_chain(input, {UnaryWithParam(type, static_cast<double>(parameters)...)}, memory);
            },
            "input_tensor"_a, named..., nb::kw_only(), optional_arg("memory_config"), WithoutGil(), doc.c_str());
        return;
    }
    bind_of_one(
        module, name,
        [type](const Tensor& input, Parameters... parameters, const OptionalMemoryConfig& memory,
               const OptionalTensor& output, const OptionalCores& cores) {
            return ttnn::unary_chain(input, {UnaryWithParam(type, static_cast<double>(parameters)...)}, memory, output,
                                     cores);
        },
        doc, named...);
}

void bind_activation_types(nb::module_& module) {
    nb::enum_<FusableOp> types(module, "UnaryOpType", "A unary op, to be fused into another op.");
    const auto add = [&](const char* name, FusableOp type) {
        // A card makes these of other ops, and cannot fuse them.
        if (type != FusableOp::DEG2RAD && type != FusableOp::RAD2DEG && type != FusableOp::MULTIGAMMALN) {
            types.value(name, type);
        }
    };
#define TILEWORK_VALUE(name, TYPE, ...) add(#TYPE, FusableOp::TYPE);
    TILEWORK_FUSABLE_OPS(TILEWORK_VALUE)
#undef TILEWORK_VALUE

    nb::enum_<GeluVariant>(module, "GeluVariant", "Which formula gelu uses. FastLut is rough only under card numerics.")
        .value("Accurate", GeluVariant::ACCURATE)
        .value("FastLut", GeluVariant::FAST_LUT)
        .value("Tanh", GeluVariant::TANH);

    nb::enum_<SigmoidMode>(module, "SigmoidMode", "How a card computes sigmoid. It matters only under card numerics.")
        .value("Accurate", SigmoidMode::ACCURATE)
        .value("AccurateWithFastExp", SigmoidMode::ACCURATE_FAST_EXP)
        .value("FastApproximate", SigmoidMode::FAST_APPROXIMATE);

    nb::class_<UnaryWithParam>(module, "UnaryWithParam", "A unary op with its parameters.")
        .def(nb::init_implicit<FusableOp>(), "op_type"_a)
        .def(nb::init<FusableOp, double>(), "op_type"_a, "param"_a)
        .def(nb::init<FusableOp, double, double>(), "op_type"_a, "first"_a, "second"_a)
        .def(
            "__init__",
            [](UnaryWithParam* self, std::pair<FusableOp, double> given) {
                new (self) UnaryWithParam(given.first, given.second);
            },
            "op_and_param"_a)
        .def(nb::init_implicit<std::string>(), "name"_a)
        .def_ro("op_type", &UnaryWithParam::op_type)
        .def_ro("params", &UnaryWithParam::params);
    nb::implicitly_convertible<std::pair<FusableOp, double>, UnaryWithParam>();
}

void bind_irregular_unary(nb::module_& module) {
    bind_of_one(module, "round", &ttnn::round, "For each element x: x rounded to `decimals` places, ties to even.",
                optional_arg("decimals"));
    bind_of_one(module, "logit", &ttnn::logit,
                "For each element x: log(x / (1 - x)), with x first held between eps and 1 - eps.",
                optional_arg("eps"));
    bind_of_one(module, "bitcast", &ttnn::bitcast, "The same bits, as another dtype of the same size.", "dtype"_a);
    bind_of_one(module, "unary_chain", &ttnn::unary_chain, "Applies unary ops in turn, and rounds once.",
                "ops_chain"_a);
    bind_fusable(module, "alt_complex_rotate90", FusableOp::ALT_COMPLEX_ROTATE90,
                 "-x[i + 1] in even columns and x[i - 1] in odd ones");
    bind_of_one(
        module, "gelu",
        [](const Tensor& input, bool approximate, std::optional<GeluVariant> variant,
           const OptionalMemoryConfig& memory, const OptionalTensor& output, const OptionalCores& cores) {
            CARD_REQUIRES(!approximate || !variant, "gelu: takes a variant or fast_and_approximate_mode, but not both");
            return ttnn::gelu(input, variant.value_or(approximate ? GeluVariant::FAST_LUT : GeluVariant::ACCURATE),
                              memory, output, cores);
        },
        "For each element x: x times the normal distribution's share below x, or the tanh formula for that.",
        "fast_and_approximate_mode"_a = false, optional_arg("variant"));
    const char* sigmoid = "For each element x: 1 / (1 + exp(-x)).";
    bind_of_one(
        module, "sigmoid",
        [](const Tensor& input, int vector_mode, SigmoidMode mode, const OptionalMemoryConfig& memory,
           const OptionalTensor& output, const OptionalCores& cores) {
            return ttnn::unary_chain(input,
                                     {UnaryWithParam(FusableOp::SIGMOID, vector_mode,
                                                     mode == SigmoidMode::ACCURATE_FAST_EXP  ? 2
                                                     : mode == SigmoidMode::FAST_APPROXIMATE ? 1
                                                                                             : 0)},
                                     memory, output, cores);
        },
        sigmoid, "vector_mode"_a = 4, "mode"_a = SigmoidMode::ACCURATE);
    module.def("sigmoid_accurate", &ttnn::sigmoid_accurate, "input_tensor"_a, "fast_and_approximate_mode"_a = false,
               nb::kw_only(), optional_arg("memory_config"), optional_arg("output_tensor"),
               optional_arg("sub_core_grids"), WithoutGil(), sigmoid);
    module.def(
        "logical_not_",
        [](const Tensor& input, const OptionalMemoryConfig& /*memory*/) { return ttnn::logical_not_(input); },
        "input_tensor"_a, nb::kw_only(), optional_arg("memory_config"), WithoutGil(),
        "Overwrites x with 1 where x == 0, else 0.");
}

}  // namespace

void bind_unary(nb::module_& module) {
    bind_activation_types(module);

    // The approximate mode is a parameter that only the program cache looks at.
#define TILEWORK_PLAIN(name, TYPE, what, ...) bind_fusable(module, #name, FusableOp::TYPE, what);
#define TILEWORK_APPROXIMABLE(name, TYPE, what) \
    bind_fusable<bool>(module, #name, FusableOp::TYPE, what, "fast_and_approximate_mode"_a = false);
#define TILEWORK_ONE(name, TYPE, what, first, preset, ...) \
    bind_fusable<double>(module, #name, FusableOp::TYPE, what, nb::arg(#first) preset);
#define TILEWORK_TWO(name, TYPE, what, first, preset, second, other_preset, ...)               \
    bind_fusable<double, double>(module, #name, FusableOp::TYPE, what, nb::arg(#first) preset, \
                                 nb::arg(#second) other_preset);
    TILEWORK_PLAIN_UNARY_OPS(TILEWORK_PLAIN)
    TILEWORK_APPROXIMABLE_UNARY_OPS(TILEWORK_APPROXIMABLE)
    TILEWORK_ONE_PARAMETER_UNARY_OPS(TILEWORK_ONE)
    TILEWORK_TWO_PARAMETER_UNARY_OPS(TILEWORK_TWO)
    TILEWORK_PLAIN_FORMULAS(TILEWORK_PLAIN)
    TILEWORK_ONE_PARAMETER_FORMULAS(TILEWORK_ONE)
    TILEWORK_TWO_PARAMETER_FORMULAS(TILEWORK_TWO)
    TILEWORK_ONE(fill, FILL, "fill_value", fill_value, )
    TILEWORK_ONE(rpow, RPOW, "exponent to the power x", exponent, )
    TILEWORK_APPROXIMABLE(tanh, TANH, "the hyperbolic tangent of x")
#undef TILEWORK_TWO
#undef TILEWORK_ONE
#undef TILEWORK_APPROXIMABLE
#undef TILEWORK_PLAIN

    bind_irregular_unary(module);
    bind_op<Triangle<false>>(module);
    bind_op<Triangle<true>>(module);
}

const Family kUnaryFamily(bind_unary);

}  // namespace tilework::python
