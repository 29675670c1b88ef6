#pragma once

#include "tilework/train/modules/kv_cache.hpp"
#include "tilework/train/modules/layers.hpp"

// The parts of transformers. With a null mask, attention is causal.

#pragma GCC visibility push(default)

namespace ttml {
namespace modules {

class MultiHeadAttention : public ModuleBase {
public:
    MultiHeadAttention(uint32_t embedding_dim, uint32_t num_heads, float dropout_prob);
    using ModuleBase::operator();
    autograd::TensorPtr operator()(const autograd::TensorPtr& x, const autograd::TensorPtr& mask) override;

private:
    uint32_t head_dim_;
};

struct GQAConfig {
    uint32_t embedding_dim = 0;
    uint32_t num_heads = 0;
    uint32_t num_groups = 0;
    float dropout_prob = 0;
    std::reference_wrapper<const ops::RotaryEmbeddingParams> rope_params;
    bool bias_linears = false;
};

enum class InferenceMode : uint8_t { PREFILL, DECODE };
using KvCachePtr = std::shared_ptr<models::common::transformer::KvCache>;

class GroupedQueryAttention : public ModuleBase {
public:
    explicit GroupedQueryAttention(const GQAConfig& config);
    using ModuleBase::operator();
    autograd::TensorPtr operator()(const autograd::TensorPtr& x, const autograd::TensorPtr& mask) override {
        return (*this)(x, mask, nullptr, 0, 0);
    }
    /// With a cache, the first `new_tokens` rows join it, and the keys are as many of its rows as the mask is wide.
    autograd::TensorPtr operator()(const autograd::TensorPtr& x, const autograd::TensorPtr& mask,
                                   const KvCachePtr& kv_cache, uint32_t layer_idx, uint32_t new_tokens);

private:
    uint32_t head_dim_;
};

class GPTMLP : public ModuleBase {
public:
    GPTMLP(uint32_t embedding_size, float dropout_prob);
    autograd::TensorPtr operator()(const autograd::TensorPtr& input) override;
};

class GPTBlock : public ModuleBase {
public:
    GPTBlock(uint32_t embedding_size, uint32_t num_heads, float dropout_prob, bool use_composite_layernorm = false);
    using ModuleBase::operator();
    autograd::TensorPtr operator()(const autograd::TensorPtr& input, const autograd::TensorPtr& mask) override;
};

class LlamaMLP : public ModuleBase {
public:
    /// By default it is 8/3 as wide inside, rounded up to a multiple of 256.
    LlamaMLP(uint32_t embedding_size, std::optional<uint32_t> intermediate_dim, float dropout_prob = 0);
    autograd::TensorPtr operator()(const autograd::TensorPtr& input) override;
};

class LlamaBlock : public ModuleBase {
public:
    LlamaBlock(uint32_t embedding_size, uint32_t num_heads, uint32_t num_groups,
               const ops::RotaryEmbeddingParams& rope_params, float dropout_prob = 0,
               std::optional<uint32_t> intermediate_dim = std::nullopt);
    using ModuleBase::operator();
    autograd::TensorPtr operator()(const autograd::TensorPtr& input, const autograd::TensorPtr& mask) override {
        return (*this)(input, mask, nullptr, 0, 0);
    }
    autograd::TensorPtr operator()(const autograd::TensorPtr& input, const autograd::TensorPtr& mask,
                                   const KvCachePtr& kv_cache, uint32_t layer_idx, uint32_t new_tokens);
};

}  // namespace modules
}  // namespace ttml

#pragma GCC visibility pop
