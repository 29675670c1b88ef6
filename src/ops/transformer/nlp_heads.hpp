#pragma once

#include <tuple>

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::experimental {

/// Cuts [B, 1, S, query heads, then key heads, then value heads] into three [B, heads, S, head size]. In a sharded
/// input, each key head and its value head follow their own query heads. With `kv_tied`, the keys are the values.
/// With no key heads, the keys and values are empty.
std::tuple<Tensor, Tensor, Tensor> nlp_create_qkv_heads(
    const Tensor& input, const OptionalTensor& input_kv, uint32_t num_heads,
    std::optional<uint32_t> num_kv_heads = std::nullopt, bool transpose_k_heads = true, bool kv_tied = false,
    const OptionalMemoryConfig& memory_config = std::nullopt,
    const std::optional<std::vector<OptionalTensor>>& output_tensors = std::nullopt);

/// Cuts [1, 1, users, heads] into three [1, users, heads, head size], in L1 with a user on each core. Of
/// `memory_config`, only the cores count. `batch_offset` and `slice_size` choose some of the users.
std::tuple<Tensor, Tensor, Tensor> nlp_create_qkv_heads_decode(
    const Tensor& input, uint32_t num_heads, std::optional<uint32_t> num_kv_heads = std::nullopt,
    const std::optional<std::vector<OptionalTensor>>& output_tensors = std::nullopt,
    std::optional<bool> overlap_qk_coregrid = true, const OptionalTensor& batch_offset = std::nullopt,
    std::optional<uint32_t> slice_size = std::nullopt, const OptionalMemoryConfig& memory_config = std::nullopt);

/// [B, heads, S, head size] to [B, 1, S, heads * head size].
Tensor nlp_concat_heads(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);

/// [1, users, heads, head size] with a user on each core, to [1, 1, 32, heads * head size] with a head on each core,
/// whatever `memory_config` says.
Tensor nlp_concat_heads_decode(const Tensor& input, uint32_t num_heads,
                               const OptionalMemoryConfig& memory_config = std::nullopt,
                               const OptionalTensor& output_tensor = std::nullopt,
                               const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt);

/// Whole tiles of a cache's positions, with a head on each core, whatever `memory_config` says.
Tensor nlp_kv_cache_load_slice(const Tensor& input, uint32_t seq_len_start, uint32_t seq_len_end,
                               const OptionalMemoryConfig& memory_config = std::nullopt,
                               const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn_builtin::experimental

#pragma GCC visibility pop
