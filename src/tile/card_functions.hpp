#pragma once

// The methods by which a card's vector engine computes its functions, for one finite value. Each gives the float that
// the engine holds before it stores to DST. Most have a quicker method for a 16-bit DST.

namespace tilework::card_functions {

struct Method {
    bool approximate;
    bool wide;  // DST has 32 bits a value
    bool is_wormhole;
    bool for_float32;  // the kernel defines INP_FLOAT32, as the unary ops do for such an input
};

/// Schraudolph's exponential of scale * x, which is up to 3% off. Unless `clamped`, it is negative below -88 and stops
/// growing at 0.72.
float rough_exp(float x, float scale, bool clamped);

float exp(float x, Method method);
float exp2(float x, Method method);
float log(float x, Method method);
float log2(float x, Method method);
float log10(float x, Method method);
float reciprocal(float x, Method method);
float sqrt(float x, Method method);
float rsqrt(float x, Method method);
float sin(float x, Method method);
float cos(float x, Method method);
float tanh(float x, Method method);
float sigmoid(float x, Method method);
float silu(float x, Method method);
float mish(float x, Method method);
float softsign(float x, Method method);
float gelu(float x, Method method);
float erf(float x, Method method);
float erfc(float x, Method method);
/// With a beta of 1, below its threshold.
float softplus(float x, Method method);

/// Of a positive value, by the cubic that xlogy uses.
float rough_log(float x);
/// Of a positive base, for a 16-bit DST.
float rough_power(float base, float exponent);
/// Winitzki's formula, within (-1, 1).
float inverse_erf(float x);

}  // namespace tilework::card_functions
