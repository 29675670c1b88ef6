#pragma once

#include "tilework/ops/experimental/one_program.hpp"

// Ops that choose each token's experts. Of equal scores the first is taken.

#pragma GCC visibility push(default)

namespace tilework {

/// DeepSeek's router: the chosen experts' scores, made to sum to `scale`, and their indices. Experts are ranked with
/// the bias, among the best groups; or with a `table`, they are the row that the token's id names.
struct ChooseExperts {
    struct Groups {
        uint32_t count = 1;
        uint32_t summed = 1;  // of each one's best scores
        uint32_t kept = 1;
    };

    static constexpr OpInfo kOp{.name = "moe_grouped_topk"};
    std::string_view op;
    Tensor scores;
    OptionalTensor bias;
    Groups groups;
    uint32_t chosen;
    float scale;
    float epsilon;
    std::string score_func;
    OptionalMemoryConfig memory_config;
    Layout weights_layout = Layout::TILE;
    OptionalTensor ids{};
    OptionalTensor table{};
    TILEWORK_ARGUMENTS(op, scores, bias, groups, chosen, scale, epsilon, score_func, memory_config, weights_layout, ids,
                       table)

    std::string_view name() const { return op; }
    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;
};

struct GptRouter {
    static constexpr OpInfo kOp{.name = "topk_router_gpt",
                                .doc = "The best k of a linear layer's outputs: their indices, and their softmax.",
                                .required = 3};
    Tensor input_tensor;
    Tensor weight_tensor;
    Tensor bias_tensor;
    uint32_t k = 4;
    uint32_t num_experts = 128;
    TILEWORK_ARGUMENTS(input_tensor, weight_tensor, bias_tensor, k, num_experts)

    TwoTensors results() const;
    TwoTensors plan(Planner& card) const;
    void run(const Run& run) const;
};

/// The positions of each row's k largest values, largest first. That of a minus infinity is all ones.
struct LargestIndices {
    static constexpr OpInfo kOp{.name = "topk_large_indices"};
    Tensor input;
    uint32_t k;
    std::optional<uint32_t> valid_length;
    std::optional<CoreRangeSet> cores;
    TILEWORK_ARGUMENTS(input, k, valid_length, cores)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
