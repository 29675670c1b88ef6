#pragma once

#include "tilework/ops/eltwise/binary.hpp"

// These broadcast, round once, and give the first operand's dtype.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// a + value * b * c.
Tensor addcmul(const Tensor& a, const Tensor& b, const Tensor& c, Scalar value = 1,
               const OptionalMemoryConfig& memory_config = std::nullopt,
               const OptionalTensor& output_tensor = std::nullopt);

/// a + value * b / c.
Tensor addcdiv(const Tensor& a, const Tensor& b, const Tensor& c, float value = 1,
               const OptionalMemoryConfig& memory_config = std::nullopt,
               const OptionalTensor& output_tensor = std::nullopt);

/// input + weight * (end - input).
Tensor lerp(const Tensor& input, const Tensor& end, const tilework::Operand& weight,
            const OptionalMemoryConfig& memory_config = std::nullopt,
            const OptionalTensor& output_tensor = std::nullopt);

/// a * b + c.
Tensor mac(const Tensor& a, const tilework::Operand& b, const tilework::Operand& c,
           const OptionalMemoryConfig& memory_config = std::nullopt, const OptionalTensor& output_tensor = std::nullopt,
           const tilework::OptionalCores& sub_core_grids = std::nullopt);

/// input + sin(alpha * input)^2 / beta, with an alpha and a beta for each column.
Tensor snake_beta(const Tensor& input, const Tensor& alpha, const Tensor& beta,
                  const OptionalMemoryConfig& memory_config = std::nullopt,
                  const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
