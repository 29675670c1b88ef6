#include "tilework/train/ops/linear.hpp"

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/matmul/gemm.hpp"
#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/train/core/compute_kernel_config.hpp"
#include "tilework/train/ops/binary.hpp"
#include "tilework/train/ops/support.hpp"
#include "tilework/train/ops/unary.hpp"

namespace tilework {
namespace {

Tensor in_shape(const Tensor& tensor, const Shape& shape) {
    return tensor.logical_shape() == shape ? tensor : ttnn::reshape(tensor, shape);
}

/// Unlike TT-NN's own, an operand of a lower rank may meet a batch.
Tensor product_of(const Tensor& a, const Tensor& b, Transposition transposed) {
    const size_t rank = std::max(a.logical_shape().rank(), b.logical_shape().rank());
    const auto operand = [&](const Tensor& tensor) {
        const bool needs_rank = matrix_count(b.logical_shape()) != 1;
        return in_dram_tiles(needs_rank ? in_shape(tensor, tensor.logical_shape().to_rank(rank)) : tensor);
    };
    return ttnn::matmul(operand(a), operand(b), transposed.a, transposed.b, std::nullopt, DataType::BFLOAT16,
                        std::nullopt, std::nullopt, core::ComputeKernelConfig::matmul());
}

/// The sum over the matrices of a^T b, as one product whose depth runs through them all.
Tensor summed_product(const Tensor& a, const Tensor& b, const Shape& shape) {
    const auto as_matrix = [](const Tensor& tensor) {
        const Shape& stack = tensor.logical_shape();
        return ttnn::reshape(
            tensor, Shape(std::array<uint64_t, 2>{matrix_count(stack) * stack.from_end(2), stack.from_end(1)}));
    };
    return in_shape(product_of(as_matrix(a), as_matrix(b), {true, false}), shape);
}

void add_linear_grads(const autograd::TensorPtr& tensor, const autograd::TensorPtr& weight,
                      const autograd::TensorPtr& bias, const Tensor& w, const Tensor& x, const Tensor& grad) {
    add_summed_grad(tensor, [&] { return in_shape(product_of(grad, w, {false, false}), x.logical_shape()); });
    add_summed_grad(weight, [&] { return summed_product(grad, x, w.logical_shape()); });
    add_summed_grad(bias, [&] { return grad; });
}

}  // namespace

void add_product_grads(const autograd::TensorPtr& a, const autograd::TensorPtr& b, const Tensor& x, const Tensor& y,
                       bool transpose_a, bool transpose_b, const Tensor& grad) {
    add_summed_grad(a, [&] {
        return transpose_a ? product_of(y, grad, {transpose_b, true}) : product_of(grad, y, {false, !transpose_b});
    });
    add_summed_grad(b, [&] {
        if (!transpose_a && matrix_count(y.logical_shape()) == 1) {
            return summed_product(transpose_b ? grad : x, transpose_b ? x : grad, y.logical_shape());
        }
        return transpose_b ? product_of(grad, x, {true, transpose_a}) : product_of(x, grad, {!transpose_a, false});
    });
}

}  // namespace tilework

namespace ttml {
namespace ops {

using namespace tilework;

void ttnn_linear_backward(const autograd::TensorPtr& tensor, const autograd::TensorPtr& weight,
                          const autograd::TensorPtr& bias, const autograd::TensorPtr& out) {
    TT_FATAL(out != nullptr && out->is_grad_initialized(), "linear_backward: the result has no gradient");
    add_linear_grads(tensor, weight, bias, float_value("linear", weight), float_value("linear", tensor),
                     out->get_grad());
}

autograd::TensorPtr linear_op(const autograd::TensorPtr& tensor, const autograd::TensorPtr& weight,
                              const autograd::OptionalTensorPtr& bias) {
    const Tensor& x = float_value("linear", tensor);
    const Tensor& w = float_value("linear", weight);
    Shape shape = x.logical_shape();
    TT_FATAL(!shape.empty() && w.logical_shape().rank() >= 2 && matrix_count(w.logical_shape()) == 1 &&
                 w.logical_shape()[-1] == shape[-1],
             "linear: the weight must be [1, 1, out, in] for an input [..., in], but they are {} and {}",
             w.logical_shape(), shape);
    shape[-1] = w.logical_shape()[-2];
    OptionalTensor b;
    if (bias != nullptr) {
        require_row("linear", "the bias", b.emplace(in_dram_tiles(float_value("linear", bias))), shape[-1]);
    }
    const Tensor result =
        ttnn::linear(in_dram_tiles(x), in_dram_tiles(w), b, false, true, std::nullopt, DataType::BFLOAT16, std::nullopt,
                     std::nullopt, core::ComputeKernelConfig::matmul());
    return differentiable(in_shape(result, shape), {tensor, weight, bias},
                          [=](const Tensor& grad) { add_linear_grads(tensor, weight, bias, w, x, grad); });
}

autograd::TensorPtr matmul_op(const autograd::TensorPtr& a, const autograd::TensorPtr& b, bool transpose_a,
                              bool transpose_b) {
    const Tensor& x = float_value("matmul", a);
    const Tensor& y = float_value("matmul", b);
    TT_FATAL(x.logical_shape().rank() >= 2 && y.logical_shape().rank() >= 2,
             "matmul: the operands must be matrices, but a is {} and b is {}", x.logical_shape(), y.logical_shape());
    return differentiable(product_of(x, y, {transpose_a, transpose_b}), {a, b},
                          [=](const Tensor& grad) { add_product_grads(a, b, x, y, transpose_a, transpose_b, grad); });
}

autograd::TensorPtr swiglu(const autograd::TensorPtr& tensor, const autograd::TensorPtr& w1,
                           const autograd::TensorPtr& w2, const autograd::TensorPtr& w3) {
    const autograd::TensorPtr gate = silu(matmul_op(tensor, w1));
    return matmul_op(mul(gate, matmul_op(tensor, w3)), w2);
}

}  // namespace ops
}  // namespace ttml
