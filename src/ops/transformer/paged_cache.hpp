#pragma once

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

// These change a cache in place, and return it. With a page table [users, blocks], the cache is
// [blocks, heads, block size, head size]; with `cache_position_modulo`, a user's blocks are a ring of that many
// positions.
namespace ttnn_builtin::experimental {

/// Writes each user's own position from a sharded `input` [1, users, heads, head size]. Position -1 skips the user.
Tensor paged_update_cache(const Tensor& cache, const Tensor& input, const std::vector<uint32_t>& update_idxs,
                          const OptionalTensor& update_idxs_tensor = std::nullopt,
                          std::optional<bool> share_cache = std::nullopt,
                          const OptionalTensor& page_table = std::nullopt, uint32_t batch_offset = 0,
                          const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                          std::optional<uint32_t> cache_position_modulo = std::nullopt);

/// Writes `input` [prompts, heads, length, head size] from position 0 on. Blocks that the table gives as -1 are
/// skipped.
Tensor paged_fill_cache(const Tensor& cache, const Tensor& input, const Tensor& page_table,
                        const OptionalTensor& batch_idx_tensor = std::nullopt, uint32_t batch_idx = 0,
                        const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                        std::optional<uint32_t> cache_position_modulo = std::nullopt,
                        const OptionalTensor& valid_seq_len_tensor = std::nullopt);

}  // namespace ttnn_builtin::experimental

#pragma GCC visibility pop
