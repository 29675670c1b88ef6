#include "tilework/train/distributed/pipeline.hpp"

#include "tilework/base/math.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/train/autograd/graph_utils.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"
#include "tilework/train/distributed/transformers.hpp"
#include "tilework/train/serialization/pretrained.hpp"

namespace ttml {
namespace ops::distributed {
namespace {

void send_to(const ttnn::Tensor& tensor, core::distributed::Rank rank) {
    autograd::ctx().get_socket_manager().send(tensor, autograd::ctx().get_distributed_context(), rank);
}

ttnn::Tensor received_from(const ttnn::Tensor& like, core::distributed::Rank rank) {
    return autograd::ctx().get_socket_manager().recv(ttnn::empty_like(like), autograd::ctx().get_distributed_context(),
                                                     rank);
}

}  // namespace

// Both record a node even if nothing wants a gradient, since the other rank waits for it.

autograd::TensorPtr intermesh_send(const autograd::TensorPtr& tensor, core::distributed::Rank rank) {
    const ttnn::Tensor& value = tilework::float_value("intermesh_send", tensor);
    send_to(value, rank);
    autograd::TensorPtr sent = autograd::create_tensor(value);
    sent->set_node(
        autograd::add_backward_node_always([=] { tensor->add_grad(received_from(value, rank)); }, sent, tensor));
    return sent;
}

autograd::TensorPtr intermesh_recv(const autograd::TensorPtr& like, core::distributed::Rank rank) {
    autograd::TensorPtr got =
        autograd::create_tensor(received_from(tilework::float_value("intermesh_recv", like), rank));
    got->set_node(autograd::add_backward_node_always(
        [=] { send_to(got->is_grad_initialized() ? got->get_grad() : ttnn::zeros_like(got->get_value()), rank); },
        got));
    return got;
}

}  // namespace ops::distributed

namespace models::distributed::pipeline_parallel_llama {

void PipelineParallelConfig::verify() const {
    uint64_t total = 0;
    for (const auto& [rank, blocks] : blocks_per_rank) {
        total += blocks;
    }
    TT_FATAL(total == num_blocks, "PipelineParallelConfig: the ranks have {} blocks, but num_blocks is {}", total,
             num_blocks);
}

PipelineParallelLlama::PipelineParallelLlama(const LlamaConfig& config, const PipelineParallelConfig& stages,
                                             bool is_tensor_parallel)
    : config_(config), rank_(*autograd::ctx().get_distributed_context()->rank()) {
    stages.verify();
    const int ranks = *autograd::ctx().get_distributed_context()->size();
    for (int rank = 0; rank < ranks; ++rank) {
        TT_FATAL(stages.blocks_per_rank.contains(rank) && std::ssize(stages.blocks_per_rank) == ranks,
                 "PipelineParallelLlama: blocks_per_rank must have the ranks from 0 to {}, and no other", ranks - 1);
        first_block_ += rank < rank_ ? stages.blocks_per_rank.at(rank) : 0;
    }
    const uint32_t width = config.embedding_dim;
    create_name("llama");
    if (rank_ == 0) {
        register_module(
            std::make_shared<modules::Embedding>(tilework::round_up(config.vocab_size, tilework::kTileSide), width),
            "tok_emb");
    }
    const ops::RotaryEmbeddingParams rope = models::llama::rope_params_of(config);
    for (uint32_t i = 0; i < stages.blocks_per_rank.at(rank_); ++i) {
        register_module(std::make_shared<modules::LlamaBlock>(width, config.num_heads, config.num_groups, rope,
                                                              config.dropout_prob, config.intermediate_dim),
                        fmt::format("llama_block_{}", first_block_ + i));
    }
    if (rank_ + 1 == ranks) {
        register_module(std::make_shared<modules::RMSNormLayer>(width), "ln_fc");
        register_module(std::make_shared<modules::LinearLayer>(width, config.vocab_size, false), "fc");
    }
    common::transformer::initialize_weights_gpt2(*this);
    if (is_tensor_parallel) {
        tilework::split_model(*this, config.num_groups, common::transformer::WeightTyingType::Disabled);
    }
}

autograd::TensorPtr PipelineParallelLlama::operator()(const autograd::TensorPtr& tokens,
                                                      const autograd::TensorPtr& mask) {
    using core::distributed::Rank;
    TT_FATAL(tokens != nullptr, "PipelineParallelLlama: the tokens are null");
    const ttnn::Shape shape{tokens->get_shape()[0], 1, tokens->get_shape()[-1], config_.embedding_dim};
    const autograd::TensorPtr input =
        rank_ == 0
            ? child("tok_emb")(tokens)
            : ops::distributed::intermesh_recv(
                  autograd::create_tensor(core::empty(shape, &autograd::ctx().get_device(), {})), Rank(rank_ - 1));
    const autograd::TensorPtr x = run_blocks("llama_block_", config_.runner_type, input, mask, first_block_);
    return named_modules().contains("fc") ? child("fc")(child("ln_fc")(x))
                                          : ops::distributed::intermesh_send(x, Rank(rank_ + 1));
}

void PipelineParallelLlama::load_from_safetensors(const std::filesystem::path& model_path) {
    tilework::load_llama_weights(parameters(), model_path, config_.embedding_dim / config_.num_heads);
}

}  // namespace models::distributed::pipeline_parallel_llama
}  // namespace ttml
