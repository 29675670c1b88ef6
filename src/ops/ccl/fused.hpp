#pragma once

#include "tilework/ops/ccl/exchanges.hpp"
#include "tilework/ops/matmul/matmul_op.hpp"
#include "tilework/ops/models/minimal_matmul.hpp"

// A collective and the work that a card overlaps with it, as one op. Their plans are those of their parts.

#pragma GCC visibility push(default)

namespace tilework {

/// An op as another's argument.
template <class Op>
struct Stage {
    Op op;

    auto attribute_values() const { return op.arguments(); }
};

using AnyProduct = std::variant<Stage<Matmul>, Stage<MinimalMatmul>>;

/// The gathered tensor stands in for the product's first operand.
struct GatherThenMultiply {
    static constexpr OpInfo kOp{.name = "all_gather_matmul_async", .has_collectives = true};
    std::string_view op;
    Stage<AllGather> gather;
    AnyProduct product;
    bool gives_gathered;
    TILEWORK_ARGUMENTS(op, gather, product, gives_gathered)

    std::string_view name() const { return op; }
    Tensors compose() const;
};

/// Gives the product, and this chip's slice of the line's sum. With a residual and a gate, that slice becomes
/// residual + scalar * slice * gate.
struct MultiplyThenScatter {
    static constexpr OpInfo kOp{.name = "matmul_reduce_scatter_async", .has_collectives = true};
    std::string_view op;
    AnyProduct product;
    Stage<ReduceScatter> scatter;
    OptionalTensor residual{};
    OptionalTensor gate{};
    float scalar = 1;
    TILEWORK_ARGUMENTS(op, product, scatter, residual, gate, scalar)

    std::string_view name() const { return op; }
    Tensors compose() const;
};

/// Chip i of a line gets the sum of the line's tensors i.
struct ScatterSlices {
    static constexpr OpInfo kOp{.name = "deepseek_moe_reduce_scatter", .has_collectives = true};
    Tensors slices;
    int32_t dim;
    Route route;
    MemoryConfig memory_config;
    TILEWORK_ARGUMENTS(slices, dim, route, memory_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

/// One exchange after another, each on the last one's result.
struct Exchanges {
    static constexpr OpInfo kOp{.name = "neighbor_pad_async", .has_collectives = true};
    std::vector<Stage<Exchange>> stages;
    TILEWORK_ARGUMENTS(stages)

    Tensor compose() const;
};

}  // namespace tilework

#pragma GCC visibility pop
