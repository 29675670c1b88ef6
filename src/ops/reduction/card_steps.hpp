#pragma once

#include "tilework/base/math.hpp"
#include "tilework/ops/common.hpp"

// What the plans of reductions and of ops by index have in common.

namespace tilework {

using Cores = std::optional<CoreRangeSet>;

inline uint64_t tiles_in_a_row(const Tensor& tensor) { return div_up(tensor.padded_shape().from_end(1), kTileSide); }
inline uint64_t tiles_in_a_column(const Tensor& tensor) { return div_up(tensor.padded_shape().from_end(2), kTileSide); }
inline uint64_t rows_of_tiles(const Tensor& tensor) {
    return matrix_count(tensor.padded_shape()) * tiles_in_a_column(tensor);
}
inline uint64_t tiles_in_all(const Tensor& tensor) { return rows_of_tiles(tensor) * tiles_in_a_row(tensor); }
inline uint64_t rows_in_all(const Tensor& tensor) {
    return matrix_count(tensor.logical_shape()) * tensor.logical_shape().from_end(2);
}
inline uint64_t bytes_in_a_row(const Tensor& tensor) {
    return uint64_t{tensor.logical_shape().from_end(1)} * tensor.element_size();
}

inline bool has_dtype(const Tensor& tensor, std::initializer_list<DataType> dtypes) {
    return std::ranges::find(dtypes, tensor.dtype()) != dtypes.end();
}

/// A page of a tensor with the gap after it.
uint64_t aligned_page_bytes(const Planner& card, const Tensor& tensor);

/// A result beside `like`. Shards that `memory` names are taken as they are, so they must suit the shape.
Tensor result_in(const Tensor& like, const OutputSpec& spec, const MemoryConfig& memory);

/// With ones before its dimensions, or its first ones merged.
Tensor with_four_dims(const Tensor& tensor);

/// Tilizes rows into `memory`, and leaves tiles alone.
Tensor in_padded_tiles(const Tensor& tensor, const MemoryConfig& memory);

/// A card gives the padding of tiles a harmless value before it computes on them.
Tensor with_padding_filled(const Tensor& tensor);

/// Exchanges two dimensions, unless they are the same.
Tensor with_axes_swapped(const Tensor& tensor, uint32_t first, uint32_t second, const MemoryConfig& memory);

/// The first `shape` values along each dimension.
Tensor cut_to(const Tensor& tensor, const Shape& shape, const OptionalMemoryConfig& memory = std::nullopt);

}  // namespace tilework
