#pragma once

#include "tilework/ops/eltwise/binary.hpp"

// Element-wise ops with signatures of their own.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

enum class BcastOpMath : uint8_t { ADD, SUB, MUL };
enum class BcastOpDim : uint8_t { H, W, HW };

/// a + alpha * b, and a - alpha * b.
Tensor addalpha(const Tensor& a, const Tensor& b, float alpha, const OptionalMemoryConfig& memory_config = std::nullopt,
                const OptionalTensor& output_tensor = std::nullopt);
Tensor subalpha(const Tensor& a, const Tensor& b, float alpha, const OptionalMemoryConfig& memory_config = std::nullopt,
                const OptionalTensor& output_tensor = std::nullopt);

/// value / input.
Tensor rdiv(const Tensor& input, float value, const std::optional<std::string>& rounding_mode = std::nullopt,
            const OptionalMemoryConfig& memory_config = std::nullopt,
            const OptionalTensor& output_tensor = std::nullopt,
            const tilework::OptionalCores& sub_core_grids = std::nullopt);

/// 1 where |a - b| <= atol + rtol * |b|, else 0. Integers are compared as, and give, float32.
Tensor isclose(const Tensor& a, const Tensor& b, float rtol = 1e-5F, float atol = 1e-8F, bool equal_nan = false,
               const OptionalMemoryConfig& memory_config = std::nullopt);

/// The next float32 after a toward b; for bfloat16, the next of those.
Tensor nextafter(const Tensor& a, const Tensor& b, const OptionalMemoryConfig& memory_config = std::nullopt);

/// [..., N] and [..., M] give [..., N, M].
Tensor outer(const Tensor& a, const Tensor& b, const OptionalMemoryConfig& memory_config = std::nullopt);

/// The highest power's coefficient comes first.
Tensor polyval(const Tensor& input, const std::vector<float>& coeffs,
               const OptionalMemoryConfig& memory_config = std::nullopt);

/// input where it is positive, else weight * input. A tensor has one weight for each index of dimension 1.
Tensor prelu(const Tensor& input, const tilework::Operand& weight,
             const OptionalMemoryConfig& memory_config = std::nullopt);

/// The left half of each row, times the sigmoid, relu, silu or gelu of the right half.
Tensor glu(const Tensor& input, int32_t dim = -1, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor reglu(const Tensor& input, int32_t dim = -1, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor swiglu(const Tensor& input, int32_t dim = -1, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor geglu(const Tensor& input, int32_t dim = -1, const OptionalMemoryConfig& memory_config = std::nullopt,
             GeluVariant variant = GeluVariant::ACCURATE);

/// softcap(gate, beta1) * sigmoid(gate) * softcap(up, beta2).
Tensor situ_glu(const Tensor& gate, const Tensor& up, float beta1, float beta2,
                const OptionalMemoryConfig& memory_config = std::nullopt,
                const tilework::OptionalCores& sub_core_grids = std::nullopt);

/// Combines `a` with the first row (H), column (W) or element (HW) of each matrix of `b`.
Tensor bcast(const Tensor& a, const Tensor& b, BcastOpMath math_op, BcastOpDim dim,
             const OptionalMemoryConfig& memory_config = std::nullopt,
             const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
