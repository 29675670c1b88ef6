#pragma once

#include "tilework/ops/types.hpp"
#include "tilework/tensor/copy.hpp"

// Ops that keep a tensor's values and change where or how they are stored. `to_layout`, `to_memory_config` and
// `to_dtype` return their input if it has that layout, memory or dtype, whatever their other arguments ask for.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

Tensor to_device(const Tensor& tensor, MeshDevice* device, const OptionalMemoryConfig& memory_config = std::nullopt);
inline Tensor from_device(const Tensor& tensor, bool blocking = true) { return tensor.cpu(blocking); }
inline void deallocate(const Tensor& tensor, bool force = true) { tensor.deallocate(force); }

/// Frees the tensor, and gives its values the first place that is then free.
Tensor reallocate(const Tensor& tensor, const OptionalMemoryConfig& memory_config = std::nullopt);
inline Tensor move(const Tensor& tensor, const OptionalMemoryConfig& memory_config = std::nullopt) {
    return reallocate(tensor, memory_config);
}

Tensor to_layout(const Tensor& tensor, Layout layout, const OptionalDataType& dtype = std::nullopt,
                 const OptionalMemoryConfig& memory_config = std::nullopt,
                 const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt, Scalar pad_value = 0);
Tensor to_memory_config(const Tensor& tensor, const MemoryConfig& memory_config,
                        const OptionalDataType& dtype = std::nullopt,
                        const OptionalTensor& output_tensor = std::nullopt);
Tensor to_dtype(const Tensor& tensor, DataType dtype);
Tensor typecast(const Tensor& input, DataType dtype, const OptionalMemoryConfig& memory_config = std::nullopt,
                const OptionalTensor& output_tensor = std::nullopt);
Tensor clone(const Tensor& input, const OptionalDataType& dtype = std::nullopt,
             const OptionalMemoryConfig& memory_config = std::nullopt,
             const OptionalComputeConfig& compute_kernel_config = std::nullopt);
Tensor copy(const Tensor& source, const Tensor& destination);
Tensor assign(const Tensor& input, const MemoryConfig& memory_config, const OptionalDataType& dtype = std::nullopt,
              const OptionalTensor& output_tensor = std::nullopt);
inline Tensor assign(const Tensor& source, const Tensor& destination) { return copy(source, destination); }

/// Writes the padding in place, and returns its input. Of a block float it gives a copy.
Tensor fill_implicit_tile_padding(const Tensor& input, Scalar fill_value,
                                  const OptionalMemoryConfig& memory_config = std::nullopt);

Tensor tilize(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt,
              const OptionalDataType& dtype = std::nullopt, bool use_multicore = true);
Tensor tilize_with_val_padding(const Tensor& input, const Shape& padded_shape, Scalar pad_value,
                               const OptionalMemoryConfig& memory_config = std::nullopt,
                               const OptionalDataType& dtype = std::nullopt, bool use_multicore = true);
Tensor tilize_with_zero_padding(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt,
                                const OptionalDataType& dtype = std::nullopt, bool use_multicore = true);
Tensor untilize(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt,
                bool use_multicore = true, bool use_pack_untilize = true);
/// `end` is inclusive.
Tensor untilize_with_unpadding(const Tensor& input, const Shape& end,
                               const OptionalMemoryConfig& memory_config = std::nullopt, bool use_multicore = true,
                               bool use_pack_untilize = true);

}  // namespace ttnn_builtin::ops

namespace tilework {

/// Fills `to` with the values of `from`, of the same logical shape, cast to `to`'s dtype as tile/casts.hpp says.
/// Padding is written only if a value is given for it.
void convert_into(std::string_view op, const Tensor& from, const Tensor& to, std::optional<Scalar> pad_value);

/// `copy_through_windows` as an op.
void copy_windows(std::string_view op, std::span<const Tensor> sources, std::vector<Window> windows, const Tensor& to,
                  std::optional<Scalar> background);

}  // namespace tilework

#pragma GCC visibility pop
