#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework {

struct FusedRotation {
    static constexpr OpInfo kOp{.name = "rotary_embedding_llama_fused_qk",
                                .doc =
                                    "`rotary_embedding_llama` in decode mode, of queries and keys on different cores. "
                                    "Each user takes the angles on its core.",
                                .required = 5,
                                .positional = 5};
    Tensor q_input_tensor;
    Tensor k_input_tensor;
    Tensor cos_cache;
    Tensor sin_cache;
    Tensor trans_mat;
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(q_input_tensor, k_input_tensor, cos_cache, sin_cache, trans_mat, compute_kernel_config)

    std::tuple<Tensor, Tensor> compose() const;
    std::tuple<Tensor, Tensor> plan(Planner& card) const;
};

struct FusedCacheUpdate {
    static constexpr OpInfo kOp{.name = "paged_fused_update_cache",
                                .doc = "`paged_update_cache` of two caches, from inputs on different cores.",
                                .required = 4,
                                .positional = 4};
    Tensor cache_tensor1;
    Tensor input_tensor1;
    Tensor cache_tensor2;
    Tensor input_tensor2;
    std::vector<uint32_t> update_idxs{};
    OptionalTensor update_idxs_tensor{};
    std::optional<bool> share_cache{};
    OptionalTensor page_table{};
    uint32_t batch_offset = 0;
    OptionalComputeConfig compute_kernel_config{};
    std::nullptr_t mesh_coords{};
    TILEWORK_ARGUMENTS(cache_tensor1, input_tensor1, cache_tensor2, input_tensor2, update_idxs, update_idxs_tensor,
                       share_cache, page_table, batch_offset, compute_kernel_config, mesh_coords)

    std::tuple<Tensor, Tensor> compose() const;
    std::tuple<Tensor, Tensor> plan(Planner& card) const;
};

/// Splits [B, 1, S, width] into heads, as the op of one model does.
struct ModelHeads {
    enum class Of : uint8_t { Bert, Fused, Separate, Falcon, Vit, Segformer };

    static constexpr OpInfo kOp{.name = "create_qkv_heads"};
    Of model;
    Tensor input;
    uint32_t heads;
    uint32_t kv_heads;
    bool transposes_key = false;
    OptionalMemoryConfig memory_config{};
    std::array<OptionalTensor, 3> outputs{};
    OptionalTensor input_kv{};
    TILEWORK_ARGUMENTS(model, input, heads, kv_heads, transposes_key, memory_config, outputs, input_kv)

    std::string_view name() const;
    uint32_t head_size() const;
    std::tuple<Tensor, Tensor, Tensor> results() const;
    std::tuple<Tensor, Tensor, Tensor> plan(Planner& card) const;
    void run(const Run& run) const;
};

/// Each user's query heads, [1, heads, users, K], times that user's matrices, [users, groups, K, N].
struct UsersProducts {
    static constexpr OpInfo kOp{.name = "attn_matmul"};
    std::string_view called;
    Tensor a;
    Tensor b;
    CoreCoord grid;
    OptionalMemoryConfig memory_config;
    OptionalDataType dtype;
    OptionalComputeConfig compute_kernel_config;
    OptionalTensor output;
    std::optional<uint32_t> num_tokens{};
    bool transposes = false;
    TILEWORK_ARGUMENTS(called, a, b, grid, memory_config, dtype, compute_kernel_config, output, num_tokens, transposes)

    std::string_view name() const { return called; }
    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
