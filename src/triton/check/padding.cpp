#include "tilework/triton/check/padding.hpp"

#include <limits>

#include "tilework/triton/check/marks.hpp"
#include "tilework/triton/passes/editing.hpp"

namespace tilework::triton::checks {
namespace {

bool is_shared_by_lanes(const Value* value) {
    return defined_by(value, OpKind::Splat) != nullptr || defined_by(value, OpKind::Broadcast) != nullptr ||
           defined_by(value, OpKind::Constant) != nullptr;
}

/// The value that leaves the combiner's other operand as it is, or null.
Value* identity_of(Builder& build, OpKind combiner, const Value* like) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const uint64_t sign = uint64_t{1} << (like->type.element().bits() - 1);
    switch (combiner) {
        using enum OpKind;
        case AddF:
        case AddI:
        case MaxUI: return number_like(build, like, 0);
        case MulF:
        case MulI: return number_like(build, like, 1);
        case MaxNumF:
        case MaximumF: return number_like(build, like, -kInfinity);
        case MinNumF:
        case MinimumF: return number_like(build, like, kInfinity);
        case MaxSI: return build.constant(like->type, sign);
        case MinSI: return build.constant(like->type, sign - 1);
        case MinUI: return number_like(build, like, -1);
        default: return nullptr;
    }
}

}  // namespace

bool Padding::follows(const Operation& op) const { return has_trait(op.kind, Trait::Elementwise); }

Value* Padding::derive(Builder& build, const Operation& op) {
    if (op.kind == OpKind::Load) {
        Builder afterwards = flow().after(op);
        return cleared_where(afterwards, op.operands[1], afterwards.constant(type_for(op.result()->type), 1));
    }
    if (op.kind == OpKind::Select) {
        return repeat(build, op).result();
    }
    Value* all = nullptr;
    for (const Value* operand : op.operands) {
        if (is_shared_by_lanes(operand)) {
            continue;
        }
        Value* own = find(operand);
        if (own == nullptr) {
            return nullptr;
        }
        all = all != nullptr ? build.binary(OpKind::AndI, all, own) : own;
    }
    return all;
}

Value* Padding::changes(Builder& build, const Operation& reduce) {
    const auto& body = reduce.regions[0].front().operations;
    Value* values = reduce.operands[0];
    Value* padding = reduce.operands.size() == 1 && body.size() == 2 ? find(values) : nullptr;
    Value* identity = padding != nullptr ? identity_of(build, body.front().kind, values) : nullptr;
    if (identity == nullptr) {
        return nullptr;
    }
    Value* whole = reduce.result();
    Value* of_data = fold(build, OpKind::Reduce, build.select(equals(build, padding, 0), values, identity), whole->type,
                          reduce.attributes, body.front().kind);
    Value* differs = !whole->type.element().is(Type::Kind::Float)
                         ? build.compare(IntegerPredicate::Ne, whole, of_data)
                         : build.binary(OpKind::AndI, compare_reals(build, FloatPredicate::Une, whole, of_data),
                                        compare_reals(build, FloatPredicate::Ord, of_data, of_data));
    Value* is_all_padding =
        fold(build, OpKind::Reduce, padding, type_for(whole->type), reduce.attributes, OpKind::AndI);
    return build.binary(OpKind::AndI, differs, equals(build, is_all_padding, 0));
}

}  // namespace tilework::triton::checks
