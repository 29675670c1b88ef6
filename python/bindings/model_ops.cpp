// The ops that upstream wrote for particular models.

#include "bind_op.hpp"
#include "collectives.hpp"
#include "configs.hpp"
#include "tilework/ops/models/attention.hpp"
#include "tilework/ops/models/experts.hpp"
#include "tilework/ops/models/images.hpp"
#include "tilework/ops/models/minimal_matmul.hpp"
#include "tilework/ops/models/small_ops.hpp"
#include "tilework/ops/models/state_space.hpp"
#include "tilework/ops/transformer/head_ops.hpp"
#include "unimplemented.hpp"

namespace tilework::python {
namespace {

using ResultMemory = const OptionalMemoryConfig&;
using ResultDtype = const OptionalDataType&;
using GivenCompute = const OptionalComputeConfig&;
using ThreeOutputs = const std::optional<std::vector<OptionalTensor>>&;

void bind_model_heads(nb::module_& module) {
    using enum ModelHeads::Of;
    constexpr const char* kDoc = "Cuts [B, 1, S, width] into the heads of the queries, the keys and the values.";
    const auto memory = optional_arg("memory_config");
    const auto outputs = optional_arg("output_tensors");
    module.def(
        "_split_fused_qkv",
        [](const Tensor& input, const CoreCoord& grid, ResultMemory to, uint32_t heads, ThreeOutputs given) {
            const auto& shards = input.shard_spec();
            CARD_REQUIRES(!shards || CoreRangeSet(CoreRange({0, 0}, {grid.x - 1, grid.y - 1})).contains(shards->grid),
                          "split_query_key_value_and_split_heads: the shards lie outside the grid {}", grid);
            return launch(ModelHeads{Bert, input, heads, heads, true, to,
                                     supplied_heads("split_query_key_value_and_split_heads", given)});
        },
        "input_tensor"_a, "compute_with_storage_grid_size"_a, nb::kw_only(), memory, "num_heads"_a = 16, outputs,
        WithoutGil(), kDoc);
    module.def(
        "_create_qkv_heads",
        [](const Tensor& input, uint32_t heads, std::optional<uint32_t> kv_heads, bool transposes, ResultMemory to,
           ThreeOutputs given) {
            return launch(ModelHeads{Fused, input, heads, kv_heads.value_or(heads), transposes, to,
                                     supplied_heads("create_qkv_heads", given)});
        },
        "input"_a, nb::kw_only(), "num_heads"_a, optional_arg("num_kv_heads"), "transpose_k_heads"_a = true, memory,
        outputs, WithoutGil(), kDoc);
    module.def(
        "_create_qkv_heads_from_separate_tensors",
        [](const Tensor& input, const Tensor& input_kv, uint32_t heads, std::optional<uint32_t> kv_heads,
           bool transposes, ResultMemory to, ThreeOutputs given) {
            return launch(ModelHeads{Separate, input, heads, kv_heads.value_or(heads), transposes, to,
                                     supplied_heads("create_qkv_heads_from_separate_tensors", given), input_kv});
        },
        "input"_a, "input_kv"_a, nb::kw_only(), "num_heads"_a, optional_arg("num_kv_heads"),
        "transpose_k_heads"_a = true, memory, outputs, WithoutGil(), kDoc);
    module.def(
        "_nlp_create_qkv_heads_falcon7b",
        [](const Tensor& input, ResultMemory to) { return launch(ModelHeads{Falcon, input, 71, 1, false, to}); },
        "input"_a, nb::kw_only(), memory, WithoutGil(), kDoc);
    module.def(
        "_nlp_create_qkv_heads_vit",
        [](const Tensor& input, ResultMemory to, ThreeOutputs given) {
            return launch(ModelHeads{Vit, input, 12, 12, false, to, supplied_heads("nlp_create_qkv_heads_vit", given)});
        },
        "input"_a, nb::kw_only(), memory, outputs, WithoutGil(), kDoc);
    module.def(
        "_nlp_create_qkv_heads_segformer",
        [](const Tensor& input, ResultMemory to, ThreeOutputs given) {
            const uint32_t heads = input.logical_shape().from_end(1) / kTileSide;
            return launch(ModelHeads{Segformer, input, heads, heads, false, to,
                                     supplied_heads("nlp_create_qkv_heads_segformer", given)});
        },
        "input"_a, nb::kw_only(), memory, outputs, WithoutGil(),
        "Cuts [B, 1, S, width] into heads of 32. A card fills only the first result.");
}

void bind_users_products(nb::module_& module) {
    constexpr const char* kDoc = "Each user's row of each head of [1, heads, users, K], times that user's matrix.";
    const auto grid = "compute_with_storage_grid_size"_a;
    for (const auto& [name, output] : {std::pair<std::string_view, const char*>{"_attn_matmul", "output_tensor"},
                                       {"_group_attn_matmul", "optional_output_tensor"}}) {
        module.def(
            std::string(name).c_str(),
            [called = name.substr(1)](const Tensor& a, const Tensor& b, const CoreCoord& cores, ResultMemory to,
                                      ResultDtype dtype, GivenCompute compute, const OptionalTensor& given) {
                return launch(UsersProducts{called, a, b, cores, to, dtype, compute, given});
            },
            "input_tensor_a"_a, "input_tensor_b"_a, nb::kw_only(), grid, optional_arg("memory_config"),
            optional_arg("dtype"), optional_arg("compute_kernel_config"), optional_arg(output), WithoutGil(), kDoc);
    }
    module.def(
        "_attn_matmul_from_cache",
        [](const Tensor& a, const Tensor& b, uint32_t tokens, bool transposes, const CoreCoord& cores, ResultMemory to,
           ResultDtype dtype, GivenCompute compute, const OptionalTensor& given) {
            return launch(
                UsersProducts{"attn_matmul_from_cache", a, b, cores, to, dtype, compute, given, tokens, transposes});
        },
        "input_tensor_a"_a, "input_tensor_b"_a, nb::kw_only(), "num_tokens"_a, "transpose_hw"_a, grid,
        optional_arg("memory_config"), optional_arg("dtype"), optional_arg("compute_kernel_config"),
        optional_arg("output_tensor"), WithoutGil(), kDoc);
}

void bind_minimal_matmul(nb::module_& module) {
    using Config = MinimalMatmulConfig;
    using Blocks = const std::optional<Config>&;
    using Fused = const std::optional<UnaryWithParam>&;
    config_class<Config>(module, "MinimalMatmulConfig", "The blocks of minimal_matmul, in tiles.",
                         TILEWORK_PRESET(M_block_size), TILEWORK_PRESET(K_block_size), TILEWORK_PRESET(N_block_size),
                         TILEWORK_PRESET(subblock_h), TILEWORK_PRESET(subblock_w),
                         TILEWORK_PRESET(compute_with_storage_grid_size));
    const auto bind = [&](const char* name, auto call, const char* doc, const auto&... named) {
        module.def(name, call, "input_tensor"_a, "weight_tensor"_a, nb::kw_only(), named...,
                   optional_arg("bias_tensor"), optional_arg("fused_activation"), optional_arg("config"),
                   optional_arg("memory_config"), optional_arg("dtype"), optional_arg("compute_kernel_config"),
                   "fuse_swiglu"_a = false, WithoutGil(), doc);
    };
    bind(
        "_minimal_matmul",
        [](const Tensor& input, const Tensor& weight, const OptionalTensor& bias, Fused activation, Blocks blocks,
           ResultMemory to, ResultDtype dtype, GivenCompute compute, bool gates) {
            refuse_if_given("minimal_matmul", "fuse_swiglu", gates);
            return launch(MinimalMatmul{input, weight, bias, activation, blocks, to, dtype, compute}).front();
        },
        "`linear` by one matrix, in blocks that the config gives.");
    bind(
        "_minimal_matmul_split",
        [](const Tensor& input, const Tensor& weight, uint32_t chunks, int dim, const OptionalTensor& bias,
           Fused activation, Blocks blocks, ResultMemory to, ResultDtype dtype, GivenCompute compute, bool gates) {
            refuse_if_given("minimal_matmul_split", "fuse_swiglu", gates);
            CARD_REQUIRES(dim == -1, "minimal_matmul_split: only dim=-1 is supported, but it is {}", dim);
            return launch(MinimalMatmul{input, weight, bias, activation, blocks, to, dtype, compute, chunks});
        },
        "`minimal_matmul`, cut into equal parts along its width.", "chunks"_a = 3, "dim"_a = -1);
    module.def(
        "_dit_minimal_matmul_addcmul_fused",
        [](const Tensor& input, const Tensor& weight, float scalar, const Tensor& residual, const Tensor& gate,
           const OptionalTensor& bias, Blocks blocks, ResultMemory to, ResultDtype dtype, GivenCompute compute) {
            return launch(MinimalMatmul{input, weight, bias, std::nullopt, blocks, to, dtype, compute, 1, residual,
                                        gate, scalar})
                .front();
        },
        "matmul_input_tensor"_a, "matmul_weight_tensor"_a, "scalar"_a, "addcmul_input_tensor1"_a,
        "addcmul_input_tensor2"_a, optional_arg("bias_tensor"), nb::kw_only(), optional_arg("config"),
        optional_arg("memory_config"), optional_arg("dtype"), optional_arg("compute_kernel_config"), WithoutGil(),
        "tensor1 + scalar * minimal_matmul(...) * tensor2.");
}

void bind_experts(nb::module_& module) {
    using Shaped = std::optional<ttnn::ccl::Topology>;
    module.def(
        "sparse_matmul",
        [](const Tensor& a, const Tensor& b, const Tensor& sparsity,
           const operations::matmul::MatmulMultiCoreReuseMultiCast1DProgramConfig& config, std::optional<uint32_t> nnz,
           bool is_a_sparse, bool is_b_sparse, ResultMemory to, ResultDtype dtype, GivenCompute compute,
           const std::optional<CoreGrid>& grid, const std::optional<Tile>& tile, const OptionalTensor& given) {
            CARD_REQUIRES(!grid, "sparse_matmul: a core_grid cannot go with a program config");
            return launch(
                SparseMatmul{a, b, sparsity, config, nnz, is_a_sparse, is_b_sparse, to, dtype, compute, given, tile});
        },
        "input_tensor_a"_a, "input_tensor_b"_a, nb::kw_only(), "sparsity"_a, "program_config"_a, optional_arg("nnz"),
        "is_input_a_sparse"_a = false, "is_input_b_sparse"_a = true, optional_arg("memory_config"),
        optional_arg("dtype"), optional_arg("compute_kernel_config"), optional_arg("core_grid"),
        optional_arg("output_tile"), optional_arg("optional_output_tensor"), WithoutGil(),
        "Products of matrices and experts' weights, with zeros where `sparsity` is zero.");
    module.def(
        "all_to_all_dispatch",
        [](const Tensor& tokens, const Tensor& choices, const Tensor& mapping, GivenAxis axis,
           const std::optional<std::array<Tensor, 2>>& given, Hint links, Shaped topology, ResultMemory to,
           OfSubDevice sub_device, std::optional<uint32_t> dim) {
            const auto outputs =
                given ? std::array<OptionalTensor, 2>{(*given)[0], (*given)[1]} : std::array<OptionalTensor, 2>{};
            return launch(DispatchTokens{tokens,
                                         choices,
                                         mapping,
                                         {line_axis("all_to_all_dispatch", axis), links, topology, sub_device},
                                         dim.value_or(1),
                                         to,
                                         outputs});
        },
        "input_tensor"_a, "expert_indices_tensor"_a, "expert_mapping_tensor"_a, nb::kw_only(),
        optional_arg("cluster_axis"), optional_arg("output_tensors"), optional_arg("num_links"),
        optional_arg("topology"), optional_arg("memory_config"), optional_arg("subdevice_id"),
        optional_arg("output_concat_dim"), WithoutGil(),
        "Sends each token to the chips of its experts, and its choices to all.");
    module.def(
        "all_to_all_combine",
        [](const Tensor& rows, const Tensor& choices, const Tensor& mapping, bool is_reduced,
           std::optional<uint32_t> dim, GivenAxis axis, OfSubDevice sub_device, ResultMemory to,
           const OptionalTensor& given, Hint links, Shaped topology) {
            return launch(CombineTokens{rows,
                                        choices,
                                        mapping,
                                        {line_axis("all_to_all_combine", axis), links, topology, sub_device},
                                        is_reduced,
                                        dim.value_or(1),
                                        to,
                                        given});
        },
        "input_tensor"_a, "expert_metadata_tensor"_a, "expert_mapping_tensor"_a, nb::kw_only(),
        "local_reduce"_a = false, optional_arg("output_shard_dim"), optional_arg("cluster_axis"),
        optional_arg("subdevice_id"), optional_arg("memory_config"), optional_arg("output_tensor"),
        optional_arg("num_links"), optional_arg("topology"), WithoutGil(),
        "Sends the experts' rows back to their tokens' chips, as [choices, batch, sequence, width].");
    bind_op<RemapRouting>(module);
    bind_op<RemapTokens>(module);
}

void bind_model_ops(nb::module_& module) {
    bind_op<PlusOne>(module);
    bind_op<ClampedSiluGlu>(module);
    bind_op<ExampleCopy>(module);
    bind_op<ExampleCopies>(module);
    bind_private<FusedRotation, FusedCacheUpdate, SeededDropout, BroadcastTo, RotateHalf, IsIn>(module);
    bind_private<ChannelsFirst, ChannelsLast, IntegralImage, SumOfLatents, ProductOfLatents, PrefixScan>(module);
    bind_model_heads(module);
    bind_users_products(module);
    bind_minimal_matmul(module);
    bind_experts(module);
}

const Family kModelOpsFamily(bind_model_ops);

}  // namespace
}  // namespace tilework::python
