#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/eltwise/binary.hpp"

namespace tilework {

/// Every op of the binary tables. Its plan is in binary_plan.cpp.
struct Binary {
    static constexpr OpInfo kOp{.name = "binary"};
    BinaryFunction function;
    Operand a;
    Operand b;
    BinaryOptions options;
    TILEWORK_ARGUMENTS(function, a, b, options)

    std::string_view name() const { return function.name; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;

    /// What the operands are converted to.
    DataType computed_dtype() const;
    DataType dtype_of_result() const;
};

}  // namespace tilework
