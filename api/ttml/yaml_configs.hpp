#pragma once

// Models, optimizers and data from tt-train's YAML files. Only programs that call these need yaml-cpp.

#include <yaml-cpp/yaml.h>

#include "tilework/train/datasets/datasets.hpp"
#include "tilework/train/distributed/pipeline.hpp"
#include "tilework/train/optimizers/adamw.hpp"
#include "tilework/train/optimizers/remote.hpp"
#include "tilework/train/optimizers/sgd.hpp"

namespace tilework {

/// Unlike `as<T>(fallback)`, it does not take a mistyped value for a missing one.
template <class T>
void read_setting(const YAML::Node& config, const char* key, T& setting, bool is_required = false) {
    const bool is_given = config.IsDefined() && config.IsMap() && config[key] && !config[key].IsNull();
    if (is_required && !is_given) {
        throw YAML::Exception(YAML::Mark::null_mark(), fmt::format("the configuration has no '{}'", key));
    }
    try {
        setting = is_given ? config[key].as<T>() : setting;
    } catch (const YAML::Exception&) {
        throw YAML::Exception(config[key].Mark(), fmt::format("'{}' cannot be {}", key, YAML::Dump(config[key])));
    }
}

/// Whether the setting is `other` rather than `usual`.
inline bool chooses(const YAML::Node& config, const char* key, const char* usual, const char* other) {
    std::string chosen = usual;
    read_setting(config, key, chosen);
    TT_FATAL(chosen == usual || chosen == other, "the configuration's '{}' is '{}', not '{}' or '{}'", key, chosen,
             usual, other);
    return chosen == other;
}

template <class Config>
void read_transformer(const YAML::Node& config, Config& to, bool sizes_are_required) {
    using namespace ttml::models::common::transformer;
    read_setting(config, "num_heads", to.num_heads, sizes_are_required);
    read_setting(config, "embedding_dim", to.embedding_dim, sizes_are_required);
    read_setting(config, "dropout_prob", to.dropout_prob, sizes_are_required);
    read_setting(config, "num_blocks", to.num_blocks, sizes_are_required);
    read_setting(config, "vocab_size", to.vocab_size, sizes_are_required);
    read_setting(config, "max_sequence_length", to.max_sequence_length, sizes_are_required);
    to.runner_type = chooses(config, "runner_type", "default", "memory_efficient") ? RunnerType::MemoryEfficient
                                                                                   : RunnerType::Default;
    to.weight_tying =
        chooses(config, "weight_tying", "disabled", "enabled") ? WeightTyingType::Enabled : WeightTyingType::Disabled;
}

template <class Config>
YAML::Node transformer_node(const Config& from) {
    using namespace ttml::models::common::transformer;
    YAML::Node config;
    config["num_heads"] = from.num_heads;
    config["embedding_dim"] = from.embedding_dim;
    config["dropout_prob"] = from.dropout_prob;
    config["num_blocks"] = from.num_blocks;
    config["vocab_size"] = from.vocab_size;
    config["max_sequence_length"] = from.max_sequence_length;
    config["runner_type"] = from.runner_type == RunnerType::Default ? "default" : "memory_efficient";
    config["weight_tying"] = from.weight_tying == WeightTyingType::Enabled ? "enabled" : "disabled";
    return config;
}

}  // namespace tilework

namespace ttml {

namespace models::gpt2 {

inline TransformerConfig read_config(const YAML::Node& config) {
    TransformerConfig read;
    tilework::read_transformer(config, read, true);
    if (tilework::chooses(config, "positional_embedding_type", "trainable", "fixed")) {
        read.positional_embedding_type = PositionalEmbeddingType::Fixed;
    }
    tilework::read_setting(config["experimental"], "use_composite_layernorm",
                           read.experimental.use_composite_layernorm);
    return read;
}

inline YAML::Node write_config(const TransformerConfig& from) {
    YAML::Node config = tilework::transformer_node(from);
    config["positional_embedding_type"] =
        from.positional_embedding_type == PositionalEmbeddingType::Fixed ? "fixed" : "trainable";
    config["experimental"]["use_composite_layernorm"] = from.experimental.use_composite_layernorm;
    return config;
}

template <std::same_as<YAML::Node> Node>
std::shared_ptr<Transformer> create(const Node& config) {
    return create(read_config(config));
}

}  // namespace models::gpt2

namespace models::llama {

inline LlamaConfig read_config(const YAML::Node& config) {
    LlamaConfig read{.theta = 500000, .vocab_size = 96};
    tilework::read_transformer(config, read, false);
    tilework::read_setting(config, "num_groups", read.num_groups);
    tilework::read_setting(config, "theta", read.theta);
    uint32_t inner = 0;
    tilework::read_setting(config, "intermediate_dim", inner);
    read.intermediate_dim = inner != 0 ? std::optional(inner) : std::nullopt;
    const YAML::Node scaling = config["rope_scaling"];
    tilework::read_setting(scaling, "scaling_factor", read.scaling_factor);
    tilework::read_setting(scaling, "high_freq_factor", read.high_freq_factor);
    tilework::read_setting(scaling, "low_freq_factor", read.low_freq_factor);
    tilework::read_setting(scaling, "original_context_length", read.original_context_length);
    return read;
}

inline YAML::Node write_config(const LlamaConfig& from) {
    YAML::Node config = tilework::transformer_node(from);
    config["num_groups"] = from.num_groups;
    config["theta"] = from.theta;
    if (from.intermediate_dim) {
        config["intermediate_dim"] = *from.intermediate_dim;
    }
    YAML::Node scaling = config["rope_scaling"];
    scaling["scaling_factor"] = from.scaling_factor;
    scaling["high_freq_factor"] = from.high_freq_factor;
    scaling["low_freq_factor"] = from.low_freq_factor;
    scaling["original_context_length"] = from.original_context_length;
    return config;
}

template <std::same_as<YAML::Node> Node>
std::shared_ptr<Llama> create(const Node& config) {
    return create(read_config(config));
}

}  // namespace models::llama

namespace models::mlp {

inline modules::MultiLayerPerceptronParameters read_config(const YAML::Node& config) {
    modules::MultiLayerPerceptronParameters read;
    tilework::read_setting(config, "input_features", read.input_features, true);
    tilework::read_setting(config, "hidden_features", read.hidden_features, true);
    tilework::read_setting(config, "output_features", read.output_features, true);
    return read;
}

inline YAML::Node write_config(const modules::MultiLayerPerceptronParameters& from) {
    YAML::Node config;
    config["input_features"] = from.input_features;
    config["hidden_features"] = from.hidden_features;
    config["output_features"] = from.output_features;
    return config;
}

template <std::same_as<YAML::Node> Node>
std::shared_ptr<modules::MultiLayerPerceptron> create(const Node& config) {
    return create(read_config(config));
}

}  // namespace models::mlp

namespace models::distributed::pipeline_parallel_llama {

inline PipelineParallelConfig read_config(const YAML::Node& config) {
    PipelineParallelConfig read;
    std::map<uint32_t, uint32_t> blocks;
    tilework::read_setting(config, "num_blocks", read.num_blocks, true);
    tilework::read_setting(config, "blocks_per_rank", blocks, true);
    read.blocks_per_rank.insert(blocks.begin(), blocks.end());
    read.verify();
    return read;
}

}  // namespace models::distributed::pipeline_parallel_llama

namespace datasets {

inline InMemoryTokenDataset create_token_dataset_from_yaml(const YAML::Node& yaml_data) {
    std::vector<uint32_t> tokens;
    uint32_t length = 0;
    tilework::read_setting(yaml_data, "tokens", tokens, true);
    tilework::read_setting(yaml_data, "sequence_length", length, true);
    return {std::move(tokens), length};
}

}  // namespace datasets

namespace optimizers {

using OptimizerCreator =
    std::function<std::unique_ptr<OptimizerBase>(const YAML::Node&, serialization::NamedParameters)>;

class OptimizerRegistry {
public:
    static OptimizerRegistry& instance() {
        static OptimizerRegistry registry;
        return registry;
    }

    void register_optimizer(const std::string& type, OptimizerCreator creator) { creators_[type] = std::move(creator); }

    /// The one that `type` names, AdamW by default, with the other entries as its settings.
    std::unique_ptr<OptimizerBase> create(const YAML::Node& config, serialization::NamedParameters params) const {
        std::string type = "AdamW";
        tilework::read_setting(config, "type", type);
        TT_FATAL(creators_.contains(type), "create_optimizer: there is no optimizer '{}'", type);
        return creators_.at(type)(config, std::move(params));
    }

private:
    OptimizerRegistry() = default;

    template <class Optimizer>
    static std::unique_ptr<OptimizerBase> make_adamw(const YAML::Node& config, serialization::NamedParameters params) {
        AdamWConfig read;
        tilework::read_setting(config, "lr", read.lr);
        tilework::read_setting(config, "beta1", read.beta1);
        tilework::read_setting(config, "beta2", read.beta2);
        tilework::read_setting(config, "epsilon", read.epsilon);
        tilework::read_setting(config, "weight_decay", read.weight_decay);
        tilework::read_setting(config, "amsgrad", read.amsgrad);
        tilework::read_setting(config, "stochastic_rounding", read.stochastic_rounding);
        tilework::read_setting(config, "kahan_summation", read.kahan_summation);
        return std::make_unique<Optimizer>(std::move(params), read);
    }

    template <class Optimizer>
    static std::unique_ptr<OptimizerBase> make_sgd(const YAML::Node& config, serialization::NamedParameters params) {
        SGDConfig read;
        tilework::read_setting(config, "lr", read.lr);
        tilework::read_setting(config, "momentum", read.momentum);
        tilework::read_setting(config, "dampening", read.dampening);
        tilework::read_setting(config, "weight_decay", read.weight_decay);
        tilework::read_setting(config, "nesterov", read.nesterov);
        return std::make_unique<Optimizer>(std::move(params), read);
    }

    static std::unique_ptr<OptimizerBase> make_no_op(const YAML::Node& /*config*/,
                                                     serialization::NamedParameters params) {
        return std::make_unique<NoOp>(std::move(params));
    }

    std::map<std::string, OptimizerCreator> creators_{{"AdamW", make_adamw<AdamW>},
                                                      {"AdamWComposite", make_adamw<AdamW>},
                                                      {"MorehAdamW", make_adamw<AdamW>},
                                                      {"AdamWFullPrecision", make_adamw<AdamWFullPrecision>},
                                                      {"SGD", make_sgd<SGD>},
                                                      {"SGDComposite", make_sgd<SGDComposite>},
                                                      {"NoOp", make_no_op}};
};

inline std::unique_ptr<OptimizerBase> create_optimizer(const YAML::Node& config,
                                                       serialization::NamedParameters params) {
    return OptimizerRegistry::instance().create(config, std::move(params));
}

}  // namespace optimizers
}  // namespace ttml
