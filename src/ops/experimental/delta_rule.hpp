#pragma once

#include "tilework/ops/experimental/one_program.hpp"

// Linear attention by the gated delta rule. At each token a head's state S, [K, V], decays by exp(g), learns
// beta * k (v - k S), and answers q S.

#pragma GCC visibility push(default)

namespace tilework {

struct DeltaRule {
    enum class States : uint8_t { None, Last, Each };

    static constexpr OpInfo kOp{.name = "fused_recurrent_gated_delta_rule"};
    Tensor q;  // [B, T, H, K]; or [B, T, H * K], and then normalised here
    Tensor k;
    Tensor v;  // [B, T, value heads, V]
    Tensor g;  // [B, T, value heads]
    Tensor beta;
    std::optional<float> scale;
    OptionalTensor initial_state;
    States states;
    OptionalMemoryConfig memory_config;
    std::optional<uint32_t> chunk_size{};  // of the chunked form, which gives the same values
    bool is_head_major = false;
    TILEWORK_ARGUMENTS(q, k, v, g, beta, scale, initial_state, states, memory_config, chunk_size, is_head_major)

    std::string_view name() const { return chunk_size ? "chunk_gated_delta_rule" : kOp.name; }
    std::vector<bool> gives() const { return {true, states != States::None}; }
    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;
};

struct DeltaRuleScan {
    static constexpr OpInfo kOp{.name = "gated_delta_attn_seq",
                                .doc = "The outputs and last state of chunks that the caller has prepared.",
                                .required = 8,
                                .positional = 8};
    Tensor L_unit;
    Tensor v_beta_sc;
    Tensor k_bd_sc;
    Tensor intra_attn;
    Tensor q_decay;
    Tensor k_decay_t;
    Tensor dl_exp;
    Tensor L_inv;
    OptionalTensor initial_state{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(L_unit, v_beta_sc, k_bd_sc, intra_attn, q_decay, k_decay_t, dl_exp, L_inv, initial_state,
                       memory_config, compute_kernel_config)

    TwoTensors compose() const;
    TwoTensors plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
