#pragma once

#include <tuple>

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::transformer {

/// Cuts [B, S, all query heads, then key heads, then value heads] into three [B, heads, S, head size]; the key is
/// [B, heads, head size, S] if `transpose_key`. With `kv_input`, that holds the keys and values. In a sharded input,
/// each key head and its value head follow their own query heads.
std::tuple<Tensor, Tensor, Tensor> split_query_key_value_and_split_heads(
    const Tensor& input, const OptionalTensor& kv_input, uint32_t num_heads,
    std::optional<uint32_t> num_kv_heads = std::nullopt, bool transpose_key = true,
    const OptionalMemoryConfig& memory_config = std::nullopt);

/// [B, heads, S, head size] to [B, S, heads * head size].
Tensor concatenate_heads(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);

}  // namespace ttnn_builtin::transformer

#pragma GCC visibility pop
