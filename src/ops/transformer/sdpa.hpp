#pragma once

#include <string>
#include <tuple>

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::attention_configs {

/// How a card would share out attention. It decides what fits in L1, and changes no result.
struct SDPAProgramConfig {
    CoreCoord compute_with_storage_grid_size{};
    std::optional<CoreRangeSet> sub_core_grids = std::nullopt;
    size_t q_chunk_size = 0;
    size_t k_chunk_size = 0;
    std::optional<bool> exp_approx_mode = std::nullopt;
    uint32_t max_cores_per_head_batch = 16;
    uint32_t max_k_splits = 1;
    std::optional<MathFidelity> matmul_math_fidelity = std::nullopt;
    bool segmented_accumulation = false;
};

}  // namespace ttnn_builtin::attention_configs

// softmax(scale * q * k + mask) * v, where `scale` is 1 / sqrt(head size) unless given. Several query heads may share a
// key head. A sink is one more score for each head, scaled like the rest, that has no value.
namespace ttnn_builtin::transformer {

using attention_configs::SDPAProgramConfig;
using OptionalSdpaConfig = std::optional<SDPAProgramConfig>;

#define TILEWORK_SDPA_CONFIGS                                                                                          \
    const OptionalMemoryConfig &memory_config = std::nullopt, const OptionalSdpaConfig &program_config = std::nullopt, \
                               const OptionalComputeConfig &compute_kernel_config = std::nullopt

// Prefill: q is [B, heads, S, head size], and k and v [B, key heads, positions, head size].

/// A sliding window ends at the query if causal, and is otherwise centred on it. `cu_window_seqlens` holds the bounds
/// of packed sequences, among which the first query is at the offset.
Tensor scaled_dot_product_attention(const Tensor& q, const Tensor& k, const Tensor& v,
                                    const OptionalTensor& attn_mask = std::nullopt, bool is_causal = true,
                                    std::optional<float> scale = std::nullopt,
                                    std::optional<uint32_t> sliding_window_size = std::nullopt, TILEWORK_SDPA_CONFIGS,
                                    const OptionalTensor& attention_sink = std::nullopt,
                                    const OptionalTensor& cu_window_seqlens = std::nullopt,
                                    uint32_t windowed_q_token_offset = 0,
                                    const OptionalTensor& windowed_q_token_offset_tensor = std::nullopt,
                                    bool output_concat_heads = false);

/// Causal, for queries from a position on, over paged caches [blocks, key heads, block size, head size].
Tensor chunked_scaled_dot_product_attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& page_table,
                                            const std::variant<int64_t, Tensor>& chunk_start_idx,
                                            std::optional<float> scale = std::nullopt, TILEWORK_SDPA_CONFIGS,
                                            std::optional<uint32_t> sliding_window_size = std::nullopt,
                                            const OptionalTensor& attention_sink = std::nullopt);

/// Unmasked attention over two sequences as one. The only strategy is "rear".
std::tuple<Tensor, Tensor> joint_scaled_dot_product_attention(
    const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& joint_q, const Tensor& joint_k,
    const Tensor& joint_v, const std::string& joint_strategy, const SDPAProgramConfig& program_config,
    std::optional<float> scale = std::nullopt, const OptionalComputeConfig& compute_kernel_config = std::nullopt);

/// Latent attention: the values are the first `head_dim_v` columns of `v` or, without one, of `k`.
Tensor flash_mla_prefill(const Tensor& q, const Tensor& k, uint32_t head_dim_v, const OptionalTensor& v = std::nullopt,
                         const OptionalTensor& attn_mask = std::nullopt, bool is_causal = true,
                         std::optional<float> scale = std::nullopt, TILEWORK_SDPA_CONFIGS);
Tensor chunked_flash_mla_prefill(const Tensor& q, const Tensor& k, uint32_t head_dim_v, const Tensor& page_table,
                                 int64_t chunk_start_idx, std::optional<float> scale = std::nullopt,
                                 TILEWORK_SDPA_CONFIGS);

// Decode: q is [1, users, heads, head size]. If causal, a user sees up to and with its position; -1 gives zeros.

Tensor scaled_dot_product_attention_decode(const Tensor& q, const Tensor& k, const Tensor& v, bool is_causal = true,
                                           const OptionalTensor& attn_mask = std::nullopt,
                                           const std::vector<uint32_t>& cur_pos = {},
                                           const OptionalTensor& cur_pos_tensor = std::nullopt,
                                           const OptionalTensor& attention_sink = std::nullopt,
                                           std::optional<float> scale = std::nullopt,
                                           std::optional<uint32_t> sliding_window_size = std::nullopt,
                                           TILEWORK_SDPA_CONFIGS, std::optional<bool> share_cache = std::nullopt);

/// With `cache_position_modulo`, each user's blocks are a ring of that many positions.
Tensor paged_scaled_dot_product_attention_decode(
    const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& page_table, bool is_causal = true,
    const OptionalTensor& attn_mask = std::nullopt, const OptionalTensor& cur_pos_tensor = std::nullopt,
    const OptionalTensor& attention_sink = std::nullopt, std::optional<float> scale = std::nullopt,
    std::optional<uint32_t> sliding_window_size = std::nullopt, TILEWORK_SDPA_CONFIGS,
    std::optional<uint32_t> cache_position_modulo = std::nullopt);

Tensor flash_multi_latent_attention_decode(
    const Tensor& q, const Tensor& k, const OptionalTensor& v, uint32_t head_dim_v, bool is_causal = true,
    const OptionalTensor& attn_mask = std::nullopt, const std::vector<uint32_t>& cur_pos = {},
    const OptionalTensor& cur_pos_tensor = std::nullopt, const OptionalTensor& attention_sink = std::nullopt,
    std::optional<float> scale = std::nullopt, std::optional<uint32_t> sliding_window_size = std::nullopt,
    TILEWORK_SDPA_CONFIGS);

Tensor paged_flash_multi_latent_attention_decode(const Tensor& q, const Tensor& k, const OptionalTensor& v,
                                                 uint32_t head_dim_v, const Tensor& page_table, bool is_causal = true,
                                                 const OptionalTensor& attn_mask = std::nullopt,
                                                 const OptionalTensor& cur_pos_tensor = std::nullopt,
                                                 const OptionalTensor& attention_sink = std::nullopt,
                                                 std::optional<float> scale = std::nullopt,
                                                 std::optional<uint32_t> sliding_window_size = std::nullopt,
                                                 TILEWORK_SDPA_CONFIGS);

#undef TILEWORK_SDPA_CONFIGS

/// softmax(x / sqrt(head_size) + mask) along the last dimension. The mask's first row serves every row, unless
/// `causal_mask` says that it has one for each.
Tensor attention_softmax(const Tensor& input, std::optional<int> head_size = std::nullopt,
                         const OptionalTensor& attention_mask = std::nullopt, bool causal_mask = false,
                         const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor attention_softmax_(const Tensor& input, std::optional<int> head_size, const OptionalTensor& attention_mask,
                          bool causal_mask = false);

}  // namespace ttnn_builtin::transformer

#pragma GCC visibility pop
