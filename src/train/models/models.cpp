#include "tilework/train/models/models.hpp"

#include "tilework/base/math.hpp"
#include "tilework/train/autograd/graph_utils.hpp"
#include "tilework/train/init/initializers.hpp"
#include "tilework/train/serialization/pretrained.hpp"

namespace ttml {
namespace models {

using namespace tilework;

namespace {

using common::transformer::WeightTyingType;

/// Registers the layers from ids to vectors, and from vectors to logits.
void add_vocabulary(modules::ModuleBase& model, uint32_t vocab_size, uint32_t embedding_dim, WeightTyingType tying) {
    const auto head = std::make_shared<modules::LinearLayer>(embedding_dim, vocab_size, false);
    model.register_module(head, "fc");
    model.register_module(tying == WeightTyingType::Enabled
                              ? std::make_shared<modules::Embedding>(head->get_weight())
                              : std::make_shared<modules::Embedding>(round_up(vocab_size, kTileSide), embedding_dim),
                          "tok_emb");
}

}  // namespace

namespace common::transformer {

autograd::TensorPtr memory_efficient_runner(const Forward& forward, const autograd::TensorPtr& input,
                                            const autograd::TensorPtr& mask) {
    autograd::AutoContext& context = autograd::ctx();
    if (context.get_gradient_mode() == autograd::GradMode::DISABLED) {
        return forward(input, mask);
    }
    const std::mt19937 generator = context.get_generator();
    autograd::TensorPtr output;
    {
        const autograd::WithoutGradients unrecorded;
        output = autograd::create_tensor(forward(input, mask)->get_value(autograd::PreferredPrecision::FULL));
    }
    const auto backward = [=, &context] {
        if (!output->is_grad_initialized()) {
            return;
        }
        const autograd::TensorPtr leaf =
            autograd::create_tensor(input->get_value(autograd::PreferredPrecision::FULL), wants_grad(input));
        const std::mt19937 latest = std::exchange(context.get_generator(), generator);
        context.set_gradient_mode(autograd::GradMode::ENABLED);
        const autograd::TensorPtr again = forward(leaf, mask);
        context.set_gradient_mode(autograd::GradMode::DISABLED);
        context.set_generator(latest);
        again->add_grad(output->get_grad());
        if (again->get_node()) {
            again->backward();
        }
        if (leaf->is_grad_initialized()) {
            input->add_grad(leaf->get_grad());
        }
    };
    output->set_node(autograd::add_backward_node_always(backward, output, input));
    return output;
}

void initialize_weights_gpt2(modules::ModuleBase& model) {
    for (const auto& [name, tensor] : model.parameters()) {
        const Shape shape = tensor->get_shape();
        if (name.ends_with("/weight")) {
            init::normal_init(tensor, shape, {0, 0.02F});
        } else if (name.ends_with("/bias")) {
            init::constant_init(tensor, shape, 0);
        }
    }
}

}  // namespace common::transformer

void BaseTransformer::load_from_safetensors(const std::filesystem::path& /*model_path*/) {
    TT_THROW("load_from_safetensors: the model '{}' does not define it", get_name());
}

autograd::TensorPtr BaseTransformer::run_blocks(const std::string& prefix, common::transformer::RunnerType runner,
                                                autograd::TensorPtr x, const autograd::TensorPtr& mask,
                                                size_t first) const {
    for (size_t i = first; named_modules().contains(prefix + std::to_string(i)); ++i) {
        const auto forward = [block = named_modules().at(prefix + std::to_string(i))](
                                 const autograd::TensorPtr& input, const autograd::TensorPtr& visible) {
            return (*block)(input, visible);
        };
        x = runner == common::transformer::RunnerType::MemoryEfficient
                ? common::transformer::memory_efficient_runner(forward, x, mask)
                : forward(x, mask);
    }
    return x;
}

namespace gpt2 {

Transformer::Transformer(const TransformerConfig& config) : runner_(config.runner_type) {
    create_name("transformer");
    add_vocabulary(*this, config.vocab_size, config.embedding_dim, config.weight_tying);
    const modules::PositionalEmbeddingConfig positions{config.embedding_dim, config.max_sequence_length,
                                                       config.dropout_prob, false};
    if (config.positional_embedding_type == PositionalEmbeddingType::Trainable) {
        register_module(std::make_shared<modules::TrainablePositionalEmbedding>(positions), "pos_emb");
    } else {
        register_module(std::make_shared<modules::PositionalEmbedding>(positions), "pos_emb");
    }
    for (uint32_t i = 0; i < config.num_blocks; ++i) {
        register_module(
            std::make_shared<modules::GPTBlock>(config.embedding_dim, config.num_heads, config.dropout_prob),
            fmt::format("gpt_block_{}", i));
    }
    register_module(std::make_shared<modules::LayerNormLayer>(config.embedding_dim), "ln_fc");
    common::transformer::initialize_weights_gpt2(*this);
}

autograd::TensorPtr Transformer::operator()(const autograd::TensorPtr& tokens, const autograd::TensorPtr& mask) {
    return child("fc")(
        child("ln_fc")(run_blocks("gpt_block_", runner_, child("pos_emb")(child("tok_emb")(tokens)), mask)));
}

void Transformer::load_from_safetensors(const std::filesystem::path& model_path) {
    load_gpt2_weights(parameters(), model_path);
}

}  // namespace gpt2

namespace llama {

ops::RotaryEmbeddingParams rope_params_of(const LlamaConfig& config) {
    TT_FATAL(config.num_heads != 0 && config.embedding_dim % config.num_heads == 0,
             "Llama: an embedding of {} does not divide into {} heads", config.embedding_dim, config.num_heads);
    ops::RopeScalingParams scaling;
    if (config.scaling_factor != 0 && config.original_context_length != 0) {
        scaling = {config.original_context_length, config.scaling_factor, config.high_freq_factor,
                   config.low_freq_factor};
    }
    return ops::build_rope_params(config.max_sequence_length, config.embedding_dim / config.num_heads, config.theta,
                                  scaling);
}

Llama::Llama(const LlamaConfig& config) : runner_(config.runner_type), vocab_size_(config.vocab_size) {
    create_name("llama");
    add_vocabulary(*this, config.vocab_size, config.embedding_dim, config.weight_tying);
    const ops::RotaryEmbeddingParams rope = rope_params_of(config);
    head_dim_ = rope.head_dim;
    for (uint32_t i = 0; i < config.num_blocks; ++i) {
        register_module(std::make_shared<modules::LlamaBlock>(config.embedding_dim, config.num_heads, config.num_groups,
                                                              rope, config.dropout_prob, config.intermediate_dim),
                        fmt::format("llama_block_{}", i));
    }
    register_module(std::make_shared<modules::RMSNormLayer>(config.embedding_dim), "ln_fc");
    common::transformer::initialize_weights_gpt2(*this);
}

autograd::TensorPtr Llama::operator()(const autograd::TensorPtr& tokens, const autograd::TensorPtr& mask) {
    return child("fc")(child("ln_fc")(run_blocks("llama_block_", runner_, child("tok_emb")(tokens), mask)));
}

autograd::TensorPtr Llama::operator()(const autograd::TensorPtr& tokens, const autograd::OptionalTensorPtr& mask,
                                      const modules::KvCachePtr& kv_cache, uint32_t new_tokens) {
    if (kv_cache == nullptr) {
        return (*this)(tokens, autograd::TensorPtr(mask));
    }
    autograd::TensorPtr x = child("tok_emb")(tokens);
    uint32_t layer = 0;
    for (; named_modules().contains(fmt::format("llama_block_{}", layer)); ++layer) {
        x = child_of<modules::LlamaBlock>(fmt::format("llama_block_{}", layer))(x, mask, kv_cache, layer, new_tokens);
    }
    TT_FATAL(layer == kv_cache->num_layers(), "Llama: it has {} blocks, but the cache has {} layers", layer,
             kv_cache->num_layers());
    return child("fc")(child("ln_fc")(x));
}

void Llama::load_from_safetensors(const std::filesystem::path& model_path) {
    load_llama_weights(parameters(), model_path, head_dim_);
}

}  // namespace llama

}  // namespace models
}  // namespace ttml
