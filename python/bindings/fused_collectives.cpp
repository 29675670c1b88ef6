// Collectives that upstream has fused with other work, or wrote for one model. Where a card's cores go, and in what
// order it sends blocks, change no value.

#include "collectives.hpp"
#include "products.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/ops/ccl/fused.hpp"
#include "tilework/ops/ccl/ring_attention.hpp"
#include "unimplemented.hpp"

namespace tilework::python {
namespace {

using ttnn::ccl::Topology;
using Where = const OptionalMemoryConfig&;
using AnyTensor = const OptionalTensor&;
using AnyCompute = const OptionalComputeConfig&;
using SemaphoreList = const std::vector<GlobalSemaphore>&;
using GivenBlocks = const std::optional<MinimalMatmulConfig>&;
using FusedActivation = const std::optional<UnaryWithParam>&;
using enum Exchange::Kind;

void require_ring(std::string_view op, Topology topology) {
    CARD_REQUIRES(topology == Topology::Ring, "{}: only supports Ring topology", op);
}

void bind_all_to_all(nb::module_& module) {
    constexpr const char* kDoc = "Joins the line's tensors along `in_dim`, and gives each chip its share of `out_dim`.";
    module.def(
        "_all_to_all_async",
        [](const Tensor& input, const Tensor& staging, const Tensor& output, int32_t in_dim, int32_t out_dim,
           const GlobalSemaphore&, uint32_t links, Where to, Topology topology, OfSubDevice sub_device) {
            CARD_REQUIRES(input.logical_shape().rank() == 4 && in_dim + out_dim == 5 && in_dim / 2 == 1 && links == 1,
                          "all_to_all_async: takes four dimensions, of which it exchanges the last two, over one link");
            CARD_REQUIRES(staging.logical_shape() == output.logical_shape() && input.memory_config().is_dram() &&
                              output.memory_config().is_dram(),
                          "all_to_all_async: the tensors must be in DRAM, and both buffers of the result's shape");
            return launch(Exchange{
                "all_to_all_async", AllToAll, input, in_dim, {{}, links, topology, sub_device}, to, output, out_dim});
        },
        "input_tensor"_a, "persistent_intermediate_buffer"_a, "persistent_output_buffer"_a, "in_dim"_a, "out_dim"_a,
        "multi_device_global_semaphore"_a, nb::kw_only(), "num_links"_a = 1, optional_arg("memory_config"),
        "topology"_a = Topology::Ring, optional_arg("subdevice_id"), WithoutGil(), kDoc);
    module.def(
        "_all_to_all_async_generic",
        [](const Tensor& input, int32_t in_dim, int32_t out_dim, AnyTensor output, Hint links, Where to,
           std::optional<Topology> topology, OfSubDevice sub_device, Hint axis) {
            return launch(Exchange{"all_to_all_async_generic",
                                   AllToAll,
                                   input,
                                   in_dim,
                                   {axis, links, topology, sub_device},
                                   to,
                                   output,
                                   out_dim});
        },
        "input_tensor"_a, "in_dim"_a, "out_dim"_a, nb::kw_only(), optional_arg("persistent_output_buffer"),
        optional_arg("num_links"), optional_arg("memory_config"), optional_arg("topology"),
        optional_arg("subdevice_id"), optional_arg("cluster_axis"), WithoutGil(), kDoc);
}

void bind_halos(nb::module_& module) {
    using Each = const std::vector<uint32_t>&;
    module.def(
        "_neighbor_pad_async",
        [](const Tensor& input, Each dims, Each before, Each after, const std::string& mode, Each axes, SemaphoreList,
           SemaphoreList, const std::optional<std::vector<uint32_t>>& links, Where to, std::optional<Topology> topology,
           AnyTensor output, uint32_t logical_h, uint32_t front) {
            constexpr std::string_view kOp = Exchanges::kOp.name;
            const size_t count = dims.size();
            refuse_if_given(kOp, "logical_h or t_front_pad", logical_h + front != 0);
            CARD_REQUIRES(mode == "zeros" || mode == "replicate", "{}: Unsupported padding mode {}", kOp, mode);
            CARD_REQUIRES((count == 1 || count == 2) && before.size() == count && after.size() == count &&
                              axes.size() == count && links.value_or(dims).size() == count,
                          "{}: takes one or two dimensions, and as many of each list", kOp);
            Exchanges op;
            for (size_t i = 0; i < count; ++i) {
                op.stages.push_back({{kOp,
                                      mode == "zeros" ? ZeroHalo : RepeatedHalo,
                                      input,
                                      static_cast<int32_t>(dims[i]),
                                      {axes[i], links ? (*links)[i] : 1, topology},
                                      to,
                                      i + 1 == count ? output : std::nullopt,
                                      before[i],
                                      after[i]}});
            }
            return launch(op);
        },
        "input_tensor"_a, "dim"_a, "padding_left"_a, "padding_right"_a, "padding_mode"_a, "cluster_axis"_a,
        "neighbor_semaphore"_a, "barrier_semaphore"_a, nb::kw_only(), optional_arg("num_links"),
        optional_arg("memory_config"), "topology"_a.none() = Topology::Linear, optional_arg("persistent_output_buffer"),
        "logical_h"_a = 0, "t_front_pad"_a = 0, WithoutGil(), "Pads each chip's part with its neighbours' edges.");
    module.def(
        "_slice_reshard_async",
        [](const Tensor& input, int32_t dim, uint32_t offset, uint32_t size, uint32_t axis, const GlobalSemaphore&,
           const GlobalSemaphore&, Hint links, Where to, std::optional<Topology> topology) {
            return launch(
                Exchange{"slice_reshard_async", Share, input, dim, {axis, links, topology}, to, {}, offset, size});
        },
        "input_tensor"_a, "dim"_a, "output_dim_offset"_a, "output_dim_shape"_a, "cluster_axis"_a, "final_semaphore"_a,
        "barrier_semaphore"_a, nb::kw_only(), "num_links"_a.none() = 1, optional_arg("memory_config"),
        "topology"_a.none() = Topology::Linear, WithoutGil(),
        "Slices the line's joined tensor, and shares that among its chips again.");
}

void bind_other_gathers(nb::module_& module) {
    const auto semaphores = "multi_device_global_semaphore"_a;
    const auto ring = "topology"_a = Topology::Ring;
    module.def(
        "_ring_attention_all_gather_async",
        [](const Tensors& inputs, const Tensors& outputs, int32_t dim, SemaphoreList given, Hint links, uint32_t axis,
           MeshDevice&, Where to, Topology topology, OfSubDevice sub_device) {
            constexpr std::string_view kOp = "ring_attention_all_gather_async";
            CARD_REQUIRES(inputs.size() == outputs.size(), "{}: needs an output buffer for each input", kOp);
            for (size_t i = 0; i < inputs.size(); ++i) {
                launch(Exchange{kOp, OthersOnly, inputs[i], dim,
                                with_semaphores({axis, links, topology, sub_device}, given), to, outputs[i]});
            }
            return outputs;
        },
        "input_tensor"_a, "persistent_output_buffer"_a, "dim"_a, nb::kw_only(), semaphores, optional_arg("num_links"),
        "cluster_axis"_a, "mesh_device"_a, optional_arg("memory_config"), "topology"_a, optional_arg("subdevice_id"),
        WithoutGil(), "`all_gather` of each tensor, which leaves the chip's own place in the buffer as it was.");
    module.def(
        "_strided_all_gather_async",
        [](const Tensor& input, AnyTensor output, int32_t dim, SemaphoreList given, uint32_t links, Where to,
           Topology topology, Hint axis, Hint workers, Hint buffers, Hint, Hint, Hint) {
            return launch(AllGather{input, dim,
                                    with_semaphores({axis, links, topology, {}, {}, {Hint(), workers, buffers}}, given),
                                    to, output});
        },
        "input_tensor"_a, "persistent_output_buffer"_a.none(), "dim"_a, semaphores, nb::kw_only(), "num_links"_a = 1,
        optional_arg("memory_config"), ring, optional_arg("cluster_axis"), optional_arg("num_workers_per_link"),
        optional_arg("num_buffers_per_channel"), optional_arg("mm_cores_y"), optional_arg("mm_block_ht"),
        optional_arg("mm_block_wt"), WithoutGil(), "`all_gather`, sent in the order in which a product reads.");
    module.def(
        "_high_bw_all_gather",
        [](const Tensor& input, int32_t dim, const Tensor& output, Hint axis, OfSubDevice sub_device, CoresToUse cores,
           Hint links, OneSemaphore, OneSemaphore) {
            CARD_REQUIRES(input.memory_config().is_dram() && output.memory_config().is_dram(),
                          "high_bw_all_gather: both tensors must be in DRAM");
            return launch(AllGather{input, dim, {axis, links, {}, sub_device, cores}, {}, output});
        },
        "input_tensor"_a, "dim"_a, "output_tensor"_a, nb::kw_only(), "cluster_axis"_a.none(),
        optional_arg("subdevice_id"), optional_arg("sub_core_grids"), optional_arg("num_links"),
        optional_arg("ready_semaphore"), optional_arg("data_valid_semaphore"), WithoutGil(),
        "`all_gather` from DRAM into a tensor there.");
}

void bind_other_scatters(nb::module_& module) {
    using Buffers = const std::optional<Tensors>&;
    module.def(
        "_strided_reduce_scatter_async",
        [](const Tensor& input, Buffers buffers, int32_t dim, SemaphoreList given, uint32_t, uint32_t,
           OneSemaphore barrier, uint32_t links, Where to, Where staging, Topology topology, OfSubDevice sub_device,
           Hint axis, Hint workers, Hint per_channel, Hint, Hint, Hint) {
            require_ring("strided_reduce_scatter_async", topology);
            const OptionalTensor output = buffers && buffers->size() > 1 ? OptionalTensor((*buffers)[1]) : std::nullopt;
            return launch(
                ReduceScatter{input, dim,
                              with_semaphores({axis, links, topology, sub_device, {}, {Hint(), workers, per_channel}},
                                              given, barrier),
                              to, staging, output});
        },
        "input_tensor"_a, optional_arg("persistent_output_buffers"), "dim"_a, "multi_device_global_semaphore"_a,
        nb::kw_only(), "mm_block_ht"_a, "mm_block_wt"_a, optional_arg("barrier_semaphore"), "num_links"_a = 1,
        optional_arg("memory_config"), optional_arg("intermediate_memory_config"), "topology"_a = Topology::Ring,
        optional_arg("subdevice_id"), optional_arg("cluster_axis"), optional_arg("num_workers_per_link"),
        optional_arg("num_buffers_per_channel"), optional_arg("mm_cores_y"), optional_arg("mm_N_full_block_wt"),
        optional_arg("chunk_width_in_mm_blocks"), WithoutGil(),
        "`reduce_scatter`, sent in the order in which a product writes.");
    module.def(
        "_reduce_scatter_minimal_direct",
        [](const Tensor& input, int32_t dim, Hint axis, Hint links, Where to, Buffers buffers, OfSubDevice sub_device,
           CoresToUse cores) {
            require_on_device("reduce_scatter_minimal_direct", input);
            const tt::tt_fabric::FabricConfig fabric = input.device()->state().options().fabric;
            require_ring("reduce_scatter_minimal_direct", fabric == tt::tt_fabric::FabricConfig::FABRIC_1D ||
                                                                  fabric == tt::tt_fabric::FabricConfig::FABRIC_2D
                                                              ? Topology::Linear
                                                              : Topology::Ring);
            return launch(
                ReduceScatter{input,
                              dim,
                              {axis, links, Topology::Ring, sub_device, cores},
                              to,
                              {},
                              buffers && !buffers->empty() ? OptionalTensor(buffers->front()) : std::nullopt});
        },
        "input_tensor"_a, "dim"_a, nb::kw_only(), optional_arg("cluster_axis"), optional_arg("num_links"),
        optional_arg("memory_config"), optional_arg("persistent_buffers"), optional_arg("subdevice_id"),
        optional_arg("sub_core_grid"), WithoutGil(), "`reduce_scatter` around a ring, in one step.");
    module.def(
        "_deepseek_moe_reduce_scatter",
        [](const Tensors& slices, const MemoryConfig& to, int32_t dim, Hint links, std::optional<Topology> topology,
           Hint axis) {
            CARD_REQUIRES(!slices.empty(), "deepseek_moe_reduce_scatter: requires 8 input tensors");
            return launch(ScatterSlices{slices, dim, {axis, links, topology}, to});
        },
        "input_tensors"_a, "output_memory_config"_a, "dim"_a, nb::kw_only(), optional_arg("num_links"),
        "topology"_a.none() = Topology::Ring, optional_arg("cluster_axis"), WithoutGil(),
        "Chip i of a line gets the sum of the line's tensors i.");
    module.def(
        "reduce_to_root",
        [](const Tensor& values, const Tensor& sums, const Tensor& largest, const MeshCoordinate& root, float scale,
           Topology topology, AnyTensor values_out, AnyTensor sums_out, AnyTensor largest_out, AnyTensor,
           const std::optional<std::vector<CoreCoord>>&) {
            require_on_device("reduce_to_root", values);
            const auto output = [](const Tensor& like, AnyTensor given) {
                return given ? *given : allocate_beside(like, like.tensor_spec());
            };
            return launch(
                ReduceToRoot{{values, sums, largest},
                             root.to_linear_index(values.device()->shape()),
                             scale,
                             {.topology = topology},
                             {output(values, values_out), output(sums, sums_out), output(largest, largest_out)}});
        },
        "input_tensor_l"_a, "input_tensor_s"_a, "input_tensor_m"_a, "root_coord"_a, nb::kw_only(),
        "scale_fp32"_a = 1.0F, "topology"_a = Topology::Linear, optional_arg("output_tensor_l"),
        optional_arg("output_tensor_s"), optional_arg("output_tensor_m"), optional_arg("intermediate_tensor"),
        optional_arg("input_mux_cores"), WithoutGil(), "Merges four chips' parts of attention on one of them.");
}

void bind_gathered_products(nb::module_& module) {
    const auto semaphores = "multi_device_global_semaphore"_a;
    const auto ring = "topology"_a = Topology::Ring;
    module.def(
        "_all_gather_matmul_async",
        [](const Tensor& input, const Tensor& weight, AnyTensor output, int32_t dim, SemaphoreList given,
           const CoreCoord&, AnyTensor bias, uint32_t links, Where gathered_memory, Topology topology,
           OneSemaphore barrier, OfSubDevice sub_device, Where memory, bool transpose_a, bool transpose_b,
           const OptionalDataType& dtype, const OptionalMatmulConfig& config, const Activation& activation,
           AnyCompute compute, const std::optional<CoreGrid>& grid, Hint chunks, Hint workers, Hint buffers) {
            constexpr std::string_view kOp = GatherThenMultiply::kOp.name;
            const Route route =
                with_semaphores({{}, links, topology, sub_device, {}, {chunks, workers, buffers}}, given, barrier);
            const Matmul product{
                input,   weight, bias, transpose_a, transpose_b, memory, dtype, config, activation_of(kOp, activation),
                compute, grid,   {},   {},          true};
            return launch(
                GatherThenMultiply{kOp, {{input, dim, route, gathered_memory, output}}, Stage{product}, true});
        },
        "input_tensor"_a, "weight_tensor"_a, optional_arg("persistent_output_buffer"), "dim"_a, semaphores,
        "all_gather_core_grid_offset"_a, nb::kw_only(), optional_arg("bias"), "num_links"_a = 1,
        optional_arg("memory_config_ag"), ring, optional_arg("barrier_semaphore"), optional_arg("subdevice_id"),
        optional_arg("memory_config_mm"), "transpose_a"_a = false, "transpose_b"_a = false, optional_arg("dtype"),
        optional_arg("program_config"), optional_arg("activation"), optional_arg("compute_kernel_config"),
        optional_arg("core_grid"), optional_arg("chunks_per_sync"), optional_arg("num_workers_per_link"),
        optional_arg("num_buffers_per_channel"), WithoutGil(), "The gathered input, and `linear` of it.");
    module.def(
        "_all_gather_minimal_matmul_async",
        [](const Tensor& input, const Tensor& weight, AnyTensor bias, std::optional<float> scalar, AnyTensor residual,
           AnyTensor gate, FusedActivation activation, GivenBlocks blocks, SemaphoreList given, Topology topology,
           Where to, const OptionalDataType& dtype, AnyCompute compute, AnyTensor output, uint32_t links, Hint axis,
           OneSemaphore barrier, bool, uint32_t workers, uint32_t buffers, uint32_t chunks, int32_t dim, bool gates) {
            constexpr std::string_view kOp = "all_gather_minimal_matmul_async";
            refuse_if_given(kOp, "fuse_swiglu", gates);
            CARD_REQUIRES(dim == -1, "{}: only dim=-1 is supported, but it is {}", kOp, dim);
            const Route route =
                with_semaphores({axis, links, topology, {}, {}, {Hint(), workers, buffers}}, given, barrier);
            const MinimalMatmul product{input, weight,  bias,   activation, blocks, to,
                                        dtype, compute, chunks, residual,   gate,   scalar.value_or(1)};
            return launch(GatherThenMultiply{kOp, {{input, -1, route, {}, output}}, Stage{product}, false});
        },
        "input_tensor"_a, "weight_tensor"_a, nb::kw_only(), optional_arg("bias_tensor"), optional_arg("scalar"),
        optional_arg("addcmul_input_tensor1"), optional_arg("addcmul_input_tensor2"), optional_arg("fused_activation"),
        optional_arg("config"), semaphores, ring, optional_arg("memory_config"), optional_arg("dtype"),
        optional_arg("compute_kernel_config"), optional_arg("persistent_output_buffer"), "num_links"_a = 1,
        optional_arg("cluster_axis"), optional_arg("barrier_semaphore"), "force_transpose"_a = true,
        "num_workers_per_link"_a = 1, "num_buffers_per_channel"_a = 1, "chunks"_a = 1, "dim"_a = -1,
        "fuse_swiglu"_a = false, WithoutGil(), "`minimal_matmul` of the input, gathered along its width.");
    module.def(
        "_strided_all_gather_minimal_matmul_async",
        [](const Tensor& input, const Tensor& weight, AnyTensor output, int32_t dim, SemaphoreList given,
           const CoreCoord&, uint32_t links, Where gathered_memory, Topology topology, Hint axis, AnyTensor bias,
           FusedActivation activation, GivenBlocks blocks, Where to, AnyCompute compute, Hint workers, Hint buffers,
           std::optional<bool> reads_own, AnyTensor residual, AnyTensor gate, std::optional<float> scalar,
           uint32_t chunks, bool gates) {
            constexpr std::string_view kOp = "strided_all_gather_minimal_matmul_async";
            refuse_if_given(kOp, "fuse_swiglu", gates);
            CARD_REQUIRES(dim == 3 && matrix_count(input.logical_shape()) == 1 && compute,
                          "{}: requires dim=3, one matrix and a compute_kernel_config", kOp);
            const Route route =
                with_semaphores({axis, links, topology, {}, {}, {Hint(reads_own), workers, buffers}}, given);
            const MinimalMatmul product{input, weight,  bias,   activation, blocks, to,
                                        {},    compute, chunks, residual,   gate,   scalar.value_or(1)};
            return launch(
                GatherThenMultiply{kOp, {{input, dim, route, gathered_memory, output}}, Stage{product}, true});
        },
        "input_tensor"_a, "weight_tensor"_a, "persistent_output_buffer"_a.none(), "dim"_a, semaphores,
        "strided_all_gather_core_grid_offset"_a, nb::kw_only(), "num_links"_a = 1, optional_arg("memory_config_ag"),
        ring, optional_arg("cluster_axis"), optional_arg("bias"), optional_arg("fused_activation"),
        optional_arg("config"), optional_arg("memory_config_mm"), optional_arg("compute_kernel_config"),
        optional_arg("num_workers_per_link"), optional_arg("num_buffers_per_channel"),
        optional_arg("read_local_slice_from_input"), optional_arg("fused_ternary_input_a"),
        optional_arg("fused_ternary_input_b"), optional_arg("fused_ternary_scalar"), "chunks"_a = 1,
        "fuse_swiglu"_a = false, WithoutGil(), "The gathered input, and `minimal_matmul` of it.");
}

void bind_scattered_products(nb::module_& module) {
    constexpr const char* kDoc = "The product, and this chip's slice of the line's sum of them.";
    const auto semaphores = "multi_device_global_semaphore"_a;
    const auto ring = "topology"_a = Topology::Ring;
    module.def(
        "_matmul_reduce_scatter_async",
        [](const Tensor& input, const Tensor& weight, const Tensor&, const Tensor& output, int32_t dim,
           SemaphoreList given, const CoreCoord&, OneSemaphore barrier, AnyTensor bias, Hint links, Where to,
           Where staging, Topology topology, OfSubDevice sub_device, Where memory, bool transpose_a, bool transpose_b,
           const OptionalDataType& dtype, const OptionalMatmulConfig& config, const Activation& activation,
           AnyCompute compute, const std::optional<CoreGrid>& grid) {
            constexpr std::string_view kOp = MultiplyThenScatter::kOp.name;
            const Matmul product{
                input,   weight, bias, transpose_a, transpose_b, memory, dtype, config, activation_of(kOp, activation),
                compute, grid,   {},   {},          true};
            return launch(
                MultiplyThenScatter{kOp,
                                    Stage{product},
                                    {{input, dim, with_semaphores({{}, links, topology, sub_device}, given, barrier),
                                      to, staging, output}}});
        },
        "input_tensor"_a, "weight_tensor"_a, "persistent_intermediate_buffer"_a, "persistent_output_buffer"_a, "dim"_a,
        semaphores, "reduce_scatter_core_grid_offset"_a, nb::kw_only(), optional_arg("barrier_semaphore"),
        optional_arg("bias"), optional_arg("num_links"), optional_arg("memory_config_rs"),
        optional_arg("intermediate_memory_config_rs"), ring, optional_arg("subdevice_id"),
        optional_arg("memory_config_mm"), "transpose_a"_a = false, "transpose_b"_a = false, optional_arg("dtype"),
        optional_arg("program_config"), optional_arg("activation"), optional_arg("compute_kernel_config"),
        optional_arg("core_grid"), WithoutGil(), kDoc);
    module.def(
        "_minimal_matmul_strided_reduce_scatter_async",
        [](const Tensor& input, const Tensor& weight, int32_t dim, SemaphoreList given, const CoreCoord&,
           const ComputeKernelConfig& compute, uint32_t links, Where memory, Where to, Where staging, Topology topology,
           Hint axis, AnyTensor bias, FusedActivation activation, GivenBlocks blocks, OneSemaphore barrier, bool,
           OfSubDevice sub_device, Hint workers, Hint buffers, Hint chunk, AnyTensor output,
           std::optional<float> scalar, AnyTensor residual, AnyTensor gate, const OptionalDataType& dtype) {
            constexpr std::string_view kOp = "minimal_matmul_strided_reduce_scatter_async";
            require_ring(kOp, topology);
            const Route route =
                with_semaphores({axis, links, topology, sub_device, {}, {chunk, workers, buffers}}, given, barrier);
            const MinimalMatmul product{input, weight, bias, activation, blocks, memory, dtype, compute};
            return launch(MultiplyThenScatter{
                kOp, Stage{product}, {{input, dim, route, to, staging, output}}, residual, gate, scalar.value_or(1)});
        },
        "input_tensor"_a, "weight_tensor"_a, "dim"_a, semaphores, "reduce_scatter_core_grid_offset"_a, nb::kw_only(),
        "compute_kernel_config"_a, "num_links"_a = 1, optional_arg("memory_config_mm"),
        optional_arg("rs_output_mem_config"), optional_arg("rs_intermediate_mem_config"), ring,
        optional_arg("cluster_axis"), optional_arg("bias"), optional_arg("fused_activation"), optional_arg("config"),
        optional_arg("barrier_semaphore"), "using_persistent_buffers"_a = false, optional_arg("sub_device_id"),
        optional_arg("num_workers_per_link"), optional_arg("num_buffers_per_channel"),
        optional_arg("chunk_width_in_mm_blocks"), optional_arg("optional_rs_output_tensor"),
        optional_arg("fused_ternary_scalar"), optional_arg("addcmul_input_tensor1"),
        optional_arg("addcmul_input_tensor2"), optional_arg("dtype"), WithoutGil(), kDoc);
}

void bind_ring_attention(nb::module_& module) {
    module.def(
        "_ring_distributed_scaled_dot_product_attention",
        [](const Tensor& q, const Tensor& k, const Tensor& v, uint32_t size, Hint id, std::optional<float> scale,
           Where to, const OptionalSdpaConfig& config,
           AnyCompute compute) { return launch(RingShare{q, k, v, size, id, {}, scale, to, config, compute}); },
        "input_tensor_q"_a, "input_tensor_k"_a, "input_tensor_v"_a, "ring_size"_a, optional_arg("ring_id"),
        nb::kw_only(), optional_arg("scale"), optional_arg("memory_config"), optional_arg("program_config"),
        optional_arg("compute_kernel_config"), WithoutGil(),
        "Causal attention for chunks i and 2n - 1 - i of the queries, on chip i of n.");
    module.def(
        "_ring_joint_scaled_dot_product_attention",
        [](const Tensor& q, const Tensor& k, const Tensor& v, AnyTensor joint_q, AnyTensor joint_k, AnyTensor joint_v,
           const Tensor& keys, const Tensor& values, const std::string& strategy, uint32_t length,
           const ttnn::transformer::SDPAProgramConfig& config, std::optional<float> scale, AnyCompute compute,
           int32_t dim, SemaphoreList given, uint32_t links, uint32_t axis, MeshDevice&, Topology topology,
           OfSubDevice sub_device, const CoreCoord&, bool, bool is_causal, bool is_balanced) {
            constexpr std::string_view kOp = RingJointAttention::kOp.name;
            refuse_if_given(kOp, "is_balanced", is_balanced);
            CARD_REQUIRES(strategy == "rear" && dim == 2, "{}: the joint_strategy must be rear, and dim 2", kOp);
            CARD_REQUIRES(joint_q.has_value() == joint_k.has_value() && joint_q.has_value() == joint_v.has_value(),
                          "{}: the three joint tensors go together", kOp);
            const auto joint = joint_q && joint_k && joint_v && joint_q->logical_volume() != 0
                                   ? std::optional(std::array{*joint_q, *joint_k, *joint_v})
                                   : std::nullopt;
            return launch(RingJointAttention{{q, k, v},
                                             joint,
                                             {keys, values},
                                             length,
                                             is_causal,
                                             scale,
                                             with_semaphores({axis, links, topology, sub_device}, given),
                                             config,
                                             compute});
        },
        "input_tensor_q"_a, "input_tensor_k"_a, "input_tensor_v"_a, optional_arg("joint_tensor_q"),
        optional_arg("joint_tensor_k"), optional_arg("joint_tensor_v"), nb::kw_only(), "persistent_output_buffer_k"_a,
        "persistent_output_buffer_v"_a, "joint_strategy"_a, "logical_n"_a, "program_config"_a, optional_arg("scale"),
        optional_arg("compute_kernel_config"), "dim"_a, "multi_device_global_semaphore"_a, "num_links"_a,
        "cluster_axis"_a, "mesh_device"_a, "topology"_a, optional_arg("subdevice_id"), "ccl_core_grid_offset"_a,
        "use_column_major_ccl"_a = false, "is_causal"_a = false, "is_balanced"_a = false, WithoutGil(),
        "Attention over a sequence that is cut among a line of chips, followed by one that they all have.");
}

void bind_fused_collectives(nb::module_& module) {
    bind_all_to_all(module);
    bind_halos(module);
    bind_other_gathers(module);
    bind_other_scatters(module);
    bind_gathered_products(module);
    bind_scattered_products(module);
    bind_ring_attention(module);
}

const Family kFusedCollectivesFamily(bind_fused_collectives);

}  // namespace
}  // namespace tilework::python
