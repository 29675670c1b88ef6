#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

enum class EmbeddingsType : uint8_t { GENERIC, PADDED, BINARY };

/// Rows of a bfloat16 `weight` [V, H] for uint32 or bfloat16 `indices` [S], [B, S] or [B, 1, 1, S]. An index of V or
/// more throws. `padding_idx` tells a card which row to keep at hand, and changes no result. As on a card,
/// `dtype` applies only to a tiled result.
Tensor embedding(const Tensor& indices, const Tensor& weight, const std::optional<int>& padding_idx = std::nullopt,
                 const std::optional<Layout>& layout = std::nullopt,
                 EmbeddingsType embeddings_type = EmbeddingsType::GENERIC, const OptionalDataType& dtype = std::nullopt,
                 const OptionalMemoryConfig& memory_config = std::nullopt,
                 const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn_builtin::ops

namespace tilework {

struct EmbedTokens {
    static constexpr OpInfo kOp{.name = "embedding",
                                .doc = "The rows of a bfloat16 weight that uint32 indices name.",
                                .required = 2,
                                .positional = 2};
    Tensor input_tensor;
    Tensor weight;
    std::optional<int> padding_idx{};
    std::optional<Layout> layout{};
    EmbeddingsType embeddings_type = EmbeddingsType::GENERIC;
    OptionalDataType dtype{};
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    TILEWORK_ARGUMENTS(input_tensor, weight, padding_idx, layout, embeddings_type, dtype, memory_config, output_tensor)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
