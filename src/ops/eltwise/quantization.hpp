#pragma once

#include "tilework/ops/eltwise/binary.hpp"

// A scale or zero point is a number, a tensor of one value, or a tensor with a value for each index along `axis`.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// round(input / scale + zero_point), saturated to 8 bits, in int32 or uint8.
Tensor quantize(const Tensor& input, const tilework::Operand& scale, const tilework::Operand& zero_point,
                const std::optional<int32_t>& axis = std::nullopt, const OptionalDataType& dtype = std::nullopt,
                const OptionalMemoryConfig& memory_config = std::nullopt,
                const OptionalTensor& output_tensor = std::nullopt);

/// (input - zero_point) * scale, by default in bfloat16.
Tensor dequantize(const Tensor& input, const tilework::Operand& scale, const tilework::Operand& zero_point,
                  const std::optional<int32_t>& axis = std::nullopt, const OptionalDataType& dtype = std::nullopt,
                  const OptionalMemoryConfig& memory_config = std::nullopt,
                  const OptionalTensor& output_tensor = std::nullopt);

/// Dequantizes and quantizes again, rounding once.
Tensor requantize(const Tensor& input, const tilework::Operand& in_scale, const tilework::Operand& in_zero_point,
                  const tilework::Operand& out_scale, const tilework::Operand& out_zero_point,
                  const std::optional<int32_t>& axis = std::nullopt, const OptionalDataType& dtype = std::nullopt,
                  const OptionalMemoryConfig& memory_config = std::nullopt,
                  const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
