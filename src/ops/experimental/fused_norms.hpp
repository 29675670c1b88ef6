#pragma once

#include "tilework/ops/ccl/route.hpp"
#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/ops/experimental/one_program.hpp"
#include "tilework/ops/normalization/normalization.hpp"

// Norms that upstream has fused with what follows them in one model or another.

#pragma GCC visibility push(default)

namespace tilework {

/// The statistics of this chip's part of each row. With `reciprocals` they are layer norm's, and else RMS norm's.
struct PartialStatistics {
    static constexpr OpInfo kOp{.name = "wan_fused_rmsnorm_pre_allgather"};
    Tensor input;
    OptionalTensor reciprocals;
    DataType dtype;
    OptionalComputeConfig compute_kernel_config;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(input, reciprocals, dtype, compute_kernel_config, memory_config)

    std::string_view name() const { return reciprocals ? "dit_layernorm_pre_allgather" : kOp.name; }
    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

/// A norm, a weight and a bias that broadcast, a cut into heads, and Llama's rotation. The statistics are given, or
/// summed along the route's axis, or else the chip's own.
struct NormOfHeads {
    static constexpr OpInfo kOp{.name = "dit_fused_distributed_rmsnorm", .has_collectives = true};
    std::string_view op;
    bool subtracts_mean;
    Tensor input;
    OptionalTensor stats;
    Route route;
    float epsilon;
    OptionalTensor weight;
    OptionalTensor bias;
    OptionalDataType dtype;
    OptionalMemoryConfig memory_config;
    OptionalComputeConfig compute_kernel_config;
    uint32_t heads = 1;
    std::array<OptionalTensor, 3> rotation{};  // the matrix, the cosines and the sines
    bool is_per_head = false;
    TILEWORK_ARGUMENTS(op, subtracts_mean, input, stats, route, epsilon, weight, bias, dtype, memory_config,
                       compute_kernel_config, heads, rotation, is_per_head)

    std::string_view name() const { return op; }
    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

/// RMS norm of rows that are cut among a line of chips. The residual takes the sum of itself and the input.
struct ShardedRmsNorm {
    static constexpr OpInfo kOp{.name = "fused_rms_minimal", .has_collectives = true};
    Tensor input;
    LayerNormProgramConfig program_config;
    Route route;
    OptionalDataType dtype;
    OptionalComputeConfig compute_kernel_config;
    OptionalMemoryConfig memory_config;
    OptionalTensor residual;
    float epsilon;
    OptionalTensor weight;
    OptionalTensor stats;
    TILEWORK_ARGUMENTS(input, program_config, route, dtype, compute_kernel_config, memory_config, residual, epsilon,
                       weight, stats)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct ActivatedRmsNorm {
    static constexpr OpInfo kOp{
        .name = "dit_rms_norm_unary_fused", .doc = "An activation of `rms_norm`.", .positional = 5};
    Tensor input_tensor;
    float epsilon = 1e-5F;
    OptionalTensor weight{};
    OptionalTensor bias{};
    OptionalTensor residual_input_tensor{};
    OptionalMemoryConfig memory_config{};
    OptionalNormConfig program_config{};
    OptionalComputeConfig compute_kernel_config{};
    std::optional<std::variant<std::string, UnaryWithParam>> activation{};
    TILEWORK_ARGUMENTS(input_tensor, epsilon, weight, bias, residual_input_tensor, memory_config, program_config,
                       compute_kernel_config, activation)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct GatedRmsNorm {
    static constexpr OpInfo kOp{
        .name = "sigmoid_gated_rms_norm",
        .doc = "rms_norm of each head of [B * heads, T, V], as [B, T, heads * V], times sigmoid(gate).",
        .required = 4,
        .positional = 4};
    Tensor input;
    Tensor gate;
    Tensor weight;
    uint32_t num_heads;
    float epsilon = 1e-5F;
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    DataType output_dtype = DataType::FLOAT32;
    uint32_t gate_column_offset = 0;
    TILEWORK_ARGUMENTS(input, gate, weight, num_heads, epsilon, memory_config, compute_kernel_config, output_dtype,
                       gate_column_offset)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
