#pragma once

#include "tilework/ops/reduction/reduction.hpp"

// These work in fp32 and round once.

#pragma GCC visibility push(default)

namespace ttnn_builtin::loss_types {
enum class LossReductionMode : uint8_t { NONE, MEAN, SUM };
}

namespace ttnn_builtin::ops {

using loss_types::LossReductionMode;

/// Of `scalar * input`. With `correction`, the divisor is one less than the count.
Tensor var(const Tensor& input, const ReductionDims& dim = std::nullopt, bool keepdim = false,
           const OptionalMemoryConfig& memory_config = std::nullopt,
           const OptionalComputeConfig& compute_kernel_config = std::nullopt, float scalar = 1.0F,
           bool correction = true, const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt);
Tensor std(const Tensor& input, const ReductionDims& dim = std::nullopt, bool keepdim = false,
           const OptionalMemoryConfig& memory_config = std::nullopt,
           const OptionalComputeConfig& compute_kernel_config = std::nullopt, float scalar = 1.0F,
           bool correction = true, const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt);

/// Of each matrix of an [N, C, H, W] tensor, with no correction, as [N, C, 1, 1].
Tensor var_hw(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor std_hw(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);

/// Gives each matrix, or the whole tensor, mean 0 and variance 1.
Tensor normalize_hw(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor normalize_global(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);

/// The absolute or squared differences, or their mean or sum.
Tensor l1_loss(const Tensor& reference, const Tensor& prediction, LossReductionMode reduction = LossReductionMode::NONE,
               const OptionalMemoryConfig& memory_config = std::nullopt,
               const OptionalTensor& output_tensor = std::nullopt);
Tensor mse_loss(const Tensor& reference, const Tensor& prediction,
                LossReductionMode reduction = LossReductionMode::NONE,
                const OptionalMemoryConfig& memory_config = std::nullopt,
                const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn_builtin::ops

namespace tilework {

/// `var`, and `std` with the root.
struct Variance {
    static constexpr OpInfo kOp{.name = "var"};
    bool takes_root;
    Tensor input_tensor;
    ReductionDims dim{};
    bool keepdim = false;
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    float scalar = 1;
    bool correction = true;
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(takes_root, input_tensor, dim, keepdim, memory_config, compute_kernel_config, scalar, correction,
                       sub_core_grids)

    std::string_view name() const { return takes_root ? "std" : "var"; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// The `_hw` ops, and `normalize_global`, for which the whole tensor is one matrix.
struct MatrixStatistic {
    enum class Kind : uint8_t { Variance, Deviation, Normalized, NormalizedGlobally };
    static constexpr OpInfo kOp{.name = "var_hw"};
    Kind kind;
    Tensor input_tensor;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(kind, input_tensor, memory_config)

    std::string_view name() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// `l1_loss`, and `mse_loss` with squares. An output tensor gets the errors of the elements, whatever the reduction.
struct ElementLoss {
    static constexpr OpInfo kOp{.name = "l1_loss"};
    bool squares;
    Tensor input_reference;
    Tensor input_prediction;
    LossReductionMode reduction = LossReductionMode::NONE;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    TILEWORK_ARGUMENTS(squares, input_reference, input_prediction, reduction, memory_config, output_tensor)

    std::string_view name() const { return squares ? "mse_loss" : "l1_loss"; }
    Tensor errors(const OptionalDataType& dtype, const OptionalTensor& output) const;
    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct MorehNorm {
    static constexpr OpInfo kOp{.name = "moreh_norm",
                                .doc =
                                    "The p-norm over some dimensions, or all; a `p` of 0 counts what is not zero. "
                                    "The last two dimensions always stay, with size 1 if they are reduced.",
                                .required = 2,
                                .positional = 2};
    Tensor input;
    float p;
    ReductionDims dim{};
    bool keepdim = false;
    OptionalTensor output{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, p, dim, keepdim, output, memory_config, compute_kernel_config)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
