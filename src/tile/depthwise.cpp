#include "tilework/tile/depthwise.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/depthwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

template <size_t Pixels>
HWY_INLINE void multiply_pixels(const DepthwiseProduct& product, size_t first) {
    const hn::CappedTag<float, kLaneGroup> d;
    for (size_t channel = 0; channel < product.channels; channel += hn::Lanes(d)) {
        const Lane* values = product.values + first * product.pixel_stride + channel;
        Lane* stored = product.sums + first * product.sums_stride + channel;
        std::array<hn::Vec<decltype(d)>, Pixels> sums;
#pragma GCC unroll 4
        for (size_t i = 0; i < Pixels; ++i) {
            sums[i] = hn::LoadU(d, stored + i * product.sums_stride);
        }
        for (size_t tap = 0; tap < product.taps; ++tap, values += product.tap_stride) {
            const auto weights = hn::LoadU(d, product.weights + tap * product.weights_stride + channel);
#pragma GCC unroll 4
            for (size_t i = 0; i < Pixels; ++i) {
                sums[i] = hn::MulAdd(hn::LoadU(d, values + i * product.pixel_stride), weights, sums[i]);
            }
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < Pixels; ++i) {
            hn::StoreU(sums[i], d, stored + i * product.sums_stride);
        }
    }
}

}  // namespace

void depthwise_product(const DepthwiseProduct& given) {
    const DepthwiseProduct product = given;  // which no store can then be taken to change
    size_t pixel = 0;
    for (; pixel + 4 <= product.pixels; pixel += 4) {
        multiply_pixels<4>(product, pixel);
    }
    for (; pixel < product.pixels; ++pixel) {
        multiply_pixels<1>(product, pixel);
    }
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(depthwise_product);

void multiply_depthwise(const DepthwiseProduct& product) { HWY_DYNAMIC_DISPATCH(depthwise_product)(product); }

}  // namespace tilework
#endif
