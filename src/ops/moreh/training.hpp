#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework::moreh {

template <bool kIsDecoupled>
struct Adam {
    static constexpr OpInfo kOp{.name = kIsDecoupled ? "moreh_adamw" : "moreh_adam",
                                .doc = "One step, which gives the parameter and the moments.",
                                .required = 4,
                                .positional = kIsDecoupled ? 11 : 4};
    Tensor param_in;
    Tensor grad;
    Tensor exp_avg_in;
    Tensor exp_avg_sq_in;
    std::optional<float> lr = 0.001F;
    std::optional<float> beta1 = 0.9F;
    std::optional<float> beta2 = 0.999F;
    std::optional<float> eps = 1e-8F;
    std::optional<float> weight_decay = kIsDecoupled ? 0.01F : 0.0F;
    std::optional<uint32_t> step = 0;
    std::optional<bool> amsgrad = false;
    OptionalTensor max_exp_avg_sq_in{};
    OptionalTensor param_out{};
    OptionalTensor exp_avg_out{};
    OptionalTensor exp_avg_sq_out{};
    OptionalTensor max_exp_avg_sq_out{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(param_in, grad, exp_avg_in, exp_avg_sq_in, lr, beta1, beta2, eps, weight_decay, step, amsgrad,
                       max_exp_avg_sq_in, param_out, exp_avg_out, exp_avg_sq_out, max_exp_avg_sq_out, memory_config,
                       compute_kernel_config)

    std::vector<bool> gives() const { return {true, true, true, amsgrad.value_or(false)}; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct Sgd {
    static constexpr OpInfo kOp{.name = "moreh_sgd",
                                .doc = "One step, which gives the parameter and, with momentum, its buffer.",
                                .required = 2,
                                .positional = 10};
    Tensor param_in;
    Tensor grad;
    OptionalTensor momentum_buffer_in{};
    OptionalTensor param_out{};
    OptionalTensor momentum_buffer_out{};
    float lr = 0.001F;
    float momentum = 0;
    float dampening = 0;
    float weight_decay = 0;
    bool nesterov = false;
    std::optional<bool> momentum_initialized{};
    OptionalMemoryConfig param_out_memory_config{};
    OptionalMemoryConfig momentum_buffer_out_memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(param_in, grad, momentum_buffer_in, param_out, momentum_buffer_out, lr, momentum, dampening,
                       weight_decay, nesterov, momentum_initialized, param_out_memory_config,
                       momentum_buffer_out_memory_config, compute_kernel_config)

    std::vector<bool> gives() const { return {true, momentum != 0}; }
    Tensors compose() const;
    Tensors plan(Planner& card) const;
};

struct ClipGradNorm {
    static constexpr OpInfo kOp{.name = "moreh_clip_grad_norm",
                                .doc = "Scales the tensors in place, and gives their joint norm before that.",
                                .required = 2,
                                .positional = 4};
    Tensors inputs;
    float max_norm;
    float norm_type = 2;
    bool error_if_nonfinite = false;
    OptionalTensor total_norm{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(inputs, max_norm, norm_type, error_if_nonfinite, total_norm, memory_config,
                       compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct NllLoss {
    static constexpr OpInfo kOp{.name = "moreh_nll_loss",
                                .doc = "The negative log likelihood. A mean's divisor is written to `divisor_tensor`.",
                                .required = 3,
                                .positional = 3};
    Tensor input_tensor;
    Tensor target_tensor;
    std::string reduction;
    OptionalTensor weight_tensor{};
    OptionalTensor divisor_tensor{};
    OptionalTensor output_tensor{};
    int32_t ignore_index = -100;
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input_tensor, target_tensor, reduction, weight_tensor, divisor_tensor, output_tensor,
                       ignore_index, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct NllLossBackward {
    static constexpr OpInfo kOp{.name = "moreh_nll_loss_backward",
                                .doc = "The gradient of a summed or mean loss.",
                                .required = 3,
                                .positional = 3};
    Tensor target_tensor;
    Tensor output_grad_tensor;
    bool reduction_mean;
    OptionalTensor weight_tensor{};
    OptionalTensor input_grad_tensor{};
    OptionalTensor divisor_tensor{};
    int32_t ignore_index = -100;
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(target_tensor, output_grad_tensor, reduction_mean, weight_tensor, input_grad_tensor,
                       divisor_tensor, ignore_index, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct NllLossUnreducedBackward {
    static constexpr OpInfo kOp{.name = "moreh_nll_loss_unreduced_backward",
                                .doc = "The gradient of each target's loss.",
                                .required = 2,
                                .positional = 2};
    Tensor target_tensor;
    Tensor output_grad_tensor;
    OptionalTensor weight_tensor{};
    OptionalTensor input_grad_tensor{};
    int32_t ignore_index = -100;
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(target_tensor, output_grad_tensor, weight_tensor, input_grad_tensor, ignore_index, memory_config,
                       compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

}  // namespace tilework::moreh

#pragma GCC visibility pop
