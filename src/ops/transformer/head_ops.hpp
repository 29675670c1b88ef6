#pragma once

#include "tilework/ops/transformer/operands.hpp"

// The copies between heads side by side in one matrix, and a matrix for each head. Each serves an op of
// `ttnn.transformer`, whose one matrix is [B, S, width], and one of `ttnn.experimental`, where it is [B, 1, S, width].

#pragma GCC visibility push(default)

namespace tilework {

struct SplitHeads {
    static constexpr OpInfo kOp{.name = "nlp_create_qkv_heads"};
    bool is_experimental;
    Tensor input;
    OptionalTensor input_kv;
    uint32_t heads;
    uint32_t kv_heads;
    bool transposes_key;
    OptionalMemoryConfig memory;
    bool is_tied = false;
    std::array<OptionalTensor, 3> outputs{};
    TILEWORK_ARGUMENTS(is_experimental, input, input_kv, heads, kv_heads, transposes_key, memory, is_tied, outputs)

    std::string_view name() const { return is_experimental ? kOp.name : "split_query_key_value_and_split_heads"; }
    QueryKeyValueTensors results() const;
    QueryKeyValueTensors plan(Planner& card) const;
    void run(const Run& run) const;

    uint32_t kv_sections() const { return is_tied ? 1 : 2; }
    uint32_t head_size() const;
    /// Where a card puts a result.
    MemoryConfig memory_for(const Shape& result) const;
};

struct JoinHeads {
    static constexpr OpInfo kOp{.name = "nlp_concat_heads"};
    bool is_experimental;
    Tensor input;
    OptionalMemoryConfig memory;
    TILEWORK_ARGUMENTS(is_experimental, input, memory)

    std::string_view name() const { return is_experimental ? kOp.name : "concatenate_heads"; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;

    MemoryConfig result_memory() const;
};

/// An op's `output_tensors`: none, or three.
std::array<OptionalTensor, 3> supplied_heads(std::string_view op,
                                             const std::optional<std::vector<OptionalTensor>>& outputs);

}  // namespace tilework

#pragma GCC visibility pop
