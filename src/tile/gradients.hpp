#pragma once

#include "tilework/tile/lanes.hpp"

// What training does to values one by one. All work in place, on whole lane groups.

#pragma GCC visibility push(default)

namespace tilework {

/// These multiply each of `grad` by the function's slope at `x`.
void relu_backward(const Lane* x, Lane* grad, size_t count);
void gelu_backward(const Lane* x, Lane* grad, size_t count);
void silu_backward(const Lane* x, Lane* grad, size_t count);
void sigmoid_backward(const Lane* x, Lane* grad, size_t count);
void tanh_backward(const Lane* x, Lane* grad, size_t count);

void scale_lanes(Lane* lanes, size_t count, float factor);

/// Zeroes each lane with `probability`, and divides the others by 1 - probability. Which lanes those are depends
/// only on `key` and on their positions, which start at `first`.
void drop_lanes(Lane* lanes, size_t count, uint64_t key, uint32_t first, float probability);

}  // namespace tilework

#pragma GCC visibility pop
