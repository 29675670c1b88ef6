#include "tilework/tile/gradients.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/gradients.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/maths-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {

void apply_relu_slope(const Lane* x, Lane* grad, size_t count) {
    for (size_t i = 0; i < count; i += kVectorLanes) {
        store(hn::IfThenZeroElse(load(x + i) <= splat(0), load(grad + i)), grad + i);
    }
}

void apply_gelu_slope(const Lane* x, Lane* grad, size_t count) {
    const Floats peak = splat(std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>);
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i += kVectorLanes) {
        const Floats at = load(x + i);
        const Floats density = decaying_exponential(splat(-0.5F) * at * at) * peak;
        store(load(grad + i) * hn::MulAdd(at, density, normal_cdf(at)), grad + i);
    }
}

void apply_silu_slope(const Lane* x, Lane* grad, size_t count) {
    for (size_t i = 0; i < count; i += kVectorLanes) {
        const Floats at = load(x + i);
        const Floats gate = logistic(at);
        store(load(grad + i) * gate * hn::MulAdd(at, splat(1) - gate, splat(1)), grad + i);
    }
}

/// Of `scale * sigmoid(scale * x)`, which for a scale of 2 is that of tanh.
void apply_sigmoid_slope(const Lane* x, Lane* grad, size_t count, float scale) {
    for (size_t i = 0; i < count; i += kVectorLanes) {
        const Floats decayed = decaying_exponential(hn::Abs(load(x + i)) * splat(-scale));
        const Floats sum = decayed + splat(1);
        store(load(grad + i) * (decayed * splat(scale * scale) / (sum * sum)), grad + i);
    }
}

void apply_factor(Lane* lanes, size_t count, float factor) {
    for (size_t i = 0; i < count; i += kVectorLanes) {
        store(load(lanes + i) * splat(factor), lanes + i);
    }
}

void apply_dropout(Lane* lanes, size_t count, uint64_t key, uint32_t first, float probability) {
    const hn::RebindToUnsigned<FloatTag> du;
    const hn::RebindToSigned<FloatTag> di;
    const auto threshold = hn::Set(di, static_cast<int32_t>(probability * 0x1p24F));
    const Floats factor = splat(1 / (1 - probability));
    auto position = hn::Iota(du, 0) + hn::Set(du, first + static_cast<uint32_t>(key));
    for (size_t i = 0; i < count; i += kVectorLanes) {
        // MurmurHash3's finaliser, with the key's other half let in midway.
        auto bits = hn::Xor(position, hn::ShiftRight<16>(position)) * hn::Set(du, 0x85EBCA6B);
        bits = hn::Xor(bits, hn::Set(du, static_cast<uint32_t>(key >> 32)));
        bits = hn::Xor(bits, hn::ShiftRight<13>(bits)) * hn::Set(du, 0xC2B2AE35);
        bits = hn::Xor(bits, hn::ShiftRight<16>(bits));
        const auto dropped = hn::RebindMask(FloatTag(), hn::BitCast(di, hn::ShiftRight<8>(bits)) < threshold);
        store(hn::IfThenZeroElse(dropped, load(lanes + i) * factor), lanes + i);
        position = position + hn::Set(du, kVectorLanes);
    }
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(apply_relu_slope);
HWY_EXPORT(apply_gelu_slope);
HWY_EXPORT(apply_silu_slope);
HWY_EXPORT(apply_sigmoid_slope);
HWY_EXPORT(apply_factor);
HWY_EXPORT(apply_dropout);

void relu_backward(const Lane* x, Lane* grad, size_t count) { HWY_DYNAMIC_DISPATCH(apply_relu_slope)(x, grad, count); }
void gelu_backward(const Lane* x, Lane* grad, size_t count) { HWY_DYNAMIC_DISPATCH(apply_gelu_slope)(x, grad, count); }
void silu_backward(const Lane* x, Lane* grad, size_t count) { HWY_DYNAMIC_DISPATCH(apply_silu_slope)(x, grad, count); }
void sigmoid_backward(const Lane* x, Lane* grad, size_t count) {
    HWY_DYNAMIC_DISPATCH(apply_sigmoid_slope)(x, grad, count, 1);
}
void tanh_backward(const Lane* x, Lane* grad, size_t count) {
    HWY_DYNAMIC_DISPATCH(apply_sigmoid_slope)(x, grad, count, 2);
}

void scale_lanes(Lane* lanes, size_t count, float factor) { HWY_DYNAMIC_DISPATCH(apply_factor)(lanes, count, factor); }

void drop_lanes(Lane* lanes, size_t count, uint64_t key, uint32_t first, float probability) {
    HWY_DYNAMIC_DISPATCH(apply_dropout)(lanes, count, key, first, probability);
}

}  // namespace tilework
#endif
