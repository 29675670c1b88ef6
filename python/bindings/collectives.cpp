#include "collectives.hpp"

namespace tilework::python {
namespace {

void bind_collectives(nb::module_& module) {
    using Given = GivenAxis;
    using Shaped = std::optional<ttnn::ccl::Topology>;
    using Memory = const OptionalMemoryConfig&;
    using ttnn::ccl::Topology;
    module.def(
        "all_gather",
        [](const Tensor& input, int32_t dim, Given axis, Memory memory, const OptionalTensor& output,
           OfSubDevice sub_device, CoresToUse cores, Hint links, Shaped topology, Hint chunks, Hint workers,
           Hint buffers, bool) {
            return ttnn::all_gather(input, dim, line_axis("all_gather", axis), sub_device, memory, output, links,
                                    topology, chunks, workers, buffers, cores);
        },
        "input_tensor"_a, "dim"_a, nb::kw_only(), optional_arg("cluster_axis"), optional_arg("memory_config"),
        optional_arg("output_tensor"), optional_arg("subdevice_id"), optional_arg("sub_core_grids"),
        optional_arg("num_links"), optional_arg("topology"), optional_arg("chunks_per_sync"),
        optional_arg("num_workers_per_link"), optional_arg("num_buffers_per_channel"),
        "use_l1_small_for_semaphores"_a = false, WithoutGil(),
        "Each chip gets the tensors of its line of chips, joined along `dim`.");
    module.def(
        "reduce_scatter",
        [](const Tensor& input, int32_t dim, Given axis, OfSubDevice sub_device, Memory memory, Memory staging,
           const OptionalTensor& output, Hint links, Shaped topology, Hint chunks, Hint workers, Hint buffers,
           const OptionalComputeConfig& compute, bool) {
            return ttnn::reduce_scatter(input, dim, line_axis("reduce_scatter", axis), sub_device, memory, staging,
                                        output, links, topology, chunks, workers, buffers, compute);
        },
        "input_tensor"_a, "dim"_a, nb::kw_only(), optional_arg("cluster_axis"), optional_arg("subdevice_id"),
        optional_arg("memory_config"), optional_arg("intermediate_memory_config"), optional_arg("output_tensor"),
        optional_arg("num_links"), optional_arg("topology"), optional_arg("chunks_per_sync"),
        optional_arg("num_workers_per_link"), optional_arg("num_buffers_per_channel"),
        optional_arg("compute_kernel_config"), "use_l1_small_for_semaphores"_a = false, WithoutGil(),
        "Each chip gets its own slice, along `dim`, of the sum over its line of chips.");
    module.def(
        "all_reduce",
        [](const Tensor& input, Given axis, OfSubDevice sub_device, Memory memory, Hint links, Shaped topology) {
            return ttnn::all_reduce(input, line_axis("all_reduce", axis), sub_device, memory, links, topology);
        },
        "input_tensor"_a, nb::kw_only(), optional_arg("cluster_axis"), optional_arg("subdevice_id"),
        optional_arg("memory_config"), optional_arg("num_links"), optional_arg("topology"), WithoutGil(),
        "Each chip gets the sum over its line of chips.");
    module.def(
        "all_broadcast",
        [](const Tensor& input, Given axis, OfSubDevice sub_device, Memory memory, Hint links, Shaped topology, bool) {
            return ttnn::all_broadcast(input, line_axis("all_broadcast", axis), sub_device, memory, links, topology);
        },
        "input_tensor"_a, nb::kw_only(), optional_arg("cluster_axis"), optional_arg("subdevice_id"),
        optional_arg("memory_config"), optional_arg("num_links"), optional_arg("topology"),
        "use_l1_small_for_semaphores"_a = false, WithoutGil(),
        "Result i holds, on each chip, the tensor of chip i of its line.");
    module.def(
        "broadcast",
        [](const Tensor& input, const MeshCoordinate& sender, Hint links, Memory memory, Shaped topology, Given axis,
           OfSubDevice sub_device) {
            return ttnn::broadcast(input, sender, links.value_or(1), memory, topology.value_or(Topology::Linear),
                                   line_axis("broadcast", axis), sub_device);
        },
        "input_tensor"_a, "sender_coord"_a, nb::kw_only(), optional_arg("num_links"), optional_arg("memory_config"),
        optional_arg("topology"), optional_arg("cluster_axis"), optional_arg("subdevice_id"), WithoutGil(),
        "Each chip gets the tensor of the chip that has the sender's place in its line.");
    module.def(
        "mesh_partition",
        [](const Tensor& input, int32_t dim, Given axis, Memory memory) {
            return ttnn::mesh_partition(input, dim, line_axis("mesh_partition", axis), memory);
        },
        "input_tensor"_a, "dim"_a, optional_arg("cluster_axis"), nb::kw_only(), optional_arg("memory_config"),
        WithoutGil(), "Each chip keeps its own slice, along `dim`, of its own tensor.");
    module.def(
        "point_to_point",
        [](const Tensor& input, const MeshCoordinate& sender, const MeshCoordinate& receiver,
           const OptionalTensor& output, const OptionalTensor& staging, Shaped topology) {
            return ttnn::point_to_point(input, receiver, sender, topology.value_or(Topology::Linear), output, staging);
        },
        "input_tensor"_a, "sender_coord"_a, "receiver_coord"_a, nb::kw_only(), optional_arg("output_tensor"),
        optional_arg("intermediate_tensor"), optional_arg("topology"), WithoutGil(),
        "Copies the sender's part to the receiver's part of the result, and writes no other.");
    bind_async_collectives(module);
}

const Family kCollectivesFamily(bind_collectives);

}  // namespace
}  // namespace tilework::python
