#pragma once

#include "tilework/ops/experimental/one_program.hpp"

// Ops that cut, join or rotate heads and caches as one model or another needs.

#pragma GCC visibility push(default)

namespace tilework {

struct BertHeads {
    static constexpr OpInfo kOp{
        .name = "concatenate_heads", .doc = "[B, 16, 384, 64] as [B, 1, 384, 1024].", .required = 2, .positional = 2};
    Tensor input_tensor;
    CoreCoord compute_with_storage_grid_size;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    TILEWORK_ARGUMENTS(input_tensor, compute_with_storage_grid_size, memory_config, output_tensor)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct JoinPairHeads {
    static constexpr OpInfo kOp{.name = "nlp_concat_heads_boltz",
                                .doc = "[heads, S, S, size] as [1, S, S, heads * size]."};
    Tensor input_tensor;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    TILEWORK_ARGUMENTS(input_tensor, memory_config, output_tensor)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct SplitPairHeads {
    static constexpr OpInfo kOp{.name = "nlp_create_qkv_heads_boltz"};
    Tensor input;
    OptionalTensor input_kv;
    uint32_t heads;
    uint32_t kv_heads;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(input, input_kv, heads, kv_heads, memory_config)

    std::tuple<Tensor, Tensor, Tensor> compose() const;
    std::tuple<Tensor, Tensor, Tensor> plan(Planner& card) const;
};

struct SplitQueryHeads {
    static constexpr OpInfo kOp{.name = "nlp_create_q_heads_split",
                                .doc = "The heads of [B, 1, S, width], each cut in two at a column.",
                                .required = 3};
    Tensor input;
    uint32_t num_heads;
    uint32_t split_head_dim;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input, num_heads, split_head_dim, memory_config)

    TwoTensors compose() const;
    TwoTensors plan(Planner& card) const;
};

struct HuggingFaceRotation {
    static constexpr OpInfo kOp{
        .name = "rotary_embedding_hf",
        .doc = "x * cos + rotate_half(x) * sin. In decode mode each user has one row of the caches.",
        .required = 3,
        .positional = 3};
    Tensor input_tensor;
    Tensor cos_cache;
    Tensor sin_cache;
    bool is_decode_mode = false;
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input_tensor, cos_cache, sin_cache, is_decode_mode, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct IndexedCacheUpdate {
    static constexpr OpInfo kOp{
        .name = "indexed_fused_update_cache",
        .doc = "Writes row i of each input to the cache's row that index i names, if it has one.",
        .required = 5,
        .positional = 5};
    Tensor cache_tensor1;
    Tensor input_tensor1;
    Tensor cache_tensor2;
    Tensor input_tensor2;
    Tensor physical_update_idxs_tensor;
    TILEWORK_ARGUMENTS(cache_tensor1, input_tensor1, cache_tensor2, input_tensor2, physical_update_idxs_tensor)

    TwoTensors results() const;
    TwoTensors plan(Planner& card) const;
    void run(const Run& run) const;
};

/// A slice of images as one matrix in shards, widened with zeros to fill them.
struct PaddedSlice {
    static constexpr OpInfo kOp{.name = "padded_slice"};
    Tensor input;
    std::vector<int64_t> start;
    std::vector<int64_t> end;
    MemoryConfig memory_config;
    OptionalTensor output;
    TILEWORK_ARGUMENTS(input, start, end, memory_config, output)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

/// The sum over one batch dimension, cut along its width.
struct SplitSum {
    static constexpr OpInfo kOp{.name = "deepseek_moe_fast_reduce_nc"};
    Tensor input;
    int32_t dim;
    uint32_t width;
    bool is_in_two;  // or else all the parts are that wide
    MemoryConfig memory_config;
    OptionalComputeConfig compute_kernel_config;
    TILEWORK_ARGUMENTS(input, dim, width, is_in_two, memory_config, compute_kernel_config)

    std::string_view name() const { return is_in_two ? "fast_reduce_nc_split" : kOp.name; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct TilizeIntoShards {
    static constexpr OpInfo kOp{
        .name = "deepseek_moe_post_combine_tilize", .doc = "Rows to tiles, in shards.", .required = 2};
    Tensor input_tensor;
    MemoryConfig output_memory_config;
    TILEWORK_ARGUMENTS(input_tensor, output_memory_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
