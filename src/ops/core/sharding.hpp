#pragma once

#include "tilework/ops/types.hpp"

// Ops that move a tensor, or a part of it, into and out of shards.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// A rectangle of cores from the origin, by its size, or any set.
using ShardGrid = std::variant<CoreCoord, CoreRangeSet>;

Tensor interleaved_to_sharded(const Tensor& input, const MemoryConfig& memory_config,
                              const OptionalDataType& dtype = std::nullopt,
                              const std::optional<bool>& keep_l1_aligned = std::nullopt,
                              const OptionalTensor& output_tensor = std::nullopt);
Tensor interleaved_to_sharded(const Tensor& input, const ShardGrid& grid, std::array<uint32_t, 2> shard_shape,
                              TensorMemoryLayout scheme, ShardOrientation orientation,
                              const OptionalDataType& dtype = std::nullopt,
                              const std::optional<bool>& keep_l1_aligned = std::nullopt);
Tensor sharded_to_interleaved(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt,
                              const OptionalDataType& dtype = std::nullopt);
Tensor reshard(const Tensor& input, const MemoryConfig& memory_config,
               const OptionalTensor& output_tensor = std::nullopt);

/// These see the interleaved tensor as one padded matrix, whose rows are cut into `num_slices` equal parts.
Tensor interleaved_to_sharded_partial(const Tensor& input, const ShardGrid& grid, std::array<uint32_t, 2> shard_shape,
                                      int64_t num_slices, int64_t slice_index, TensorMemoryLayout scheme,
                                      ShardOrientation orientation, const OptionalDataType& dtype = std::nullopt);
Tensor sharded_to_interleaved_partial(const Tensor& input, const Tensor& cache, int64_t num_slices, int64_t slice_index,
                                      const OptionalMemoryConfig& memory_config = std::nullopt,
                                      const OptionalDataType& dtype = std::nullopt);

/// Overwrites only the shards that lie on `cores`.
void copy_host_to_device_tensor_partial(const Tensor& host_tensor, const Tensor& device_tensor,
                                        const CoreRangeSet& cores);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
