#pragma once

#include "tilework/tile/elementwise_table.hpp"
#include "tilework/tile/lanes.hpp"

#pragma GCC visibility push(default)

namespace tilework {

#define TILEWORK_ENUMERATOR(name, TYPE, ...) TYPE,
enum class UnaryOpType : uint8_t { TILEWORK_UNARY_OPS(TILEWORK_ENUMERATOR) };
enum class BinaryOpType : uint8_t { TILEWORK_BINARY_OPS(TILEWORK_ENUMERATOR) };
#undef TILEWORK_ENUMERATOR

const char* name_of(UnaryOpType op);
const char* name_of(BinaryOpType op);

/// Works in place, on whole lane groups.
using UnaryRoutine = void (*)(Lane* lanes, size_t count, float first_parameter, float second_parameter);

/// Works on whole lane groups. `out` may be `a` or `b`.
using BinaryRoutine = void (*)(const Lane* a, const Lane* b, Lane* out, size_t count);

/// Null where the op is not defined on that kind of lane.
UnaryRoutine unary_routine(UnaryOpType op, LaneKind kind);
BinaryRoutine binary_routine(BinaryOpType op, LaneKind kind);

/// Replaces each condition with `if_true`'s lane where it is not zero, and `if_false`'s where it is.
void select_lanes(Lane* conditions, LaneKind condition_kind, const Lane* if_true, const Lane* if_false, size_t count);

}  // namespace tilework

#pragma GCC visibility pop
