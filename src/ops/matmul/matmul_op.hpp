#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/matmul/gemm.hpp"
#include "tilework/ops/matmul/prefetcher.hpp"
#include "tilework/ops/matmul/program_config.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// `matmul` and `linear`.
struct Matmul {
    static constexpr OpInfo kOp{.name = "matmul", .takes_small_tiles = true};
    Tensor input_tensor_a;
    Tensor input_tensor_b;
    OptionalTensor bias{};
    bool transpose_a = false;
    bool transpose_b = false;
    OptionalMemoryConfig memory_config{};
    OptionalDataType dtype{};
    OptionalMatmulConfig program_config{};
    std::optional<UnaryWithParam> activation{};
    OptionalComputeConfig compute_kernel_config{};
    std::optional<CoreGrid> core_grid{};
    OptionalTensor optional_output_tensor{};
    std::optional<CoreRangeSet> sub_device_cores{};
    bool is_linear = false;
    std::optional<Tile> output_tile{};
    std::optional<PrefetchStream> prefetched{};
    TILEWORK_ARGUMENTS(input_tensor_a, input_tensor_b, bias, transpose_a, transpose_b, memory_config, dtype,
                       program_config, activation, compute_kernel_config, core_grid, optional_output_tensor,
                       sub_device_cores, is_linear, output_tile, prefetched)

    std::string_view name() const { return is_linear ? "linear" : "matmul"; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    CardMath math() const;
    void run(const Run& run) const;

    /// A vector is stored as one row.
    Transposition transposed() const;
    /// With both matrix dimensions, whatever the operands' ranks.
    Shape matrices_shape() const;
    /// Without the dimensions that vector operands were lent.
    Shape product_shape() const;
    /// With the bias broadcast.
    Shape result_shape() const;
    DataType output_dtype() const;
    Tile result_tile() const;
    /// The one given, or else a card's own.
    ComputeKernelConfig compute() const;
    /// Whether a card adds the bias with a program of its own, and so after the config's activation.
    bool adds_bias_afterwards() const;
    /// `linear` ignores the config's `untilize_out`.
    bool untilizes() const;
};

struct Addmm {
    static constexpr OpInfo kOp{.name = "addmm"};
    Tensor input_tensor;
    Tensor mat1_tensor;
    Tensor mat2_tensor;
    float alpha = 1;
    float beta = 1;
    OptionalMemoryConfig memory_config{};
    OptionalDataType dtype{};
    OptionalMatmulConfig program_config{};
    OptionalComputeConfig compute_kernel_config{};
    std::optional<CoreGrid> core_grid{};
    OptionalTensor optional_output_tensor{};
    TILEWORK_ARGUMENTS(input_tensor, mat1_tensor, mat2_tensor, alpha, beta, memory_config, dtype, program_config,
                       compute_kernel_config, core_grid, optional_output_tensor)

    Tensor compose() const;
    Tensor plan(Planner& card) const;

    Matmul product() const;
};

/// As high as `a`'s tiles and as wide as `b`'s. Throws unless the tiles fit each other and what was `asked`.
Tile tile_of_product(const Tensor& a, const Tensor& b, const std::optional<Tile>& asked);

}  // namespace tilework

#pragma GCC visibility pop
