#pragma once

#include <array>

#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/formula_table.hpp"

// The routines of the formula table's rows. All work on whole lane groups.

#pragma GCC visibility push(default)

namespace tilework {

#define TILEWORK_ENUMERATOR(name, TYPE, ...) TYPE,
#define TILEWORK_BY_NAME(name, ...) name,
enum class UnaryFormula : uint8_t { TILEWORK_UNARY_FORMULAS(TILEWORK_ENUMERATOR) };
enum class PairFormula : uint8_t {
    TILEWORK_BINARY_FLOAT_FORMULAS(TILEWORK_BY_NAME) TILEWORK_BINARY_INTEGER_FORMULAS(TILEWORK_BY_NAME)
};
enum class Formula : uint8_t { TILEWORK_OTHER_FORMULAS(TILEWORK_BY_NAME) };
#undef TILEWORK_BY_NAME
#undef TILEWORK_ENUMERATOR

/// For floats.
UnaryRoutine unary_routine(UnaryFormula formula);

/// Null where the formula is not defined on that kind of lane.
BinaryRoutine binary_routine(PairFormula formula, LaneKind kind);

/// Up to four operands of floats, and two parameters. An operand with no lanes is its number throughout.
struct FormulaArguments {
    std::array<const Lane*, 4> lanes;
    std::array<float, 4> numbers;
    std::array<double, 2> parameters;
};

/// `out` may be one of the operands.
using FormulaRoutine = void (*)(const FormulaArguments& arguments, Lane* out, size_t count);
FormulaRoutine formula_routine(Formula formula);

}  // namespace tilework

#pragma GCC visibility pop
