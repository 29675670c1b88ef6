#include "tilework/triton/check/marks.hpp"

namespace tilework::triton::checks {

Value* number_like(Builder& build, const Value* like, double number) {
    const Type& type = like->type;
    return type.element().is(Type::Kind::Float) ? build.constant(type, Number::real(number, type.element()).bits)
                                                : build.integer(type, static_cast<int64_t>(number));
}

Value* compare_reals(Builder& build, FloatPredicate predicate, Value* left, Value* right) {
    return build.value(OpKind::CmpF, {left, right}, left->type.with_element(Type::integer(1)),
                       {{"predicate", integer_attribute(static_cast<int64_t>(predicate), 64)}});
}

Value* equals(Builder& build, Value* value, double number) {
    Value* other = number_like(build, value, number);
    return value->type.element().is(Type::Kind::Float) ? compare_reals(build, FloatPredicate::Oeq, value, other)
                                                       : build.compare(IntegerPredicate::Eq, value, other);
}

Value* cleared_where(Builder& build, Value* condition, Value* marks) {
    return marks != nullptr ? build.select(condition, build.constant(marks->type, 0), marks) : nullptr;
}

Value* fold(Builder& build, OpKind kind, Value* values, const Type& result, const Attributes& attributes,
            OpKind combiner) {
    Operation& folding = build.op(kind, {values}, {result}, attributes);
    Block& block = folding.add_block(0);
    Builder inner(block, block.operations.end(), folding);
    Value* left = block.add_argument(result.element());
    Value* right = block.add_argument(result.element());
    inner.op(kind == OpKind::Scan ? OpKind::ScanReturn : OpKind::ReduceReturn, {inner.binary(combiner, left, right)});
    return folding.result();
}

Value* spread_over(Builder& build, Value* marks, const Type& like) {
    Value* row = build.value(OpKind::Reshape, {marks}, Type::tensor({marks->type.size()}, Type()));
    return build.splat(fold(build, OpKind::Reduce, row, Type(), {{"axis", integer_attribute(0)}}), like);
}

}  // namespace tilework::triton::checks
