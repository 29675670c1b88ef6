// The math dialect and libdevice, which share their functions' names.

#include <fmt/args.h>

#include <algorithm>
#include <array>

#include "tilework/base/text.hpp"
#include "tilework/triton/emit/scalars.hpp"

namespace tilework::triton {
namespace {

struct MathsFunction {
    std::string_view name;
    size_t operands;
    /// Of its operands, which are unsigned if they are integers. Empty for the C library's function of that name.
    std::string_view formula{};
    std::optional<UnaryOpType> routine{};
};

const MathsFunction* find_maths_function(std::string_view name) {
    using enum UnaryOpType;
    // clang-format off
    static const auto& functions = *new std::vector<MathsFunction>{
        {"atan2", 2}, {"ceil", 1}, {"copysign", 2}, {"erfc", 1}, {"fabs", 1}, {"fdim", 2}, {"floor", 1}, {"fma", 3},
        {"fmod", 2}, {"hypot", 2}, {"ilogb", 1}, {"ldexp", 2}, {"lgamma", 1}, {"llrint", 1}, {"llround", 1}, {"logb", 1},
        {"nearbyint", 1}, {"nextafter", 2}, {"pow", 2}, {"remainder", 2}, {"rint", 1}, {"round", 1}, {"scalbn", 2},
        {"sqrt", 1}, {"tgamma", 1}, {"trunc", 1},
        {"acos", 1, "", ACOS}, {"acosh", 1, "", ACOSH}, {"asin", 1, "", ASIN}, {"asinh", 1, "", ASINH},
        {"atan", 1, "", ATAN}, {"atanh", 1, "", ATANH}, {"cbrt", 1, "", CBRT}, {"cosh", 1, "", COSH},
        {"sinh", 1, "", SINH}, {"tan", 1, "", TAN},
        {"cos", 1, "", COS}, {"erf", 1, "", ERF}, {"expm1", 1, "", EXPM1},
        {"log", 1, "", LOG}, {"log10", 1, "", LOG10}, {"log1p", 1, "", LOG1P}, {"log2", 1, "", LOG2}, {"sin", 1, "", SIN},
        {"tanh", 1, "", TANH},
        {"exp", 1, "exponential({0})"},
        {"exp2", 1, "power_of_two({0})"},
        {"rsqrt", 1, "1 / __builtin_elementwise_sqrt({0})"},
        {"rcbrt", 1, "1 / __builtin_cbrt({0})"},
        {"rhypot", 2, "1 / __builtin_hypot({0}, {1})"},
        {"exp10", 1, "__builtin_pow(10.0, {0})"},
        {"powi", 2, "__builtin_pow({0}, (s32){1})"},
        {"sinpi", 1, "sine_of_half_turns({0})"},
        {"cospi", 1, "cosine_of_half_turns({0})"},
        {"erfinv", 1, "inverse_erf({0})"},
        {"erfcinv", 1, "inverse_erfc({0})"},
        {"erfcx", 1, "scaled_erfc({0})"},
        {"normcdfinv", 1, "-1.4142135623730951 * inverse_erfc(2.0 * {0})"},
        {"norm3d", 3, "length({0}, {1}, {2})"}, {"rnorm3d", 3, "1 / length({0}, {1}, {2})"},
        {"norm4d", 4, "length({0}, {1}, {2}, {3})"}, {"rnorm4d", 4, "1 / length({0}, {1}, {2}, {3})"},
        {"j0", 1, "j0({0})"}, {"j1", 1, "j1({0})"}, {"jn", 2, "(s32){0} < 0 ? __builtin_nan(\"\") : jn({0}, {1})"},
        {"y0", 1, "y0({0})"}, {"y1", 1, "y1({0})"}, {"yn", 2, "(s32){0} < 0 ? __builtin_nan(\"\") : yn({0}, {1})"},
        {"cyl_bessel_i0", 1, "modified_bessel(0, {0})"}, {"cyl_bessel_i1", 1, "modified_bessel(1, {0})"},
        {"rcp64h", 1, "high_word_of(1 / high_word_of({0}))"},
        {"normcdf", 1, "__builtin_erfc(-0.7071067811865476 * {0}) / 2"},
        {"fmax", 2, "larger({0}, {1})"},
        {"fmin", 2, "smaller({0}, {1})"},
        {"saturate", 1, "smaller(larger({0}, 0.0F), 1.0F)"},
        {"divide", 2, "{0} / {1}"}, {"div", 2, "{0} / {1}"}, {"add", 2, "{0} + {1}"}, {"sub", 2, "{0} - {1}"},
        {"mul", 2, "{0} * {1}"}, {"rcp", 1, "1 / {0}"},
        {"isnan", 1, "__builtin_isnan({0})"},
        {"isinf", 1, "__builtin_isinf({0}) != 0"},
        {"finite", 1, "__builtin_isfinite({0})"},
        {"isfinite", 1, "__builtin_isfinite({0})"},
        {"signbit", 1, "__builtin_signbit({0}) != 0"},
        {"float2int", 1, "to_integer<s32>(nearest({0}))"}, {"double2int", 1, "to_integer<s32>(nearest({0}))"},
        {"float2uint", 1, "to_integer<u32>(nearest({0}))"}, {"double2uint", 1, "to_integer<u32>(nearest({0}))"},
        {"float2ll", 1, "to_integer<s64>(nearest({0}))"}, {"double2ll", 1, "to_integer<s64>(nearest({0}))"},
        {"float2ull", 1, "to_integer<u64>(nearest({0}))"}, {"double2ull", 1, "to_integer<u64>(nearest({0}))"},
        {"int2float", 1, "(float)(s32){0}"}, {"int2double", 1, "(double)(s32){0}"},
        {"uint2float", 1, "(float)(s64){0}"}, {"uint2double", 1, "(double){0}"},
        {"ll2float", 1, "(float)(s64){0}"}, {"ll2double", 1, "(double)(s64){0}"},
        {"ull2float", 1, "from_unsigned<float>({0})"}, {"ull2double", 1, "from_unsigned<double>({0})"},
        {"double2float", 1, "(float){0}"},
        {"double2hiint", 1, "bit_cast<u64>({0}) >> 32"},
        {"double2loint", 1, "bit_cast<u64>({0})"},
        {"hiloint2double", 2, "bit_cast<double>((u64){0} << 32 | {1})"},
        {"double_as_longlong", 1, "bit_cast<u64>({0})"},
        {"longlong_as_double", 1, "bit_cast<double>({0})"},
        {"float_as_int", 1, "bit_cast<u32>({0})"},
        {"float_as_uint", 1, "bit_cast<u32>({0})"},
        {"int_as_float", 1, "bit_cast<float>({0})"},
        {"uint_as_float", 1, "bit_cast<float>({0})"},
        {"abs", 1, "(s32){0} < 0 ? -{0} : {0}"},
        {"llabs", 1, "(s64){0} < 0 ? -{0} : {0}"},
        {"popc", 1, "__builtin_popcountll({0})"},
        {"popcll", 1, "__builtin_popcountll({0})"},
        {"clz", 1, "__builtin_clzg((u32){0}, 32)"},
        {"clzll", 1, "__builtin_clzg((u64){0}, 64)"},
        {"ffs", 1, "__builtin_ffsll({0})"},
        {"ffsll", 1, "__builtin_ffsll({0})"},
        {"brev", 1, "__builtin_bitreverse32({0})"},
        {"brevll", 1, "__builtin_bitreverse64({0})"},
        {"mulhi", 2, "multiply_high((s32){0}, (s32){1})"},
        {"mul64hi", 2, "multiply_high((s64){0}, (s64){1})"},
        {"mul24", 2, "(u32)((s32)({0} << 8) >> 8) * ((s32)({1} << 8) >> 8)"},
        {"umul24", 2, "({0} & 0xFFFFFF) * ({1} & 0xFFFFFF)"},
        {"hadd", 2, "((s64)(s32){0} + (s32){1}) >> 1"}, {"rhadd", 2, "((s64)(s32){0} + (s32){1} + 1) >> 1"},
        {"uhadd", 2, "((u64){0} + {1}) >> 1"}, {"urhadd", 2, "((u64){0} + {1} + 1) >> 1"},
        {"sad", 3, "((s32){0} < (s32){1} ? {1} - {0} : {0} - {1}) + {2}"},
        {"usad", 3, "({0} < {1} ? {1} - {0} : {0} - {1}) + {2}"},
        {"byte_perm", 3, "permute_bytes({0}, {1}, {2} & 0x7777)"},
        {"umulhi", 2, "multiply_high({0}, {1})"},
        {"umul64hi", 2, "multiply_high({0}, {1})"},
    };
    // clang-format on
    const auto found = std::ranges::find(functions, name, &MathsFunction::name);
    return found != functions.end() ? &*found : nullptr;
}

/// As `tw_triton_set_rounding` numbers them, or empty if the name does not end in one.
std::optional<size_t> rounding_in(std::string_view name) {
    static constexpr std::array<std::string_view, 4> kEndings{"_rn", "_rz", "_rd", "_ru"};
    const auto* found = std::ranges::find_if(kEndings, [&](std::string_view ending) { return name.ends_with(ending); });
    return found != kEndings.end() ? std::optional(found - kEndings.begin()) : std::nullopt;
}

std::string formula_of(const MathsFunction& function, const Operation& op, const std::vector<std::string>& operands) {
    if (function.formula.empty()) {
        return fmt::format("__builtin_{}{}({})", function.name, is_f64(op.operands[0]->type) ? "" : "f",
                           join(operands));
    }
    fmt::dynamic_format_arg_store<fmt::format_context> arguments;
    std::ranges::for_each(operands, [&](const std::string& operand) { arguments.push_back(operand); });
    return fmt::vformat(function.formula, arguments);
}

/// libdevice adds `fast_` for speed, a rounding, and `f` or `d` before or after for the type.
const MathsFunction* find_in_libdevice(std::string_view name) {
    // Another library's `dtanh` is not tanh.
    if (!name.starts_with("__nv_")) {
        return nullptr;
    }
    for (const std::string_view prefix : {"__nv_", "fast_"}) {
        name.remove_prefix(name.starts_with(prefix) ? prefix.size() : 0);
    }
    name.remove_suffix(rounding_in(name) ? 3 : 0);
    const auto is_a_type = [](char letter) { return letter == 'f' || letter == 'd'; };
    if (name.empty()) {
        return nullptr;
    }
    const std::string_view no_suffix = name.substr(0, name.size() - (is_a_type(name.back()) ? 1 : 0));
    const size_t prefix = is_a_type(name.front()) && name.size() > 1 ? 1 : 0;
    for (const std::string_view guess : {name, no_suffix, name.substr(prefix), no_suffix.substr(prefix)}) {
        if (const MathsFunction* function = find_maths_function(guess)) {
            return function;
        }
    }
    return nullptr;
}

const MathsFunction* maths_function_of(const Operation& op) {
    const MathsFunction* function = nullptr;
    if (op.kind == OpKind::ExternElementwise) {
        const auto* symbol = op.find<std::string>("symbol");
        function = symbol != nullptr ? find_in_libdevice(*symbol) : nullptr;
    } else if (op.kind == OpKind::AbsF || op.kind == OpKind::RemF || op.kind == OpKind::PreciseSqrt) {
        function = find_maths_function(op.kind == OpKind::AbsF ? "fabs" : op.kind == OpKind::RemF ? "fmod" : "sqrt");
    } else if (op.kind != OpKind::Unknown && op.name().starts_with("math.")) {
        function = find_maths_function(op.name().substr(sizeof("math")));
    }
    return function != nullptr && function->operands == op.operands.size() ? function : nullptr;
}

}  // namespace

std::optional<UnaryOpType> vector_routine(const Operation& op) {
    const MathsFunction* function = maths_function_of(op);
    const bool fits = function != nullptr && is_float(op.result()->type) && !is_f64(op.result()->type) &&
                      op.operands[0]->type == op.result()->type;
    return fits ? function->routine : std::nullopt;
}

std::optional<std::string> maths_expression(const Operation& op, const std::vector<std::string>& operands) {
    const MathsFunction* function = maths_function_of(op);
    if (function == nullptr) {
        return std::nullopt;
    }
    if (const auto routine = vector_routine(op)) {
        return fmt::format("maths({}, {})", static_cast<int>(*routine), operands[0]);
    }
    const auto* symbol = op.find<std::string>("symbol");
    const size_t rounding = symbol != nullptr ? rounding_in(*symbol).value_or(0) : 0;
    if (rounding == 0) {
        return formula_of(*function, op, operands);
    }
    std::vector<std::string> names{"w", "x", "y", "z"};
    names.resize(operands.size());
    return fmt::format("rounded({}, [](auto {}) {{ return {}; }}, {})", rounding, join(names, ", auto "),
                       formula_of(*function, op, names), join(operands));
}

}  // namespace tilework::triton
