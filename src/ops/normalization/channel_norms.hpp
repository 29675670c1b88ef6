#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

// Norms whose statistics are taken over channels of an image, with the biased variance.

#pragma GCC visibility push(default)

namespace tilework {

struct GroupNorm {
    static constexpr OpInfo kOp{
        .name = "group_norm",
        .doc = "Normalises each group of channels in each sample of an [N, 1, H * W, C] tensor.",
        .required = 2};
    Tensor input_tensor;
    int num_groups = 0;
    float epsilon = 1e-12F;
    OptionalTensor input_mask{};
    OptionalTensor weight{};
    OptionalTensor bias{};
    OptionalMemoryConfig memory_config{};
    OptionalDataType dtype{};
    std::optional<CoreGrid> core_grid{};
    std::optional<bool> inplace = true;
    std::optional<Layout> output_layout{};
    std::optional<int> num_out_blocks{};
    OptionalComputeConfig compute_kernel_config{};
    OptionalTensor negative_mask{};
    bool use_welford = false;
    TILEWORK_ARGUMENTS(input_tensor, num_groups, epsilon, input_mask, weight, bias, memory_config, dtype, core_grid,
                       inplace, output_layout, num_out_blocks, compute_kernel_config, negative_mask, use_welford)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct BatchNorm {
    static constexpr OpInfo kOp{
        .name = "batch_norm",
        .doc = "Normalises each channel of [N, C, H, W]. Training updates the running mean and variance in place."};
    Tensor input;
    OptionalTensor running_mean{};
    OptionalTensor running_var{};
    bool training = false;
    float eps = 1e-5F;
    float momentum = 0.1F;
    OptionalTensor weight{};
    OptionalTensor bias{};
    OptionalTensor output{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, running_mean, running_var, training, eps, momentum, weight, bias, output, memory_config,
                       compute_kernel_config)

    Tensor results() const;
    Tensors updated() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

namespace ttnn_builtin::ops {

/// The input is [N, 1, H * W, C]. A weight or bias is row-major rows of 32, with each core's channels padded to a whole
/// row. The masks tell a card's cores where groups lie in tiles, so they are checked and change no result.
Tensor group_norm(const Tensor& input, int num_groups, float epsilon = 1e-12F,
                  const OptionalTensor& input_mask = std::nullopt, const OptionalTensor& weight = std::nullopt,
                  const OptionalTensor& bias = std::nullopt, const OptionalMemoryConfig& memory_config = std::nullopt,
                  const OptionalDataType& dtype = std::nullopt, const std::optional<CoreGrid>& core_grid = std::nullopt,
                  std::optional<bool> inplace = std::nullopt, std::optional<Layout> output_layout = std::nullopt,
                  std::optional<int> num_out_blocks = std::nullopt,
                  const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                  const OptionalTensor& negative_mask = std::nullopt, bool use_welford = false);

/// The input is [N, C, H, W] and the others [1, C, 1, 1]. Training updates the running statistics in place.
Tensor batch_norm(const Tensor& input, const OptionalTensor& running_mean = std::nullopt,
                  const OptionalTensor& running_var = std::nullopt, bool training = false, float eps = 1e-5F,
                  float momentum = 0.1F, const OptionalTensor& weight = std::nullopt,
                  const OptionalTensor& bias = std::nullopt, const OptionalTensor& output = std::nullopt,
                  const OptionalMemoryConfig& memory_config = std::nullopt,
                  const OptionalComputeConfig& compute_kernel_config = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
