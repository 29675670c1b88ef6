#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework::moreh {

struct LayerNorm {
    static constexpr OpInfo kOp{.name = "moreh_layer_norm",
                                .doc = "Normalizes the last dimensions, and fills `mean` and `rstd` if they are given.",
                                .required = 2,
                                .positional = 5};
    Tensor input;
    uint32_t normalized_dims;
    float eps = 1e-5F;
    OptionalTensor gamma{};
    OptionalTensor beta{};
    OptionalTensor output{};
    OptionalTensor mean{};
    OptionalTensor rstd{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, normalized_dims, eps, gamma, beta, output, mean, rstd, memory_config,
                       compute_kernel_config)

    std::vector<bool> gives() const { return {true, mean.has_value(), rstd.has_value()}; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct LayerNormBackward {
    static constexpr OpInfo kOp{.name = "moreh_layer_norm_backward",
                                .doc = "Fills the gradients that are given.",
                                .required = 5,
                                .positional = 5};
    Tensor output_grad;
    Tensor input;
    Tensor mean;
    Tensor rstd;
    uint32_t normalized_dims;
    OptionalTensor gamma{};
    OptionalTensor input_grad{};
    OptionalTensor gamma_grad{};
    OptionalTensor beta_grad{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(output_grad, input, mean, rstd, normalized_dims, gamma, input_grad, gamma_grad, beta_grad,
                       memory_config, compute_kernel_config)

    std::vector<bool> gives() const { return {input_grad.has_value(), gamma_grad.has_value(), beta_grad.has_value()}; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct GroupNorm {
    static constexpr OpInfo kOp{
        .name = "moreh_group_norm",
        .doc = "Normalizes groups of channels of [N, C, H, W]. The statistics are [1, 1, N, groups].",
        .required = 2,
        .positional = 5};
    Tensor input;
    uint32_t num_groups;
    float eps = 1e-5F;
    OptionalTensor gamma{};
    OptionalTensor beta{};
    std::vector<bool> are_required_outputs{true, false, false};
    OptionalTensor output{};
    OptionalTensor mean{};
    OptionalTensor rstd{};
    OptionalMemoryConfig memory_config{};
    OptionalMemoryConfig mean_memory_config{};
    OptionalMemoryConfig rstd_memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, num_groups, eps, gamma, beta, are_required_outputs, output, mean, rstd, memory_config,
                       mean_memory_config, rstd_memory_config, compute_kernel_config)

    std::vector<bool> gives() const { return are_required_outputs; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct GroupNormBackward {
    static constexpr OpInfo kOp{.name = "moreh_group_norm_backward",
                                .doc = "The gradients that are required, of the input, gamma and beta.",
                                .required = 5,
                                .positional = 5};
    Tensor output_grad;
    Tensor input;
    Tensor mean;
    Tensor rstd;
    uint32_t num_groups;
    std::vector<bool> are_required_outputs{true, false, false};
    OptionalTensor gamma{};
    OptionalTensor input_grad{};
    OptionalTensor gamma_grad{};
    OptionalTensor beta_grad{};
    OptionalMemoryConfig input_grad_memory_config{};
    OptionalMemoryConfig gamma_grad_memory_config{};
    OptionalMemoryConfig beta_grad_memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(output_grad, input, mean, rstd, num_groups, are_required_outputs, gamma, input_grad, gamma_grad,
                       beta_grad, input_grad_memory_config, gamma_grad_memory_config, beta_grad_memory_config,
                       compute_kernel_config)

    std::vector<bool> gives() const { return are_required_outputs; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

}  // namespace tilework::moreh

#pragma GCC visibility pop
