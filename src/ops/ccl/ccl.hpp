#pragma once

#include "tilework/ops/ccl/collectives.hpp"

// Collectives. With a `cluster_axis`, each line of chips along that axis of the mesh runs its own; with none, all the
// tensor's chips form one line. Sums are made in fp32 in the line's order, and rounded once. Links, topologies
// and the like are checked as on a card, and change no value.

#pragma GCC visibility push(default)

namespace ttnn::ccl {
using tt::tt_fabric::Topology;
using Axis = std::optional<uint32_t>;
using SubDevice = const std::optional<tt::tt_metal::SubDeviceId>&;
using Hint = std::optional<uint32_t>;
}  // namespace ttnn::ccl

namespace ttnn_builtin::ops {

using tt::tt_metal::distributed::MeshCoordinate;

/// Each chip gets the line's tensors, joined along `dim`.
Tensor all_gather(const Tensor& input, int32_t dim, ccl::Axis cluster_axis = {}, ccl::SubDevice subdevice_id = {},
                  const OptionalMemoryConfig& memory_config = {}, const OptionalTensor& output_tensor = {},
                  ccl::Hint num_links = {}, std::optional<ccl::Topology> topology = {}, ccl::Hint chunks_per_sync = {},
                  ccl::Hint num_workers_per_link = {}, ccl::Hint num_buffers_per_channel = {},
                  const std::optional<CoreRangeSet>& sub_core_grid = {});

/// Each chip gets its own slice, along `dim`, of the line's sum.
Tensor reduce_scatter(const Tensor& input, int32_t dim, ccl::Axis cluster_axis = {}, ccl::SubDevice subdevice_id = {},
                      const OptionalMemoryConfig& memory_config = {},
                      const OptionalMemoryConfig& intermediate_memory_config = {},
                      const OptionalTensor& output_tensor = {}, ccl::Hint num_links = {},
                      std::optional<ccl::Topology> topology = {}, ccl::Hint chunks_per_sync = {},
                      ccl::Hint num_workers_per_link = {}, ccl::Hint num_buffers_per_channel = {},
                      const OptionalComputeConfig& compute_kernel_config = {});

/// Each chip gets the line's sum.
Tensor all_reduce(const Tensor& input, ccl::Axis cluster_axis = {}, ccl::SubDevice subdevice_id = {},
                  const OptionalMemoryConfig& memory_config = {}, ccl::Hint num_links = {},
                  std::optional<ccl::Topology> topology = {});

/// Result i holds, on each chip, the tensor of the line's chip i.
std::vector<Tensor> all_broadcast(const Tensor& input, ccl::Axis cluster_axis = {}, ccl::SubDevice subdevice_id = {},
                                  const OptionalMemoryConfig& memory_config = {}, ccl::Hint num_links = {},
                                  std::optional<ccl::Topology> topology = {});

/// Each chip gets the tensor of the chip that has the sender's place in its line.
Tensor broadcast(const Tensor& input, const MeshCoordinate& sender_coord, uint32_t num_links = 1,
                 const OptionalMemoryConfig& memory_config = {}, ccl::Topology topology = ccl::Topology::Linear,
                 ccl::Axis cluster_axis = {}, ccl::SubDevice subdevice_id = {});

/// Each chip keeps its own slice, along `dim`, of its own tensor.
Tensor mesh_partition(const Tensor& input, int32_t dim, ccl::Axis cluster_axis = {},
                      const OptionalMemoryConfig& memory_config = {});

/// Writes only the receiver's part of the result. The two chips share a row or a column.
Tensor point_to_point(const Tensor& input, const MeshCoordinate& receiver_coord, const MeshCoordinate& sender_coord,
                      ccl::Topology topology = ccl::Topology::Linear, const OptionalTensor& output_tensor = {},
                      const OptionalTensor& intermediate_tensor = {});

}  // namespace ttnn_builtin::ops

namespace tilework {

/// Each chip gets the tensor of the chip that is `distance` before it in its line, taken as a ring.
Tensor shift_along_ring(const Tensor& input, int32_t distance, ccl::Axis cluster_axis);

}  // namespace tilework

#pragma GCC visibility pop
