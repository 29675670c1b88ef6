#pragma once

#include "tilework/train/autograd/tensor.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace ops {

/// Llama 3's stretching of the long wavelengths. A factor of 1 changes nothing.
struct RopeScalingParams {
    uint32_t original_context_length = 2048;
    float scaling_factor = 1;
    float high_freq_factor = 1;
    float low_freq_factor = 1;
};

/// The tables are [1, 1, sequence_length, head_dim]. The `neg_` ones are of the negated angles.
struct RotaryEmbeddingParams {
    ttnn::Tensor cos_cache{};
    ttnn::Tensor sin_cache{};
    ttnn::Tensor neg_cos_cache{};
    ttnn::Tensor neg_sin_cache{};
    /// The tile by which TT-NN's op turns each pair a quarter.
    ttnn::Tensor trans_mat{};
    uint32_t sequence_length = 0;
    uint32_t head_dim = 0;
    float theta = 10000;
    RopeScalingParams rope_scaling_params{};
};

/// Under context parallelism each chip gets the rows of its own part of the sequence.
RotaryEmbeddingParams build_rope_params(uint32_t sequence_length, uint32_t head_dim, float theta = 10000,
                                        RopeScalingParams rope_scaling_params = {});

/// Rotates each pair of neighbouring values of [B, heads, S, D]. The first row is at `token_position`.
autograd::TensorPtr rope(const autograd::TensorPtr& input, const RotaryEmbeddingParams& rope_params,
                         uint32_t token_position = 0);

}  // namespace ops
}  // namespace ttml

#pragma GCC visibility pop
