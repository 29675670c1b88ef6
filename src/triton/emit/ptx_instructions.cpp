#include "tilework/triton/emit/ptx_instructions.hpp"

#include <fmt/args.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "tilework/base/text.hpp"

namespace tilework::triton::ptx {
namespace {

struct ValueType {
    std::string_view name;
    uint32_t bits;              // of one value
    std::string_view computed;  // the C++ type that it is computed in
    std::string_view narrow{};  // the prelude's name for a narrow float
    uint32_t count = 1;         // values in a register

    bool is_real() const { return computed == "float" || computed == "double"; }
};

const ValueType* type_named(std::string_view name) {
    // clang-format off
    static constexpr auto kTypes = std::to_array<ValueType>({
        {"pred", 1, "u8"}, {"b8", 8, "u8"}, {"u8", 8, "u8"}, {"s8", 8, "s8"},
        {"b16", 16, "u16"}, {"u16", 16, "u16"}, {"s16", 16, "s16"},
        {"b32", 32, "u32"}, {"u32", 32, "u32"}, {"s32", 32, "s32"},
        {"b64", 64, "u64"}, {"u64", 64, "u64"}, {"s64", 64, "s64"},
        {"f32", 32, "float"}, {"tf32", 32, "float"}, {"f64", 64, "double"},
        {"f16", 16, "float", "F16"}, {"f16x2", 16, "float", "F16", 2},
        {"bf16", 16, "float", "BF16"}, {"bf16x2", 16, "float", "BF16", 2},
        {"e4m3x2", 8, "float", "E4M3FN", 2}, {"e5m2x2", 8, "float", "E5M2", 2}, {"e2m1x2", 4, "float", "E2M1", 2},
    });
    // clang-format on
    const auto* found = std::ranges::find(kTypes, name, &ValueType::name);
    return found != kTypes.end() ? found : nullptr;
}

struct Formula {
    /// A letter for each source: `t` has the instruction's type, `u` is a u32 and `p` a predicate.
    std::string_view sources;
    /// Either may be empty. `T` is the type.
    std::string_view of_integers;
    std::string_view of_reals{};
};

/// Some names go on to a modifier.
const std::map<std::string_view, Formula>& formulas() {
    static const auto& table = *new std::map<std::string_view, Formula>{
        {"add", {"tt", "{0} + {1}", "{0} + {1}"}},
        {"sub", {"tt", "{0} - {1}", "{0} - {1}"}},
        {"mul", {"tt", "", "{0} * {1}"}},
        {"mul.lo", {"tt", "{0} * {1}"}},
        {"mul.hi", {"tt", "multiply_high({0}, {1})"}},
        {"mul.wide", {"tt", "(u64){0} * (u64){1}"}},
        {"mad", {"ttt", "", "__builtin_elementwise_fma({0}, {1}, {2})"}},
        {"mad.lo", {"ttt", "{0} * {1} + {2}"}},
        {"mad.hi", {"ttt", "multiply_high({0}, {1}) + {2}"}},
        {"fma", {"ttt", "", "__builtin_elementwise_fma({0}, {1}, {2})"}},
        {"div", {"tt", "tw::divide({0}, {1})", "{0} / {1}"}},
        {"rem", {"tt", "tw::remainder({0}, {1})"}},
        {"neg", {"t", "-{0}", "-{0}"}},
        {"abs", {"t", "{0} < 0 ? -{0} : {0}", "__builtin_elementwise_abs({0})"}},
        {"min", {"tt", "smaller({0}, {1})", "smaller({0}, {1})"}},
        {"max", {"tt", "larger({0}, {1})", "larger({0}, {1})"}},
        {"min.NaN", {"tt", "", "minimum({0}, {1})"}},
        {"max.NaN", {"tt", "", "maximum({0}, {1})"}},
        {"copysign", {"tt", "", "__builtin_elementwise_copysign({1}, {0})"}},
        {"rcp", {"t", "", "1 / {0}"}},
        {"sqrt", {"t", "", "__builtin_elementwise_sqrt({0})"}},
        {"rsqrt", {"t", "", "1 / __builtin_elementwise_sqrt({0})"}},
        {"sin", {"t", "", "__builtin_sinf({0})"}},
        {"cos", {"t", "", "__builtin_cosf({0})"}},
        {"tanh", {"t", "", "__builtin_tanhf({0})"}},
        {"lg2", {"t", "", "__builtin_log2f({0})"}},
        {"ex2", {"t", "", "power_of_two({0})"}},
        {"and", {"tt", "{0} & {1}"}},
        {"or", {"tt", "{0} | {1}"}},
        {"xor", {"tt", "{0} ^ {1}"}},
        {"not", {"t", "~{0}"}},
        {"cnot", {"t", "{0} == 0"}},
        {"shl", {"tu", "shift_left<u64>({0}, {1})"}},
        {"shr", {"tu", "shift_right({0}, {1})"}},
        {"shf.l.wrap", {"ttu", "((u64){1} << 32 | {0}) << ({2} & 31) >> 32"}},
        {"shf.l.clamp", {"ttu", "((u64){1} << 32 | {0}) << smaller({2}, 32U) >> 32"}},
        {"shf.r.wrap", {"ttu", "((u64){1} << 32 | {0}) >> ({2} & 31)"}},
        {"shf.r.clamp", {"ttu", "((u64){1} << 32 | {0}) >> smaller({2}, 32U)"}},
        {"prmt", {"ttt", "permute_bytes({0}, {1}, {2})"}},
        {"lop3", {"tttu", "by_truth_table({0}, {1}, {2}, {3})"}},
        {"bfe", {"tuu", "extract_bits({0}, {1} & 255, {2} & 255)"}},
        {"bfi", {"ttuu", "insert_bits({0}, {1}, {2} & 255, {3} & 255)"}},
        {"popc", {"t", "__builtin_popcountll({0})"}},
        {"clz", {"t", "__builtin_clzg({0}, kBits<T>)"}},
        {"brev", {"t", "__builtin_bitreverse64({0}) >> (64 - kBits<T>)"}},
        {"selp", {"ttp", "{2} ? {0} : {1}", "{2} ? {0} : {1}"}},
        {"setp.eq", {"tt", "{0} == {1}", "{0} == {1}"}},
        {"setp.ne", {"tt", "{0} != {1}", "__builtin_islessgreater({0}, {1})"}},
        {"setp.lt", {"tt", "{0} < {1}", "{0} < {1}"}},
        {"setp.le", {"tt", "{0} <= {1}", "{0} <= {1}"}},
        {"setp.gt", {"tt", "{0} > {1}", "{0} > {1}"}},
        {"setp.ge", {"tt", "{0} >= {1}", "{0} >= {1}"}},
        {"setp.lo", {"tt", "{0} < {1}"}},
        {"setp.ls", {"tt", "{0} <= {1}"}},
        {"setp.hi", {"tt", "{0} > {1}"}},
        {"setp.hs", {"tt", "{0} >= {1}"}},
        {"setp.equ", {"tt", "", "!__builtin_islessgreater({0}, {1})"}},
        {"setp.neu", {"tt", "", "{0} != {1}"}},
        {"setp.ltu", {"tt", "", "!({0} >= {1})"}},
        {"setp.leu", {"tt", "", "!({0} > {1})"}},
        {"setp.gtu", {"tt", "", "!({0} <= {1})"}},
        {"setp.geu", {"tt", "", "!({0} < {1})"}},
        {"setp.num", {"tt", "", "!__builtin_isunordered({0}, {1})"}},
        {"setp.nan", {"tt", "", "__builtin_isunordered({0}, {1})"}},
    };
    return table;
}

std::string low_bits_of(const std::string& value, uint32_t bits) {
    return fmt::format("((u64)({}) & {:#x}ULL)", value, ~uint64_t{0} >> (64 - bits));
}

/// Takes each modifier off as it acts on it, so that one which is left is refused and not dropped.
class Translator {
public:
    explicit Translator(const Instruction& instruction) : instruction_(instruction), name_(instruction.name) {
        for (const std::string& modifier : instruction.modifiers) {
            if (const ValueType* type = type_named(modifier)) {
                types_.push_back(type);
            } else {
                modifiers_.push_back(modifier);
            }
        }
    }

    std::string run() && {
        require(types_.size() == (name_ == "cvt" ? 2 : 1) && instruction_.operands.size() > 1);
        const std::string bits = name_ == "mov" ? moved() : name_ == "cvt" ? converted() : computed();
        require(modifiers_.empty());
        const Operand& target = instruction_.operands[0];
        std::string text = fmt::format("using T = {}; const u64 bits = {};", types_[0]->computed, bits);
        if (target.kind != Operand::Kind::Vector) {
            text += assignment(target, "bits");
        }
        for (size_t i = 0; i < target.parts.size(); ++i) {
            const uint32_t width = part_bits(target);
            text += assignment(target.parts[i], low_bits_of(fmt::format("bits >> {}", i * width), width));
        }
        return fmt::format("if ({}) {{ {} }}", instruction_.guard.empty() ? "true" : truth_of(instruction_.guard[0]),
                           text);
    }

private:
    void require(bool holds) const {
        if (!holds) {
            throw Refusal(fmt::format("`{}` with {} operands is not implemented", instruction_.spelling,
                                      instruction_.operands.size()));
        }
    }

    bool take(std::string_view modifier) { return std::erase(modifiers_, modifier) != 0; }

    /// As `tw_triton_set_rounding` numbers them.
    std::optional<size_t> take_rounding(std::string_view ending = "") {
        static constexpr std::array kModes{"rn", "rz", "rm", "rp"};
        const auto* found =
            std::ranges::find_if(kModes, [&](const char* mode) { return take(mode + std::string(ending)); });
        return found != kModes.end() ? std::optional(found - kModes.begin()) : std::nullopt;
    }

    std::string assignment(const Operand& target, const std::string& bits) const {
        require(target.kind == Operand::Kind::Register || target.kind == Operand::Kind::Sink);
        return target.kind == Operand::Kind::Sink ? "" : fmt::format(" {} = {};", register_name(target.bits), bits);
    }

    uint32_t part_bits(const Operand& vector) const {
        require(name_ == "mov" && types_[0]->bits % vector.parts.size() == 0);
        return types_[0]->bits / vector.parts.size();
    }

    std::string bits_of(const Operand& operand, const ValueType& type) const {
        switch (operand.kind) {
            using enum Operand::Kind;
            case Register: return register_name(operand.bits);
            case Clock: return "tw_triton_nanoseconds()";
            case Integer:
                return type.is_real() ? packed(type, fmt::format("(s64){:#x}ULL", operand.bits))
                                      : fmt::format("{:#x}ULL", operand.bits);
            case Real:
                return packed(type.is_real() ? type : *type_named(type.bits == 64 ? "f64" : "f32"),
                              fmt::format("bit_cast<double>((u64){:#x}ULL)", operand.bits));
            default: require(operand.kind == Vector);
        }
        std::vector<std::string> parts;
        for (const Operand& part : operand.parts) {
            const uint32_t width = part_bits(operand);
            parts.push_back(
                fmt::format("{} << {}", low_bits_of(bits_of(part, {"", width, "u64"}), width), parts.size() * width));
        }
        return fmt::format("({})", join(parts, " | "));
    }

    std::string truth_of(const Operand& operand) const {
        return fmt::format("(({} & 1) {} 0)", bits_of(operand, *type_named("pred")), operand.is_negated ? "==" : "!=");
    }

    /// One of the values that a source holds, in the type that it is computed in.
    std::string value_of(size_t source, const ValueType& type, uint32_t which, bool flushes) const {
        const Operand& operand = instruction_.operands[source];
        const std::string bits = fmt::format("({} >> {})", bits_of(operand, type), which * type.bits);
        if (type.bits == 1) {
            return "(u8)" + truth_of(operand);
        }
        if (!type.narrow.empty()) {
            return fmt::format("{}::widen{}", type.narrow, bits);
        }
        return !type.is_real() ? fmt::format("({}){}", type.computed, bits)
                               : fmt::format("{}(bit_cast<{}>((u{}){}))", flushes && type.bits == 32 ? "flushed" : "",
                                             type.computed, type.bits, bits);
    }

    static std::string packed(const ValueType& type, const std::string& value, bool is_toward_zero = false) {
        if (type.bits == 4) {
            return fmt::format("(u64)to_e2m1({})", value);
        }
        if (!type.narrow.empty()) {
            return fmt::format("(u64){}::round(sticky({}), {})", type.narrow, value, is_toward_zero);
        }
        // A register may be wider than the type, and is then extended as the type's sign says.
        return type.is_real()   ? fmt::format("(u64)bit_cast<u{}>(({})({}))", type.bits, type.computed, value)
               : type.bits == 1 ? low_bits_of(value, 1)
                                : fmt::format("(u64)({})({})", type.computed, value);
    }

    /// What `.ftz`, `.sat` and `.relu` do to a real result.
    struct Ending {
        bool flushes;
        bool saturates;
        bool is_relu;

        std::string of(const ValueType& type, std::string value) const {
            value = flushes && type.bits == 32 ? fmt::format("flushed({})", value) : value;
            value = saturates ? fmt::format("smaller<double>(larger<double>({}, 0), 1)", value) : value;
            return is_relu ? fmt::format("maximum<double>({}, 0)", value) : value;
        }
    };
    Ending take_ending(const ValueType& type) {
        // The narrow types' denormals are not flushed here, so it is left to be refused.
        return {(type.narrow.empty() || name_ == "cvt" || name_ == "ex2") && take("ftz"), type.is_real() && take("sat"),
                type.is_real() && take("relu")};
    }

    static std::string under(size_t rounding, std::string_view formula, const std::vector<std::string>& values) {
        std::vector<std::string> names{"w", "x", "y", "z"};
        names.resize(values.size());
        fmt::dynamic_format_arg_store<fmt::format_context> arguments;
        std::ranges::for_each(rounding == 0 ? values : names,
                              [&](const std::string& one) { arguments.push_back(one); });
        const std::string text = fmt::vformat(formula, arguments);
        return rounding == 0 ? fmt::format("({})", text)
                             : fmt::format("rounded({}, [](auto {}) {{ return {}; }}, {})", rounding,
                                           join(names, ", auto "), text, join(values));
    }

    std::string moved() const {
        require(instruction_.operands.size() == 2);
        const Operand& source = instruction_.operands[1];
        return types_[0]->bits == 1 ? truth_of(source)
                                    : low_bits_of(bits_of(source, *types_[0]), types_[0]->bits * types_[0]->count);
    }

    std::string computed() {
        const ValueType& type = *types_[0];
        std::string name = name_;
        for (const std::string& modifier : std::vector(modifiers_)) {
            const std::string modified = fmt::format("{}.{}", name, modifier);
            const auto longer = formulas().lower_bound(modified);
            if (longer != formulas().end() && (std::string(longer->first) + '.').starts_with(modified + '.') &&
                take(modifier)) {
                name = modified;
            }
        }
        const auto found = formulas().find(name);
        require(found != formulas().end() && type.bits >= (type.is_real() ? 16U : 1U));
        const auto& [sources, of_integers, of_reals] = found->second;
        const std::string_view formula = type.is_real() ? of_reals : of_integers;
        require(!formula.empty() && sources.size() + 1 == instruction_.operands.size());
        take("approx");
        take("full");
        const size_t rounding = take_rounding().value_or(0);
        const Ending ending = take_ending(type);
        require((rounding == 0 || type.narrow.empty()) && (name_ != "setp" || type.count == 1));

        std::vector<std::string> halves;
        for (uint32_t which = 0; which < type.count; ++which) {
            std::vector<std::string> values;
            for (const char source : sources) {
                const ValueType& own = source == 't' ? type : *type_named(source == 'u' ? "u32" : "pred");
                // In double, a narrow float's sum or product is exact, and so is rounded once.
                values.push_back((own.narrow.empty() ? "" : "(double)") +
                                 value_of(values.size() + 1, own, which, ending.flushes));
            }
            const std::string value = under(rounding, formula, values);
            const bool is_whole_result = name_ == "setp" || name == "mul.wide";
            halves.push_back(fmt::format("{} << {}",
                                         is_whole_result ? "(u64)" + value : packed(type, ending.of(type, value)),
                                         which * type.bits));
        }
        return join(halves, " | ");
    }

    static std::string as_integer(const std::string& value, const ValueType& from, bool saturates) {
        return from.is_real() ? fmt::format("to_integer<T>({})", value)
               : saturates    ? fmt::format("saturated<T>({})", value)
                              : value;
    }

    static std::string before_narrowing(const std::string& value, const ValueType& from, const ValueType& to,
                                        bool is_finite) {
        const std::string wide = from.is_real() ? value : fmt::format("({}64){}", from.computed[0], value);
        const char* largest = to.narrow == "F16" ? "65504.0F" : "0x1.FEp127F";
        return is_finite ? fmt::format("clamped({0}, -{1}, {1})", wide, largest) : wide;
    }

    std::string converted() {
        const ValueType& to = *types_[0];
        const ValueType& from = *types_[1];
        const size_t sources = to.count / from.count;
        require(sources + 1 == instruction_.operands.size());
        const std::optional<size_t> to_whole = take_rounding("i");
        const bool ties_away = to.name == "tf32" && take("rna");
        const size_t rounding = take_rounding().value_or(0);
        const Ending ending = take_ending(to);
        // The formats of 8 bits and less always saturate, as does a real that becomes an integer.
        const bool is_finite = !to.narrow.empty() && take("satfinite");
        const bool saturates = !to.is_real() && take("sat");
        require(rounding <= (!to.narrow.empty() ? (to.bits > 4 ? 1U : 0U) : to.name == "tf32" ? 1U : 3U));

        std::vector<std::string> halves;
        for (uint32_t which = 0; which < to.count; ++which) {
            // Of two sources, the first goes to the upper half.
            std::string value = value_of(sources == 2 ? 2 - which : 1, from, sources == 2 ? 0 : which, ending.flushes);
            if (to_whole) {
                static constexpr std::array kWays{"roundeven", "trunc", "floor", "ceil"};
                value = fmt::format("__builtin_elementwise_{}({})", kWays.at(*to_whole), value);
            }
            if (!to.is_real()) {
                value = as_integer(value, from, saturates);
            } else if (to.name == "tf32") {
                value = rounding != 0 ? fmt::format("as_tf32({})", value)
                                      : fmt::format("round_to_tf32({}, {})", value, ties_away);
            } else if (to.narrow.empty()) {
                value = under(rounding, from.name == "u64" ? "from_unsigned<T>({0})" : "(T){0}", {value});
            } else {
                value = before_narrowing(value, from, to, is_finite);
            }
            halves.push_back(fmt::format(
                "{} << {}", packed(to, to.is_real() ? ending.of(to, value) : value, rounding == 1), which * to.bits));
        }
        return join(halves, " | ");
    }

    const Instruction& instruction_;
    std::string name_;
    std::vector<const ValueType*> types_;
    std::vector<std::string> modifiers_;
};

}  // namespace

std::string register_name(uint64_t number) { return fmt::format("reg{}", number); }

std::string translate(const Instruction& instruction) { return Translator(instruction).run(); }

}  // namespace tilework::triton::ptx
