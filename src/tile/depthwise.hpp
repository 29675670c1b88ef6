#pragma once

#include "tilework/tile/lanes.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// sums[pixel, c] += values[pixel, tap, c] * weights[tap, c], tap by tap and on whole lane groups of channels.
struct DepthwiseProduct {
    const Lane* values;
    size_t pixel_stride;
    size_t tap_stride;
    const Lane* weights;
    size_t weights_stride;
    Lane* sums;
    size_t sums_stride;
    uint32_t pixels;
    uint32_t taps;
    uint32_t channels;
};

void multiply_depthwise(const DepthwiseProduct& product);

}  // namespace tilework

#pragma GCC visibility pop
