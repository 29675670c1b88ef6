#include "tilework/train/distributed/linear.hpp"

#include "tilework/tensor/distribution.hpp"
#include "tilework/train/autograd/auto_context.hpp"
#include "tilework/train/ops/binary.hpp"
#include "tilework/train/ops/linear.hpp"
#include "tilework/train/ops/shapes.hpp"

namespace tilework {
namespace {

/// A replicated parameter, seen as `shape` and cut along `dim`.
autograd::TensorPtr cut_parameter(const autograd::Tensor& whole, const Shape& shape, int dim, ccl::Axis axis) {
    const Tensor& value = whole.autocast().as_set();
    const auto values = tt::tt_metal::distributed::get_device_tensors(value).front().to_vector<float>();
    const auto mapper = ttnn::distributed::shard_tensor_to_mesh_mapper(*value.device(), dim, axis);
    return autograd::create_tensor(mapper->distribute("tensor parallelism",
                                                      HostArray::dense(values.data(), Element::Float32, shape),
                                                      {value.dtype(), value.layout(), {}}, value.device()));
}

autograd::TensorPtr bias_in(const modules::ModuleBase& layer) {
    const auto found = layer.named_tensors().find("bias");
    return found == layer.named_tensors().end() ? nullptr : found->second;
}

void require_even_shares(std::string_view layer, std::string_view side, uint32_t features, ccl::Axis axis) {
    const uint32_t chips = chips_along(layer, axis);
    TT_FATAL(features % chips == 0, "{}: {} {} features do not divide among {} chips", layer, features, side, chips);
}

}  // namespace

uint32_t chips_along(std::string_view op, ccl::Axis axis) {
    const MeshShape mesh = autograd::ctx().get_device().shape();
    TT_FATAL(axis.value_or(0) < mesh.dims(), "{}: a mesh of {} has no axis {}", op, mesh, axis.value_or(0));
    return axis ? mesh[*axis] : mesh.mesh_size();
}

}  // namespace tilework

namespace ttml {
namespace modules::distributed {

using autograd::TensorPtr;
using tilework::bias_in;
using tilework::cut_parameter;

RowParallelLinear::RowParallelLinear(uint32_t in_features, uint32_t out_features, bool has_bias, bool input_is_parallel,
                                     Axis shard_dim)
    : RowParallelLinear(LinearLayer(in_features, out_features, has_bias), input_is_parallel, shard_dim) {}

RowParallelLinear::RowParallelLinear(const LinearLayer& whole, bool input_is_parallel, Axis shard_dim)
    : input_is_parallel_(input_is_parallel), axis_(shard_dim) {
    const ttnn::Shape shape = whole.get_weight()->get_shape().to_rank(4);
    tilework::require_even_shares("RowParallelLinear", "input", shape[3], axis_);
    create_name("row_parallel_linear");
    register_tensor(cut_parameter(*whole.get_weight(), shape, 3, axis_), "weight");
    if (const TensorPtr bias = bias_in(whole)) {
        register_tensor(bias, "bias");
    }
}

TensorPtr RowParallelLinear::operator()(const TensorPtr& tensor) {
    const TensorPtr share = input_is_parallel_ ? tensor : ops::distributed::scatter(tensor, -1, axis_);
    const TensorPtr sum =
        ops::distributed::all_reduce(ops::linear_op(share, parameter("weight"), nullptr), input_is_parallel_, axis_);
    const TensorPtr bias = bias_in(*this);
    return bias != nullptr ? ops::add(sum, bias) : sum;
}

ColumnParallelLinear::ColumnParallelLinear(uint32_t in_features, uint32_t out_features, bool has_bias,
                                           bool gather_output, Axis shard_dim)
    : ColumnParallelLinear(LinearLayer(in_features, out_features, has_bias), gather_output, shard_dim) {}

ColumnParallelLinear::ColumnParallelLinear(const LinearLayer& whole, bool gather_output, Axis shard_dim,
                                           uint32_t projections)
    : gather_output_(gather_output), axis_(shard_dim) {
    const ttnn::Shape shape = whole.get_weight()->get_shape().to_rank(4);
    TT_FATAL(projections == 1 || (projections > 1 && shape[2] % projections == 0 && !gather_output),
             "ColumnParallelLinear: {} output features cannot be {} projections{}", shape[2], projections,
             gather_output ? " and be gathered" : "");
    const uint32_t features = shape[2] / projections;
    tilework::require_even_shares("ColumnParallelLinear", "output", features, axis_);
    create_name("column_parallel_linear");
    register_tensor(cut_parameter(*whole.get_weight(), {1, projections, features, shape[3]}, 2, axis_), "weight");
    if (const TensorPtr bias = bias_in(whole)) {
        register_tensor(cut_parameter(*bias, {1, projections, 1, features}, 3, axis_), "bias");
    }
}

TensorPtr ColumnParallelLinear::operator()(const TensorPtr& tensor) {
    TensorPtr weight = parameter("weight");
    TensorPtr bias = bias_in(*this);
    if (const ttnn::Shape shape = weight->get_shape(); shape.from_end(3) > 1) {
        const uint32_t features = shape[-3] * shape[-2];
        weight = ops::reshape(weight, ttnn::Shape{1, 1, features, shape[-1]});
        bias = bias != nullptr ? ops::reshape(bias, ttnn::Shape{1, 1, 1, features}) : nullptr;
    }
    const TensorPtr share = ops::linear_op(ops::distributed::broadcast(tensor, axis_), weight, bias);
    return gather_output_ ? ops::distributed::all_gather(share, -1, axis_, ops::distributed::GradOutputType::REPLICATED)
                          : share;
}

}  // namespace modules::distributed
}  // namespace ttml
