#include "tilework/ops/moreh/products.hpp"

#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/moreh/steps.hpp"
#include "tilework/ops/movement/parts.hpp"

namespace tilework::moreh {
namespace {

constexpr uint64_t kProductTiles = 20;
constexpr uint64_t kDotTiles = 9;

/// In float32. Each batch dimension broadcasts by itself.
Tensor product_of(const Tensor& a, const Tensor& b, bool transposes_a, bool transposes_b) {
    const size_t rank = std::max({a.logical_shape().rank(), b.logical_shape().rank(), size_t{2}});
    const auto repeated_for = [rank](const Tensor& own, const Tensor& other) {
        const Shape shape = own.logical_shape().to_rank(rank);
        std::vector<int64_t> repeats(rank, 1);
        for (uint32_t n = 3; n <= rank && matrix_count(shape) != 1; ++n) {
            repeats[rank - n] = shape.from_end(n) == 1 ? other.logical_shape().from_end(n) : 1;
        }
        return ttnn::repeat(ttnn::reshape(own, shape), repeats);
    };
    return ttnn::matmul(repeated_for(a, b), repeated_for(b, a), transposes_a, transposes_b, std::nullopt,
                        DataType::FLOAT32);
}

/// Sums over the dimensions along which the operand was broadcast.
Tensor gradient_into(const Tensor& terms, const Tensor& output) {
    SmallVector<int> dims;
    for (uint32_t n = 1; n <= terms.logical_shape().rank(); ++n) {
        if (output.logical_shape().from_end(n) != terms.logical_shape().from_end(n)) {
            dims.push_back(-static_cast<int>(n));
        }
    }
    return delivered(dims.empty() ? terms : ttnn::sum(terms, dims, true), output.dtype(), output);
}

bool is_one_line(const Tensor& tensor) {
    return tensor.logical_shape().rank() == 4 && tensor.logical_volume() == tensor.logical_shape()[3];
}

void require_choices(const std::vector<bool>& wanted, size_t count) {
    CARD_REQUIRES(wanted.size() == count, "are_required_outputs must be {}, but are {}", count, wanted.size());
}

Tensors product_gradients(const Tensor& grad, const Tensor& a, const Tensor& b, const std::vector<bool>& wanted,
                          const OptionalTensor& of_a, const OptionalTensor& of_b) {
    require_choices(wanted, 2);
    const bool is_dot = is_one_line(a) && is_one_line(b) && grad.logical_volume() == 1;
    Tensors made;
    if (wanted[0]) {
        made.push_back(gradient_into(is_dot ? ttnn::multiply(widened(b), grad) : product_of(grad, b, false, true),
                                     required(of_a, "the first gradient")));
    }
    if (wanted[1]) {
        made.push_back(gradient_into(is_dot ? ttnn::multiply(widened(a), grad) : product_of(a, grad, true, false),
                                     required(of_b, "the second gradient")));
    }
    return made;
}

}  // namespace

Tensor Matmul::compose() const {
    const bool is_dot = is_one_line(input) && is_one_line(other) && !transpose_input && !transpose_other;
    const Tensor product = product_of(input, other, transpose_input, transpose_other || is_dot);
    return delivered(bias ? ttnn::add(product, *bias) : product, input.dtype(), output);
}

Tensor Matmul::plan(Planner& card) const { return planned(card, *this, input, memory_config, kProductTiles); }

Tensor Bmm::compose() const {
    CARD_REQUIRES(input.logical_shape().rank() == 3 && mat2.logical_shape().rank() == 3,
                  "the operands must be 3D tensors, but are {} and {}", input.logical_shape(), mat2.logical_shape());
    return delivered(product_of(input, mat2, false, false), input.dtype(), output);
}

Tensor Bmm::plan(Planner& card) const { return planned(card, *this, input, memory_config, kProductTiles); }

Tensor Linear::compose() const { return Matmul{input, weight, false, true, output, bias}.compose(); }

Tensor Linear::plan(Planner& card) const { return planned(card, *this, input, memory_config, kProductTiles); }

Tensor Dot::compose() const {
    CARD_REQUIRES(is_one_line(input_tensor_a) && is_one_line(input_tensor_b),
                  "the operands must be [1, 1, 1, N], but are {} and {}", input_tensor_a.logical_shape(),
                  input_tensor_b.logical_shape());
    return delivered(product_of(input_tensor_a, input_tensor_b, false, true), dtype.value_or(input_tensor_a.dtype()),
                     output);
}

Tensor Dot::plan(Planner& card) const {
    return planned(card, *this, input_tensor_a, memory_config, kDotTiles, kNarrowFloats);
}

Tensors DotBackward::compose() const {
    return product_gradients(output_grad, input, other, gives(), input_grad, other_grad);
}

Tensors DotBackward::plan(Planner& card) const {
    return planned(card, *this, input, memory_config, kDotTiles + 1, kNarrowFloats);
}

Tensors MatmulBackward::compose() const {
    return product_gradients(output_grad, input_a, input_b, gives(), input_a_grad, input_b_grad);
}

Tensors MatmulBackward::plan(Planner& card) const {
    return planned(card, *this, input_a, memory_config, kProductTiles);
}

Tensors BmmBackward::compose() const {
    return product_gradients(output_grad, input, mat2, gives(), input_grad, mat2_grad);
}

Tensors BmmBackward::plan(Planner& card) const {
    return planned(card, *this, input, input_grad_memory_config, kProductTiles);
}

Tensors LinearBackward::compose() const {
    require_choices(are_required_outputs, 3);
    Tensors made;
    if (are_required_outputs[0]) {
        made.push_back(
            gradient_into(product_of(output_grad, weight, false, false), required(input_grad, "input_grad")));
    }
    if (are_required_outputs[1]) {
        made.push_back(
            gradient_into(product_of(output_grad, input, true, false), required(weight_grad, "weight_grad")));
    }
    if (are_required_outputs[2]) {
        made.push_back(gradient_into(widened(output_grad), required(bias_grad, "bias_grad")));
    }
    return made;
}

Tensors LinearBackward::plan(Planner& card) const {
    return planned(card, *this, input, input_grad_memory_config, kProductTiles);
}

}  // namespace tilework::moreh
