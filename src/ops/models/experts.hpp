#pragma once

#include "tilework/ops/ccl/route.hpp"
#include "tilework/ops/matmul/program_config.hpp"

// Mixtures of experts. A mapping is [1, 1, experts, chips], with a 1 for each expert's chip.

#pragma GCC visibility push(default)

namespace tilework {

/// Products of pairs of matrices, with zeros where `sparsity` is zero.
struct SparseMatmul {
    static constexpr OpInfo kOp{.name = "sparse_matmul", .takes_small_tiles = true};
    Tensor a;
    Tensor b;
    Tensor sparsity;
    ttnn_builtin::matmul_configs::MatmulMultiCoreReuseMultiCast1DProgramConfig config;
    std::optional<uint32_t> nnz;
    bool is_a_sparse;
    bool is_b_sparse;
    OptionalMemoryConfig memory_config;
    OptionalDataType dtype;
    OptionalComputeConfig compute_kernel_config;
    OptionalTensor output;
    std::optional<Tile> output_tile;
    TILEWORK_ARGUMENTS(a, b, sparsity, config, nnz, is_a_sparse, is_b_sparse, memory_config, dtype,
                       compute_kernel_config, output, output_tile)

    CardMath math() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// Each chip gets its line's tokens that chose one of its experts, zeros for the others, and all their choices.
struct DispatchTokens {
    static constexpr OpInfo kOp{.name = "all_to_all_dispatch"};
    Tensor tokens;
    Tensor choices;
    Tensor mapping;
    Route route;
    uint32_t concat_dim;
    OptionalMemoryConfig memory_config;
    std::array<OptionalTensor, 2> outputs;
    TILEWORK_ARGUMENTS(tokens, choices, mapping, route, concat_dim, memory_config, outputs)

    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;
};

/// Each chip gets back, for each of its tokens' choices, that expert's row. Experts on other lines give zeros.
struct CombineTokens {
    static constexpr OpInfo kOp{.name = "all_to_all_combine"};
    Tensor rows;
    Tensor choices;
    Tensor mapping;
    Route route;
    bool local_reduce;
    uint32_t shard_dim;
    OptionalMemoryConfig memory_config;
    OptionalTensor output;
    TILEWORK_ARGUMENTS(rows, choices, mapping, route, local_reduce, shard_dim, memory_config, output)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct RemapRouting {
    static constexpr OpInfo kOp{.name = "moe_routing_remap",
                                .doc = "Each chip along the axis keeps its share of the weights that are not zero.",
                                .required = 4,
                                .positional = 4};
    Tensor routing_weights_tensor;
    uint32_t non_zero_weight_size;
    uint32_t expert_parallel_size;
    uint32_t cluster_axis;
    OptionalMemoryConfig memory_config{};
    OptionalTensor optional_output_tensor{};
    TILEWORK_ARGUMENTS(routing_weights_tensor, non_zero_weight_size, expert_parallel_size, cluster_axis, memory_config,
                       optional_output_tensor)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct RemapTokens {
    static constexpr OpInfo kOp{
        .name = "moe_expert_token_remap",
        .doc = "The scores of this chip's experts, and which of those any token of each group chose.",
        .required = 3,
        .positional = 3};
    Tensor topk_tensor;
    Tensor expert_mapping_tensor;
    Tensor expert_metadata_tensor;
    OptionalMemoryConfig memory_config{};
    OptionalTensor optional_output_mapping_tensor{};
    OptionalTensor optional_output_reduced_tensor{};
    uint32_t reduction_size = 16;
    TILEWORK_ARGUMENTS(topk_tensor, expert_mapping_tensor, expert_metadata_tensor, memory_config,
                       optional_output_mapping_tensor, optional_output_reduced_tensor, reduction_size)

    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
