#pragma once

#include "tilework/ops/types.hpp"

// Tensors that lie on another's memory, and see its pages in another way. None of these ever copies.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// A part along one dimension of the padded shape. In interleaved DRAM it must be a run of pages that starts in the
/// first bank; in shards of L1, whole shards or a run of one shard's pages. No other memory can be narrowed.
Tensor narrow(const Tensor& input, int32_t dim, int64_t start, uint32_t length);

}  // namespace ttnn_builtin::ops

namespace ttnn_builtin::experimental {

/// The same pages in the same order, under another shape. Unless rows keep their place in tiles, that is not a reshape.
Tensor view(const Tensor& input, const Shape& logical_shape, const Shape& padded_shape);
inline Tensor view(const Tensor& input, const Shape& shape) { return view(input, shape, shape); }

/// The volume must stay, and one dimension may be -1.
Tensor view(const Tensor& input, std::span<const int32_t> shape);
inline Tensor view(const Tensor& input, int32_t n, int32_t c, int32_t h, int32_t w) {
    return view(input, std::span<const int32_t>(std::array{n, c, h, w}));
}

}  // namespace ttnn_builtin::experimental

#pragma GCC visibility pop
