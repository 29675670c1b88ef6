// The experimental collectives that upstream's models call. Their semaphores are checked, and left untouched.

#include "bind_op.hpp"
#include "collectives.hpp"
#include "tilework/ops/ccl/exchanges.hpp"

namespace tilework::python {
namespace {

using ttnn::ccl::Topology;
using Memory = const OptionalMemoryConfig&;
using Semaphores = std::vector<GlobalSemaphore>;
using SomeSemaphores = const std::optional<Semaphores>&;

enum class ReduceType : uint8_t { Sum, Mean, Max, Min, Std, Var };

Tensor gathered(bool is_reversed, AllGather op) {
    op.route.handshake.peers_write_result = true;
    return is_reversed ? launch(Exchange{"all_gather_async_reversed", Exchange::Kind::Reversed, op.input, op.dim,
                                         op.route, op.memory_config, op.output})
                       : launch(op);
}

void bind_all_gather_async(nb::module_& module, const char* name, bool is_reversed) {
    const auto semaphores = "multi_device_global_semaphore"_a;
    module.def(
        name,
        [=](const Tensor& input, int32_t dim, OneOrSeveral given, Hint links, Memory memory, Topology topology,
            OfSubDevice sub_device, bool, OneSemaphore barrier, CoresToUse cores, Hint workers, Hint buffers) {
            return gathered(
                is_reversed,
                {input, dim,
                 with_semaphores({{}, links, topology, sub_device, cores, {Hint(), workers, buffers}}, given, barrier),
                 memory});
        },
        "input_tensor"_a, "dim"_a, semaphores, nb::kw_only(), optional_arg("num_links"), optional_arg("memory_config"),
        "topology"_a = Topology::Ring, optional_arg("subdevice_id"), "use_optimal_ccl_for_llama"_a = false,
        optional_arg("barrier_semaphore"), optional_arg("sub_core_grids"), optional_arg("num_workers_per_link"),
        optional_arg("num_buffers_per_channel"), WithoutGil(),
        is_reversed ? "`all_gather`, with the last chip's part first." : "`all_gather`, with the caller's semaphores.");
    module.def(
        name,
        [=](const Tensor& input, const OptionalTensor& output, int32_t dim, OneOrSeveral given, Hint links,
            Memory memory, Topology topology, OfSubDevice sub_device, GivenAxis axis, bool, bool use_broadcast,
            OneSemaphore barrier, Hint chunks, Hint workers, Hint buffers, CoresToUse cores) {
            const Route route{line_axis("all_gather_async", axis), links, topology, sub_device, cores,
                              {chunks, workers, buffers}};
            return gathered(is_reversed, {input, dim, use_broadcast ? route : with_semaphores(route, given, barrier),
                                          memory, output});
        },
        "input_tensor"_a, optional_arg("persistent_output_buffer"), "dim"_a, semaphores, nb::kw_only(),
        optional_arg("num_links"), optional_arg("memory_config"), "topology"_a = Topology::Ring,
        optional_arg("subdevice_id"), optional_arg("cluster_axis"), "use_optimal_ccl_for_llama"_a = false,
        "use_broadcast"_a = false, optional_arg("barrier_semaphore"), optional_arg("chunks_per_sync"),
        optional_arg("num_workers_per_link"), optional_arg("num_buffers_per_channel"), optional_arg("sub_core_grids"),
        WithoutGil());
    module.def(
        name,
        [=](const Tensor& input, int32_t dim, int64_t axis, MeshDevice&, Topology topology, OneOrSeveral given,
            const OptionalTensor& output, Hint links, Memory memory, OfSubDevice sub_device, bool, bool use_broadcast,
            OneSemaphore barrier, CoresToUse cores, Hint workers, Hint buffers) {
            const Route route{line_axis("all_gather_async", axis), links, topology, sub_device, cores,
                              {Hint(), workers, buffers}};
            return gathered(is_reversed, {input, dim, use_broadcast ? route : with_semaphores(route, given, barrier),
                                          memory, output});
        },
        "input_tensor"_a, "dim"_a, "cluster_axis"_a, "mesh_device"_a, "topology"_a, semaphores, nb::kw_only(),
        optional_arg("persistent_output_tensor"), optional_arg("num_links"), optional_arg("memory_config"),
        optional_arg("subdevice_id"), "use_optimal_ccl_for_llama"_a = false, "use_broadcast"_a = false,
        optional_arg("barrier_semaphore"), optional_arg("sub_core_grids"), optional_arg("num_workers_per_link"),
        optional_arg("num_buffers_per_channel"), WithoutGil());
}

Tensor summed(const Tensor& input, ReduceType math_op, const Route& route, Memory memory) {
    CARD_REQUIRES(math_op == ReduceType::Sum, "all_reduce_async: only ReduceType.Sum is supported");
    return launch(AllReduce{input, route, memory});
}

void bind_all_reduce_async(nb::module_& module) {
    constexpr const char* kName = "_all_reduce_async";
    nb::enum_<ReduceType>(module, "ReduceType", "How a collective combines values.")
        .value("Sum", ReduceType::Sum)
        .value("Mean", ReduceType::Mean)
        .value("Max", ReduceType::Max)
        .value("Min", ReduceType::Min)
        .value("Std", ReduceType::Std)
        .value("Var", ReduceType::Var);
    module.def(
        kName,
        [](const Tensor& input, uint32_t chips, const Semaphores&, const Semaphores&, const Semaphores&,
           ReduceType math_op, Memory memory, Topology topology, Hint links, OfSubDevice sub_device) {
            TT_FATAL(chips == input.shard_count(), "all_reduce_async: num_devices is {}, but the tensor is on {} chips",
                     chips, input.shard_count());
            return summed(input, math_op, {{}, links, topology, sub_device}, memory);
        },
        "input_tensor"_a, "num_devices"_a, "barrier_semaphores"_a, "rs_global_semaphores"_a, "ag_global_semaphores"_a,
        "math_op"_a, nb::kw_only(), optional_arg("memory_config"), "topology"_a = Topology::Linear,
        optional_arg("num_links"), optional_arg("subdevice_id"), WithoutGil(),
        "`all_reduce`, with the caller's semaphores. The only `math_op` is the sum.");
    module.def(
        kName,
        [](const Tensor& input, GivenAxis axis, MeshDevice&, SomeSemaphores, SomeSemaphores, SomeSemaphores,
           ReduceType math_op, Memory memory, std::optional<Topology> topology, Hint links, OfSubDevice sub_device) {
            return summed(input, math_op, {line_axis("all_reduce_async", axis), links, topology, sub_device}, memory);
        },
        "input_tensor"_a, optional_arg("cluster_axis"), "mesh_device"_a, optional_arg("barrier_semaphores"),
        optional_arg("rs_global_semaphores"), optional_arg("ag_global_semaphores"), "math_op"_a, nb::kw_only(),
        optional_arg("memory_config"), "topology"_a.none() = Topology::Linear, optional_arg("num_links"),
        optional_arg("subdevice_id"), WithoutGil());
    module.def(
        kName,
        [](const Tensor& input, const Tensor&, int64_t axis, MeshDevice&, const GlobalSemaphore&,
           const OptionalDataType& dtype, Memory memory, Topology topology, Hint links, OfSubDevice sub_device, bool,
           bool, bool) {
            return launch(
                AllReduce{input, {line_axis("all_reduce_async", axis), links, topology, sub_device}, memory, dtype});
        },
        "input_tensor"_a, "buffer_tensor"_a, "cluster_axis"_a, "mesh_device"_a, "multi_device_global_semaphore"_a,
        nb::kw_only(), optional_arg("dtype"), optional_arg("memory_config"), "topology"_a = Topology::Linear,
        optional_arg("num_links"), optional_arg("subdevice_id"), "use_noc1_only"_a = false,
        "use_optimal_ccl_for_llama"_a = false, "fp32_dest_acc"_a = false, WithoutGil());
}

}  // namespace

void bind_async_collectives(nb::module_& module) {
    bind_all_gather_async(module, "_all_gather_async", false);
    bind_all_gather_async(module, "_all_gather_async_reversed", true);
    bind_all_reduce_async(module);
    module.def(
        "_reduce_scatter_minimal_async",
        [](const Tensor& input, const std::optional<Tensors>& persistent, int32_t dim, const Semaphores& given,
           OneSemaphore barrier, Hint links, Memory memory, Memory staging, Topology topology, OfSubDevice sub_device,
           GivenAxis axis, Hint chunks, Hint workers, Hint buffers, const OptionalComputeConfig& compute) {
            const Route route{line_axis("reduce_scatter_minimal_async", axis),
                              links,
                              topology,
                              sub_device,
                              {},
                              {chunks, workers, buffers}};
            const OptionalTensor output =
                persistent && persistent->size() > 1 ? OptionalTensor((*persistent)[1]) : std::nullopt;
            return launch(
                ReduceScatter{input, dim, with_semaphores(route, given, barrier), memory, staging, output, compute});
        },
        "input_tensor"_a, optional_arg("persistent_output_buffers"), "dim"_a, "multi_device_global_semaphore"_a,
        nb::kw_only(), optional_arg("barrier_semaphore"), optional_arg("num_links"), optional_arg("memory_config"),
        optional_arg("intermediate_memory_config"), "topology"_a = Topology::Ring, optional_arg("subdevice_id"),
        optional_arg("cluster_axis"), optional_arg("chunks_per_sync"), optional_arg("num_workers_per_link"),
        optional_arg("num_buffers_per_channel"), optional_arg("compute_kernel_config"), WithoutGil(),
        "`reduce_scatter`. Of `persistent_output_buffers`, the second takes the result.");
    bind_op<FastReduceNc>(module, "_fast_reduce_nc");
}

}  // namespace tilework::python
