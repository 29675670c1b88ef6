#include "tilework/ops/ccl/fused.hpp"

#include "tilework/ops/eltwise/ternary.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/transformer/card.hpp"

namespace tilework {
namespace {

Tensors product_of(AnyProduct product, const OptionalTensor& first) {
    if (auto* plain = std::get_if<Stage<Matmul>>(&product)) {
        plain->op.input_tensor_a = first.value_or(plain->op.input_tensor_a);
        return {launch(plain->op)};
    }
    MinimalMatmul& minimal = std::get<Stage<MinimalMatmul>>(product).op;
    minimal.input = first.value_or(minimal.input);
    return launch(minimal);
}

}  // namespace

Tensors GatherThenMultiply::compose() const {
    const Tensor gathered = launch(gather.op);
    Tensors results = product_of(product, gathered);
    if (gives_gathered) {
        results.insert(results.begin(), gathered);
    }
    return results;
}

Tensors MultiplyThenScatter::compose() const {
    CARD_REQUIRES(residual.has_value() == gate.has_value(), "the two tensors of addcmul go together");
    ReduceScatter sum = scatter.op;
    sum.input = product_of(product, std::nullopt).front();
    const Tensor slice = launch(sum);
    return {sum.input, residual ? ttnn::addcmul(*residual, slice, gate.value(), scalar, std::nullopt, slice) : slice};
}

Tensor ScatterSlices::compose() const {
    const Shape& shape = slices.front().logical_shape();
    CARD_REQUIRES(slices.size() == 8 && Lines(slices.front(), route.cluster_axis).length() == 8,
                  "needs 8 tensors and a line of 8 chips");
    CARD_REQUIRES(split_axis(dim, shape) + 1 == shape.rank(),
                  "only supports scattering on the last dim, but has dim {}", dim);
    return launch(ReduceScatter{ttnn::concat(slices, dim), dim, route});
}

Tensor ScatterSlices::plan(Planner& card) const {
    const Tensor& first = slices.front();
    require_tilized("each input", first);
    CARD_REQUIRES(
        first.memory_config().is_l1() && first.is_sharded() && tile_rows_in(first) == 1 &&
            first.dtype() != DataType::FLOAT32,
        "requires input tensors allocated in L1 shards, one row of tiles high and narrower than float32, but got {}",
        first.tensor_spec());
    CARD_REQUIRES(std::ranges::count(slices, first.tensor_spec(), &Tensor::tensor_spec) == 8,
                  "requires all input tensors have the same tensor spec");
    Tensor result = fused_results(card, *this, memory_config);
    plan_on_fabric(card, first, route,
                   {.program = "DeepseekMoEReduceScatterDeviceOperation",
                    .buffer_bytes = 2 * packet_bytes(first),
                    .sent_bytes = 7 * first.tensor_spec().compute_packed_buffer_size_bytes()});
    return result;
}

Tensor Exchanges::compose() const {
    Tensor result = stages.front().op.input;
    for (auto [stage] : stages) {
        stage.input = result;
        result = launch(stage);
    }
    return result;
}

}  // namespace tilework
