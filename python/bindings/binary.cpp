#include "operands.hpp"

namespace tilework::python {
namespace {

struct BinaryKeywords : BinaryOptions {
    std::optional<std::string> rounding_mode;
    std::optional<SubDeviceId> sub_device;
};

template <auto kMember>
struct Keyword {
    using Type = std::remove_cvref_t<decltype(BinaryKeywords().*kMember)>;

    static void set(BinaryKeywords& all, Type&& value) { all.*kMember = std::move(value); }
    auto described() const {
        if constexpr (std::same_as<Type, Activations>) {
            return nb::arg(name) = nb::tuple();
        } else {
            return optional_arg(name);
        }
    }

    const char* name;
};

// Each op takes some of these groups.
constexpr std::tuple kDtype{Keyword<&BinaryKeywords::dtype>{"dtype"}};
constexpr std::tuple kMemory{Keyword<&BinaryKeywords::memory_config>{"memory_config"}};
constexpr std::tuple kOutput{Keyword<&BinaryKeywords::output_tensor>{"output_tensor"}};
constexpr std::tuple kApproximate{Keyword<&BinaryKeywords::approximate>{"fast_and_approximate_mode"}};
constexpr std::tuple kRounding{Keyword<&BinaryKeywords::rounding_mode>{"rounding_mode"}};
constexpr std::tuple kFused{Keyword<&BinaryKeywords::activations>{"activations"},
                            Keyword<&BinaryKeywords::a_activations>{"input_tensor_a_activations"},
                            Keyword<&BinaryKeywords::b_activations>{"input_tensor_b_activations"}};
constexpr std::tuple kWhichCores{Keyword<&BinaryKeywords::cores>{"sub_core_grids"},
                                 Keyword<&BinaryKeywords::sub_device>{"sub_device_id"}};
constexpr auto kOfTheResult = std::tuple_cat(kDtype, kMemory, kOutput, kFused);

struct BinaryRow {
    std::string name;
    BinaryFunction function;
    std::string doc;
    const char* first = "input_tensor_a";
    const char* second = "input_tensor_b";
    bool is_in_place = false;
};

/// `A` and `B` are each a Tensor, or an Operand if a number will do too.
template <class A, class B, class... Keywords>
void bind_binary_op(nb::module_& module, const BinaryRow& row, const std::tuple<Keywords...>& keywords) {
    const auto call = [function = row.function, is_in_place = row.is_in_place](const A& a, const B& b,
                                                                               typename Keywords::Type... values) {
        BinaryKeywords given;
        (Keywords::set(given, std::move(values)), ...);
        Operand left(a);
        Operand right(b);
        if (const Tensor* tensor = left.tensor() != nullptr ? left.tensor() : right.tensor()) {
            if (given.sub_device) {
                given.cores = cores_of(*tensor, given.cores, given.sub_device);
            }
            if (is_in_place) {
                given.output_tensor = *tensor;
            }
        }
        const BinaryFunction chosen =
            given.rounding_mode ? quotient_function(function.name, given.rounding_mode) : function;
        return binary_op(chosen, std::move(left), std::move(right), std::move(static_cast<BinaryOptions&>(given)));
    };
    module.def(row.name.c_str(), call, nb::arg(row.first), nb::arg(row.second), nb::kw_only(),
               std::get<Keywords>(keywords).described()..., WithoutGil(), row.doc.c_str());
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

/// Upstream gives the second operand of some ops another name where it is a number.
template <class A, class Keywords>
void bind_with_number(nb::module_& module, BinaryRow row, const char* number, const Keywords& keywords) {
    bind_binary_op<A, Operand>(module, row, keywords);
    row.second = number;
    bind_binary_op<A, Operand>(module, row, keywords);
}

void bind_in_place_op(nb::module_& module, BinaryRow row, const char* what) {
    const bool approximates = is_one_of(row.name, {"add", "subtract", "multiply", "divide", "rsub"});
    if (!is_one_of(row.name, {"add", "subtract"})) {
        row.first = "input_a";
        row.second = "input_b";
    }
    row.name += "_";
    row.doc = fmt::format("Overwrites a with {}.", what);
    row.is_in_place = true;
    if (approximates) {
        bind_binary_op<Tensor, Operand>(module, row, std::tuple_cat(kFused, kApproximate, kWhichCores));
    } else {
        bind_binary_op<Tensor, Operand>(module, row, std::tuple_cat(kFused, kWhichCores));
    }
}

void bind_binary_row(nb::module_& module, BinaryFunction function, const char* what) {
    const std::string name = function.name;
    BinaryRow row{name, function, fmt::format("For each pair of elements, broadcast as in NumPy: {}.", what)};
#define TILEWORK_NAME(op) #op,
    if (is_one_of(name, {TILEWORK_IN_PLACE_BINARY_OPS(TILEWORK_NAME)})) {
        bind_in_place_op(module, row, what);
    }
#undef TILEWORK_NAME
    if (is_one_of(name, {"add", "subtract", "multiply"})) {
        // Filling in ten defaults takes a sixth of a small op's time.
        module.def(
            name.c_str(), [function](const Tensor& a, const Tensor& b) { return binary_op(function, a, b, {}); },
            WithoutGil());
        bind_binary_op<Operand, Operand>(module, row, std::tuple_cat(kApproximate, kOfTheResult, kWhichCores));
    } else if (name == "divide") {
        row.doc += R"( It is rounded if `rounding_mode` is "floor" or "trunc"; unrounded, integers give float32.)";
        bind_with_number<Operand>(module, row, "value",
                                  std::tuple_cat(kApproximate, kRounding, kOfTheResult, kWhichCores));
    } else if (name == "bias_gelu") {
        bind_binary_op<Tensor, Operand>(module, row, std::tuple_cat(kApproximate, kOfTheResult, kWhichCores));
    } else if (name == "rsub") {
        bind_with_number<Tensor>(module, row, "input_b", std::tuple_cat(kOfTheResult, kApproximate));
    } else if (name.starts_with("bitwise_") || name == "logical_left_shift") {
        bind_with_number<Tensor>(module, row, "input_b", std::tuple_cat(kMemory, kOutput, kFused, kWhichCores));
    } else if (is_one_of(name, {"maximum", "minimum"})) {
        bind_with_number<Tensor>(module, row, "input_b", kOfTheResult);
    } else if (is_one_of(name, {"gcd", "lcm"})) {
        bind_binary_op<Tensor, Tensor>(module, row, kOfTheResult);
    } else if (is_one_of(name, {"atan2", "hypot"})) {
        bind_binary_op<Tensor, Tensor>(module, row, kMemory);
    } else if (is_one_of(name, {"div_no_nan", "floor_div"})) {
        bind_with_number<Tensor>(module, row, "value", kMemory);
    } else if (name == "fmod") {
        bind_with_number<Tensor>(module, row, "scalar", std::tuple_cat(kMemory, kWhichCores));
    } else if (name == "pow") {
        row.first = "input_tensor";
        row.second = "exponent";
        bind_binary_op<Tensor, Operand>(module, row, std::tuple_cat(kMemory, kOutput));
        bind_binary_op<Operand, Tensor>(module, row, kOfTheResult);
    } else {
        bind_binary_op<Tensor, Operand>(module, row, std::tuple_cat(kOfTheResult, kWhichCores));
    }
}

/// As upstream's, an operator calls whatever `ttnn` has under the op's name, so hooks and graph capture see it.
void bind_operator(nb::class_<Tensor>& tensor, const char* method, const char* op, bool swaps = false) {
    tensor.def(
        method,
        [name = PyUnicode_InternFromString(op), swaps](nb::handle self, nb::handle other) {
            static const nb::handle package = nb::module_::import_("ttnn").release();
            const nb::object function = nb::getattr(package, nb::handle(name));
            return swaps ? function(other, self) : function(self, other);
        },
        nb::sig(fmt::format("def {}(self, other: Tensor | float, /) -> Tensor", method).c_str()));
}

void bind_operators(nb::class_<Tensor>& tensor) {
    for (const auto& [method, op] : {std::pair{"__add__", "add"},
                                     {"__radd__", "add"},
                                     {"__sub__", "subtract"},
                                     {"__mul__", "multiply"},
                                     {"__rmul__", "multiply"},
                                     {"__truediv__", "divide"},
                                     {"__rtruediv__", "rdiv"},
                                     {"__matmul__", "matmul"},
                                     {"__eq__", "eq"},
                                     {"__ne__", "ne"},
                                     {"__lt__", "lt"},
                                     {"__le__", "le"},
                                     {"__gt__", "gt"},
                                     {"__ge__", "ge"}}) {
        bind_operator(tensor, method, op);
    }
    bind_operator(tensor, "__rsub__", "subtract", true);
    tensor.def("__hash__", [](nb::handle self) { return std::hash<const void*>()(self.ptr()); });
    // Makes a NumPy scalar on the left defer to the reflected operators.
    tensor.attr("__array_ufunc__") = nb::none();
}

void bind_choices(nb::module_& module) {
    module.def(
        "where",
        [](const Tensor& predicate, const Operand& if_true, const Operand& if_false, const OptionalMemoryConfig& memory,
           const OptionalTensor& output, const OptionalCores& cores) {
            return ttnn::where(predicate, as_float(if_true), as_float(if_false), memory, output, cores);
        },
        "predicate"_a, "true_value"_a, "false_value"_a, nb::kw_only(), optional_arg("memory_config"),
        optional_arg("output_tensor"), optional_arg("sub_core_grids"), WithoutGil(),
        "`true_value` where the predicate is not zero, else `false_value`; all three broadcast.");
    module.def("clamp", &ttnn::clamp, "input_tensor"_a, optional_arg("min"), optional_arg("max"), nb::kw_only(),
               optional_arg("memory_config"), optional_arg("output_tensor"), WithoutGil(),
               "Each element, held between two bounds; either may be left out. Float bounds make int32 a float32.");
    using Bound = std::optional<Operand>;
    module.def(
        "clip",
        [](const Tensor& input, const Bound& min, const Bound& max, const OptionalMemoryConfig& memory) {
            return ttnn::clamp(input, min ? as_float(*min) : min, max ? as_float(*max) : max, memory);
        },
        "input_tensor"_a, optional_arg("min"), optional_arg("max"), nb::kw_only(), optional_arg("memory_config"),
        WithoutGil(), "As clamp, with every number taken as a float.");
}

}  // namespace

void bind_binary(nb::module_& module) {
#define TILEWORK_ROUTINE(name, TYPE, what) bind_binary_row(module, BinaryOpType::TYPE, what);
#define TILEWORK_FORMULA(name, what, ...) bind_binary_row(module, formulas::name, what);
    TILEWORK_REGULAR_BINARY_OPS(TILEWORK_ROUTINE)
    TILEWORK_ROUTINE(divide, DIV, "a / b")
    TILEWORK_ROUTINE(pow, POWER, "a to the power b")
    TILEWORK_BINARY_FLOAT_FORMULAS(TILEWORK_FORMULA)
    TILEWORK_BINARY_INTEGER_FORMULAS(TILEWORK_FORMULA)
#undef TILEWORK_FORMULA
#undef TILEWORK_ROUTINE
    auto tensor = tensor_class();
    bind_operators(tensor);
    bind_choices(module);
}

const Family kBinaryFamily(bind_binary);

}  // namespace tilework::python
