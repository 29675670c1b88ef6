#pragma once

#include <filesystem>

#include "tilework/train/modules/blocks.hpp"
#include "tilework/train/ops/optional.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace models {

namespace common::transformer {

/// MemoryEfficient keeps only each block's input, and runs the block again for its gradients.
enum class RunnerType : uint8_t { MemoryEfficient, Default };
enum class WeightTyingType : uint8_t { Disabled, Enabled };

using Forward = std::function<autograd::TensorPtr(const autograd::TensorPtr& input, const autograd::TensorPtr& mask)>;

/// Runs `forward` unrecorded now, and again with the same random numbers when its gradient arrives.
autograd::TensorPtr memory_efficient_runner(const Forward& forward, const autograd::TensorPtr& input,
                                            const autograd::TensorPtr& mask);

/// Makes each parameter called "weight" normal with a deviation of 0.02, and each called "bias" zero.
void initialize_weights_gpt2(modules::ModuleBase& model);

}  // namespace common::transformer

/// From token ids [B, 1, 1, S] to logits [B, 1, S, vocabulary]. With no mask, attention is causal.
class BaseTransformer : public modules::ModuleBase {
public:
    using ModuleBase::operator();
    autograd::TensorPtr operator()(const autograd::TensorPtr& tokens) override {
        return (*this)(tokens, autograd::TensorPtr());
    }
    /// Hugging Face's weights, from a file or a folder of them.
    virtual void load_from_safetensors(const std::filesystem::path& model_path);

protected:
    /// Runs the children called `prefix` and a number, in order from `first`.
    autograd::TensorPtr run_blocks(const std::string& prefix, common::transformer::RunnerType runner,
                                   autograd::TensorPtr x, const autograd::TensorPtr& mask, size_t first = 0) const;
};

namespace gpt2 {

using common::transformer::RunnerType;
using common::transformer::WeightTyingType;

enum class PositionalEmbeddingType : uint8_t { Trainable, Fixed };

struct TransformerConfig {
    struct Experimental {
        bool use_composite_layernorm = false;
    };

    uint32_t num_heads = 6;
    uint32_t embedding_dim = 384;
    float dropout_prob = 0.2F;
    uint32_t num_blocks = 6;
    uint32_t vocab_size = 256;
    uint32_t max_sequence_length = 256;
    RunnerType runner_type = RunnerType::Default;
    WeightTyingType weight_tying = WeightTyingType::Disabled;
    PositionalEmbeddingType positional_embedding_type = PositionalEmbeddingType::Trainable;
    Experimental experimental{};
};

class Transformer : public BaseTransformer {
public:
    explicit Transformer(const TransformerConfig& config);
    using BaseTransformer::operator();
    autograd::TensorPtr operator()(const autograd::TensorPtr& tokens, const autograd::TensorPtr& mask) override;
    void load_from_safetensors(const std::filesystem::path& model_path) override;

private:
    RunnerType runner_;
};

inline std::shared_ptr<Transformer> create(const TransformerConfig& config) {
    return std::make_shared<Transformer>(config);
}

}  // namespace gpt2

namespace llama {

using common::transformer::RunnerType;
using common::transformer::WeightTyingType;

struct LlamaConfig {
    uint32_t num_heads = 6;
    uint32_t num_groups = 3;
    uint32_t embedding_dim = 384;
    std::optional<uint32_t> intermediate_dim{};
    float dropout_prob = 0;
    float theta = 10000;
    uint32_t num_blocks = 6;
    uint32_t vocab_size = 256;
    uint32_t max_sequence_length = 256;
    RunnerType runner_type = RunnerType::Default;
    WeightTyingType weight_tying = WeightTyingType::Enabled;
    // The rotary embedding is scaled if neither the factor nor the original length is 0.
    float scaling_factor = 0;
    float high_freq_factor = 4;
    float low_freq_factor = 1;
    uint32_t original_context_length = 0;
};

ops::RotaryEmbeddingParams rope_params_of(const LlamaConfig& config);

class Llama : public BaseTransformer {
public:
    explicit Llama(const LlamaConfig& config);
    using BaseTransformer::operator();
    autograd::TensorPtr operator()(const autograd::TensorPtr& tokens, const autograd::TensorPtr& mask) override;
    /// For inference: the first `new_tokens` follow those in the cache, and join them.
    autograd::TensorPtr operator()(const autograd::TensorPtr& tokens, const autograd::OptionalTensorPtr& mask,
                                   const modules::KvCachePtr& kv_cache, uint32_t new_tokens);
    void load_from_safetensors(const std::filesystem::path& model_path) override;
    uint32_t get_original_vocab_size() const { return vocab_size_; }

private:
    RunnerType runner_;
    uint32_t vocab_size_;
    uint32_t head_dim_ = 0;
};

inline std::shared_ptr<Llama> create(const LlamaConfig& config) { return std::make_shared<Llama>(config); }

}  // namespace llama

namespace mlp {
inline std::shared_ptr<modules::MultiLayerPerceptron> create(const modules::MultiLayerPerceptronParameters& config) {
    return std::make_shared<modules::MultiLayerPerceptron>(config);
}
}  // namespace mlp

namespace linear_regression {
inline std::shared_ptr<modules::LinearLayer> create(uint32_t in_features, uint32_t out_features) {
    return std::make_shared<modules::LinearLayer>(in_features, out_features);
}
}  // namespace linear_regression

}  // namespace models
}  // namespace ttml

#pragma GCC visibility pop
