#pragma once

#include "tilework/ops/types.hpp"

// Ops that cut, pad and join, at any offset and in either layout.

#pragma GCC visibility push(default)

namespace tilework {

/// One number for each dimension, from a braced list or any container of integers.
struct PerDim {
    PerDim(std::initializer_list<int64_t> numbers) : values(numbers) {}
    template <std::ranges::range Numbers>
    PerDim(const Numbers& numbers) : values(numbers.begin(), numbers.end()) {}

    std::vector<int64_t> values;
};

/// The part of a tensor that a slice names.
struct Cut {
    Shape shape;
    Index start{};
    Index step{};
};
Cut cut_of(std::string_view op, const Shape& old, const PerDim& begins, const PerDim& ends, const PerDim& steps);

}  // namespace tilework

namespace ttnn_builtin::ops {

/// `ends` are exclusive, negative positions count from the end, and no `steps` means ones. All of a tensor is itself.
Tensor slice(const Tensor& input, const tilework::PerDim& begins, const tilework::PerDim& ends,
             const tilework::PerDim& steps = {}, const OptionalMemoryConfig& memory_config = std::nullopt,
             const OptionalTensor& output_tensor = std::nullopt, const std::optional<Scalar>& pad_value = std::nullopt);

/// Pieces of `split_size`, the last perhaps smaller.
std::vector<Tensor> split(const Tensor& input, int64_t split_size, int64_t dim = 0,
                          const OptionalMemoryConfig& memory_config = std::nullopt);
std::vector<Tensor> split(const Tensor& input, const SmallVector<int64_t>& split_sizes, int64_t dim = 0,
                          const OptionalMemoryConfig& memory_config = std::nullopt);

/// `padding` is (before, after) for each of the last dimensions, outermost first.
Tensor pad(const Tensor& input, const SmallVector<std::array<uint32_t, 2>>& padding, Scalar value,
           bool use_multicore = true, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor pad(const Tensor& input, const tilework::PerDim& output_shape, const tilework::PerDim& input_start, Scalar value,
           bool use_multicore = true, const OptionalMemoryConfig& memory_config = std::nullopt);

Tensor concat(const std::vector<Tensor>& tensors, int dim, const OptionalMemoryConfig& memory_config = std::nullopt,
              const OptionalTensor& output_tensor = std::nullopt);

/// Tiles the input along each dimension, as PyTorch's `repeat` does.
Tensor repeat(const Tensor& input, const tilework::PerDim& repeats,
              const OptionalMemoryConfig& memory_config = std::nullopt,
              const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
