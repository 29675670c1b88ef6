#include <nanobind/stl/unordered_map.h>

#include "bindings.hpp"
#include "tilework/train/distributed/pipeline.hpp"
#include "tilework/train/distributed/transformers.hpp"

namespace tilework::python {
namespace {

void bind_tensor_parallel(nb::module_& module) {
    using modules::distributed::ColumnParallelLinear;
    using modules::distributed::RowParallelLinear;
    using SplitLinearInit = nb::init<uint32_t, uint32_t, bool, bool, ccl::Axis>;
    nb::class_<RowParallelLinear, modules::ModuleBase>(
        module, "RowParallelLinear", "A linear layer in which each chip takes its share of the input's features.")
        .def(SplitLinearInit(), "in_features"_a, "out_features"_a, "has_bias"_a = true, "input_is_parallel"_a = false,
             optional_arg("shard_dim"));
    nb::class_<ColumnParallelLinear, modules::ModuleBase>(
        module, "ColumnParallelLinear", "A linear layer in which each chip makes its share of the output's features.")
        .def(SplitLinearInit(), "in_features"_a, "out_features"_a, "has_bias"_a = true, "gather_output"_a = false,
             optional_arg("shard_dim"));

    nb::class_<models::distributed::gpt2::DistributedTransformer, models::gpt2::Transformer>(
        module, "DistributedGPT2Transformer", "GPT-2 with its linear layers split over chips.")
        .def(nb::init<const models::gpt2::TransformerConfig&>(), "config"_a);
    nb::class_<models::distributed::llama::DistributedLlama, models::llama::Llama>(
        module, "DistributedLlama", "Llama with its linear layers split over chips.")
        .def(nb::init<const models::llama::LlamaConfig&>(), "config"_a);

    using namespace models::distributed::pipeline_parallel_llama;
    nb::class_<PipelineParallelConfig>(module, "PipelineParallelConfig", "How many blocks each rank has.")
        .def(nb::init<>())
        .def_rw("num_blocks", &PipelineParallelConfig::num_blocks)
        .def_rw("blocks_per_rank", &PipelineParallelConfig::blocks_per_rank);
    nb::class_<PipelineParallelLlama, models::BaseTransformer>(module, "PipelineParallelLlama",
                                                               "This rank's stage of a Llama.")
        .def(nb::init<const LlamaConfig&, const PipelineParallelConfig&, bool>(), "config"_a,
             "pipeline_parallel_config"_a, "is_tensor_parallel"_a = false);
}

const TrainingFamily kTensorParallelFamily(bind_tensor_parallel);

}  // namespace
}  // namespace tilework::python
