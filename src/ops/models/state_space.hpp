#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

// Mamba's ops.

#pragma GCC visibility push(default)

namespace tilework {

struct SumOfLatents {
    static constexpr OpInfo kOp{
        .name = "hc_sum_reduce", .doc = "The sum of each 32 columns.", .required = 1, .positional = 1};
    Tensor input;
    OptionalMemoryConfig memory_config{};
    OptionalDataType dtype{};
    std::optional<MathFidelity> math_fidelity{};
    TILEWORK_ARGUMENTS(input, memory_config, dtype, math_fidelity)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct ProductOfLatents {
    static constexpr OpInfo kOp{
        .name = "repeat_and_interleave_eltwise_mul",
        .doc =
            "The product of `a` repeated, if it is 32 wide, and of `b` with each column repeated, if it is 5120 wide.",
        .required = 2,
        .positional = 2};
    Tensor a;
    Tensor b;
    OptionalMemoryConfig memory_config{};
    OptionalDataType dtype{};
    std::optional<MathFidelity> math_fidelity{};
    TILEWORK_ARGUMENTS(a, b, memory_config, dtype, math_fidelity)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct PrefixScan {
    static constexpr OpInfo kOp{.name = "prefix_scan",
                                .doc = "h[t] = a[t] * h[t - 1] + bx[t]. `h_prev` becomes the last row.",
                                .required = 3,
                                .positional = 3};
    Tensor a;
    Tensor bx;
    Tensor h_prev;
    OptionalMemoryConfig memory_config{};
    OptionalDataType dtype{};
    std::optional<MathFidelity> math_fidelity{};
    TILEWORK_ARGUMENTS(a, bx, h_prev, memory_config, dtype, math_fidelity)

    Tensors updated() const { return {h_prev}; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
