#include "tilework/train/ops/unary.hpp"

#include <numeric>

#include "tilework/base/random.hpp"
#include "tilework/ops/backward/gradients.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/reduction/map_lines.hpp"
#include "tilework/tile/gradients.hpp"
#include "tilework/tile/rows.hpp"
#include "tilework/train/ops/support.hpp"

namespace ttml {
namespace ops {

using namespace tilework;

namespace {

autograd::TensorPtr activation(const char* op, const autograd::TensorPtr& tensor, FusableOp type,
                               const char* backward_op) {
    const Tensor& x = float_value(op, tensor);
    return differentiable(ttnn::unary_chain(x, {{type, 0.0}}), {tensor}, [=](const Tensor& grad) {
        tensor->add_grad(
            launch(Gradients{&gradient_rule(backward_op), in_dram_tiles(grad), in_dram_tiles(x)}).front().value());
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

/// With two inputs, its gradient: the first is the result's, and the second the op's input.
struct LogSoftmax {
    static constexpr OpInfo kOp{.name = "log_softmax"};
    Tensors inputs;
    uint32_t axis;
    TILEWORK_ARGUMENTS(inputs, axis)

    std::string_view name() const { return inputs.size() == 1 ? kOp.name : "log_softmax_backward"; }

    Tensor compose() const {
        Tensor output = tiled_output(name(), inputs[0], inputs[0].logical_shape());
        map_lines(name(), inputs, axis, output, inputs.size() == 1 ? log_softmax_of_line : log_softmax_grad_of_line);
        return output;
    }

    Tensor plan(Planner& card) const {
        Tensor result = tiled_output(name(), inputs[0], inputs[0].logical_shape());
        add_pass(card, inputs.size() == 1 ? "MorehSoftmaxOperation" : "MorehSoftmaxBackwardOperation", result,
                 inputs.size() + 1);
        return result;
    }
};

/// The same values drop for the same seed, so no mask is kept.
struct TrainedDropout {
    static constexpr OpInfo kOp{.name = "dropout"};
    Tensor input;
    uint64_t seed;
    float probability;
    bool differs_by_chip;
    TILEWORK_ARGUMENTS(input, seed, probability, differs_by_chip)

    Tensor results() const { return tiled_output(kOp.name, input, input.logical_shape()); }

    Tensor plan(Planner& card) const {
        Tensor result = results();
        add_pass(card, "DropoutDeviceOperation", input, 2).keyed_by(input, probability, differs_by_chip);
        return result;
    }

    void run(const Run& run) const {
        const Pages& in = run[input];
        const Pages& out = run.result();
        const uint64_t chip_key = scrambled(seed + (differs_by_chip ? run.chip() - input.storage().chips.first : 0));
        produce(out, true, [&](const Block& block, Lane* lanes, size_t stride) {
            in.read(block, lanes, stride);
            for (uint32_t row = 0; row < block.rows; ++row) {
                const uint64_t line = block.matrix * out.height() + block.row + row;
                drop_lanes(lanes + row * stride, block.cols, scrambled(chip_key + line * kGoldenStep), block.col,
                           probability);
            }
        });
    }
};

}  // namespace

autograd::TensorPtr relu(const autograd::TensorPtr& tensor) {
    return activation("relu", tensor, FusableOp::RELU, "relu_bw");
}

autograd::TensorPtr gelu(const autograd::TensorPtr& tensor) {
    return activation("gelu", tensor, FusableOp::GELU, "gelu_bw");
}

autograd::TensorPtr silu(const autograd::TensorPtr& tensor, bool /*use_composite_bw*/) {
    return activation("silu", tensor, FusableOp::SILU, "silu_bw");
}

autograd::TensorPtr log_softmax(const autograd::TensorPtr& tensor, int dim) {
    const Tensor& value = float_value("log_softmax", tensor);
    const uint32_t axis = axis_of("log_softmax", dim, value.logical_shape());
    return differentiable(launch(LogSoftmax{{value}, axis}), {tensor},
                          [=](const Tensor& grad) { tensor->add_grad(launch(LogSoftmax{{grad, value}, axis})); });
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
    return differentiable(launch(TrainedDropout{value, key, probability, use_per_device_seed}), {tensor},
                          [=](const Tensor& grad) {
                              tensor->add_grad(launch(TrainedDropout{grad, key, probability, use_per_device_seed}));
                          });
}

}  // namespace ops
}  // namespace ttml
