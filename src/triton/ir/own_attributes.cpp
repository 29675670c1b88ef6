#include "tilework/triton/ir/own_attributes.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "tilework/triton/ir/op_table.hpp"

namespace tilework::triton {
namespace {

using AttributeKind = OwnAttribute::Kind;

struct AttributeRow {
    std::string_view names;
    AttributeKind kind;
    /// Numbered as in a C enumeration.
    std::string_view words{};
    /// The ops that the row is for, if the name means something else to others.
    std::string_view ops{};
};

constexpr auto kAttributeRows = std::to_array<AttributeRow>({
    {"axis", AttributeKind::Choice, "x y z", "tt.get_program_id tt.get_num_programs"},
    {"predicate", AttributeKind::Choice, "eq ne slt sle sgt sge ult ule ugt uge", "arith.cmpi"},
    {"predicate", AttributeKind::Choice, "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"},
    {"cache", AttributeKind::Choice, "none=1 ca cg wb cs wt cv"},
    {"evict", AttributeKind::Choice, "evict_normal=1 evict_first evict_last"},
    {"padding", AttributeKind::Choice, "zero=1 nan"},
    {"atomic_rmw_op", AttributeKind::Choice, "and=1 or xor add fadd max min umax umin exch"},
    {"sem", AttributeKind::Choice, "relaxed=1 acquire release acq_rel"},
    {"scope", AttributeKind::Choice, "gpu=1 cta sys"},
    {"rounding", AttributeKind::Choice, "rtz rtne"},
    {"propagateNan", AttributeKind::Choice, "none all=65535"},
    {"inputPrecision", AttributeKind::Choice, "tf32 tf32x3 ieee bf16x3 bf16x6"},
    {"kind", AttributeKind::Choice, "add=1 min max inc dec and or xor"},
    {"a_elem_type b_elem_type", AttributeKind::Choice, "e4m3 e5m2 e2m3 e3m2 e2m1 bf16 fp16"},
    {"addrSpace", AttributeKind::Choices,
     "all=31 none=0 local global_read global_write=4 tensor_read=8 tensor_write=16"},
    {"allow_reorder efficient_layout unsignedCmp", AttributeKind::Flag},
    {"isVolatile reverse pure hex fastMath lhs_k_pack rhs_k_pack", AttributeKind::Boolean},
    {"axis start end pack packed_element maxNumImpreciseAcc", AttributeKind::Integer},
    {"order boundaryCheck isSigned operandSegmentSizes", AttributeKind::Array},
    {"sym_name sym_visibility libname libpath symbol asm_string constraints prefix message", AttributeKind::String},
    {"callee", AttributeKind::Symbol},
    {"function_type", AttributeKind::Signature},
    {"arg_attrs res_attrs", AttributeKind::List},
});

bool lists(std::string_view words, std::string_view word) { return std::ranges::count(words_of(words), word) != 0; }

OwnAttribute look_up_attribute(std::string_view op, std::string_view name) {
    const bool is_optional = name.ends_with('?');
    OwnAttribute own{name.substr(0, name.find('?')), is_optional, AttributeKind::Any};
    own.bits = own.name == "predicate" ? 64 : 32;
    for (const AttributeRow& row : kAttributeRows) {
        if (!lists(row.names, own.name) || (!row.ops.empty() && !lists(row.ops, op))) {
            continue;
        }
        own.kind = row.kind;
        int64_t number = 0;
        for (const std::string_view word : words_of(row.words)) {
            const size_t equals = word.find('=');
            if (equals != std::string_view::npos) {
                std::from_chars(&word[equals + 1], std::to_address(word.end()), number);
            }
            own.words.emplace_back(word.substr(0, equals), number++);
        }
        break;
    }
    return own;
}

}  // namespace

std::vector<std::string_view> words_of(std::string_view text) {
    std::vector<std::string_view> words;
    for (size_t start = 0; start < text.size(); start += words.back().size() + 1) {
        words.push_back(text.substr(start, text.find(' ', start) - start));
    }
    return words;
}

bool OwnAttribute::allows(const Attribute& value) const {
    const auto* number = std::get_if<Number>(&value.value);
    const auto is_integer = [&](uint32_t width) { return number != nullptr && number->type == Type::integer(width); };
    switch (kind) {
        case Kind::Flag: return std::holds_alternative<UnitAttribute>(value.value);
        case Kind::Boolean: return is_integer(1);
        case Kind::Integer: return is_integer(bits);
        case Kind::Array: return std::holds_alternative<IntegerArray>(value.value);
        case Kind::String: return std::holds_alternative<std::string>(value.value);
        case Kind::Symbol: return std::holds_alternative<Symbol>(value.value);
        case Kind::Signature: return std::holds_alternative<FunctionType>(value.value);
        case Kind::List: return std::holds_alternative<std::vector<Attribute>>(value.value);
        case Kind::Choice:
            return is_integer(bits) &&
                   std::ranges::any_of(words, [&](const auto& word) { return word.second == number->as_integer(); });
        case Kind::Choices: return is_integer(bits) && number->bits <= static_cast<uint64_t>(words[0].second);
        default: return true;
    }
}

std::span<const OwnAttribute> own_attributes(OpKind kind) {
    static const auto& table = *[] {
        std::vector<std::vector<OwnAttribute>> made(static_cast<size_t>(OpKind::Unknown) + 1);
        for (size_t i = 0; i < made.size(); ++i) {
            const OpRow& row = row_of(static_cast<OpKind>(i));
            for (const std::string_view name : words_of(row.attributes)) {
                made[i].push_back(look_up_attribute(row.name, name));
            }
        }
        return new auto(std::move(made));
    }();
    return table[static_cast<size_t>(kind)];
}

const OwnAttribute* own_attribute(OpKind kind, std::string_view name) {
    for (const OwnAttribute& own : own_attributes(kind)) {
        if (own.name == name) {
            return &own;
        }
    }
    return nullptr;
}

}  // namespace tilework::triton
