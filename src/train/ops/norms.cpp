#include "tilework/train/ops/norms.hpp"

#include "tilework/base/math.hpp"
#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/rows.hpp"
#include "tilework/train/ops/support.hpp"

namespace ttml::TILEWORK_CURRENT {
namespace ops {

using namespace tilework;

namespace {

struct NormKind {
    const char* op;
    bool subtract_mean;
    float epsilon;
};

/// A parameter's one row, or `otherwise` throughout.
std::vector<Lane> parameter_row(const Pages* pages, uint32_t width, Lane otherwise) {
    std::vector<Lane> row(round_up(width, kLaneGroup), otherwise);
    if (pages != nullptr) {
        pages->read({0, 0, 0, 1, width}, row.data(), row.size());
    }
    return row;
}

/// The inputs are the tensor, gamma and perhaps beta.
Tensor normalized(NormKind kind, const std::vector<Tensor>& inputs) {
    Tensor output = tiled_output(kind.op, inputs[0], inputs[0].logical_shape());
    launch(kind.op, inputs, output, [kind](std::span<const Pages> pages, const Pages& out) {
        const std::vector<Lane> gamma = parameter_row(&pages[1], out.width(), 1);
        const std::vector<Lane> beta = parameter_row(pages.size() > 2 ? &pages[2] : nullptr, out.width(), 0);
        const Normalization how{kind.subtract_mean, kind.epsilon, gamma.data(), beta.data()};
        map_rows(
            pages[0], out, [](const Block&, Lane*, size_t) {},
            [&](Lane* row) { normalize_row(row, out.width(), how); });
    });
    return output;
}

Tensor norm_input_grad(NormKind kind, const Tensor& x, const Tensor& gamma, const Tensor& grad) {
    Tensor output = tiled_output("norm_backward", x, x.logical_shape());
    launch("norm_backward", {x, gamma, grad}, output, [kind](std::span<const Pages> pages, const Pages& out) {
        const std::vector<Lane> weight = parameter_row(&pages[1], out.width(), 1);
        const BlockGrid grid = BlockGrid::of_rows(out.shape());
        grid.for_each(2, [&](const Block& block, Lane* values) {
            Lane* grads = values + grid.lanes();
            pages[0].read(block, values, grid.stride());
            pages[2].read(block, grads, grid.stride());
            for (size_t at = 0; at < block.rows * grid.stride(); at += grid.stride()) {
                normalize_row_backward(values + at, grads + at, block.cols,
                                       {kind.subtract_mean, kind.epsilon, weight.data(), nullptr});
            }
            out.write(block, grads, grid.stride());
        });
    });
    return output;
}

Tensor norm_gamma_grad(NormKind kind, const Tensor& x, const Shape& shape, const Tensor& grad) {
    // Each row's term is the norm with that row's gradient for its weight.
    return sum_of_rows(
        "norm_gamma_backward", {x, grad}, shape,
        [kind, zeros = parameter_row(nullptr, shape.from_end(1), 0)](std::span<const Pages> pages, const Block& block,
                                                                     Lane* values, size_t stride, size_t lanes) {
            pages[0].read(block, values, stride);
            pages[1].read(block, values + lanes, stride);
            for (size_t at = 0; at < block.rows * stride; at += stride) {
                normalize_row(values + at, block.cols,
                              {kind.subtract_mean, kind.epsilon, values + lanes + at, zeros.data()});
            }
        });
}

autograd::TensorPtr norm(NormKind kind, const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma,
                         const autograd::TensorPtr& beta) {
    const Tensor& x = float_value(kind.op, tensor);
    const Tensor& weight = float_value(kind.op, gamma);
    TT_FATAL(kind.epsilon >= 0, "{}: epsilon must not be negative, but is {}", kind.op, kind.epsilon);
    require_row(kind.op, "gamma", weight, x.logical_shape().from_end(1));
    std::vector<Tensor> inputs{x, weight};
    if (beta != nullptr) {
        require_row(kind.op, "beta", inputs.emplace_back(float_value(kind.op, beta)), x.logical_shape().from_end(1));
    }
    return differentiable(normalized(kind, inputs), {tensor, gamma, beta}, [=](const Tensor& grad) {
        add_summed_grad(tensor, [&] { return norm_input_grad(kind, x, weight, grad); });
        add_summed_grad(gamma, [&] { return norm_gamma_grad(kind, x, weight.logical_shape(), grad); });
        add_summed_grad(beta, [&] { return grad; });
    });
}

}  // namespace

autograd::TensorPtr layernorm(const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma,
                              const autograd::OptionalTensorPtr& beta) {
    return norm({"layernorm", true, 1e-6F}, tensor, gamma, beta);
}

autograd::TensorPtr rmsnorm(const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma, float epsilon) {
    return norm({"rmsnorm", false, epsilon}, tensor, gamma, nullptr);
}

}  // namespace ops
}  // namespace ttml::TILEWORK_CURRENT
