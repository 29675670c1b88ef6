#include "tilework/train/distributed/comm_ops.hpp"

#include "tilework/ops/ccl/lines.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/train/autograd/graph_utils.hpp"

namespace ttml {
namespace ttnn_fixed::distributed {

void enable_fabric(uint32_t /*num_devices*/) { tt::tt_fabric::SetFabricConfig(tt::tt_fabric::FabricConfig::FABRIC_2D); }

ttnn::Tensor all_gather(const ttnn::Tensor& tensor, int dim, Axis cluster_axis) {
    return ttnn::all_gather(tensor, dim, cluster_axis);
}

ttnn::Tensor all_reduce(const ttnn::Tensor& tensor, Axis cluster_axis) {
    return ttnn::all_reduce(tensor, cluster_axis);
}

ttnn::Tensor reduce_scatter(const ttnn::Tensor& tensor, int dim, Axis cluster_axis) {
    return ttnn::reduce_scatter(tensor, dim, cluster_axis);
}

ttnn::Tensor mesh_partition(const ttnn::Tensor& tensor, int dim, Axis cluster_axis) {
    return ttnn::mesh_partition(tensor, dim, cluster_axis);
}

ttnn::Tensor ring_shift(const ttnn::Tensor& tensor, Axis cluster_axis, RingShiftDirection direction) {
    return tilework::shift_along_ring(tensor, direction == RingShiftDirection::Forward ? 1 : -1, cluster_axis);
}

}  // namespace ttnn_fixed::distributed

namespace ops::distributed {

using autograd::TensorPtr;
using tilework::differentiable;
using tilework::float_value;

namespace {

/// Each chip's part. Unlike mesh_partition, tt-train also cuts through tiles.
ttnn::Tensor own_part(const ttnn::Tensor& tensor, int dim, Axis cluster_axis) {
    const uint32_t parts = tilework::Lines(tensor, cluster_axis).length();
    if (tensor.layout() != ttnn::Layout::TILE || tensor.logical_shape()[dim] / parts % tilework::kTileSide == 0) {
        return ttnn::mesh_partition(tensor, dim, cluster_axis);
    }
    const ttnn::Tensor rows = ttnn::to_layout(tensor, ttnn::Layout::ROW_MAJOR);
    return ttnn::to_layout(ttnn::mesh_partition(rows, dim, cluster_axis), ttnn::Layout::TILE);
}

}  // namespace

TensorPtr all_reduce(const TensorPtr& tensor, bool noop_backward, Axis cluster_axis) {
    return differentiable(ttnn::all_reduce(float_value("all_reduce", tensor), cluster_axis), {tensor},
                          [=](const ttnn::Tensor& grad) {
                              tensor->add_grad(noop_backward ? grad : ttnn::all_reduce(grad, cluster_axis));
                          });
}

TensorPtr all_gather(const TensorPtr& tensor, int dim, Axis cluster_axis, GradOutputType grad_output_type) {
    return differentiable(ttnn::all_gather(float_value("all_gather", tensor), dim, cluster_axis), {tensor},
                          [=](const ttnn::Tensor& grad) {
                              tensor->add_grad(grad_output_type == GradOutputType::SHARDED
                                                   ? ttnn::reduce_scatter(grad, dim, cluster_axis)
                                                   : own_part(grad, dim, cluster_axis));
                          });
}

TensorPtr reduce_scatter(const TensorPtr& tensor, int dim, Axis cluster_axis) {
    return differentiable(
        ttnn::reduce_scatter(float_value("reduce_scatter", tensor), dim, cluster_axis), {tensor},
        [=](const ttnn::Tensor& grad) { tensor->add_grad(ttnn::all_gather(grad, dim, cluster_axis)); });
}

TensorPtr scatter(const TensorPtr& tensor, int dim, Axis cluster_axis) {
    return differentiable(
        own_part(float_value("scatter", tensor), dim, cluster_axis), {tensor},
        [=](const ttnn::Tensor& grad) { tensor->add_grad(ttnn::all_gather(grad, dim, cluster_axis)); });
}

TensorPtr broadcast(const TensorPtr& tensor, Axis cluster_axis) {
    const ttnn::Tensor& value = float_value("broadcast", tensor);
    const bool alone = tilework::Lines(value, cluster_axis).length() == 1;
    return differentiable(value, {tensor}, [=](const ttnn::Tensor& grad) {
        tensor->add_grad(alone ? grad : ttnn::all_reduce(grad, cluster_axis));
    });
}

TensorPtr ring_shift(const TensorPtr& tensor, Axis cluster_axis, RingShiftDirection direction) {
    const int distance = direction == RingShiftDirection::Forward ? 1 : -1;
    return differentiable(
        tilework::shift_along_ring(float_value("ring_shift", tensor), distance, cluster_axis), {tensor},
        [=](const ttnn::Tensor& grad) { tensor->add_grad(tilework::shift_along_ring(grad, -distance, cluster_axis)); });
}

}  // namespace ops::distributed
}  // namespace ttml
