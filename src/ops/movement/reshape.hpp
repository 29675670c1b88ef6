#pragma once

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// A view where upstream's rule gives one (the last dimension and the memory stay, and rows keep their place in
/// tiles), and otherwise a copy.
Tensor reshape(const Tensor& input, const Shape& shape, const OptionalMemoryConfig& memory_config = std::nullopt,
               const std::optional<Scalar>& pad_value = std::nullopt);

/// One dimension may be -1.
Tensor reshape(const Tensor& input, std::span<const int32_t> shape,
               const OptionalMemoryConfig& memory_config = std::nullopt,
               const std::optional<Scalar>& pad_value = std::nullopt);

/// Where the padded shape's volume and last dimension stay, relabels what is data and what is padding.
Tensor reshape(const Tensor& input, const Shape& logical_shape, const Shape& padded_shape,
               const OptionalMemoryConfig& memory_config = std::nullopt,
               const std::optional<Scalar>& pad_value = std::nullopt);

inline Tensor reshape_on_device(const Tensor& input, std::span<const int32_t> shape,
                                const OptionalMemoryConfig& memory_config = std::nullopt) {
    return reshape(input, shape, memory_config);
}

inline Tensor view(const Tensor& input, const Shape& shape) { return input.reshape(shape); }
Tensor view(const Tensor& input, std::span<const int32_t> shape);

/// Drops the dimensions that have size 1: all, or those among `dims`.
Tensor squeeze(const Tensor& input);
Tensor squeeze(const Tensor& input, const SmallVector<int>& dims);
inline Tensor squeeze(const Tensor& input, int dim) { return squeeze(input, SmallVector<int>{dim}); }
Tensor unsqueeze(const Tensor& input, int dim);
Tensor unsqueeze_to_4D(const Tensor& input);

}  // namespace ttnn_builtin::ops

namespace tilework {

/// `dims` with its one -1, if it has one, made to keep the volume of `old`.
Shape inferred_shape(std::string_view op, const Shape& old, const std::vector<int64_t>& dims);

/// Copies values in row-major order into a tensor of the same volume and kind of dtype.
void reshape_into(std::string_view op, const Tensor& from, const Tensor& to,
                  std::optional<Scalar> pad_value = std::nullopt);

}  // namespace tilework

#pragma GCC visibility pop
