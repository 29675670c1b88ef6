#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

// x * cos + rotated(x) * sin, where row r of the caches serves row r of the input.
namespace ttnn_builtin::experimental {

/// Rotates (a, b), the halves of a row, to (-b, a). With `token_index`, that row of the caches serves every row.
/// As on a card, the result has the input's padded shape.
Tensor rotary_embedding(const Tensor& input, const Tensor& cos_cache, const Tensor& sin_cache,
                        std::optional<uint32_t> token_index = std::nullopt,
                        const OptionalMemoryConfig& memory_config = std::nullopt,
                        const OptionalComputeConfig& compute_kernel_config = std::nullopt);

/// Rotates by multiplying each 32 columns by the tile `trans_mat`. In decode mode the input is
/// [1, users, heads, head size], and the caches have one row for each user.
Tensor rotary_embedding_llama(const Tensor& input, const Tensor& cos_cache, const Tensor& sin_cache,
                              const Tensor& trans_mat, bool is_decode_mode = false,
                              const OptionalMemoryConfig& memory_config = std::nullopt,
                              const OptionalComputeConfig& compute_kernel_config = std::nullopt);

}  // namespace ttnn_builtin::experimental

namespace tilework {

struct HalvesRotation {
    static constexpr OpInfo kOp{.name = "rotary_embedding",
                                .doc = "x * cos + rotate_half(x) * sin, in the input's padded shape.",
                                .required = 3,
                                .positional = 4};
    Tensor input_tensor;
    Tensor cos_cache;
    Tensor sin_cache;
    std::optional<uint32_t> token_index{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input_tensor, cos_cache, sin_cache, token_index, memory_config, compute_kernel_config)

    CardMath math() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct LlamaRotation {
    static constexpr OpInfo kOp{.name = "rotary_embedding_llama",
                                .doc = "x * cos + (x @ trans_mat, a tile at a time) * sin.",
                                .required = 4,
                                .positional = 4};
    Tensor input_tensor;
    Tensor cos_cache;
    Tensor sin_cache;
    Tensor trans_mat;
    bool is_decode_mode = false;
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input_tensor, cos_cache, sin_cache, trans_mat, is_decode_mode, memory_config,
                       compute_kernel_config)

    CardMath math() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
