#pragma once

#include "tilework/ops/ccl/ccl.hpp"
#include "tilework/train/autograd/tensor.hpp"

// Each runs along one axis of the mesh or, with none, over all its chips.

#pragma GCC visibility push(default)

namespace ttml {
namespace ttnn_fixed::distributed {

using ttnn::ccl::Axis;

/// Forward, chip i sends to chip i + 1.
enum class RingShiftDirection : uint8_t { Forward, Backward };

void enable_fabric(uint32_t num_devices);

ttnn::Tensor all_gather(const ttnn::Tensor& tensor, int dim, Axis cluster_axis = {});
ttnn::Tensor all_reduce(const ttnn::Tensor& tensor, Axis cluster_axis = {});
ttnn::Tensor reduce_scatter(const ttnn::Tensor& tensor, int dim, Axis cluster_axis = {});
ttnn::Tensor mesh_partition(const ttnn::Tensor& tensor, int dim, Axis cluster_axis = {});
ttnn::Tensor ring_shift(const ttnn::Tensor& tensor, Axis cluster_axis = {},
                        RingShiftDirection direction = RingShiftDirection::Forward);

}  // namespace ttnn_fixed::distributed

namespace ops::distributed {

using ttnn::ccl::Axis;
using ttnn_fixed::distributed::RingShiftDirection;

/// Whether the chips' gradients of a result are copies of the whole, or terms of a sum.
enum class GradOutputType : uint8_t { REPLICATED, SHARDED };

/// The gradient is summed too or, where each chip has the whole of it, passed on with `noop_backward`.
autograd::TensorPtr all_reduce(const autograd::TensorPtr& tensor, bool noop_backward = false, Axis cluster_axis = {});
autograd::TensorPtr all_gather(const autograd::TensorPtr& tensor, int dim, Axis cluster_axis = {},
                               GradOutputType grad_output_type = GradOutputType::SHARDED);
autograd::TensorPtr reduce_scatter(const autograd::TensorPtr& tensor, int dim, Axis cluster_axis = {});
/// Each chip keeps its slice of a replicated tensor. The gradient is gathered.
autograd::TensorPtr scatter(const autograd::TensorPtr& tensor, int dim, Axis cluster_axis = {});
/// Marks where the chips begin to use a replicated tensor differently: the value stays, and the gradient is summed.
autograd::TensorPtr broadcast(const autograd::TensorPtr& tensor, Axis cluster_axis = {});
autograd::TensorPtr ring_shift(const autograd::TensorPtr& tensor, Axis cluster_axis = {},
                               RingShiftDirection direction = RingShiftDirection::Forward);

}  // namespace ops::distributed
}  // namespace ttml

#pragma GCC visibility pop
