#include "tilework/ops/matmul/matmul.hpp"

#include "bind_op.hpp"
#include "configs.hpp"
#include "products.hpp"

namespace tilework::python {
namespace {

/// `Bias` is the type of linear's one extra argument.
template <class... Bias, class... Named>
void bind_product(nb::module_& module, const char* name, const char* doc, const Named&... named) {
    module.def(
        name,
        [name](const Tensor& a, const Tensor& b, const Bias&... bias, bool transpose_a, bool transpose_b,
               const OptionalMemoryConfig& memory, const OptionalDataType& dtype, const OptionalMatmulConfig& config,
               const Activation& activation, const OptionalComputeConfig& compute, const std::optional<CoreGrid>& grid,
               const std::optional<Tile>& tile, const OptionalTensor& output,
               const std::optional<GlobalCircularBuffer>& global_cb, const std::optional<SubDeviceId>& sub_device) {
            return launch(Matmul{a, b, OptionalTensor(bias...), transpose_a, transpose_b, memory, dtype, config,
                                 activation_of(name, activation), compute, grid, output,
                                 workers_of(name, a, sub_device), sizeof...(Bias) != 0, tile, stream_of(global_cb)});
        },
        "input_tensor_a"_a, "input_tensor_b"_a, nb::kw_only(), named..., "transpose_a"_a = false,
        "transpose_b"_a = false, optional_arg("memory_config"), optional_arg("dtype"), optional_arg("program_config"),
        optional_arg("activation"), optional_arg("compute_kernel_config"), optional_arg("core_grid"),
        optional_arg("output_tile"), optional_arg("optional_output_tensor"), optional_arg("global_cb"),
        optional_arg("sub_device_id"), WithoutGil(), doc);
}

void bind_matmul_configs(nb::module_& module) {
    using namespace ttnn::operations::matmul;
    {
        using Config = MatmulMultiCoreReuseProgramConfig;
        config_class<Config>(module, "MatmulMultiCoreReuseProgramConfig",
                             "A batched product, with whole rows of the result on each core.",
                             TILEWORK_FIELD(compute_with_storage_grid_size), TILEWORK_FIELD(in0_block_w),
                             TILEWORK_FIELD(out_subblock_h), TILEWORK_FIELD(out_subblock_w), TILEWORK_FIELD(per_core_M),
                             TILEWORK_FIELD(per_core_N), TILEWORK_PRESET(allowed_worker_cores));
    }
    {
        using Config = MatmulMultiCoreReuseMultiCastProgramConfig;
        config_class<Config>(
            module, "MatmulMultiCoreReuseMultiCastProgramConfig", "A product cut into blocks over a grid of cores.",
            TILEWORK_FIELD(compute_with_storage_grid_size), TILEWORK_FIELD(in0_block_w), TILEWORK_FIELD(out_subblock_h),
            TILEWORK_FIELD(out_subblock_w), TILEWORK_PRESET(out_block_h), TILEWORK_PRESET(out_block_w),
            TILEWORK_FIELD(per_core_M), TILEWORK_FIELD(per_core_N), TILEWORK_FIELD(transpose_mcast),
            TILEWORK_PRESET(fused_activation), TILEWORK_PRESET(fuse_batch), TILEWORK_PRESET(allowed_worker_cores));
    }
    {
        using Config = MatmulMultiCoreReuseMultiCast1DProgramConfig;
        config_class<Config>(module, "MatmulMultiCoreReuseMultiCast1DProgramConfig",
                             "A product cut by columns (with mcast_in0 or gather_in0) or else by rows.",
                             TILEWORK_FIELD(compute_with_storage_grid_size), TILEWORK_FIELD(in0_block_w),
                             TILEWORK_FIELD(out_subblock_h), TILEWORK_FIELD(out_subblock_w),
                             TILEWORK_PRESET(out_block_h), TILEWORK_PRESET(out_block_w), TILEWORK_FIELD(per_core_M),
                             TILEWORK_FIELD(per_core_N), TILEWORK_FIELD(fuse_batch), TILEWORK_PRESET(fused_activation),
                             TILEWORK_FIELD(mcast_in0), TILEWORK_PRESET(gather_in0), TILEWORK_PRESET(hop_cores),
                             TILEWORK_PRESET(num_global_cb_receivers), TILEWORK_PRESET(untilize_out),
                             TILEWORK_PRESET(allowed_worker_cores), TILEWORK_PRESET(stream_in1));
    }
    {
        using Config = MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig;
        config_class<Config>(module, "MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig",
                             "One row of tiles, width-sharded in L1, times weights that are width-sharded in DRAM.",
                             TILEWORK_FIELD(in0_block_w), TILEWORK_FIELD(per_core_M), TILEWORK_FIELD(per_core_N),
                             TILEWORK_PRESET(fused_activation), TILEWORK_PRESET(num_workers_per_dram_bank));
    }
    {
        using Config = MatmulMultiCoreReuseMultiCastBatchedDRAMShardedProgramConfig;
        config_class<Config>(module, "MatmulMultiCoreReuseMultiCastBatchedDRAMShardedProgramConfig",
                             "A batched product of height-sharded operands, the second in DRAM.",
                             TILEWORK_FIELD(in0_block_w), TILEWORK_FIELD(per_core_M), TILEWORK_FIELD(per_core_N),
                             TILEWORK_PRESET(fused_activation));
    }
}

void bind_prefetcher(nb::module_& module) {
    using GivenBuffer = const std::optional<GlobalCircularBuffer>&;
    nb::class_<GlobalCircularBuffer>(module, "global_circular_buffer", "L1 through which some cores feed others.")
        .def("size", [](const GlobalCircularBuffer& self) { return self.stream().bytes; })
        .def("buffer_address", &GlobalCircularBuffer::buffer_address)
        .def("sender_cores", &GlobalCircularBuffer::sender_cores)
        .def("receiver_cores", &GlobalCircularBuffer::receiver_cores);
    module.def(
        "create_global_circular_buffer",
        [](MeshDevice& device, const GlobalCircularBuffer::Mapping& cores, uint32_t size, BufferType type) {
            return GlobalCircularBuffer(device, cores, size, type);
        },
        "mesh_device"_a, "sender_receiver_core_mapping"_a, "size"_a, "buffer_type"_a = BufferType::L1, WithoutGil(),
        "Takes `size` bytes of each core's L1, for `dram_prefetcher` to send weights through.");
    module.def(
        "dram_prefetcher",
        [](const Tensors& tensors, uint32_t layers, GivenBuffer buffer, bool /*hurries*/) {
            CARD_REQUIRES(
                buffer && tensors.size() >= 2,
                "dram_prefetcher: needs a global_cb, and the weights followed by the tensor of their addresses");
            return launch(Prefetch{tensors, layers, buffer->stream()});
        },
        "tensors"_a, "num_layers"_a, optional_arg("global_cb"), nb::kw_only(), "enable_performance_mode"_a = false,
        WithoutGil(), "Sends weights ahead, in the order in which the products with that `global_cb` must take them.");
    module.def(
        "matmul_batched_weights",
        [](const Tensor& a, const Tensors& weights, bool transpose_a, bool transpose_b,
           const OptionalMemoryConfig& memory, const OptionalDataType& dtype, const OptionalMatmulConfig& config,
           const Activation& activation, const OptionalComputeConfig& compute, const std::optional<CoreGrid>& grid,
           const std::optional<Tile>& tile, const OptionalTensor& output, GivenBuffer buffer,
           const std::optional<SubDeviceId>& sub_device) {
            constexpr const char* kName = ProductsByWeights::kOp.name;
            CARD_REQUIRES(!transpose_a && !transpose_b && !activation && !grid && !tile && !output,
                          "{}: takes no transposes, activation, core_grid, output_tile or output tensor", kName);
            CARD_REQUIRES(memory && config && buffer && sub_device,
                          "{}: needs a memory_config, a program_config, a global_cb and a sub_device_id", kName);
            return launch(ProductsByWeights{a, weights, *memory, dtype, *config, compute,
                                            workers_of(kName, a, sub_device), buffer->stream()});
        },
        "input_tensor_a"_a, "input_tensors_b"_a, nb::kw_only(), "transpose_a"_a = false, "transpose_b"_a = false,
        optional_arg("memory_config"), optional_arg("dtype"), optional_arg("program_config"),
        optional_arg("activation"), optional_arg("compute_kernel_config"), optional_arg("core_grid"),
        optional_arg("output_tile"), optional_arg("optional_output_tensor"), optional_arg("global_cb"),
        optional_arg("sub_device_id"), WithoutGil(), "The products of one tensor and several prefetched weights.");
}

}  // namespace

void bind_matmul(nb::module_& module) {
    bind_matmul_configs(module);
    bind_prefetcher(module);
    bind_product(module, "matmul",
                 "The matrix product of tiled tensors, whose batch dimensions are equal or, in one of them, all 1.");
    bind_product<OptionalTensor>(module, "linear", "activation(a @ b + bias), where the weight b is [K, N].",
                                 optional_arg("bias"));
    module.def("addmm", &ttnn::addmm, "input_tensor"_a, "mat1_tensor"_a, "mat2_tensor"_a, nb::kw_only(),
               "alpha"_a = 1.0F, "beta"_a = 1.0F, optional_arg("memory_config"), optional_arg("dtype"),
               optional_arg("program_config"), optional_arg("compute_kernel_config"), optional_arg("core_grid"),
               optional_arg("output_tile"), optional_arg("optional_output_tensor"), WithoutGil(),
               "beta * input + alpha * (mat1 @ mat2).");
}

const Family kMatmulFamily(bind_matmul);

}  // namespace tilework::python
