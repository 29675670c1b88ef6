#include "tilework/train/models/models.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>

#include "bindings.hpp"
#include "tilework/train/init/initializers.hpp"
#include "tilework/train/serialization/pretrained.hpp"

namespace tilework::python {
namespace {

using autograd::TensorPtr;
using modules::ModuleBase;

void bind_layers(nb::module_& module) {
    using namespace modules;
    nb::class_<LinearLayer, ModuleBase>(module, "CppLinearLayer",
                                        "The linear layer inside the built-in blocks and models.")
        .def(nb::init<uint32_t, uint32_t, bool>(), "in_features"_a, "out_features"_a, "has_bias"_a = true);
    nb::class_<Embedding, ModuleBase>(module, "Embedding", "A vector for each id.")
        .def(nb::init<uint32_t, uint32_t>(), "num_embeddings"_a, "embedding_dim"_a)
        .def(nb::init<const TensorPtr&>(), "weight"_a);
    nb::class_<LayerNormLayer, ModuleBase>(module, "LayerNormLayer", "Layer norm over the last dimension.")
        .def(nb::init<uint32_t, bool, bool>(), "features"_a, "use_composite_op"_a = false, "has_bias"_a = true);
    nb::class_<RMSNormLayer, ModuleBase>(module, "RMSNormLayer", "RMS norm over the last dimension.")
        .def(nb::init<uint32_t, float, bool>(), "features"_a, "epsilon"_a = 1e-5F, "use_composite"_a = false);
    nb::class_<DropoutLayer, ModuleBase>(module, "DropoutLayer", "Dropout, except in RunMode.EVAL.")
        .def(nb::init<float, bool>(), "probability"_a, "use_per_device_seed"_a = true);
    const auto bind_positions = [&]<class Layer>(const char* name, const char* doc) {
        nb::class_<Layer, ModuleBase>(module, name, doc)
            .def(
                "__init__",
                [](Layer* self, uint32_t length, uint32_t width, float dropout) {
                    new (self) Layer({width, length, dropout, false});
                },
                "sequence_length"_a, "embedding_dim"_a, "dropout_prob"_a = 0);
    };
    bind_positions.operator()<PositionalEmbedding>("PositionalEmbedding", "Adds fixed sines and cosines.");
    bind_positions.operator()<TrainablePositionalEmbedding>("TrainablePositionalEmbedding",
                                                            "Adds a learnt vector for each position.");
    nb::class_<RotaryEmbedding, ModuleBase>(module, "RotaryEmbedding", "`rope`, from position 0.")
        .def(nb::init<ops::RotaryEmbeddingParams>(), "rope_params"_a);

    using Sizes = MultiLayerPerceptronParameters;
    nb::class_<Sizes>(module, "MultiLayerPerceptronParameters", "The widths of a perceptron's layers.")
        .def(nb::init<>())
        .def_static(
            "create",
            [](uint32_t in, std::vector<uint32_t> hidden, uint32_t out) { return Sizes{in, std::move(hidden), out}; },
            "input_features"_a, "hidden_features"_a, "output_features"_a)
        .def_rw("input_features", &Sizes::input_features)
        .def_rw("hidden_features", &Sizes::hidden_features)
        .def_rw("output_features", &Sizes::output_features);
    nb::class_<MultiLayerPerceptron, ModuleBase>(module, "MultiLayerPerceptron",
                                                 "Linear layers with ReLU between them.")
        .def(nb::init<const Sizes&>(), "config"_a);
}

void bind_kv_cache(nb::module_& module) {
    using models::common::transformer::KvCache;
    using Sizes = models::common::transformer::KvCacheConfig;
    const auto with_sizes = [](auto bound) {
        return bound.def(nb::init<uint32_t, uint32_t, uint32_t, uint32_t, uint32_t>(), "num_layers"_a, "batch_size"_a,
                         "num_groups"_a, "max_seq_len"_a, "head_dim"_a);
    };
    with_sizes(nb::class_<Sizes>(module, "KvCacheConfig", "The sizes of a KvCache."))
        .def_rw("num_layers", &Sizes::num_layers)
        .def_rw("batch_size", &Sizes::batch_size)
        .def_rw("num_groups", &Sizes::num_groups)
        .def_rw("max_seq_len", &Sizes::max_seq_len)
        .def_rw("head_dim", &Sizes::head_dim);
    with_sizes(nb::class_<KvCache>(module, "KvCache", "Each layer's keys and values of the tokens so far."))
        .def(nb::init<const Sizes&>(), "config"_a)
        .def("update", &KvCache::update, "layer_idx"_a, "key_states"_a, "value_states"_a, "new_tokens"_a)
        .def("get_k_cache", &KvCache::get_k_cache, "layer_idx"_a)
        .def("get_v_cache", &KvCache::get_v_cache, "layer_idx"_a)
        .def("get_cache_position", &KvCache::get_cache_position)
        .def("reset", &KvCache::reset)
        .def("clear", &KvCache::clear)
        .def("num_layers", &KvCache::num_layers)
        .def("empty", &KvCache::empty);
    nb::enum_<modules::InferenceMode>(module, "InferenceMode", "Whether a step takes a prompt or one token.")
        .value("PREFILL", modules::InferenceMode::PREFILL)
        .value("DECODE", modules::InferenceMode::DECODE);
}

template <class Module>
void bind_cached_call() {
    bound_class<Module>().def(
        "__call__",
        [](Module& self, const TensorPtr& input, const TensorPtr& mask, const modules::KvCachePtr& cache,
           std::optional<uint32_t> layer, std::optional<uint32_t> count) {
            TT_FATAL(cache == nullptr || (layer && count), "{}: a kv_cache needs layer_idx and new_tokens",
                     self.get_name());
            return self(input, mask, cache, layer.value_or(0), count.value_or(0));
        },
        "tensor"_a, optional_arg("other"), optional_arg("kv_cache"), optional_arg("layer_idx"),
        optional_arg("new_tokens"));
}

void bind_blocks(nb::module_& module) {
    using namespace modules;
    using Rope = const ops::RotaryEmbeddingParams&;
    nb::class_<MultiHeadAttention, ModuleBase>(module, "MultiHeadAttention",
                                               "Self-attention; with a mask of None, causal.")
        .def(nb::init<uint32_t, uint32_t, float>(), "embedding_dim"_a, "num_heads"_a, "dropout"_a = 0);
    nb::class_<GroupedQueryAttention, ModuleBase>(module, "GroupedQueryAttention",
                                                  "Rotary self-attention whose heads share keys and values.")
        .def(
            "__init__",
            [](GroupedQueryAttention* self, uint32_t width, uint32_t heads, uint32_t groups, Rope rope, float dropout,
               bool bias) { new (self) GroupedQueryAttention({width, heads, groups, dropout, rope, bias}); },
            "embedding_dim"_a, "num_heads"_a, "num_groups"_a, "rope_params"_a, "dropout_prob"_a = 0,
            "bias_linears"_a = false);
    nb::class_<GPTMLP, ModuleBase>(module, "GPTMLP", "Two linear layers with GELU between them.")
        .def(nb::init<uint32_t, float>(), "embedding_dim"_a, "dropout"_a = 0);
    nb::class_<GPTBlock, ModuleBase>(module, "GPTBlock", "Attention and an MLP, each after a layer norm.")
        .def(nb::init<uint32_t, uint32_t, float>(), "embedding_dim"_a, "num_heads"_a, "dropout"_a = 0);
    nb::class_<LlamaMLP, ModuleBase>(module, "LlamaMLP", "A linear layer gated by SiLU, and another.")
        .def(nb::init<uint32_t, std::optional<uint32_t>, float>(), "embedding_dim"_a, optional_arg("intermediate_dim"),
             "dropout_prob"_a = 0);
    nb::class_<LlamaBlock, ModuleBase>(module, "LlamaBlock",
                                       "Grouped-query attention and a gated MLP, each after an RMS norm.")
        .def(nb::init<uint32_t, uint32_t, uint32_t, Rope, float, std::optional<uint32_t>>(), "embedding_dim"_a,
             "num_heads"_a, "num_groups"_a, "rope_params"_a, "dropout_prob"_a = 0, optional_arg("intermediate_dim"));
    bind_cached_call<GroupedQueryAttention>();
    bind_cached_call<LlamaBlock>();
}

/// Binds an enum of two values, which configuration files name in another way.
template <class Enum>
void bind_choice(nb::module_& module, const char* name, const char* doc,
                 std::array<std::tuple<const char*, const char*, Enum>, 2> choices) {
    nb::enum_<Enum> bound(module, name, doc);
    for (const auto& [member, text, value] : choices) {
        bound.value(member, value);
    }
    bound.def_static(
        "from_string",
        [=](const std::string& given) {
            for (const auto& [member, text, value] : choices) {
                if (given == text) {
                    return value;
                }
            }
            TT_THROW("{}: '{}' is neither '{}' nor '{}'", name, given, std::get<1>(choices[0]),
                     std::get<1>(choices[1]));
        },
        "text"_a);
}

template <class Config>
nb::class_<Config> transformer_config(nb::module_& module, const char* name, const char* doc) {
    return nb::class_<Config>(module, name, doc)
        .def(nb::init<>())
        .def_rw("num_heads", &Config::num_heads)
        .def_rw("embedding_dim", &Config::embedding_dim)
        .def_rw("dropout_prob", &Config::dropout_prob)
        .def_rw("num_blocks", &Config::num_blocks)
        .def_rw("vocab_size", &Config::vocab_size)
        .def_rw("max_sequence_length", &Config::max_sequence_length)
        .def_rw("runner_type", &Config::runner_type)
        .def_rw("weight_tying", &Config::weight_tying);
}

void bind_transformers(nb::module_& module) {
    using namespace models::common::transformer;
    using models::BaseTransformer;
    using models::gpt2::PositionalEmbeddingType;
    bind_choice<RunnerType>(module, "RunnerType", "Whether blocks run again for their gradients, to save memory.",
                            {{{"Default", "default", RunnerType::Default},
                              {"MemoryEfficient", "memory_efficient", RunnerType::MemoryEfficient}}});
    bind_choice<WeightTyingType>(
        module, "WeightTyingType", "Whether the embedding and the last layer share their weight.",
        {{{"Disabled", "disabled", WeightTyingType::Disabled}, {"Enabled", "enabled", WeightTyingType::Enabled}}});
    nb::enum_<PositionalEmbeddingType>(module, "PositionalEmbeddingType", "Learnt positions, or sines and cosines.")
        .value("Trainable", PositionalEmbeddingType::Trainable)
        .value("Fixed", PositionalEmbeddingType::Fixed);
    module.def("_memory_efficient_runner", &memory_efficient_runner, "forward"_a, "input"_a, "mask"_a.none());
    module.def("initialize_weights_gpt2", &initialize_weights_gpt2, "model"_a,
               "Makes weights normal with a deviation of 0.02, and biases zero.");
    nb::class_<BaseTransformer, ModuleBase>(module, "BaseTransformer", "From token ids and a mask to logits.")
        .def("load_from_safetensors", &BaseTransformer::load_from_safetensors, "model_path"_a);
    module.def("_load_llama_weights", &load_llama_weights, "parameters"_a, "path"_a, "head_dim"_a);

    using Gpt = models::gpt2::TransformerConfig;
    nb::class_<Gpt::Experimental>(module, "GPT2TransformerConfigExperimental", "Choices that change no result here.")
        .def(nb::init<>())
        .def_rw("use_composite_layernorm", &Gpt::Experimental::use_composite_layernorm);
    transformer_config<Gpt>(module, "GPT2TransformerConfig", "The sizes of a GPT-2.")
        .def_rw("positional_embedding_type", &Gpt::positional_embedding_type)
        .def_rw("experimental", &Gpt::experimental);
    nb::class_<models::gpt2::Transformer, BaseTransformer>(module, "GPT2Transformer", "GPT-2.")
        .def(nb::init<const Gpt&>(), "config"_a);

    using models::llama::Llama;
    using models::llama::LlamaConfig;
    transformer_config<LlamaConfig>(module, "CppLlamaConfig", "The sizes of a Llama.")
        .def_rw("num_groups", &LlamaConfig::num_groups)
        .def_rw("intermediate_dim", &LlamaConfig::intermediate_dim, nb::for_setter(nb::arg("value").none()))
        .def_rw("theta", &LlamaConfig::theta)
        .def_rw("scaling_factor", &LlamaConfig::scaling_factor)
        .def_rw("high_freq_factor", &LlamaConfig::high_freq_factor)
        .def_rw("low_freq_factor", &LlamaConfig::low_freq_factor)
        .def_rw("original_context_length", &LlamaConfig::original_context_length);
    nb::class_<Llama, BaseTransformer>(module, "CppLlama", "Llama.")
        .def(nb::init<const LlamaConfig&>(), "config"_a)
        .def(
            "__call__",
            [](Llama& self, const TensorPtr& tokens, const TensorPtr& mask, const modules::KvCachePtr& cache,
               uint32_t count) { return self(tokens, mask, cache, count); },
            "tensor"_a, optional_arg("mask"), optional_arg("kv_cache"), "new_tokens"_a = 0)
        .def("get_original_vocab_size", &Llama::get_original_vocab_size);
}

void bind_initializers(nb::module_& module) {
    using Dims = const std::vector<uint32_t>&;
    using Target = const TensorPtr&;
    module
        .def(
            "uniform_init",
            [](Target tensor, Dims shape, float a, float b) { init::uniform_init(tensor, Shape(shape), {a, b}); },
            "tensor"_a, "shape"_a, "a"_a = 0, "b"_a = 1, "Sets uniform values from `a` to `b`.")
        .def(
            "normal_init",
            [](Target tensor, Dims shape, float mean, float stddev) {
                init::normal_init(tensor, Shape(shape), {mean, stddev});
            },
            "tensor"_a, "shape"_a, "mean"_a = 0, "stddev"_a = 1, "Sets normal values.")
        .def(
            "constant_init",
            [](Target tensor, Dims shape, float value) { init::constant_init(tensor, Shape(shape), value); },
            "tensor"_a, "shape"_a, "value"_a, "Sets one value throughout.")
        .def(
            "xavier_uniform_init",
            [](Target tensor, Dims shape, uint32_t in, uint32_t out) {
                init::xavier_uniform_init(tensor, Shape(shape), {in, out});
            },
            "tensor"_a, "shape"_a, "fan_in"_a, "fan_out"_a, "Sets uniform values of variance 2 / (fan_in + fan_out).")
        .def(
            "xavier_normal_init",
            [](Target tensor, Dims shape, uint32_t in, uint32_t out) {
                init::xavier_normal_init(tensor, Shape(shape), {in, out});
            },
            "tensor"_a, "shape"_a, "fan_in"_a, "fan_out"_a, "Sets normal values of variance 2 / (fan_in + fan_out).")
        .def(
            "kaiming_uniform_init",
            [](Target tensor, Dims shape, int fan) { init::kaiming_uniform_init(tensor, Shape(shape), fan); },
            "tensor"_a, "shape"_a, "fan_in"_a, "Sets uniform values of variance 1 / fan_in.")
        .def(
            "kaiming_normal_init",
            [](Target tensor, Dims shape, int fan) { init::kaiming_normal_init(tensor, Shape(shape), fan); },
            "tensor"_a, "shape"_a, "fan_out"_a, "Sets normal values of variance 2 / fan_out.");
}

}  // namespace

void bind_models(nb::module_& module) {
    bind_layers(module);
    bind_kv_cache(module);
    bind_blocks(module);
    bind_transformers(module);
    bind_initializers(module);
}

}  // namespace tilework::python
