#include "tilework/train/modules/blocks.hpp"

#include "tilework/base/math.hpp"
#include "tilework/train/distributed/ring_attention.hpp"
#include "tilework/train/ops/ops.hpp"

// Attention counts its heads from the widths that reach it, so linear layers that are split over chips can override
// the plain ones.

namespace ttml {
namespace modules {

using namespace tilework;

namespace {

uint32_t head_size_for(uint32_t embedding_dim, uint32_t num_heads) {
    TT_FATAL(embedding_dim != 0 && num_heads != 0 && embedding_dim % num_heads == 0,
             "attention: an embedding of {} does not divide into {} heads", embedding_dim, num_heads);
    return embedding_dim / num_heads;
}

}  // namespace

MultiHeadAttention::MultiHeadAttention(uint32_t embedding_dim, uint32_t num_heads, float dropout_prob)
    : head_dim_(head_size_for(embedding_dim, num_heads)) {
    create_name("multi_head_attention");
    register_module(std::make_shared<LinearLayer>(embedding_dim, 3 * embedding_dim), "qkv_linear");
    register_module(std::make_shared<LinearLayer>(embedding_dim, embedding_dim), "out_linear");
    register_module(std::make_shared<DropoutLayer>(dropout_prob), "dropout");
}

autograd::TensorPtr MultiHeadAttention::operator()(const autograd::TensorPtr& x, const autograd::TensorPtr& mask) {
    const autograd::TensorPtr qkv = child("qkv_linear")(x);
    const auto [query, key, value] = ops::heads_creation(qkv, qkv->get_shape()[-1] / 3 / head_dim_);
    return child("dropout")(
        child("out_linear")(ops::heads_fusion(ops::scaled_dot_product_attention(query, key, value, mask))));
}

GroupedQueryAttention::GroupedQueryAttention(const GQAConfig& config)
    : head_dim_(head_size_for(config.embedding_dim, config.num_heads)) {
    TT_FATAL(config.num_groups != 0 && config.num_heads % config.num_groups == 0,
             "attention: {} heads do not divide into {} groups", config.num_heads, config.num_groups);
    const uint32_t width = config.embedding_dim;
    create_name("grouped_query_attention");
    register_module(std::make_shared<LinearLayer>(width, width, config.bias_linears), "q_linear");
    register_module(std::make_shared<LinearLayer>(width, 2 * config.num_groups * head_dim_, config.bias_linears),
                    "kv_linear");
    register_module(std::make_shared<LinearLayer>(width, width, config.bias_linears), "out_linear");
    register_module(std::make_shared<DropoutLayer>(config.dropout_prob), "dropout");
    register_module(std::make_shared<RotaryEmbedding>(config.rope_params), "embedding");
}

autograd::TensorPtr GroupedQueryAttention::operator()(const autograd::TensorPtr& x, const autograd::TensorPtr& mask,
                                                      const KvCachePtr& kv_cache, uint32_t layer_idx,
                                                      uint32_t new_tokens) {
    const autograd::TensorPtr qs = child("q_linear")(x);
    const autograd::TensorPtr kvs = child("kv_linear")(x);
    auto [query, key, value] =
        ops::grouped_heads_creation(qs, kvs, qs->get_shape()[-1] / head_dim_, kvs->get_shape()[-1] / 2 / head_dim_);
    if (kv_cache == nullptr) {
        query = child("embedding")(query);
        key = child("embedding")(key);
    } else {
        TT_FATAL(mask != nullptr, "attention: with a cache it needs a mask, whose width says how many keys there are");
        auto& rotate = child_of<RotaryEmbedding>("embedding");
        query = rotate(query, kv_cache->get_cache_position());
        kv_cache->update(layer_idx, rotate(key, kv_cache->get_cache_position())->get_value(), value->get_value(),
                         new_tokens);
        key = leading_rows(autograd::create_tensor(kv_cache->get_k_cache(layer_idx)), mask->get_shape()[-1]);
        value = leading_rows(autograd::create_tensor(kv_cache->get_v_cache(layer_idx)), mask->get_shape()[-1]);
    }
    return child("dropout")(
        child("out_linear")(ops::heads_fusion(ops::distributed::ring_attention_sdpa(query, key, value, mask))));
}

GPTMLP::GPTMLP(uint32_t embedding_size, float dropout_prob) {
    create_name("gpt_mlp");
    register_module(std::make_shared<LinearLayer>(embedding_size, 4 * embedding_size), "fc1");
    register_module(std::make_shared<LinearLayer>(4 * embedding_size, embedding_size), "fc2");
    register_module(std::make_shared<DropoutLayer>(dropout_prob), "dropout");
}

autograd::TensorPtr GPTMLP::operator()(const autograd::TensorPtr& input) {
    return child("dropout")(child("fc2")(ops::gelu(child("fc1")(input))));
}

GPTBlock::GPTBlock(uint32_t embedding_size, uint32_t num_heads, float dropout_prob, bool use_composite_layernorm) {
    create_name("gpt_block");
    register_module(std::make_shared<GPTMLP>(embedding_size, dropout_prob), "mlp");
    register_module(std::make_shared<LayerNormLayer>(embedding_size, use_composite_layernorm), "ln1");
    register_module(std::make_shared<LayerNormLayer>(embedding_size, use_composite_layernorm), "ln2");
    register_module(std::make_shared<MultiHeadAttention>(embedding_size, num_heads, dropout_prob), "attention");
}

autograd::TensorPtr GPTBlock::operator()(const autograd::TensorPtr& input, const autograd::TensorPtr& mask) {
    const autograd::TensorPtr x = ops::add(child("attention")(child("ln1")(input), mask), input);
    return ops::add(child("mlp")(child("ln2")(x)), x);
}

LlamaMLP::LlamaMLP(uint32_t embedding_size, std::optional<uint32_t> intermediate_dim, float dropout_prob) {
    const uint32_t inner = intermediate_dim.value_or(round_up(8 * embedding_size / 3, 256U));
    create_name("llama_mlp");
    register_module(std::make_shared<LinearLayer>(embedding_size, inner, false), "w1");
    register_module(std::make_shared<LinearLayer>(embedding_size, inner, false), "w3");
    register_module(std::make_shared<LinearLayer>(inner, embedding_size, false), "w2");
    register_module(std::make_shared<DropoutLayer>(dropout_prob), "dropout");
}

autograd::TensorPtr LlamaMLP::operator()(const autograd::TensorPtr& input) {
    const autograd::TensorPtr gate = ops::silu(child("w1")(input));
    return child("dropout")(child("w2")(ops::mul(gate, child("w3")(input))));
}

LlamaBlock::LlamaBlock(uint32_t embedding_size, uint32_t num_heads, uint32_t num_groups,
                       const ops::RotaryEmbeddingParams& rope_params, float dropout_prob,
                       std::optional<uint32_t> intermediate_dim) {
    create_name("llama_block");
    register_module(std::make_shared<LlamaMLP>(embedding_size, intermediate_dim, dropout_prob), "mlp");
    register_module(std::make_shared<RMSNormLayer>(embedding_size), "attention_norm");
    register_module(std::make_shared<RMSNormLayer>(embedding_size), "mlp_norm");
    register_module(std::make_shared<GroupedQueryAttention>(
                        GQAConfig{embedding_size, num_heads, num_groups, dropout_prob, rope_params}),
                    "attention");
}

autograd::TensorPtr LlamaBlock::operator()(const autograd::TensorPtr& input, const autograd::TensorPtr& mask,
                                           const KvCachePtr& kv_cache, uint32_t layer_idx, uint32_t new_tokens) {
    const autograd::TensorPtr normal = child("attention_norm")(input);
    const autograd::TensorPtr x = ops::add(kv_cache == nullptr ? child("attention")(normal, mask)
                                                               : child_of<GroupedQueryAttention>("attention")(
                                                                     normal, mask, kv_cache, layer_idx, new_tokens),
                                           input);
    return ops::add(child("mlp")(child("mlp_norm")(x)), x);
}

}  // namespace modules
}  // namespace ttml
