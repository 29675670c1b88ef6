#pragma once

#include <unordered_map>

#include "tilework/train/distributed/socket_manager.hpp"
#include "tilework/train/models/models.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace ops::distributed {

/// Sends the value to another rank, whose backward pass sends the gradient back.
autograd::TensorPtr intermesh_send(const autograd::TensorPtr& tensor, core::distributed::Rank rank);
/// The other end, for a value of `like`'s spec.
autograd::TensorPtr intermesh_recv(const autograd::TensorPtr& like, core::distributed::Rank rank);

}  // namespace ops::distributed

namespace models::distributed::pipeline_parallel_llama {

using models::llama::LlamaConfig;
using models::llama::RunnerType;

struct PipelineParallelConfig {
    uint32_t num_blocks = 6;
    std::unordered_map<uint32_t, uint32_t> blocks_per_rank;

    /// Throws unless the ranks' blocks add up.
    void verify() const;
};

/// This rank's stage of a Llama. The first has the embedding and the last the output layer, so the two are not tied.
/// Every rank calls it with tokens of the same shape, and calls `backward` on its result or, the last, on a loss.
class PipelineParallelLlama : public BaseTransformer {
public:
    PipelineParallelLlama(const LlamaConfig& config, const PipelineParallelConfig& stages,
                          bool is_tensor_parallel = false);
    using BaseTransformer::operator();
    autograd::TensorPtr operator()(const autograd::TensorPtr& tokens, const autograd::TensorPtr& mask) override;
    void load_from_safetensors(const std::filesystem::path& model_path) override;

private:
    LlamaConfig config_;
    int rank_;
    uint32_t first_block_ = 0;
};

inline std::shared_ptr<PipelineParallelLlama> create(const LlamaConfig& config, const PipelineParallelConfig& stages,
                                                     bool is_tensor_parallel = false) {
    return std::make_shared<PipelineParallelLlama>(config, stages, is_tensor_parallel);
}

}  // namespace models::distributed::pipeline_parallel_llama
}  // namespace ttml

#pragma GCC visibility pop
