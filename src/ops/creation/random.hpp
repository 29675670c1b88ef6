#pragma once

#include "tilework/ops/types.hpp"

// A value depends on the seed and its position alone. A seed of 0, or none, draws the next of a sequence that is the
// same in every run.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// Uniform in [low, high).
Tensor rand(const Shape& shape, MeshDevice& device, DataType dtype = DataType::BFLOAT16, Layout layout = Layout::TILE,
            const MemoryConfig& memory_config = {}, float low = 0, float high = 1, uint32_t seed = 0);

/// The same, in place.
Tensor uniform(const Tensor& tensor, float low = 0, float high = 1, uint32_t seed = 0,
               const OptionalComputeConfig& compute_kernel_config = std::nullopt);

/// Standard normal.
Tensor randn(const Shape& shape, MeshDevice& device, DataType dtype = DataType::BFLOAT16, Layout layout = Layout::TILE,
             const MemoryConfig& memory_config = {}, const OptionalComputeConfig& compute_kernel_config = std::nullopt,
             std::optional<uint32_t> seed = std::nullopt);

/// 1 with each value's probability, and else 0; float32 unless told.
Tensor bernoulli(const Tensor& probabilities, uint32_t seed = 0, const OptionalTensor& output_tensor = std::nullopt,
                 const OptionalDataType& dtype = std::nullopt, const OptionalMemoryConfig& memory_config = std::nullopt,
                 const OptionalComputeConfig& compute_kernel_config = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
