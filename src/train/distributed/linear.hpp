#pragma once

#include "tilework/train/distributed/comm_ops.hpp"
#include "tilework/train/modules/layers.hpp"

// Linear layers whose weight is split along the mesh's axis `shard_dim` or, with none, over all its chips. From the
// same seed, each is the same function as a LinearLayer.

#pragma GCC visibility push(default)

namespace ttml {
namespace modules::distributed {

using ttnn::ccl::Axis;

/// Each chip takes its share of the input's features, and the chips' products are summed.
class RowParallelLinear : public ModuleBase {
public:
    /// With `input_is_parallel`, each chip is given only its share, and must get the whole gradient of the result.
    /// Without it the chips' gradients of the result are summed, as upstream's are.
    RowParallelLinear(uint32_t in_features, uint32_t out_features, bool has_bias = true, bool input_is_parallel = false,
                      Axis shard_dim = {});
    RowParallelLinear(const LinearLayer& whole, bool input_is_parallel, Axis shard_dim);

    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor) override;

private:
    bool input_is_parallel_;
    Axis axis_;
};

/// Each chip makes its share of the output's features.
class ColumnParallelLinear : public ModuleBase {
public:
    ColumnParallelLinear(uint32_t in_features, uint32_t out_features, bool has_bias = true, bool gather_output = false,
                         Axis shard_dim = {});
    /// Where `whole` is several projections in one, such as queries, keys and values, each chip gets its share of each.
    /// The parameters then have one plane for each, so that joined they do not depend on the number of chips.
    ColumnParallelLinear(const LinearLayer& whole, bool gather_output, Axis shard_dim, uint32_t projections = 1);

    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor) override;

private:
    bool gather_output_;
    Axis axis_;
};

}  // namespace modules::distributed
}  // namespace ttml

namespace tilework {

/// How many of the context's chips are along an axis, or in all.
uint32_t chips_along(std::string_view op, ccl::Axis axis);

}  // namespace tilework

#pragma GCC visibility pop
