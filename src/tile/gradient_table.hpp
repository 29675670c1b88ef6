#pragma once

#include <string_view>
#include <vector>

#include "tilework/tile/formulas.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// An element-wise op's gradients, one part for each operand.
struct GradientRule {
    /// The largest of the programs that a card makes one gradient of.
    enum class Step : uint8_t {
        Same,  // none: it is the result's own gradient
        Copy,
        Unary,
        Scale,
        Product,
        Choice,
    };
    struct Part {
        Step step;
        /// Its operands are the result's gradient, and then up to three of the op's. Null if the gradient is
        /// only the result's own times `sign`.
        FormulaRoutine routine;
        int sign = 1;
    };

    std::string_view name;
    std::vector<Part> parts;
    bool preallocates = false;  // a card then refuses row-major operands
};

/// Throws for a name that has none.
const GradientRule& gradient_rule(std::string_view name);

}  // namespace tilework

#pragma GCC visibility pop
