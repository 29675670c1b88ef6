#include "tilework/train/distributed/transformers.hpp"

#include "tilework/train/autograd/auto_context.hpp"
#include "tilework/train/distributed/ring_attention.hpp"

namespace tilework {
namespace {

using modules::distributed::ColumnParallelLinear;
using modules::distributed::RowParallelLinear;

bool cuts_only_sequences() { return context_axis() && !autograd::ctx().get_parallelism_context().is_tp_enabled(); }

ccl::Axis tensor_parallel_axis() {
    if (!autograd::ctx().is_parallelism_context_initialized()) {
        return std::nullopt;
    }
    const ccl::Axis axis = autograd::ctx().get_parallelism_context().get_tp_axis();
    TT_FATAL(axis, "a tensor-parallel module needs enable_tp in the parallelism context");
    return axis;
}

/// The split form of a transformer's linear layer, known by its name; null for one that stays whole.
modules::ModuleBasePtr split_form(const std::string& name, const modules::LinearLayer& whole, ccl::Axis axis) {
    static const std::map<std::string, uint32_t> kProjectionsOfFirst{
        {"qkv_linear", 3}, {"q_linear", 1}, {"kv_linear", 2}, {"fc1", 1}, {"w1", 1}, {"w3", 1}};
    if (const auto first = kProjectionsOfFirst.find(name); first != kProjectionsOfFirst.end()) {
        return std::make_shared<ColumnParallelLinear>(whole, false, axis, first->second);
    }
    if (name == "out_linear" || name == "fc2" || name == "w2") {
        return std::make_shared<RowParallelLinear>(whole, true, axis);
    }
    return nullptr;
}

void split_layers(modules::ModuleBase& module, ccl::Axis axis) {
    for (const auto& [name, child] : module.named_modules()) {
        if (auto* dropout = dynamic_cast<modules::DropoutLayer*>(child.get())) {
            // Every dropout is of replicated activations, which must stay alike.
            dropout->set_per_device_seed(false);
        } else if (const auto* linear = dynamic_cast<const modules::LinearLayer*>(child.get())) {
            if (const modules::ModuleBasePtr split = split_form(name, *linear, axis)) {
                module.override_module(split, name);
            }
        } else {
            split_layers(*child, axis);
        }
    }
}

/// `heads` are of keys and values, which divide those of queries.
void split_over_chips(modules::ModuleBase& module, std::optional<uint32_t> heads = std::nullopt) {
    if (cuts_only_sequences()) {
        return;
    }
    const ccl::Axis axis = tensor_parallel_axis();
    const uint32_t chips = chips_along(module.get_name(), axis);
    TT_FATAL(heads.value_or(0) % chips == 0, "{}: {} heads of keys and values do not divide among {} chips",
             module.get_name(), heads.value_or(0), chips);
    split_layers(module, axis);
}

}  // namespace

void split_model(modules::ModuleBase& model, uint32_t heads, models::common::transformer::WeightTyingType tying) {
    split_over_chips(model, heads);
    if (!model.named_modules().contains("fc") || cuts_only_sequences()) {
        return;
    }
    const ccl::Axis axis = tensor_parallel_axis();
    const auto& last = dynamic_cast<const modules::LinearLayer&>(*model.named_modules().at("fc"));
    if (tying == decltype(tying)::Disabled && last.get_weight()->get_shape()[-2] % chips_along("fc", axis) == 0) {
        model.override_module(std::make_shared<ColumnParallelLinear>(last, true, axis), "fc");
    }
}

}  // namespace tilework

namespace ttml {
namespace modules::distributed {

using tilework::split_over_chips;

DistributedMultiHeadAttention::DistributedMultiHeadAttention(uint32_t embedding_dim, uint32_t num_heads,
                                                             float dropout_prob)
    : MultiHeadAttention(embedding_dim, num_heads, dropout_prob) {
    split_over_chips(*this, num_heads);
}

DistributedGroupedQueryAttention::DistributedGroupedQueryAttention(const GQAConfig& config)
    : GroupedQueryAttention(config) {
    split_over_chips(*this, config.num_groups);
}

DistributedGPTMLP::DistributedGPTMLP(uint32_t embedding_size, float dropout_prob)
    : GPTMLP(embedding_size, dropout_prob) {
    split_over_chips(*this);
}

DistributedGPTBlock::DistributedGPTBlock(uint32_t embedding_size, uint32_t num_heads, float dropout_prob,
                                         bool use_composite_layernorm)
    : GPTBlock(embedding_size, num_heads, dropout_prob, use_composite_layernorm) {
    split_over_chips(*this, num_heads);
}

DistributedLlamaMLP::DistributedLlamaMLP(uint32_t embedding_size, float dropout_prob,
                                         std::optional<uint32_t> intermediate_dim)
    : LlamaMLP(embedding_size, intermediate_dim, dropout_prob) {
    split_over_chips(*this);
}

DistributedLlamaBlock::DistributedLlamaBlock(uint32_t embedding_size, uint32_t num_heads, uint32_t num_groups,
                                             const ops::RotaryEmbeddingParams& rope_params, float dropout_prob,
                                             std::optional<uint32_t> intermediate_dim)
    : LlamaBlock(embedding_size, num_heads, num_groups, rope_params, dropout_prob, intermediate_dim) {
    split_over_chips(*this, num_groups);
}

}  // namespace modules::distributed

namespace models::distributed {

gpt2::DistributedTransformer::DistributedTransformer(const TransformerConfig& config) : Transformer(config) {
    tilework::split_model(*this, config.num_heads, config.weight_tying);
}

llama::DistributedLlama::DistributedLlama(const LlamaConfig& config) : Llama(config) {
    tilework::split_model(*this, config.num_groups, config.weight_tying);
}

}  // namespace models::distributed
}  // namespace ttml
