#include "tilework/train/ops/shapes.hpp"

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/tile/gradients.hpp"
#include "tilework/train/ops/support.hpp"

namespace tilework {
namespace {

/// A broadcast, times a number.
struct Stretch {
    static constexpr OpInfo kOp{.name = "stretch"};
    Tensor input;
    Shape shape;
    DataType dtype;
    float scale;
    TILEWORK_ARGUMENTS(input, shape, dtype, scale)

    Tensor results() const { return tiled_output(kOp.name, input, shape, dtype); }

    Tensor plan(Planner& card) const {
        Tensor result = results();
        add_pass(card, "RepeatDeviceOperation", result, 2).keyed_by(input, result);
        return result;
    }

    void run(const Run& run) const {
        const Pages& in = run[input];
        produce(run.result(), true, [&](const Block& block, Lane* lanes, size_t stride) {
            OperandSource{.input = 0}.load({&in, 1}, shape, block, lanes, stride);
            scale_lanes(lanes, block.rows * stride, scale);
        });
    }
};

}  // namespace

autograd::TensorPtr scaled_sum(const autograd::TensorPtr& tensor, const Shape& shape, float scale) {
    const Tensor& value = tensor->autocast().as_set();
    const DataType dtype = value.dtype() == DataType::FLOAT32 ? DataType::FLOAT32 : DataType::BFLOAT16;
    return differentiable(sum_to_shape(value, shape, scale), {tensor}, [=](const Tensor& grad) {
        tensor->add_grad(launch(Stretch{grad, tensor->get_shape(), dtype, scale}));
    });
}

autograd::TensorPtr leading_rows(const autograd::TensorPtr& tensor, uint32_t rows) {
    const Tensor& value = float_value("slice", tensor);
    const Shape whole = value.logical_shape();
    if (whole[-2] == rows) {
        return tensor;
    }
    Shape part = whole;
    part[-2] = rows;
    return differentiable(ttnn::slice(value, std::vector<uint32_t>(whole.rank()), part), {tensor},
                          [=](const Tensor& grad) {
                              const Tensor padded = tiled_output("slice_backward", grad, whole);
                              copy_windows("slice_backward", {&grad, 1}, {Window{}}, padded, 0);
                              tensor->add_grad(padded);
                          });
}

}  // namespace tilework

namespace ttml {
namespace ops {

using namespace tilework;

autograd::TensorPtr sum(const autograd::TensorPtr& tensor) {
    float_value("sum", tensor);
    return scaled_sum(tensor, {1, 1, 1, 1}, 1);
}

autograd::TensorPtr mean(const autograd::TensorPtr& tensor) {
    const uint64_t count = float_value("mean", tensor).logical_volume();
    return scaled_sum(tensor, {1, 1, 1, 1}, 1 / static_cast<float>(count));
}

autograd::TensorPtr broadcast_batch(const autograd::TensorPtr& tensor, uint32_t new_batch_dim) {
    const Tensor& value = float_value("broadcast_batch", tensor);
    Shape shape = value.logical_shape();
    TT_FATAL(!shape.empty() && (shape[0] == 1 || shape[0] == new_batch_dim),
             "broadcast_batch: the first dimension must be 1 or {}, but the tensor is {}", new_batch_dim, shape);
    if (shape[0] == new_batch_dim) {
        return tensor;
    }
    shape[0] = new_batch_dim;
    return differentiable(launch(Stretch{value, shape, DataType::BFLOAT16, 1}), {tensor},
                          [=](const Tensor& grad) { add_summed_grad(tensor, [&] { return grad; }); });
}

autograd::TensorPtr reshape(const autograd::TensorPtr& tensor, std::span<const uint32_t> shape) {
    TT_FATAL(tensor != nullptr, "reshape: the tensor is null");
    return differentiable(ttnn::reshape(tensor->get_value(), Shape(shape)), {tensor},
                          [=](const Tensor& grad) { tensor->add_grad(ttnn::reshape(grad, tensor->get_shape())); });
}

}  // namespace ops
}  // namespace ttml
