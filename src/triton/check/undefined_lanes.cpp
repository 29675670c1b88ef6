#include "tilework/triton/check/undefined_lanes.hpp"

#include <cmath>
#include <limits>

#include "tilework/triton/check/marks.hpp"
#include "tilework/triton/check/sites.hpp"
#include "tilework/triton/passes/editing.hpp"

namespace tilework::triton::checks {
namespace {

/// Where an operand settles the op's result, whatever number the other is. `marks` are its own, or null.
Value* settles(Builder& build, OpKind kind, Value* operand, Value* marks) {
    Value* has_value = kind == OpKind::AddF || kind == OpKind::SubF
                           ? equals(build, build.value(OpKind::AbsF, {operand}, operand->type),
                                    std::numeric_limits<double>::infinity())
                           : equals(build, operand, kind == OpKind::OrI ? -1 : 0);
    return marks != nullptr ? build.binary(OpKind::AndI, has_value, equals(build, marks, 0)) : has_value;
}

bool is_division(const Operation& op) {
    using enum OpKind;
    return op.kind == DivSI || op.kind == DivUI || op.kind == RemSI || op.kind == RemUI || op.kind == CeilDivSI;
}

Value* fits_its_cast(Builder& build, const Operation& cast) {
    Value* real = cast.operands[0];
    if (real->type.element().bits() < 32) {
        real = build.value(OpKind::ExtF, {real}, real->type.with_element(Type::floating(FloatFormat::F32)));
    }
    const bool is_signed = cast.kind == OpKind::FPToSI;
    const double beyond = std::ldexp(1, static_cast<int>(cast.result()->type.element().bits()) - (is_signed ? 1 : 0));
    // The cast drops the fraction.
    Value* whole = build.value(OpKind::Trunc, {real}, real->type);
    return build.binary(
        OpKind::AndI,
        compare_reals(build, FloatPredicate::Oge, whole, number_like(build, real, is_signed ? -beyond : 0)),
        compare_reals(build, FloatPredicate::Olt, whole, number_like(build, real, beyond)));
}

/// Where an op that can be undefined is not.
Value* is_defined(Builder& build, const Operation& op) {
    if (is_division(op)) {
        return build.compare(IntegerPredicate::Ne, op.operands[1], number_like(build, op.operands[1], 0));
    }
    if (op.kind == OpKind::Gather) {
        Value* index = build.resize(op.operands[1], 64);
        return build.compare(IntegerPredicate::Ult, index,
                             build.integer(index->type, op.operands[0]->type.shape()[op.integer("axis")]));
    }
    return fits_its_cast(build, op);
}

}  // namespace

bool UndefinedLanes::follows(const Operation& op) const {
    using enum OpKind;
    return has_trait(op.kind, Trait::Elementwise) || (op.kind == Load && op.operands.size() == 3) || op.kind == Dot ||
           op.kind == Reduce || op.kind == Scan || op.kind == MapElementwise || op.kind == Gather ||
           op.kind == Histogram;
}

Value* UndefinedLanes::inherited(Builder& build, const Operation& op) {
    const std::vector<Value*>& operands = op.operands;
    const Type type = type_for(op.result()->type);
    switch (op.kind) {
        using enum OpKind;
        case Load: return operands.size() == 3 ? cleared_where(build, operands[1], find(operands[2])) : nullptr;
        case Select: {
            Value* condition = find(operands[0]);
            if (condition != nullptr && !condition->type.is_tensor()) {
                condition = build.splat(condition, type);
            }
            return larger(build, condition, repeat(build, op).result());
        }
        case AddF:
        case SubF:
        case MulF:
        case MulI:
        case AndI:
        case OrI: return unless_settled(build, op.kind, operands[0], operands[1]);
        case Fma: return larger(build, unless_settled(build, MulF, operands[0], operands[1]), find(operands[2]));
        case Dot: {
            Value* sums = larger(build, through_dot(build, op, 0), find(operands[2]));
            return larger(build, sums, through_dot(build, op, 1));
        }
        case Reduce:
        case Scan: {
            Value* marks = largest_of_operands(build, op);
            return marks != nullptr ? fold(build, op.kind, marks, type, op.attributes) : nullptr;
        }
        case Gather:
            return larger(build, build.value(Gather, {of(build, operands[0]), operands[1]}, type, op.attributes),
                          find(operands[1]));
        case Histogram: {
            Value* marks = of(build, operands[0]);
            if (operands.size() > 1) {
                marks = larger(build, cleared_where(build, equals(build, operands[1], 0), marks), find(operands[1]));
            }
            return spread_over(build, marks, type);
        }
        default: return largest_of_operands(build, op);
    }
}

Value* UndefinedLanes::unless_settled(Builder& build, OpKind kind, Value* left, Value* right) {
    const auto brought_by = [&](const Value* own, Value* other) {
        Value* marks = find(own);
        const bool may_be_settled = marks != nullptr && (is_finite() || !own->type.element().is(Type::Kind::Float));
        return may_be_settled ? cleared_where(build, settles(build, kind, other, find(other)), marks) : marks;
    };
    Value* from_left = brought_by(left, right);
    return larger(build, from_left, brought_by(right, left));
}

Value* UndefinedLanes::through_dot(Builder& build, const Operation& dot, size_t factor) {
    Value* marks = find(dot.operands[factor]);
    if (marks == nullptr) {
        return nullptr;
    }
    std::vector<int64_t> shape(marks->type.shape().begin(), marks->type.shape().end());
    const int64_t depth_axis = std::ssize(shape) - 1 - static_cast<int64_t>(factor);
    shape.erase(shape.begin() + depth_axis);
    Value* of_lines =
        fold(build, OpKind::Reduce, marks, Type::tensor(shape, Type()), {{"axis", integer_attribute(depth_axis)}});
    Value* reached = build.broadcast(build.expand_dims(of_lines, depth_axis), dot.result()->type);
    Value* other = dot.operands[1 - factor];
    if (!is_finite() && other->type.element().is(Type::Kind::Float)) {
        return reached;
    }
    // Another `dot`, of ones and zeros, counts the terms in which a marked lane meets anything but a true zero.
    const auto ones_except = [&](Value* condition) {
        const Type type = condition->type.with_element(Type::floating(FloatFormat::BF16));
        return cleared_where(build, condition, build.constant(type, Number::real(1, type.element()).bits));
    };
    const Type sums = dot.result()->type.with_element(Type::floating(FloatFormat::F32));
    std::vector<Value*> operands(3, build.constant(sums, 0));
    operands[factor] = ones_except(equals(build, marks, 0));
    operands[1 - factor] = ones_except(settles(build, OpKind::MulF, other, find(other)));
    return cleared_where(build, equals(build, build.value(OpKind::Dot, operands, sums), 0), reached);
}

bool UndefinedResults::begins_at(const Operation& op) const {
    if (is_division(op)) {
        return !uniform_constant(op.operands[1]) || is_constant(op.operands[1], 0);
    }
    return leaves_lanes_undefined(op) || op.kind == OpKind::Gather || op.kind == OpKind::FPToSI ||
           op.kind == OpKind::FPToUI;
}

Value* UndefinedResults::derive(Builder& build, const Operation& op) {
    const Type type = type_for(op.result()->type);
    // Marks are not computed until the program is known to have some, so they must follow what tells it.
    Builder afterwards = flow().after(op);
    if (leaves_lanes_undefined(op)) {
        return cleared_where(afterwards, op.operands[1], afterwards.constant(type, flow().mark_of(op) | kUnreduced));
    }
    Value* marks = inherited(build, op);
    if (begins_at(op)) {
        Value* mark = build.constant(type, flow().mark_of(op) | kSurelyWrong | kUnreduced);
        Value* own = cleared_where(build, is_defined(build, op), mark);
        const bool is_one_test = !type.is_tensor() || defined_by(op.operands.back(), OpKind::Splat) != nullptr;
        sources_.insert(is_one_test ? own : mark);
        return larger(build, marks, own);
    }
    if (op.kind != OpKind::Reduce || marks == nullptr) {
        return marks;
    }
    marks = build.binary(OpKind::AndI, marks, build.constant(type, ~kUnreduced));
    Value* changes = padding_.changes(afterwards, op);
    if (changes == nullptr) {
        return marks;
    }
    Value* worse = afterwards.binary(OpKind::OrI, marks, afterwards.constant(type, kSurelyWrong));
    return cleared_where(afterwards, equals(afterwards, marks, 0), afterwards.select(changes, worse, marks));
}

const Value* UnwrittenValues::placeholder_of(const Operation& load) const {
    const auto found = placeholders_.find(&load);
    return found != placeholders_.end() ? found->second : nullptr;
}

Value* UnwrittenValues::derive(Builder& build, const Operation& op) {
    Value* marks = inherited(build, op);
    if (op.kind != OpKind::Load) {
        return marks;
    }
    const Type type = type_for(op.result()->type);
    Builder afterwards = flow().after(op);
    Value* is_unwritten = afterwards.value(OpKind::Poison, {}, type.with_element(Type::integer(1)));
    placeholders_[&op] = is_unwritten;
    Value* own = afterwards.constant(type, flow().mark_of(op));
    return afterwards.select(is_unwritten, own, marks != nullptr ? marks : afterwards.constant(type, 0));
}

}  // namespace tilework::triton::checks
