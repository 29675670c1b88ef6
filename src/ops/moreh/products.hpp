#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework::moreh {

struct Matmul {
    static constexpr OpInfo kOp{
        .name = "moreh_matmul", .doc = "A product whose batch dimensions broadcast.", .required = 2, .positional = 2};
    Tensor input;
    Tensor other;
    bool transpose_input = false;
    bool transpose_other = false;
    OptionalTensor output{};
    OptionalTensor bias{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, other, transpose_input, transpose_other, output, bias, memory_config,
                       compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct Bmm {
    static constexpr OpInfo kOp{
        .name = "moreh_bmm", .doc = "A product of two stacks of matrices.", .required = 2, .positional = 2};
    Tensor input;
    Tensor mat2;
    OptionalTensor output{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, mat2, output, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct Linear {
    static constexpr OpInfo kOp{.name = "moreh_linear",
                                .doc = "The input times the transposed weight, plus the bias.",
                                .required = 2,
                                .positional = 2};
    Tensor input;
    Tensor weight;
    OptionalTensor bias{};
    OptionalTensor output{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, weight, bias, output, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct Dot {
    static constexpr OpInfo kOp{
        .name = "moreh_dot", .doc = "The dot product of two [1, 1, 1, N].", .required = 2, .positional = 2};
    Tensor input_tensor_a;
    Tensor input_tensor_b;
    OptionalTensor output{};
    OptionalDataType dtype{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input_tensor_a, input_tensor_b, output, dtype, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct DotBackward {
    static constexpr OpInfo kOp{
        .name = "moreh_dot_backward", .doc = "Fills the gradients that are given.", .required = 3, .positional = 3};
    Tensor output_grad;
    Tensor input;
    Tensor other;
    OptionalTensor input_grad{};
    OptionalTensor other_grad{};
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(output_grad, input, other, input_grad, other_grad, memory_config)

    std::vector<bool> gives() const { return {input_grad.has_value(), other_grad.has_value()}; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct MatmulBackward {
    static constexpr OpInfo kOp{.name = "moreh_matmul_backward",
                                .doc = "Fills the gradients that are required.",
                                .required = 3,
                                .positional = 3};
    Tensor output_grad;
    Tensor input_a;
    Tensor input_b;
    std::vector<bool> are_required_outputs{true, true};
    OptionalTensor input_a_grad{};
    OptionalTensor input_b_grad{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(output_grad, input_a, input_b, are_required_outputs, input_a_grad, input_b_grad, memory_config,
                       compute_kernel_config)

    std::vector<bool> gives() const { return are_required_outputs; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct BmmBackward {
    static constexpr OpInfo kOp{
        .name = "moreh_bmm_backward", .doc = "Fills the gradients that are required.", .required = 3, .positional = 3};
    Tensor output_grad;
    Tensor input;
    Tensor mat2;
    std::vector<bool> are_required_outputs{true, true};
    OptionalTensor input_grad{};
    OptionalTensor mat2_grad{};
    OptionalMemoryConfig input_grad_memory_config{};
    OptionalMemoryConfig mat2_grad_memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(output_grad, input, mat2, are_required_outputs, input_grad, mat2_grad, input_grad_memory_config,
                       mat2_grad_memory_config, compute_kernel_config)

    std::vector<bool> gives() const { return are_required_outputs; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct LinearBackward {
    static constexpr OpInfo kOp{.name = "moreh_linear_backward",
                                .doc = "Fills the gradients that are required.",
                                .required = 3,
                                .positional = 3};
    Tensor output_grad;
    Tensor input;
    Tensor weight;
    std::vector<bool> are_required_outputs{true, true, true};
    OptionalTensor bias{};
    OptionalTensor input_grad{};
    OptionalTensor weight_grad{};
    OptionalTensor bias_grad{};
    OptionalMemoryConfig input_grad_memory_config{};
    OptionalMemoryConfig weight_grad_memory_config{};
    OptionalMemoryConfig bias_grad_memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(output_grad, input, weight, are_required_outputs, bias, input_grad, weight_grad, bias_grad,
                       input_grad_memory_config, weight_grad_memory_config, bias_grad_memory_config,
                       compute_kernel_config)

    std::vector<bool> gives() const { return are_required_outputs; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

}  // namespace tilework::moreh

#pragma GCC visibility pop
