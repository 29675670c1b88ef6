#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/conv/conv.hpp"
#include "tilework/ops/conv/convolution.hpp"

namespace tilework {

/// `conv1d`, `conv2d` or `conv_transpose2d`, once the operands are on the device and the weights are prepared.
struct PlanarConv {
    static constexpr OpInfo kOp{.name = "conv2d"};
    Tensor input_tensor;
    Tensor weight_tensor;
    OptionalTensor bias_tensor;
    std::string_view called;
    Convolution shape;
    DataType dtype;
    Conv2dConfig conv_config;
    OptionalComputeConfig compute_config;
    OptionalMemoryConfig memory_config;
    OptionalSliceConfig slice_config;
    bool prepared_weights_itself;
    TILEWORK_ARGUMENTS(input_tensor, weight_tensor, bias_tensor, called, shape, dtype, conv_config, compute_config,
                       memory_config, slice_config, prepared_weights_itself)

    std::string_view name() const { return called; }
    CardMath math() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;

    /// Whether a card frees the input. Tiles that it has to flatten are copied, and then only the copy is freed.
    bool frees_input() const;
};

/// Checks the channels and the windows. The output's size is left for the caller.
Convolution convolution_of(std::string_view op, uint32_t batch, uint32_t in_channels, uint32_t out_channels,
                           uint32_t groups, const std::array<WindowAxis, 3>& axes);

Convolution with_output_size(std::string_view op, Convolution shape);

}  // namespace tilework
