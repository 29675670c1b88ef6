#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/reduction/reduction.hpp"

#pragma GCC visibility push(default)

namespace tilework::moreh {

struct Sum {
    static constexpr OpInfo kOp{.name = "moreh_sum",
                                .doc = "The sum. The last two dimensions always stay, with size 1 if they are reduced.",
                                .required = 1,
                                .positional = 2};
    Tensor input;
    ReductionDims dim{};
    bool keepdim = false;
    OptionalTensor output{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, dim, keepdim, output, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct Mean {
    static constexpr OpInfo kOp{
        .name = "moreh_mean", .doc = "The mean, in the shape of `moreh_sum`.", .required = 1, .positional = 1};
    Tensor input;
    ReductionDims dim{};
    bool keepdim = false;
    std::optional<uint32_t> divisor{};
    OptionalTensor output{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, dim, keepdim, divisor, output, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct SumBackward {
    static constexpr OpInfo kOp{.name = "moreh_sum_backward",
                                .doc = "The gradient, repeated along the reduced dimensions.",
                                .required = 1,
                                .positional = 1};
    Tensor output_grad;
    OptionalTensor input{};
    ReductionDims dim{};
    bool keepdim = false;
    OptionalTensor input_grad{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(output_grad, input, dim, keepdim, input_grad, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct MeanBackward {
    static constexpr OpInfo kOp{.name = "moreh_mean_backward",
                                .doc = "The gradient, shared out along the reduced dimensions.",
                                .required = 1,
                                .positional = 1};
    Tensor output_grad;
    ReductionDims dim{};
    bool keepdim = false;
    std::optional<Shape> input_grad_shape{};
    OptionalTensor input_grad{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(output_grad, dim, keepdim, input_grad_shape, input_grad, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct NormBackward {
    static constexpr OpInfo kOp{
        .name = "moreh_norm_backward", .doc = "The gradient of a p-norm.", .required = 4, .positional = 4};
    Tensor input;
    Tensor output;
    Tensor output_grad;
    float p;
    ReductionDims dim{};
    bool keepdim = false;
    OptionalTensor input_grad{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, output, output_grad, p, dim, keepdim, input_grad, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct AbsPow {
    static constexpr OpInfo kOp{
        .name = "moreh_abs_pow", .doc = "Each magnitude to the power p.", .required = 2, .positional = 2};
    Tensor input;
    float p;
    OptionalTensor output{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, p, output, memory_config, compute_kernel_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

enum class SoftmaxKind : uint8_t { Softmax, Softmin, LogSoftmax };

/// Whether a card holds a whole line in L1. None lets it choose.
enum class SoftmaxStrategy : uint8_t { None, SmallW, SmallH, LargeW, LargeH, LargeC };

/// With `output_grad`, it is the backward pass, and `tensor` is the forward one's result.
struct Softmax {
    static constexpr OpInfo kOp{.name = "moreh_softmax"};
    Tensor tensor;
    OptionalTensor output_grad;
    int dim;
    OptionalTensor supplied;
    SoftmaxKind kind;
    SoftmaxStrategy strategy;
    OptionalMemoryConfig memory_config;
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(tensor, output_grad, dim, supplied, kind, strategy, memory_config, compute_kernel_config)

    std::string_view name() const;
    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

}  // namespace tilework::moreh

#pragma GCC visibility pop
