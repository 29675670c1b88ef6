#include "tilework/train/ops/unary.hpp"

#include <numeric>

#include "tilework/base/random.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/reduction/map_lines.hpp"
#include "tilework/tile/gradients.hpp"
#include "tilework/tile/rows.hpp"
#include "tilework/train/ops/support.hpp"

namespace ttml::TILEWORK_CURRENT {
namespace ops {

using namespace tilework;

namespace {

using Slope = void (*)(const Lane* x, Lane* grad, size_t count);

autograd::TensorPtr activation(const char* op, const autograd::TensorPtr& tensor, FusableOp type,
                               const char* backward_op, Slope slope) {
    const Tensor& x = float_value(op, tensor);
    return differentiable(ttnn::unary_chain(x, {type}), {tensor}, [=](const Tensor& grad) {
        tensor->add_grad(
            map_lanes(backward_op, {grad, x}, DataType::BFLOAT16, std::nullopt, std::nullopt,
                      [slope](Lane* lanes, size_t pitch, size_t count) { slope(lanes + pitch, lanes, count); }));
    });
}

void log_softmax_of_line(std::span<Lane> line, size_t /*pitch*/) {
    const double total = log_sum_exp_row(line.data(), line.size());
    std::ranges::transform(line, line.begin(), [total](Lane x) { return static_cast<Lane>(x - total); });
}

/// The op's input is the second line.
void log_softmax_grad_of_line(std::span<Lane> grad, size_t pitch) {
    const auto total = static_cast<float>(std::accumulate(grad.begin(), grad.end(), 0.0));
    const std::span weights(grad.data() + pitch, grad.size());
    softmax_row(weights.data(), weights.size());
    std::ranges::transform(grad, weights, grad.begin(), [total](Lane g, Lane weight) { return g - weight * total; });
}

/// On each chip, its place in the mesh.
Tensor chip_numbers(const Tensor& like) {
    Tensor numbers = tiled_output("dropout", like, {1, 1}, DataType::UINT32);
    access_pages("dropout", numbers, Access::Write, [](const Pages& pages, uint32_t shard) {
        const std::array<Lane, kLaneGroup> lanes{lane_from_bits(shard)};
        pages.write({0, 0, 0, 1, 1}, lanes.data(), lanes.size());
    });
    return numbers;
}

/// The same values drop for the same key, so no mask is kept.
Tensor dropped(const Tensor& input, const OptionalTensor& chips, uint64_t key, float probability) {
    Tensor output = tiled_output("dropout", input, input.logical_shape());
    std::vector<Tensor> inputs{input};
    if (chips) {
        inputs.push_back(*chips);
    }
    launch("dropout", inputs, output, [=](std::span<const Pages> pages, const Pages& out) {
        const uint64_t chip_key =
            scrambled(key + (pages.size() > 1 ? static_cast<uint64_t>(read_numbers(pages[1])[0]) : 0));
        produce(out, true, [&](const Block& block, Lane* lanes, size_t stride) {
            pages[0].read(block, lanes, stride);
            for (uint32_t row = 0; row < block.rows; ++row) {
                const uint64_t line = block.matrix * out.height() + block.row + row;
                drop_lanes(lanes + row * stride, block.cols, scrambled(chip_key + line * kGoldenStep), block.col,
                           probability);
            }
        });
    });
    return output;
}

}  // namespace

autograd::TensorPtr relu(const autograd::TensorPtr& tensor) {
    return activation("relu", tensor, FusableOp::RELU, "relu_backward", relu_backward);
}

autograd::TensorPtr gelu(const autograd::TensorPtr& tensor) {
    return activation("gelu", tensor, FusableOp::GELU, "gelu_backward", gelu_backward);
}

autograd::TensorPtr silu(const autograd::TensorPtr& tensor, bool /*use_composite_bw*/) {
    return activation("silu", tensor, FusableOp::SILU, "silu_backward", silu_backward);
}

autograd::TensorPtr log_softmax(const autograd::TensorPtr& tensor, int dim) {
    const Tensor& value = float_value("log_softmax", tensor);
    const uint32_t axis = axis_of("log_softmax", dim, value.logical_shape());
    const Tensor output = tiled_output("log_softmax", value, value.logical_shape());
    map_lines("log_softmax", {value}, axis, output, log_softmax_of_line);
    return differentiable(output, {tensor}, [=](const Tensor& grad) {
        const Tensor slopes = tiled_output("log_softmax_backward", value, value.logical_shape());
        map_lines("log_softmax_backward", {grad, value}, axis, slopes, log_softmax_grad_of_line);
        tensor->add_grad(slopes);
    });
}

autograd::TensorPtr dropout(const autograd::TensorPtr& tensor, float probability, bool use_per_device_seed) {
    const Tensor& value = float_value("dropout", tensor);
    TT_FATAL(probability >= 0 && probability <= 1, "dropout: the probability must be from 0 to 1, but is {}",
             probability);
    if (probability == 0) {
        return tensor;
    }
    const uint64_t high = autograd::ctx().get_generator()();
    const uint64_t key = high << 32 | autograd::ctx().get_generator()();
    const OptionalTensor chips =
        use_per_device_seed && value.shard_count() > 1 ? OptionalTensor(chip_numbers(value)) : std::nullopt;
    return differentiable(dropped(value, chips, key, probability), {tensor},
                          [=](const Tensor& grad) { tensor->add_grad(dropped(grad, chips, key, probability)); });
}

}  // namespace ops
}  // namespace ttml::TILEWORK_CURRENT
