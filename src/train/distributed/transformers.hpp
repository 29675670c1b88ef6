#pragma once

#include "tilework/train/distributed/linear.hpp"
#include "tilework/train/models/models.hpp"

// Each of these is its one-chip namesake with the linear layers split, so that a chip has whole heads and a share of
// each MLP. They are split along the parallelism context's tensor axis or, with no context, over all the chips.

#pragma GCC visibility push(default)

namespace ttml {
namespace modules::distributed {

using modules::GQAConfig;

class DistributedMultiHeadAttention : public MultiHeadAttention {
public:
    DistributedMultiHeadAttention(uint32_t embedding_dim, uint32_t num_heads, float dropout_prob);
};

class DistributedGroupedQueryAttention : public GroupedQueryAttention {
public:
    explicit DistributedGroupedQueryAttention(const GQAConfig& config);
};

class DistributedGPTMLP : public GPTMLP {
public:
    DistributedGPTMLP(uint32_t embedding_size, float dropout_prob);
};

class DistributedGPTBlock : public GPTBlock {
public:
    DistributedGPTBlock(uint32_t embedding_size, uint32_t num_heads, float dropout_prob,
                        bool use_composite_layernorm = false);
};

class DistributedLlamaMLP : public LlamaMLP {
public:
    DistributedLlamaMLP(uint32_t embedding_size, float dropout_prob, std::optional<uint32_t> intermediate_dim = {});
};

class DistributedLlamaBlock : public LlamaBlock {
public:
    DistributedLlamaBlock(uint32_t embedding_size, uint32_t num_heads, uint32_t num_groups,
                          const ops::RotaryEmbeddingParams& rope_params, float dropout_prob = 0,
                          std::optional<uint32_t> intermediate_dim = {});
};

}  // namespace modules::distributed

// The last layer is split too, unless it is tied to the embedding or the vocabulary does not divide.

namespace models::distributed::gpt2 {

using models::gpt2::PositionalEmbeddingType;
using models::gpt2::RunnerType;
using models::gpt2::TransformerConfig;
using models::gpt2::WeightTyingType;

class DistributedTransformer : public models::gpt2::Transformer {
public:
    explicit DistributedTransformer(const TransformerConfig& config);
};

inline std::shared_ptr<DistributedTransformer> create(const TransformerConfig& config) {
    return std::make_shared<DistributedTransformer>(config);
}

}  // namespace models::distributed::gpt2

namespace models::distributed::llama {

using models::llama::LlamaConfig;
using models::llama::RunnerType;

class DistributedLlama : public models::llama::Llama {
public:
    explicit DistributedLlama(const LlamaConfig& config);
};

inline std::shared_ptr<DistributedLlama> create(const LlamaConfig& config) {
    return std::make_shared<DistributedLlama>(config);
}

}  // namespace models::distributed::llama
}  // namespace ttml

namespace tilework {

/// Splits a transformer's linear layers. `heads` are of keys and values.
void split_model(modules::ModuleBase& model, uint32_t heads, models::common::transformer::WeightTyingType tying);

}  // namespace tilework

#pragma GCC visibility pop
