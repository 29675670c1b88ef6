#pragma once

#include "tilework/triton/passes/builder.hpp"

// Ops that the shadows of marks are made of.

namespace tilework::triton::checks {

/// In the type of `like`, which is a float's or an integer's.
Value* number_like(Builder& build, const Value* like, double number);
Value* compare_reals(Builder& build, FloatPredicate predicate, Value* left, Value* right);
Value* equals(Builder& build, Value* value, double number);
/// Null if `marks` is.
Value* cleared_where(Builder& build, Value* condition, Value* marks);
/// A reduction or a scan by one commuting op, which is the larger mark unless another is given.
Value* fold(Builder& build, OpKind kind, Value* values, const Type& result, const Attributes& attributes,
            OpKind combiner = OpKind::MaxUI);
/// The largest mark of a tile, in every lane of another.
Value* spread_over(Builder& build, Value* marks, const Type& like);

}  // namespace tilework::triton::checks
