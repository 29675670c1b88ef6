#include "tilework/train/modules/layers.hpp"

#include <cmath>

#include "tilework/ops/creation/creation.hpp"
#include "tilework/train/autograd/graph_utils.hpp"
#include "tilework/train/init/initializers.hpp"
#include "tilework/train/ops/ops.hpp"

namespace ttml {
namespace modules {

using namespace tilework;

namespace {

autograd::TensorPtr linear_parameter(uint32_t rows, uint32_t cols, uint32_t in_features) {
    TT_FATAL(rows != 0 && cols != 0 && in_features != 0, "LinearLayer: it cannot have 0 features in or out");
    const float limit = 1 / std::sqrt(static_cast<float>(in_features));
    autograd::TensorPtr tensor = autograd::create_tensor();
    init::uniform_init(tensor, {1, 1, rows, cols}, {-limit, limit});
    return tensor;
}

autograd::TensorPtr bias_for(const autograd::TensorPtr& weight) {
    const Shape& shape = float_value("LinearLayer", weight).logical_shape();
    return linear_parameter(1, shape.from_end(2), shape.from_end(1));
}

autograd::TensorPtr normal_table(uint32_t rows, uint32_t cols) {
    autograd::TensorPtr tensor = autograd::create_tensor();
    init::normal_init(tensor, {1, 1, rows, cols}, {0, 1});
    return tensor;
}

autograd::TensorPtr constant_row(uint32_t features, float value) {
    autograd::TensorPtr tensor = autograd::create_tensor();
    init::constant_init(tensor, {1, 1, 1, features}, value);
    return tensor;
}

autograd::TensorPtr sinusoid_table(uint32_t rows, uint32_t cols) {
    std::vector<float> values;
    values.reserve(size_t{rows} * cols);
    for (uint32_t position = 0; position < rows; ++position) {
        for (uint32_t col = 0; col < cols; ++col) {
            const double angle = position * std::pow(10000.0, -1.0 * (col - col % 2) / cols);
            values.push_back(static_cast<float>(col % 2 == 0 ? std::sin(angle) : std::cos(angle)));
        }
    }
    return autograd::create_tensor(
        ttnn::from_buffer(values, {1, 1, rows, cols}, DataType::BFLOAT16, &autograd::ctx().get_device(), Layout::TILE));
}

autograd::TensorPtr with_positions(const autograd::TensorPtr& input, const autograd::TensorPtr& table) {
    const Shape& shape = float_value("positional embedding", input).logical_shape();
    const Shape& known = table->get_shape();
    TT_FATAL(shape.from_end(2) <= known[-2] && shape.from_end(1) == known[-1],
             "positional embedding: the input {} must have at most {} positions, of {} values each", shape, known[-2],
             known[-1]);
    return ops::add(input, leading_rows(table, shape.from_end(2)));
}

}  // namespace

LinearLayer::LinearLayer(uint32_t in_features, uint32_t out_features, bool has_bias)
    : LinearLayer(linear_parameter(out_features, in_features, in_features), has_bias) {}

LinearLayer::LinearLayer(const autograd::TensorPtr& weight, bool has_bias)
    : LinearLayer(weight, has_bias ? bias_for(weight) : nullptr) {}

LinearLayer::LinearLayer(const autograd::TensorPtr& weight, const autograd::TensorPtr& bias) {
    create_name("linear");
    register_tensor(weight, "weight");
    if (bias != nullptr) {
        register_tensor(bias, "bias");
    }
}

autograd::TensorPtr LinearLayer::operator()(const autograd::TensorPtr& tensor) {
    return ops::linear_op(tensor, get_weight(), parameter("bias"));
}

Embedding::Embedding(uint32_t num_embeddings, uint32_t embedding_dim)
    : Embedding(normal_table(num_embeddings, embedding_dim)) {}

Embedding::Embedding(const autograd::TensorPtr& weight) {
    create_name("embedding");
    register_tensor(weight, "weight");
}

autograd::TensorPtr Embedding::operator()(const autograd::TensorPtr& tensor) {
    return ops::embedding_op(tensor, get_weight());
}

LayerNormLayer::LayerNormLayer(uint32_t features, bool /*use_composite_op*/, bool has_bias) {
    create_name("layernorm");
    register_tensor(constant_row(features, 1), "gamma");
    if (has_bias) {
        register_tensor(constant_row(features, 0), "beta");
    }
}

autograd::TensorPtr LayerNormLayer::operator()(const autograd::TensorPtr& tensor) {
    return ops::layernorm(tensor, parameter("gamma"), parameter("beta"));
}

RMSNormLayer::RMSNormLayer(uint32_t features, float epsilon, bool /*use_composite*/) : epsilon_(epsilon) {
    create_name("rmsnorm");
    register_tensor(constant_row(features, 1), "gamma");
}

autograd::TensorPtr RMSNormLayer::operator()(const autograd::TensorPtr& tensor) {
    return ops::rmsnorm(tensor, parameter("gamma"), epsilon_);
}

DropoutLayer::DropoutLayer(float probability, bool use_per_device_seed)
    : probability_(probability), use_per_device_seed_(use_per_device_seed) {
    TT_FATAL(probability >= 0 && probability <= 1, "DropoutLayer: the probability must be from 0 to 1, but is {}",
             probability);
    create_name("dropout");
}

autograd::TensorPtr DropoutLayer::operator()(const autograd::TensorPtr& tensor) {
    return get_run_mode() == RunMode::EVAL ? tensor : ops::dropout(tensor, probability_, use_per_device_seed_);
}

PositionalEmbedding::PositionalEmbedding(const PositionalEmbeddingConfig& config)
    : table_(sinusoid_table(config.sequence_length, config.embedding_dim)) {
    create_name("positional_embedding");
    register_module(std::make_shared<DropoutLayer>(config.dropout_prob, config.use_dropout_seed_per_device), "dropout");
}

autograd::TensorPtr PositionalEmbedding::operator()(const autograd::TensorPtr& input) {
    return child("dropout")(with_positions(input, table_));
}

TrainablePositionalEmbedding::TrainablePositionalEmbedding(const PositionalEmbeddingConfig& config) {
    create_name("trainable_positional_embedding");
    register_module(std::make_shared<DropoutLayer>(config.dropout_prob, config.use_dropout_seed_per_device), "dropout");
    register_tensor(normal_table(config.sequence_length, config.embedding_dim), "weight");
}

autograd::TensorPtr TrainablePositionalEmbedding::operator()(const autograd::TensorPtr& input) {
    return child("dropout")(with_positions(input, parameter("weight")));
}

RotaryEmbedding::RotaryEmbedding(ops::RotaryEmbeddingParams rope_params) : rope_params_(std::move(rope_params)) {
    create_name("rotary_embedding");
}

MultiLayerPerceptron::MultiLayerPerceptron(const MultiLayerPerceptronParameters& params)
    : layers_(params.hidden_features.size() + 1) {
    create_name("mlp");
    for (size_t i = 0; i < layers_; ++i) {
        const uint32_t in = i == 0 ? params.input_features : params.hidden_features[i - 1];
        const uint32_t out = i + 1 == layers_ ? params.output_features : params.hidden_features[i];
        register_module(std::make_shared<LinearLayer>(in, out), fmt::format("layer_{}", i));
    }
}

autograd::TensorPtr MultiLayerPerceptron::operator()(const autograd::TensorPtr& tensor) {
    autograd::TensorPtr x = child("layer_0")(tensor);
    for (size_t i = 1; i < layers_; ++i) {
        x = child(fmt::format("layer_{}", i))(ops::relu(x));
    }
    return x;
}

}  // namespace modules
}  // namespace ttml
