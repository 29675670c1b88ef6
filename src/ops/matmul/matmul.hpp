#pragma once

#include "tilework/ops/eltwise/unary.hpp"

// `b` is [K, N]. Its batch dimensions are all 1, or equal `a`'s, or `a`'s are all 1. The result has `a`'s dtype and
// goes to DRAM unless told otherwise. Program configs are not implemented, so `program_config` can only be left out.
namespace ttnn::TILEWORK_CURRENT {

namespace operations::matmul {

Tensor matmul(const Tensor& a, const Tensor& b, bool transpose_a = false, bool transpose_b = false,
              const OptionalMemoryConfig& memory_config = std::nullopt, const OptionalDataType& dtype = std::nullopt,
              std::nullopt_t program_config = std::nullopt,
              const std::optional<UnaryWithParam>& activation = std::nullopt,
              const OptionalComputeConfig& compute_kernel_config = std::nullopt,
              const std::optional<CoreGrid>& core_grid = std::nullopt,
              const std::optional<Tile>& output_tile = std::nullopt,
              const OptionalTensor& output_tensor = std::nullopt);

Tensor linear(const Tensor& a, const Tensor& b, const OptionalTensor& bias = std::nullopt, bool transpose_a = false,
              bool transpose_b = false, const OptionalMemoryConfig& memory_config = std::nullopt,
              const OptionalDataType& dtype = std::nullopt, std::nullopt_t program_config = std::nullopt,
              const std::optional<UnaryWithParam>& activation = std::nullopt,
              const OptionalComputeConfig& compute_kernel_config = std::nullopt,
              const std::optional<CoreGrid>& core_grid = std::nullopt,
              const std::optional<Tile>& output_tile = std::nullopt,
              const OptionalTensor& output_tensor = std::nullopt);

}  // namespace operations::matmul

using operations::matmul::linear;
using operations::matmul::matmul;

}  // namespace ttnn::TILEWORK_CURRENT
