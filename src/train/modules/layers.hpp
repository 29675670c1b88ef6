#pragma once

#include "tilework/train/modules/module_base.hpp"
#include "tilework/train/ops/rope.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace modules {

class LinearLayer : public ModuleBase {
public:
    LinearLayer(uint32_t in_features, uint32_t out_features, bool has_bias = true);
    explicit LinearLayer(const autograd::TensorPtr& weight, bool has_bias = true);
    LinearLayer(const autograd::TensorPtr& weight, const autograd::TensorPtr& bias);

    autograd::TensorPtr get_weight() const { return parameter("weight"); }
    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor) override;
};

class Embedding : public ModuleBase {
public:
    Embedding(uint32_t num_embeddings, uint32_t embedding_dim);
    explicit Embedding(const autograd::TensorPtr& weight);

    autograd::TensorPtr get_weight() const { return parameter("weight"); }
    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor) override;
};

class LayerNormLayer : public ModuleBase {
public:
    explicit LayerNormLayer(uint32_t features, bool use_composite_op = false, bool has_bias = true);
    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor) override;
};

class RMSNormLayer : public ModuleBase {
public:
    explicit RMSNormLayer(uint32_t features, float epsilon = 1e-5F, bool use_composite = false);
    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor) override;

private:
    float epsilon_;
};

/// Does nothing in RunMode::EVAL.
class DropoutLayer : public ModuleBase {
public:
    explicit DropoutLayer(float probability, bool use_per_device_seed = true);
    void set_per_device_seed(bool use_per_device_seed) { use_per_device_seed_ = use_per_device_seed; }
    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor) override;

private:
    float probability_;
    bool use_per_device_seed_;
};

/// An input may be shorter than `sequence_length`.
struct PositionalEmbeddingConfig {
    uint32_t embedding_dim = 0;
    uint32_t sequence_length = 1024;
    float dropout_prob = 0;
    bool use_dropout_seed_per_device = true;
};

/// Adds fixed sines and cosines.
class PositionalEmbedding : public ModuleBase {
public:
    explicit PositionalEmbedding(const PositionalEmbeddingConfig& config);
    autograd::TensorPtr operator()(const autograd::TensorPtr& input) override;

private:
    autograd::TensorPtr table_;
};

class TrainablePositionalEmbedding : public ModuleBase {
public:
    explicit TrainablePositionalEmbedding(const PositionalEmbeddingConfig& config);
    autograd::TensorPtr operator()(const autograd::TensorPtr& input) override;
};

class RotaryEmbedding : public ModuleBase {
public:
    explicit RotaryEmbedding(ops::RotaryEmbeddingParams rope_params);
    autograd::TensorPtr operator()(const autograd::TensorPtr& input) override { return (*this)(input, 0U); }
    autograd::TensorPtr operator()(const autograd::TensorPtr& input, uint32_t token_position) {
        return ops::rope(input, rope_params_, token_position);
    }

private:
    ops::RotaryEmbeddingParams rope_params_;
};

struct MultiLayerPerceptronParameters {
    uint32_t input_features = 0;
    std::vector<uint32_t> hidden_features{};
    uint32_t output_features = 0;
};

/// Linear layers with ReLU between them.
class MultiLayerPerceptron : public ModuleBase {
public:
    explicit MultiLayerPerceptron(const MultiLayerPerceptronParameters& params);
    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor) override;

private:
    size_t layers_;
};

}  // namespace modules
}  // namespace ttml

#pragma GCC visibility pop
