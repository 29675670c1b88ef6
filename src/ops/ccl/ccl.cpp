#include "tilework/ops/ccl/ccl.hpp"

#include "tilework/ops/common.hpp"

namespace tilework {
namespace {

uint32_t chip_at(std::string_view op, const Tensor& tensor, const MeshCoordinate& coordinate) {
    require_on_device(op, tensor);
    const uint32_t chip = on_behalf_of(op, [&] { return coordinate.to_linear_index(tensor.device()->shape()); });
    CARD_REQUIRES(chip - tensor.storage().chips.first < tensor.shard_count(), "{}: the tensor has no part on {}", op,
                  coordinate);
    return chip;
}

}  // namespace

Tensor shift_along_ring(const Tensor& input, int32_t distance, ccl::Axis cluster_axis) {
    return launch(FromPeers{input, FromPeers::Which::Shifted, distance, {cluster_axis}}).front();
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor all_gather(const Tensor& input, int32_t dim, ccl::Axis cluster_axis, ccl::SubDevice subdevice_id,
                  const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor, ccl::Hint num_links,
                  std::optional<ccl::Topology> topology, ccl::Hint chunks_per_sync, ccl::Hint num_workers_per_link,
                  ccl::Hint num_buffers_per_channel, const std::optional<CoreRangeSet>& sub_core_grid) {
    const Route route{cluster_axis, num_links,     topology,
                      subdevice_id, sub_core_grid, {chunks_per_sync, num_workers_per_link, num_buffers_per_channel}};
    return launch(AllGather{input, dim, route, memory_config, output_tensor});
}

Tensor reduce_scatter(const Tensor& input, int32_t dim, ccl::Axis cluster_axis, ccl::SubDevice subdevice_id,
                      const OptionalMemoryConfig& memory_config, const OptionalMemoryConfig& intermediate_memory_config,
                      const OptionalTensor& output_tensor, ccl::Hint num_links, std::optional<ccl::Topology> topology,
                      ccl::Hint chunks_per_sync, ccl::Hint num_workers_per_link, ccl::Hint num_buffers_per_channel,
                      const OptionalComputeConfig& compute_kernel_config) {
    const Route route{cluster_axis, num_links, topology,
                      subdevice_id, {},        {chunks_per_sync, num_workers_per_link, num_buffers_per_channel}};
    return launch(ReduceScatter{input, dim, route, memory_config, intermediate_memory_config, output_tensor,
                                compute_kernel_config});
}

Tensor all_reduce(const Tensor& input, ccl::Axis cluster_axis, ccl::SubDevice subdevice_id,
                  const OptionalMemoryConfig& memory_config, ccl::Hint num_links,
                  std::optional<ccl::Topology> topology) {
    const Route route{cluster_axis, num_links, topology, subdevice_id};
    return launch(AllReduce{input, route, memory_config});
}

std::vector<Tensor> all_broadcast(const Tensor& input, ccl::Axis cluster_axis, ccl::SubDevice subdevice_id,
                                  const OptionalMemoryConfig& memory_config, ccl::Hint num_links,
                                  std::optional<ccl::Topology> topology) {
    const Route route{cluster_axis, num_links, topology, subdevice_id};
    return launch(FromPeers{input, FromPeers::Which::All, 0, route, memory_config});
}

Tensor broadcast(const Tensor& input, const MeshCoordinate& sender_coord, uint32_t num_links,
                 const OptionalMemoryConfig& memory_config, ccl::Topology topology, ccl::Axis cluster_axis,
                 ccl::SubDevice subdevice_id) {
    const uint32_t sender = chip_at(__func__, input, sender_coord);
    const Route route{cluster_axis, num_links, topology, subdevice_id};
    return launch(FromPeers{input, FromPeers::Which::Sender, sender, route, memory_config}).front();
}

Tensor mesh_partition(const Tensor& input, int32_t dim, ccl::Axis cluster_axis,
                      const OptionalMemoryConfig& memory_config) {
    return launch(MeshPartition{input, dim, cluster_axis, memory_config});
}

Tensor point_to_point(const Tensor& input, const MeshCoordinate& receiver_coord, const MeshCoordinate& sender_coord,
                      ccl::Topology topology, const OptionalTensor& output_tensor,
                      const OptionalTensor& /*intermediate_tensor*/) {
    const uint32_t sender = chip_at(__func__, input, sender_coord);
    const uint32_t receiver = chip_at(__func__, input, receiver_coord);
    CARD_REQUIRES(sender_coord.row() == receiver_coord.row() || sender_coord.col() == receiver_coord.col(),
                  "point_to_point: the sender, {}, and the receiver, {}, must share a row or a column", sender_coord,
                  receiver_coord);
    const Tensor output = output_tensor ? *output_tensor : allocate_beside(input, input.tensor_spec());
    return launch(PointToPoint{input, sender, receiver, {.topology = topology}, output});
}

}  // namespace ttnn_builtin::ops
