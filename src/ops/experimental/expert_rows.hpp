#pragma once

#include "tilework/ops/ccl/route.hpp"
#include "tilework/ops/experimental/one_program.hpp"

// DeepSeek's prefill keeps all of a chip's tokens in one matrix, with a region of whole tiles for each expert.

#pragma GCC visibility push(default)

namespace tilework {

/// Copies one expert's region out of the matrix or, given `rows`, into it.
struct ExpertRegion {
    static constexpr OpInfo kOp{.name = "extract"};
    Tensor matrix;
    OptionalTensor rows;
    Tensor starts;
    Tensor counts;
    Tensor global_ids;
    uint32_t local_id;
    uint32_t most_rows;
    TILEWORK_ARGUMENTS(matrix, rows, starts, counts, global_ids, local_id, most_rows)

    std::string_view name() const { return rows ? "insert" : kOp.name; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct CountChoices {
    static constexpr OpInfo kOp{.name = "masked_bincount",
                                .doc = "How often each expert was chosen, or 0 where its mask is negative.",
                                .required = 4,
                                .positional = 4};
    Tensor input_tensor;
    Tensor expert_mask;
    uint32_t n_routed_experts;
    uint32_t num_experts_per_token;
    TILEWORK_ARGUMENTS(input_tensor, expert_mask, n_routed_experts, num_experts_per_token)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct RegionOffsets {
    static constexpr OpInfo kOp{
        .name = "offset_cumsum",
        .doc =
            "From each chip's counts: where its tokens go, the totals, the regions' starts, and where every chip's go.",
        .required = 5,
        .positional = 6};
    Tensor input_tensor;
    uint32_t cluster_axis;
    uint32_t num_links;
    uint32_t experts_per_chip;
    MemoryConfig memory_config;
    bool use_l1_small_for_semaphores = false;
    TILEWORK_ARGUMENTS(input_tensor, cluster_axis, num_links, experts_per_chip, memory_config,
                       use_l1_small_for_semaphores)

    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;
};

struct ExpertFfn {
    static constexpr OpInfo kOp{
        .name = "routed_expert_ffn", .doc = "(silu(x @ gate) * (x @ up)) @ down.", .required = 4, .positional = 4};
    Tensor x;
    Tensor gate_proj;
    Tensor up_proj;
    Tensor down_proj;
    OptionalComputeConfig compute_kernel_config{};
    OptionalTensor output{};
    TILEWORK_ARGUMENTS(x, gate_proj, up_proj, down_proj, compute_kernel_config, output)

    Tensor compose() const;
};

struct WeightedExperts {
    static constexpr OpInfo kOp{
        .name = "post_combine_reduce",
        .doc = "The weighted sum of each token's experts, less those that weigh 0 or that the table has as -1.",
        .required = 2,
        .positional = 4};
    Tensor combine_output;
    Tensor weights;
    OptionalTensor indices{};
    OptionalTensor expert_dispatch_table{};
    int32_t expert_dim = 3;
    OptionalMemoryConfig output_memory_config{};
    TILEWORK_ARGUMENTS(combine_output, weights, indices, expert_dispatch_table, expert_dim, output_memory_config)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct WeightedPlanes {
    static constexpr OpInfo kOp{.name = "attn_res_weighted_reduce_nc",
                                .doc = "sum(input * weight, 1), for each set of weights.",
                                .required = 2,
                                .positional = 2};
    Tensor input;
    Tensor weight;
    int32_t dim = 1;
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, weight, dim, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct CastToFloat8 {
    static constexpr OpInfo kOp{.name = "per_token_cast_to_fp8",
                                .doc = "The values in fp8, and a scale for each 128 of them.",
                                .positional = 2};
    Tensor input_tensor;
    OptionalMemoryConfig memory_config{};
    bool round_scale_to_power_of_two = false;
    TILEWORK_ARGUMENTS(input_tensor, memory_config, round_scale_to_power_of_two)

    TwoTensors results() const;
    TwoTensors plan(Planner& card) const;
    void run(const Run& run) const;
};

struct CastFromFloat8 {
    static constexpr OpInfo kOp{
        .name = "per_token_cast_back", .doc = "Undoes `per_token_cast_to_fp8`.", .required = 2, .positional = 5};
    Tensor input_e4m3;
    Tensor input_scale;
    OptionalDataType output_dtype{};
    OptionalMemoryConfig memory_config{};
    bool narrow_scales_to_bf16 = false;
    TILEWORK_ARGUMENTS(input_e4m3, input_scale, output_dtype, memory_config, narrow_scales_to_bf16)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
