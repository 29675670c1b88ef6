#pragma once

#include "tilework/ops/matmul/program_config.hpp"

#pragma GCC visibility push(default)

// `b` is [K, N]. Its batch dimensions are all 1, or equal `a`'s, or `a`'s are all 1. The result has `a`'s dtype and
// goes to DRAM unless told otherwise.
namespace ttnn_builtin::matmul_configs {

Tensor matmul(const Tensor& a, const Tensor& b, bool transpose_a = false, bool transpose_b = false,
              const OptionalMemoryConfig& memory_config = std::nullopt, const OptionalDataType& dtype = std::nullopt,
              const tilework::OptionalMatmulConfig& program_config = std::nullopt,
              const std::optional<UnaryWithParam>& activation = std::nullopt,
              const OptionalComputeConfig& compute_kernel_config = std::nullopt,
              const std::optional<CoreGrid>& core_grid = std::nullopt,
              const std::optional<Tile>& output_tile = std::nullopt,
              const OptionalTensor& output_tensor = std::nullopt);

Tensor linear(const Tensor& a, const Tensor& b, const OptionalTensor& bias = std::nullopt, bool transpose_a = false,
              bool transpose_b = false, const OptionalMemoryConfig& memory_config = std::nullopt,
              const OptionalDataType& dtype = std::nullopt,
              const tilework::OptionalMatmulConfig& program_config = std::nullopt,
              const std::optional<UnaryWithParam>& activation = std::nullopt,
              const OptionalComputeConfig& compute_kernel_config = std::nullopt,
              const std::optional<CoreGrid>& core_grid = std::nullopt,
              const std::optional<Tile>& output_tile = std::nullopt,
              const OptionalTensor& output_tensor = std::nullopt);

/// beta * input + alpha * (mat1 @ mat2). With a `beta` of zero the input is not read.
Tensor addmm(const Tensor& input, const Tensor& mat1, const Tensor& mat2, float alpha = 1, float beta = 1,
             const OptionalMemoryConfig& memory_config = std::nullopt, const OptionalDataType& dtype = std::nullopt,
             const tilework::OptionalMatmulConfig& program_config = std::nullopt,
             const OptionalComputeConfig& compute_kernel_config = std::nullopt,
             const std::optional<CoreGrid>& core_grid = std::nullopt,
             const std::optional<Tile>& output_tile = std::nullopt, const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn_builtin::matmul_configs

namespace ttnn_builtin::ops {

using matmul_configs::addmm;
using matmul_configs::linear;
using matmul_configs::matmul;

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
