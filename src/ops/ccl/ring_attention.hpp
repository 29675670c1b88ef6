#pragma once

#include "tilework/ops/ccl/route.hpp"
#include "tilework/ops/transformer/sdpa_ops.hpp"

// Attention over a sequence whose queries are shared among a ring of chips.

#pragma GCC visibility push(default)

namespace tilework {

/// Causal attention for one chip's queries. With a `ring_size`, `q` is the whole sequence, and chip i of n takes its
/// chunks i and 2n - 1 - i. Otherwise `q` is the chip's own part of a line along `cluster_axis`.
struct RingShare {
    static constexpr OpInfo kOp{.name = "ring_distributed_scaled_dot_product_attention"};
    Tensor q;
    Tensor k;
    Tensor v;
    std::optional<uint32_t> ring_size;
    std::optional<uint32_t> ring_id;
    std::optional<uint32_t> cluster_axis;
    std::optional<float> scale;
    OptionalMemoryConfig memory_config;
    OptionalSdpaConfig program_config;
    OptionalComputeConfig compute_kernel_config;
    TILEWORK_ARGUMENTS(q, k, v, ring_size, ring_id, cluster_axis, scale, memory_config, program_config,
                       compute_kernel_config)

    CardMath math() const { return math_of(compute_kernel_config, kAttentionMath); }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// The first `length` keys of the whole line and then the joint ones, for the chip's own and the joint queries. The
/// third result is a card's scratch memory, and zeros here.
struct RingJointAttention {
    static constexpr OpInfo kOp{.name = "ring_joint_scaled_dot_product_attention", .has_collectives = true};
    std::array<Tensor, 3> own;  // queries, keys and values
    std::optional<std::array<Tensor, 3>> joint;
    std::array<Tensor, 2> gathered;
    uint32_t length;
    bool is_causal;
    std::optional<float> scale;
    Route route;
    ttnn::transformer::SDPAProgramConfig program_config;
    OptionalComputeConfig compute_kernel_config;
    TILEWORK_ARGUMENTS(own, joint, gathered, length, is_causal, scale, route, program_config, compute_kernel_config)

    std::tuple<Tensor, Tensor, Tensor> compose() const;
    std::tuple<Tensor, Tensor, Tensor> plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
