#include "tilework/triton/syntax/eras.hpp"

#include <array>

#include "tilework/triton/ir/op_table.hpp"
#include "tilework/triton/ir/own_attributes.hpp"

namespace tilework::triton {
namespace {

constexpr auto kFormerNames = std::to_array<std::pair<std::string_view, OpKind>>({
    {"module", OpKind::Module},
    {"arith.maxf", OpKind::MaximumF},
    {"arith.minf", OpKind::MinimumF},
    {"tt.view", OpKind::Reshape},
    {"tt.experimental_join", OpKind::Join},
    {"tt.experimental_split", OpKind::Split},
    {"tt.pure_extern_elementwise", OpKind::ExternElementwise},
    {"tt.impure_extern_elementwise", OpKind::ExternElementwise},
    {"tt.experimental_descriptor_load", OpKind::DescriptorLoad},
    {"tt.experimental_descriptor_store", OpKind::DescriptorStore},
    {"tt.experimental_descriptor_gather", OpKind::DescriptorGather},
    {"tt.experimental_descriptor_scatter", OpKind::DescriptorScatter},
});

Attribute boolean_attribute(bool value) { return {Number::integer(value ? 1 : 0, Type::integer(1))}; }

void drop_defaults(Operation& op) {
    static const auto& defaults = *new Attributes{
        {"cache", {Number::integer(1)}},
        {"evict", {Number::integer(1)}},
        {"isVolatile", boolean_attribute(false)},
        {"boundaryCheck", {IntegerArray{}}},
        {"inputPrecision", {Number::integer(2)}},
        {"maxNumImpreciseAcc", {Number::integer(0)}},
        {"lhs_k_pack", boolean_attribute(true)},
        {"rhs_k_pack", boolean_attribute(true)},
        {"allow_reorder", boolean_attribute(false)},
        {"fastmath", {OpaqueAttribute{"#arith.fastmath<none>"}}},
        {"overflowFlags", {OpaqueAttribute{"#arith.overflow<none>"}}},
    };
    std::erase_if(op.attributes, [&](const auto& entry) {
        const auto found = defaults.find(entry.first);
        return found != defaults.end() && found->second == entry.second &&
               own_attribute(op.kind, entry.first) != nullptr;
    });
}

/// Shares a generic branch's operands out among its successors.
void pass_to_successors(Operation& op) {
    std::vector<int64_t> sizes{0, std::ssize(op.operands)};
    if (const auto* given = op.find<IntegerArray>("operandSegmentSizes")) {
        sizes = given->values;
    }
    if (sizes.size() != op.successors.size() + 1) {
        return;
    }
    for (size_t i = op.successors.size(); i > 0 && sizes[i] >= 0 && sizes[i] <= std::ssize(op.operands); --i) {
        std::vector<Value*>& arguments = op.successors[i - 1].arguments;
        arguments.insert(arguments.end(), op.operands.end() - sizes[i], op.operands.end());
        op.operands.resize(op.operands.size() - sizes[i]);
    }
}

/// It could once add axes, which has a meaning only if all lanes are the same.
void modernize_broadcast(Operation& op) {
    if (op.operands.size() != 1 || op.results.size() != 1) {
        return;
    }
    const Value& source = *op.operands[0];
    const Type& type = op.result()->type;
    const bool is_constant = source.definer != nullptr && source.definer->kind == OpKind::Constant;
    const auto* dense = is_constant ? source.definer->find<Dense>("value") : nullptr;
    if (dense != nullptr && dense->bits.size() == 1 && dense->type.element() == type.element() &&
        dense->type.shape().size() < type.shape().size()) {
        op.kind = OpKind::Constant;
        op.operands.clear();
        op.attributes["value"] = {Dense{type, dense->bits}};
    } else if (!source.type.is_tensor()) {
        op.kind = OpKind::Splat;
    }
}

}  // namespace

OpKind kind_ever_named(std::string_view name) {
    for (const auto& [former, kind] : kFormerNames) {
        if (name == former) {
            return kind;
        }
    }
    return kind_named(name);
}

void modernize(Operation& op, std::string_view name) {
    if (op.kind == OpKind::Unknown) {
        return;
    }
    Attributes& attributes = op.attributes;
    if (auto entry = attributes.extract("operand_segment_sizes")) {
        attributes.emplace("operandSegmentSizes", std::move(entry.mapped()));
    }
    drop_defaults(op);
    switch (op.kind) {
        case OpKind::Broadcast: modernize_broadcast(op); break;
        case OpKind::Poison: attributes.erase("value"); break;
        case OpKind::Trans: attributes.emplace("order", Attribute{IntegerArray{Type(), {1, 0}}}); break;
        case OpKind::Reshape:
            if (name == "tt.view" || op.integer("allow_reorder") != 0) {
                attributes["allow_reorder"] = {};
            }
            break;
        case OpKind::Dot:
            if (op.integer("allowTF32") != 0) {
                attributes.emplace("inputPrecision", Attribute{Number::integer(0)});
            }
            attributes.erase("allowTF32");
            break;
        case OpKind::AtomicRmw:
        case OpKind::AtomicCas: attributes.emplace("scope", Attribute{Number::integer(1)}); break;
        case OpKind::Scan: attributes.emplace("reverse", boolean_attribute(false)); break;
        case OpKind::ExternElementwise:
            if (name != op.name()) {
                attributes.emplace("pure", boolean_attribute(name.starts_with("tt.pure")));
            }
            break;
        case OpKind::Print:
            attributes.emplace("hex", boolean_attribute(false));
            attributes.emplace("isSigned",
                               Attribute{IntegerArray{Type(), std::vector<int64_t>(op.operands.size(), 1)}});
            break;
        case OpKind::MakeTensorDescriptor:
            if (op.integer("padding") == 1) {
                attributes.erase("padding");
            }
            break;
        case OpKind::Branch:
        case OpKind::CondBranch: pass_to_successors(op); break;
        default: break;
    }
    if (op.kind != OpKind::DotScaled) {
        attributes.erase("operandSegmentSizes");
    }
}

}  // namespace tilework::triton
