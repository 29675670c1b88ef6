#include <algorithm>

#include "tilework/triton/passes/passes.hpp"
#include "tilework/triton/passes/windows.hpp"

namespace tilework::triton {
namespace {

std::vector<Type> block_pointer_parts(const Type& type) {
    if (!type.is(Type::Kind::Pointer) || !type.pointee().is_tensor()) {
        return {};
    }
    std::vector<Type> types{Type::pointer(type.pointee().element(), type.text())};
    types.resize(1 + 3 * type.pointee().shape().size(), Type::integer(64));
    return types;
}

std::string offset_name(size_t axis) { return fmt::format("offset.{}", axis); }

Parts access_block(Builder& build, const Operation& op, const Parts& operands) {
    const std::span<const int64_t> block = op.operands[0]->type.pointee().shape();
    const auto* checked = op.find<IntegerArray>("boundaryCheck");
    BlockLanes lanes(build, block, operands);
    for (size_t i = 0; i < block.size(); ++i) {
        lanes.add_dimension(operands[1 + 2 * block.size() + i],
                            checked != nullptr && std::ranges::count(checked->values, static_cast<int64_t>(i)) != 0);
    }
    std::vector<Value*> plain{lanes.pointers()};
    if (op.kind == OpKind::Store) {
        plain.push_back(op.operands[1]);
    }
    if (lanes.mask() != nullptr) {
        plain.push_back(lanes.mask());
        if (op.kind == OpKind::Load && op.attributes.contains("padding")) {
            plain.push_back(lanes.padding(op.integer("padding") == kNanPadding));
        }
    }
    Attributes attributes = op.attributes;
    attributes.erase("boundaryCheck");
    attributes.erase("padding");
    if (op.kind == OpKind::Store) {
        build.op(OpKind::Store, plain, {}, attributes);
        return {};
    }
    return {build.value(OpKind::Load, plain, op.result()->type, attributes)};
}

std::optional<Parts> lower_block_pointer_op(const Module& /*module*/, Builder& build, const Operation& op,
                                            const Parts& operands) {
    Parts parts = operands;
    switch (op.kind) {
        case OpKind::MakeTensorPtr:
            for (Value*& part : std::span(parts).subspan(1)) {
                part = build.resize(part, 64);
            }
            return parts;
        case OpKind::Advance: {
            const size_t rank = op.operands.size() - 1;
            parts.resize(operands.size() - rank);
            for (size_t i = 0; i < rank; ++i) {
                Value*& offset = parts[1 + 2 * rank + i];
                offset = build.binary(OpKind::AddI, offset, build.resize(op.operands[1 + i], 64));
            }
            return parts;
        }
        case OpKind::Load:
        case OpKind::Store:
            if (block_pointer_parts(op.operands[0]->type).empty()) {
                return std::nullopt;
            }
            return access_block(build, op, operands);
        default: return std::nullopt;
    }
}

}  // namespace

void rewrite_block_pointers(Module& module) {
    take_windows_apart(module, {block_pointer_parts, offset_name, lower_block_pointer_op});
}

}  // namespace tilework::triton
