#include "tilework/triton/emit/scalars.hpp"

#include <array>
#include <bit>

namespace tilework::triton {
namespace {

using Operands = std::vector<std::string>;

/// The prelude's name for it.
std::string_view narrow_format(const Type& type) {
    static constexpr std::array<std::string_view, 10> kNames{"F16",      "BF16",        "",     "",         "E4M3FN",
                                                             "E4M3FNUZ", "E4M3B11FNUZ", "E5M2", "E5M2FNUZ", ""};
    return is_float(type) ? kNames.at(static_cast<size_t>(type.element().format())) : "";
}

bool is_boolean(const Type& type) { return type.element().bits() == 1; }

std::string wrapped(const Type& type, const std::string& value) {
    return fmt::format("({})(({}){})", stored_type(type), value, is_boolean(type) ? " & 1" : "");
}

std::optional<std::string> integer_expression(const Operation& op, const Operands& x) {
    const Type& type = op.operands[0]->type;
    const auto infix = [&](std::string_view sign) { return fmt::format("{} {} {}", x[0], sign, x[1]); };
    const auto call = [&](std::string_view name) { return fmt::format("tw::{}({}, {})", name, x[0], x[1]); };
    const auto signed_call = [&](std::string_view name) {
        return fmt::format("tw::{}({}, {})", name, as_signed(type, x[0]), as_signed(type, x[1]));
    };
    switch (op.kind) {
        using enum OpKind;
        case AddI: return infix("+");
        case SubI: return infix("-");
        case MulI: return infix("*");
        case AndI: return infix("&");
        case OrI: return infix("|");
        case XOrI: return infix("^");
        case DivSI: return signed_call("divide");
        case DivUI: return call("divide");
        case CeilDivSI: return signed_call("divide_up");
        case RemSI: return signed_call("remainder");
        case RemUI: return call("remainder");
        case MinSI: return signed_call("smaller");
        case MinUI: return call("smaller");
        case MaxSI: return signed_call("larger");
        case MaxUI: return call("larger");
        case MulhiUI: return call("multiply_high");
        case ShLI: return call("shift_left");
        case ShRUI: return call("shift_right");
        case ShRSI: return fmt::format("shift_right({}, {})", as_signed(type, x[0]), x[1]);
        case AbsI: return fmt::format("{1} < 0 ? -{0} : {0}", x[0], as_signed(type, x[0]));
        case ExtSI:
        case IndexCast: return as_signed(type, x[0]);
        case ExtUI:
        case TruncI:
        case IntToPtr:
        case PtrToInt: return x[0];
        case AddPtr:
            return fmt::format("{} + (u64)(s64){} * {}", x[0], as_signed(op.operands[1]->type, x[1]),
                               bytes_of(type.element().pointee()));
        case CmpI: {
            static constexpr std::array kSigns{"==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
            const auto predicate = static_cast<size_t>(op.integer("predicate"));
            return predicate >= static_cast<size_t>(IntegerPredicate::Ult)
                       ? infix(kSigns.at(predicate))
                       : fmt::format("{} {} {}", as_signed(type, x[0]), kSigns.at(predicate), as_signed(type, x[1]));
        }
        default: return std::nullopt;
    }
}

std::optional<std::string> real_expression(const Operation& op, const Operands& x) {
    const auto infix = [&](std::string_view sign) { return fmt::format("{} {} {}", x[0], sign, x[1]); };
    const auto call = [&](std::string_view name) { return fmt::format("{}({}, {})", name, x[0], x[1]); };
    switch (op.kind) {
        using enum OpKind;
        case AddF: return infix("+");
        case SubF: return infix("-");
        case MulF: return infix("*");
        case DivF:
        case PreciseDivF:
        case ApproxDivF: return infix("/");
        case NegF: return "-" + x[0];
        case MinNumF: return call("smaller");
        case MaxNumF: return call("larger");
        case MinimumF: return call("minimum");
        case MaximumF: return call("maximum");
        case ClampF:
            return op.integer("propagateNan") != 0 ? fmt::format("minimum({}, {})", call("maximum"), x[2])
                                                   : fmt::format("smaller({}, {})", call("larger"), x[2]);
        default: return maths_expression(op, x);
    }
}

std::string real_comparison(const Operation& op, const Operands& x) {
    static constexpr std::array kForms{"false",
                                       "{0} == {1}",
                                       "{0} > {1}",
                                       "{0} >= {1}",
                                       "{0} < {1}",
                                       "{0} <= {1}",
                                       "__builtin_islessgreater({0}, {1})",
                                       "!__builtin_isunordered({0}, {1})",
                                       "!__builtin_islessgreater({0}, {1})",
                                       "!({0} <= {1})",
                                       "!({0} < {1})",
                                       "!({0} >= {1})",
                                       "!({0} > {1})",
                                       "{0} != {1}",
                                       "__builtin_isunordered({0}, {1})",
                                       "true"};
    return fmt::format(fmt::runtime(kForms.at(op.integer("predicate"))), x[0], x[1]);
}

/// `value` is a float, a double or a 64-bit integer.
std::string rounded_to(const Type& to, const std::string& value, bool is_toward_zero) {
    if (const std::string_view format = narrow_format(to); !format.empty()) {
        return is_toward_zero ? fmt::format("{}::round(sticky({}), true)", format, value)
                              : fmt::format("{}::narrow(sticky({}))", format, value);
    }
    return fmt::format("{}({})", is_toward_zero && is_f32(to) ? "toward_zero" : "(" + stored_type(to) + ")", value);
}

std::optional<std::string> conversion(const Operation& op, const Operands& x) {
    const Type& from = op.operands[0]->type;
    const Type& to = op.result()->type;
    // A narrow integer converts to a float exactly, which vectorises better.
    const auto exact = [&](std::string_view wide) { return bytes_of(from) <= 2 ? "float" : wide; };
    switch (op.kind) {
        using enum OpKind;
        case Bitcast:
        case TtBitcast: return fmt::format("bit_cast<{}>({})", stored_type(to), x[0]);
        case ExtF:
        case TruncF:
        case FpToFp: {
            const auto rounding = op.integer("rounding", static_cast<int64_t>(Rounding::NearestEven));
            return rounded_to(to, widened(from, x[0]), static_cast<Rounding>(rounding) == Rounding::TowardZero);
        }
        case SIToFP: return rounded_to(to, fmt::format("({}){}", exact("s64"), as_signed(from, x[0])), false);
        case UIToFP: return rounded_to(to, fmt::format("({}){}", exact("u64"), x[0]), false);
        case FPToSI:
        case FPToUI:
            // A GPU has no registers of 8 bits: it saturates to 16, and keeps the low byte.
            return wrapped(to, fmt::format("to_integer<{}{}>({})", op.kind == FPToSI ? 's' : 'u',
                                           std::max(16U, 8 * bytes_of(to)), widened(from, x[0])));
        default: return std::nullopt;
    }
}

}  // namespace

bool can_run(const Type& type) {
    const Type& element = type.element();
    if (!std::has_single_bit(static_cast<uint64_t>(type.size()))) {
        return false;
    }
    switch (element.kind()) {
        case Type::Kind::Index: return true;
        case Type::Kind::Integer:
            return element.bits() == 1 ||
                   (element.bits() >= 8 && element.bits() <= 64 && std::has_single_bit(element.bits()));
        case Type::Kind::Float: return element.format() != FloatFormat::E8M0FNU;
        case Type::Kind::Pointer: return !element.pointee().is_tensor() && can_run(element.pointee());
        default: return false;
    }
}

uint32_t bytes_of(const Type& type) { return (type.element().bits() + 7) / 8; }
bool is_float(const Type& type) { return type.element().is(Type::Kind::Float); }
bool is_f32(const Type& type) { return is_float(type) && bytes_of(type) == 4; }
bool is_f64(const Type& type) { return is_float(type) && bytes_of(type) == 8; }
bool is_pointer(const Type& type) { return type.element().is(Type::Kind::Pointer); }

std::string stored_type(const Type& type) {
    return is_f32(type) ? "float" : is_f64(type) ? "double" : fmt::format("u{}", 8 * bytes_of(type));
}

std::string signed_type(const Type& type) { return fmt::format("s{}", 8 * bytes_of(type)); }

std::string literal(const Type& type, uint64_t bits) { return lane_from_bits(type, fmt::format("{:#x}ULL", bits)); }

std::string lane_to_bits(const Type& type, const std::string& value) {
    return fmt::format("(u64)bit_cast<u{}>({})", 8 * bytes_of(type), value);
}

std::string lane_from_bits(const Type& type, const std::string& bits) {
    if (!is_f32(type) && !is_f64(type)) {
        return wrapped(type, bits);
    }
    return fmt::format("__builtin_bit_cast({}, (u{}){})", stored_type(type), 8 * bytes_of(type), bits);
}

std::string as_signed(const Type& type, const std::string& value) {
    return fmt::format("({}){}{}", signed_type(type), is_boolean(type) ? "-" : "", value);
}

std::string widened(const Type& type, const std::string& value) {
    return narrow_format(type).empty() ? value : fmt::format("{}::widen({})", narrow_format(type), value);
}

std::string narrowed(const Type& type, const std::string& value) {
    return narrow_format(type).empty() ? wrapped(type, value)
                                       : fmt::format("{}::narrow({})", narrow_format(type), value);
}

std::optional<std::string> lane_expression(const Operation& op, const Operands& operands) {
    if (op.operands.empty() || op.results.size() != 1 || !op.regions.empty()) {
        return std::nullopt;
    }
    const Type& type = op.result()->type;
    if (op.kind == OpKind::Select) {
        return fmt::format("{} ? {} : {}", operands[0], operands[1], operands[2]);
    }
    if (op.kind == OpKind::AbsF && !narrow_format(type).empty()) {
        const bool has_minus_zero = !narrow_format(type).ends_with("UZ");
        const uint32_t sign = 1U << (8 * bytes_of(type) - 1);
        return wrapped(type,
                       fmt::format("{0} == {1} ? {0} : {0} & {2}", operands[0], has_minus_zero ? 0 : sign, sign - 1));
    }
    if (auto converted = conversion(op, operands)) {
        return converted;
    }
    if (const auto whole = integer_expression(op, operands)) {
        return wrapped(type, *whole);
    }
    Operands wide;
    for (size_t i = 0; i < operands.size(); ++i) {
        wide.push_back(widened(op.operands[i]->type, operands[i]));
    }
    if (op.kind == OpKind::CmpF) {
        return wrapped(type, real_comparison(op, wide));
    }
    const auto real = real_expression(op, wide);
    return real ? std::optional(narrowed(type, *real)) : std::nullopt;
}

}  // namespace tilework::triton
