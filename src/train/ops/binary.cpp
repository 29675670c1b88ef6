#include "tilework/train/ops/binary.hpp"

#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/train/ops/support.hpp"

namespace ttml {
namespace ops {

using namespace tilework;

namespace {

/// Integers may take part in arithmetic too, if they want no gradient.
const Tensor& operand_value(std::string_view op, const autograd::TensorPtr& tensor) {
    return tensor == nullptr || wants_grad(tensor) ? float_value(op, tensor) : tensor->get_value();
}

/// The gradient of `chosen`'s part in a minimum or a maximum.
Tensor share_of_extreme(const Tensor& grad, const Tensor& chosen, const Tensor& other, bool largest) {
    return map_values<3>("extreme_backward", {grad, chosen, other}, DataType::BFLOAT16, std::nullopt, std::nullopt,
                         [largest](double g, double x, double y) {
                             return x == y ? g / 2 : (x > y) == largest ? g : 0;
                         });
}

autograd::TensorPtr extreme(const autograd::TensorPtr& a, const autograd::TensorPtr& b, bool largest) {
    const Tensor& x = operand_value(largest ? "max" : "min", a);
    const Tensor& y = operand_value(largest ? "max" : "min", b);
    return differentiable(largest ? ttnn::maximum(x, y) : ttnn::minimum(x, y), {a, b}, [=](const Tensor& grad) {
        add_summed_grad(a, [&] { return share_of_extreme(grad, x, y, largest); });
        add_summed_grad(b, [&] { return share_of_extreme(grad, y, x, largest); });
    });
}

}  // namespace

autograd::TensorPtr add(const autograd::TensorPtr& a, const autograd::TensorPtr& b) {
    return differentiable(ttnn::add(operand_value("add", a), operand_value("add", b)), {a, b}, [=](const Tensor& grad) {
        add_summed_grad(a, [&] { return grad; });
        add_summed_grad(b, [&] { return grad; });
    });
}

autograd::TensorPtr sub(const autograd::TensorPtr& a, const autograd::TensorPtr& b) {
    return differentiable(ttnn::subtract(operand_value("sub", a), operand_value("sub", b)), {a, b},
                          [=](const Tensor& grad) {
                              add_summed_grad(a, [&] { return grad; });
                              add_summed_grad(b, [&] { return ttnn::neg(grad); });
                          });
}

autograd::TensorPtr mul(const autograd::TensorPtr& a, const autograd::TensorPtr& b) {
    const Tensor& x = operand_value("mul", a);
    const Tensor& y = operand_value("mul", b);
    return differentiable(ttnn::multiply(x, y), {a, b}, [=](const Tensor& grad) {
        add_summed_grad(a, [&] { return ttnn::multiply(grad, y); });
        add_summed_grad(b, [&] { return ttnn::multiply(grad, x); });
    });
}

autograd::TensorPtr mul(const autograd::TensorPtr& a, float b) {
    return differentiable(ttnn::multiply(operand_value("mul", a), b), {a},
                          [=](const Tensor& grad) { a->add_grad(ttnn::multiply(grad, b)); });
}

autograd::TensorPtr div(const autograd::TensorPtr& a, const autograd::TensorPtr& b) {
    const Tensor& x = operand_value("div", a);
    const Tensor& y = operand_value("div", b);
    return differentiable(ttnn::divide(x, y), {a, b}, [=](const Tensor& grad) {
        add_summed_grad(a, [&] { return ttnn::divide(grad, y); });
        add_summed_grad(b, [&] {
            return map_values<3>("div_backward", {grad, x, y}, DataType::BFLOAT16, std::nullopt, std::nullopt,
                                 [](double g, double above, double below) { return -g * above / (below * below); });
        });
    });
}

autograd::TensorPtr min(const autograd::TensorPtr& a, const autograd::TensorPtr& b) { return extreme(a, b, false); }

autograd::TensorPtr max(const autograd::TensorPtr& a, const autograd::TensorPtr& b) { return extreme(a, b, true); }

}  // namespace ops
}  // namespace ttml
