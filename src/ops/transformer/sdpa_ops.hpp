#pragma once

#include <cmath>

#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/transformer/operands.hpp"
#include "tilework/ops/transformer/sdpa.hpp"

// The three ops behind all the forms of attention. What a card does with them is in sdpa_plan.cpp.

#pragma GCC visibility push(default)

namespace tilework {

using ttnn::transformer::OptionalSdpaConfig;

struct PrefillAttention {
    static constexpr OpInfo kOp{.name = "scaled_dot_product_attention"};
    std::string_view op;
    Tensor q;
    Tensor k;
    Tensor v;
    bool causal = true;
    std::optional<float> scale{};
    OptionalMemoryConfig memory{};
    OptionalSdpaConfig config{};
    OptionalComputeConfig compute{};
    OptionalTensor mask{};
    OptionalTensor sink{};
    uint32_t window = 0;
    OptionalTensor page_table{};
    OptionalTensor sequence_bounds{};
    int64_t start = 0;  // the first query's position, unless a tensor gives it
    OptionalTensor start_tensor{};
    std::optional<uint32_t> latent_width{};
    bool joins_heads = false;
    TILEWORK_ARGUMENTS(op, q, k, v, causal, scale, memory, config, compute, mask, sink, window, page_table,
                       sequence_bounds, start, start_tensor, latent_width, joins_heads)

    std::string_view name() const { return op; }
    CardMath math() const { return math_of(compute, kAttentionMath); }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;

    /// How many positions the keys have.
    uint32_t positions() const;
    /// What a card needs the first query's position to be a multiple of.
    uint64_t start_multiple() const;
};

struct JointAttention {
    static constexpr OpInfo kOp{.name = "joint_scaled_dot_product_attention"};
    std::array<Tensor, 3> front;  // queries, keys and values
    std::array<Tensor, 3> rear;
    ttnn::transformer::SDPAProgramConfig config;
    std::optional<float> scale;
    OptionalComputeConfig compute;
    TILEWORK_ARGUMENTS(front, rear, config, scale, compute)

    std::tuple<Tensor, Tensor> compose() const;
    std::tuple<Tensor, Tensor> plan(Planner& card) const;
};

struct DecodeAttention {
    static constexpr OpInfo kOp{.name = "scaled_dot_product_attention_decode"};
    std::string_view op;
    Tensor q;
    Tensor k;
    Tensor v;
    bool causal = true;
    OptionalTensor mask{};
    OptionalTensor position_tensor{};
    OptionalTensor sink{};
    std::optional<float> scale{};
    uint32_t window = 0;
    OptionalMemoryConfig memory{};
    OptionalSdpaConfig config{};
    OptionalComputeConfig compute{};
    std::vector<uint32_t> fixed_positions{};
    OptionalTensor page_table{};
    std::optional<uint32_t> modulo{};
    std::optional<uint32_t> latent_width{};
    bool shares_cache = false;
    TILEWORK_ARGUMENTS(op, q, k, v, causal, mask, position_tensor, sink, scale, window, memory, config, compute,
                       fixed_positions, page_table, modulo, latent_width, shares_cache)

    std::string_view name() const { return op; }
    CardMath math() const { return math_of(compute, kAttentionMath); }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;

    /// How many positions a user has.
    uint32_t positions() const;
};

/// Checks that the keys and values suit `heads` queries of size `depth`, and gives the size of the result's heads.
inline uint32_t value_width(uint32_t heads, uint32_t depth, const Shape& k, const Shape& v,
                            std::optional<uint32_t> latent_width) {
    CARD_REQUIRES(k[0] == v[0] && k[2] == v[2] && (latent_width || k[1] == v[1]),
                  "K and V batch, num_heads and sequence length must match, but they are {} and {}", k, v);
    CARD_REQUIRES(k[3] == depth && (latent_width || v[3] == depth),
                  "K and V hidden dim must match Q's {}, but they are {} and {}", depth, k, v);
    CARD_REQUIRES(k[1] != 0 && v[1] != 0 && heads % k[1] == 0 && heads % v[1] == 0 && heads != 0,
                  "Q num_heads must be >= K num_heads and divisible by K num_heads. Got Q: {}, K: {}, V: {}", heads,
                  k[1], v[1]);
    const uint32_t width = latent_width.value_or(depth);
    CARD_REQUIRES(width <= v[3] && width <= depth,
                  "Head dimension of V must be less than or equal to head dim of Q, got {} and {}", width,
                  std::min(v[3], depth));
    return width;
}

inline float scale_for(std::optional<float> scale, uint32_t depth) {
    return scale.value_or(1 / std::sqrt(static_cast<float>(depth)));
}

}  // namespace tilework

#pragma GCC visibility pop
