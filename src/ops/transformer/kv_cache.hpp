#pragma once

#include "tilework/ops/types.hpp"

// Both change a tiled cache [users, heads, positions, head size] in place, and return it.
namespace ttnn::TILEWORK_CURRENT {

/// Writes one user's `input` [1, heads, length, head size] from position `update_idx`, a multiple of 32, on.
Tensor fill_cache(const Tensor& cache, const Tensor& input, uint32_t batch_idx, uint32_t update_idx = 0);

/// Writes one position for every user, from `input` [1, heads, rows, head size]: user u takes row `batch_offset` + u.
Tensor update_cache(const Tensor& cache, const Tensor& input, uint32_t update_idx, uint32_t batch_offset = 0,
                    const OptionalComputeConfig& compute_kernel_config = std::nullopt);

}  // namespace ttnn::TILEWORK_CURRENT
