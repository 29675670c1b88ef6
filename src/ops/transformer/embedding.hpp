#pragma once

#include "tilework/ops/types.hpp"

namespace ttnn::TILEWORK_CURRENT {

enum class EmbeddingsType : uint8_t { GENERIC, PADDED, BINARY };

/// Rows of a bfloat16 `weight` [V, H] for uint32 or bfloat16 `indices` [S], [B, S] or [B, 1, 1, S]. An index of V or
/// more throws. `padding_idx` tells a card which row to keep at hand, and changes no result.
Tensor embedding(const Tensor& indices, const Tensor& weight, const std::optional<int>& padding_idx = std::nullopt,
                 const std::optional<Layout>& layout = std::nullopt,
                 EmbeddingsType embeddings_type = EmbeddingsType::GENERIC, const OptionalDataType& dtype = std::nullopt,
                 const OptionalMemoryConfig& memory_config = std::nullopt,
                 const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn::TILEWORK_CURRENT

namespace tilework {

/// Fills each row of `output` with the row of `weight` that an index names. All are checked before any is written.
void embed_into(const Tensor& indices, const Tensor& weight, const Tensor& output);

}  // namespace tilework
