#pragma once

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// With no `pad_value`, the result's padding is unspecified.
Tensor permute(const Tensor& input, const SmallVector<int64_t>& dims,
               const OptionalMemoryConfig& memory_config = std::nullopt,
               std::optional<Scalar> pad_value = std::nullopt);
Tensor transpose(const Tensor& input, int64_t dim1, int64_t dim2,
                 const OptionalMemoryConfig& memory_config = std::nullopt,
                 std::optional<Scalar> pad_value = std::nullopt);

}  // namespace ttnn_builtin::ops

namespace tilework {

/// Exchanges `axis` with the last dimension, into a new tensor of `dtype` in DRAM, or else into `output`.
Tensor swap_with_last(std::string_view op, const Tensor& input, uint32_t axis, DataType dtype,
                      const OptionalTensor& output = std::nullopt);

}  // namespace tilework

#pragma GCC visibility pop
