#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/eltwise/complex.hpp"
#include "tilework/tile/gradient_table.hpp"

// The `_bw` ops: from the gradient of an op's result, the gradients of its operands.

#pragma GCC visibility push(default)

namespace tilework {

/// Every element-wise one.
struct Gradients {
    static constexpr OpInfo kOp{.name = "backward"};
    const GradientRule* rule;
    Tensor grad;
    Tensor a;
    Operand b = 0;
    Operand c = 0;
    std::array<float, 2> parameters{};
    OptionalMemoryConfig memory_config{};
    std::vector<bool> wanted{true};
    std::array<OptionalTensor, 3> supplied{};
    TILEWORK_ARGUMENTS(rule, grad, a, b, c, parameters, memory_config, wanted, supplied)

    std::string_view name() const { return rule->name; }
    std::vector<bool> gives() const { return wanted; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct ConcatGradients {
    static constexpr OpInfo kOp{
        .name = "concat_bw", .doc = "The two parts of the gradient.", .required = 3, .positional = 4};
    Tensor grad_tensor;
    Tensor input_tensor_a;
    Tensor input_tensor_b;
    int dim = 0;
    std::vector<bool> are_required_outputs{true, true};
    OptionalMemoryConfig memory_config{};
    OptionalTensor input_a_grad{};
    OptionalTensor input_b_grad{};
    TILEWORK_ARGUMENTS(grad_tensor, input_tensor_a, input_tensor_b, dim, are_required_outputs, memory_config,
                       input_a_grad, input_b_grad)

    std::vector<bool> gives() const { return are_required_outputs; }
    Tensors compose() const;
};

struct RepeatGradient {
    static constexpr OpInfo kOp{.name = "repeat_bw", .doc = "The sum over the copies.", .required = 3, .positional = 3};
    Tensor grad_tensor;
    Tensor input_tensor;
    Shape shape;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(grad_tensor, input_tensor, shape, memory_config)

    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct ProductGradient {
    static constexpr OpInfo kOp{
        .name = "prod_bw", .doc = "The gradient times the product, over each factor.", .required = 2, .positional = 2};
    Tensor grad_tensor;
    Tensor input_tensor;
    std::optional<int> dim{};
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(grad_tensor, input_tensor, dim, memory_config)

    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct EmbeddingGradient {
    static constexpr OpInfo kOp{.name = "embedding_bw",
                                .doc = "For each row of the weight, the sum of its tokens' gradients.",
                                .required = 3,
                                .positional = 3};
    Tensor input_tensor;
    Tensor weight_tensor;
    Tensor output_gradient_tensor;
    OptionalDataType dtype{};
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    TILEWORK_ARGUMENTS(input_tensor, weight_tensor, output_gradient_tensor, dtype, memory_config, output_tensor)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// Of the ops on complex tensors. Each tensor is two parts, and a real gradient has itself for both.
struct ComplexGradients {
    enum class Of : uint8_t { Abs, Angle, Real, Imag, Conj, Polar, Reciprocal, Add, Sub, Mul, Div };

    static constexpr OpInfo kOp{.name = "backward"};
    Of op;
    std::array<Tensor, 2> grad;
    std::array<Tensor, 2> a;
    std::array<Tensor, 2> b;
    float alpha;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(op, grad, a, b, alpha, memory_config)

    std::string_view name() const;
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
