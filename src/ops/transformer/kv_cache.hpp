#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

// Both change a tiled cache [users, heads, positions, head size] in place, and return it.
namespace ttnn_builtin::ops {

/// Writes one user's `input` [1, heads, length, head size] from position `update_idx`, a multiple of 32, on.
Tensor fill_cache(const Tensor& cache, const Tensor& input, uint32_t batch_idx, uint32_t update_idx = 0);

/// Writes one position for every user, from `input` [1, heads, rows, head size]: user u takes row `batch_offset` + u.
Tensor update_cache(const Tensor& cache, const Tensor& input, uint32_t update_idx, uint32_t batch_offset = 0,
                    const OptionalComputeConfig& compute_kernel_config = std::nullopt);

}  // namespace ttnn_builtin::ops

namespace tilework {

struct FillCache {
    static constexpr OpInfo kOp{.name = "fill_cache",
                                .doc = "Writes one user's [1, heads, length, head size] into a cache, in place.",
                                .required = 3,
                                .positional = 3};
    Tensor cache_tensor;
    Tensor input_tensor;
    uint32_t batch_idx = 0;
    uint32_t update_idx = 0;
    TILEWORK_ARGUMENTS(cache_tensor, input_tensor, batch_idx, update_idx)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct UpdateCache {
    static constexpr OpInfo kOp{
        .name = "update_cache",
        .doc = "Writes one position for every user, from [1, heads, users, head size], in place.",
        .required = 3,
        .positional = 3};
    Tensor cache;
    Tensor input;
    uint32_t update_idx = 0;
    uint32_t batch_offset = 0;
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(cache, input, update_idx, batch_offset, compute_kernel_config)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
