// What the collectives' results are, and what a card does for them.

#include "tilework/base/text.hpp"
#include "tilework/ops/ccl/collectives.hpp"
#include "tilework/ops/ccl/lines.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/reduction/reduction.hpp"

namespace tilework {
namespace {

Tensor result_like(std::string_view op, const Tensor& input, const Shape& shape, const OptionalMemoryConfig& memory,
                   const OptionalTensor& supplied = {}) {
    require_apart(op, input, supplied);
    return make_output(op, input, {shape, input.dtype(), input.layout()}, memory, supplied);
}

Shape slice_shape(const Tensor& input, int32_t dim, const Lines& lines) {
    const uint32_t axis = split_axis(dim, input.logical_shape());
    Shape shape = input.logical_shape();
    CARD_REQUIRES(shape[axis] % lines.length() == 0, "dimension {} of {} must be divisible by the {} chips of a line",
                  axis, shape, lines.length());
    shape[static_cast<int>(axis)] /= lines.length();
    return shape;
}

uint64_t size_of(const Tensor& tensor) { return tensor.tensor_spec().compute_packed_buffer_size_bytes(); }

bool is_padded_along(const Tensor& tensor, int32_t dim) {
    const auto from_end =
        static_cast<uint32_t>(tensor.logical_shape().rank() - split_axis(dim, tensor.logical_shape()));
    return tensor.logical_shape().from_end(from_end) != tensor.padded_shape().from_end(from_end);
}

FabricUse broadcasting(const Tensor& input) {
    const uint64_t row = input.tensor_spec().compute_page_size_bytes();
    return {.program = "AllBroadcastDeviceOperation",
            .buffer_bytes = 3 * (input.layout() == Layout::TILE ? packet_bytes(input)
                                                                : row * (2 * row <= packet_bytes(input) ? 2 : 1)),
            .sent_bytes = size_of(input),
            .reaches_all = true};
}

FabricUse gathering(const Tensor& input) {
    return {.program = "AllGatherDeviceOperation",
            .buffer_bytes = (input.layout() == Layout::TILE ? 9 : 3) * packet_bytes(input),
            .sent_bytes = size_of(input),
            .chooses_its_links = true,
            .reaches_all = true};
}

FabricUse scattering(const Tensor& input, const Route& route) {
    const uint64_t tile = tile_bytes(input.dtype());
    return {.program = "ReduceScatterDeviceOperation",
            .buffer_bytes = 12 * tile * std::min<uint64_t>(8, 16384 / tile),
            .sent_bytes = size_of(input),
            .semaphores = 3,
            .goes_axis_by_axis = route.form != Route::Form::Async};
}

}  // namespace

Tensor AllGather::results() const {
    const Lines lines(input, route.cluster_axis);
    Shape shape = input.logical_shape();
    const uint32_t axis = split_axis(dim, shape);
    CARD_REQUIRES(std::in_range<uint32_t>(uint64_t{shape[axis]} * lines.length()), "joining {} of {} overflows",
                  lines.length(), shape);
    shape[static_cast<int>(axis)] *= lines.length();
    return result_like(kOp.name, input, shape, memory_config, output);
}

/// Parts that do not end with a page are broadcast, and then joined.
Tensor AllGather::plan(Planner& card) const {
    Tensor result = results();
    FabricUse use = gathering(input);
    if (is_padded_along(input, dim) || route.form == Route::Form::Async) {
        CARD_REQUIRES(input.dtype() != DataType::BFLOAT4_B || !is_padded_along(input, dim),
                      "parts that end inside a tile are joined as rows, which bfloat4_b has none of");
        use = broadcasting(input);
        use.chooses_its_links = route.form != Route::Form::Async;
        use.semaphores = input.has_2d_shards() || input.layout() != Layout::TILE || is_padded_along(input, dim) ? 1 : 2;
    }
    plan_on_fabric(card, input, route, use);
    return result;
}

Tensor ReduceScatter::results() const {
    return result_like(kOp.name, input, slice_shape(input, dim, Lines(input, route.cluster_axis)), memory_config,
                       output);
}

Tensor ReduceScatter::plan(Planner& card) const {
    // A line keeps partial sums from both its ends.
    const MemoryConfig staging = intermediate_memory_config.value_or(DRAM_MEMORY_CONFIG);
    const Tensor partial_sums = make_output(kOp.name, input, {input.logical_shape(), input.dtype(), input.layout()},
                                            staging.has_2d_shards() ? DRAM_MEMORY_CONFIG : staging);
    Tensor result = results();
    plan_on_fabric(card, input, route, scattering(input, route));
    return result;
}

Tensor AllReduce::results() const {
    const Lines lines(input, route.cluster_axis);
    const DataType summed = dtype.value_or(input.dtype());
    CARD_REQUIRES(summed == input.dtype() || (is_floating_point(summed) && is_floating_point(input.dtype())),
                  "a sum of {} cannot be {}", input.dtype(), summed);
    return make_output(kOp.name, input, {input.logical_shape(), summed, input.layout()}, memory_config);
}

/// Where no dimension gives each chip whole tiles, every chip gets all the parts and adds them itself.
Tensor AllReduce::plan(Planner& card) const {
    Tensor result = results();
    const Shape& padded = input.padded_shape();
    const uint32_t chips = Lines(input, route.cluster_axis).length();
    bool scatters = false;
    for (uint32_t n = 1; n <= padded.rank() && input.layout() == Layout::TILE; ++n) {
        scatters = scatters || padded.from_end(n) / (n <= 2 ? kTileSide : 1) % chips == 0;
    }
    FabricUse first = scatters ? scattering(input, route) : broadcasting(input);
    first.goes_axis_by_axis = true;
    first.semaphores = 0;
    plan_on_fabric(card, input, route, first);
    if (scatters) {
        FabricUse second = gathering(input);
        second.sent_bytes /= chips;
        second.goes_axis_by_axis = true;
        plan_on_fabric(card, input, route, second);
    }
    return result;
}

std::string_view FromPeers::name() const {
    return which == Which::All ? "all_broadcast" : which == Which::Sender ? "broadcast" : "ring_shift";
}

Tensors FromPeers::results() const {
    const Lines lines(input, route.cluster_axis);
    Tensors outputs(which == Which::All ? lines.length() : 1);
    std::ranges::generate(outputs, [&] { return result_like(name(), input, input.logical_shape(), memory_config); });
    return outputs;
}

Tensors FromPeers::plan(Planner& card) const {
    Tensors outputs = results();
    FabricUse use = broadcasting(input);
    use.goes_axis_by_axis = true;
    plan_on_fabric(card, input, route, use);
    return outputs;
}

Tensor MeshPartition::results() const {
    return result_like(kOp.name, input, slice_shape(input, dim, Lines(input, cluster_axis)), memory_config);
}

Tensor MeshPartition::plan(Planner& card) const {
    Tensor result = results();
    CARD_REQUIRES(result.logical_shape() == input.logical_shape() || !is_padded_along(result, dim),
                  "Can only slice tilized tensor with begin index aligned to tiles, but each chip's part of {} is {}",
                  input.logical_shape(), result.logical_shape());
    card.program("MeshPartitionDeviceOperation", card.cores_for(result.tensor_spec().page_grid().pages()))
        .only_moves()
        .buffer(2 * result.tensor_spec().compute_page_size_bytes());
    return result;
}

Tensor PointToPoint::results() const {
    CARD_REQUIRES(output.logical_shape() == input.logical_shape() && output.dtype() == input.dtype(),
                  "the output tensor is {}, but the input is {}", output.tensor_spec(), input.tensor_spec());
    return output;
}

Tensor PointToPoint::plan(Planner& card) const {
    plan_on_fabric(card, input, route,
                   {.program = "PointToPointOp",
                    .buffer_bytes = 3 * packet_bytes(input),
                    .sent_bytes = size_of(input),
                    .goes_axis_by_axis = true});
    return output;
}

Tensor FastReduceNc::compose() const {
    const auto rank = static_cast<int>(input.logical_shape().rank());
    CARD_REQUIRES(
        !dims.empty() &&
            std::ranges::all_of(dims, [&](int dim) { return dim >= -rank && (dim < 0 ? dim + rank : dim) < rank - 2; }),
        "dims must be batch dimensions of {}, but are [{}]", input.logical_shape(), join(dims));
    const Tensor total = ttnn::sum(input, dims, true, memory_config, compute_kernel_config);
    return output ? ttnn::copy(total, *output) : total;
}

Tensor FastReduceNc::plan(Planner& card) const {
    require_tiled(kOp.name, input);
    require_floats(kOp.name, input);
    Shape shape = input.logical_shape();
    for (const int dim : dims) {
        shape[dim] = 1;
    }
    Tensor result = make_output(kOp.name, input, {shape, input.dtype(), Layout::TILE}, memory_config, output);
    card.program("FastReduceNCDeviceOperation",
                 card.cores_for(result.tensor_spec().page_grid().pages(), sub_core_grids))
        .only_moves()
        .tiles(8, input.dtype());
    return result;
}

}  // namespace tilework
