#pragma once

#include "tilework/ops/transformer/attend.hpp"
#include "tilework/ops/transformer/sdpa.hpp"

namespace tilework {

using ttnn::transformer::OptionalSdpaConfig;

/// With a 16-bit DST, a card's prefill takes the rough exponential whatever `exp_approx_mode` says.
inline CardSteps prefill_steps(const OptionalSdpaConfig& config, const OptionalComputeConfig& compute) {
    return {
        .chunk = config ? std::max(static_cast<uint32_t>(config->k_chunk_size), kTileSide) : kTileSide,
        .has_rough_exp = !config || config->exp_approx_mode.value_or(true) || !compute || !compute->fp32_dest_acc_en,
        .approx_mode = !compute || compute->math_approx_mode};
}

/// `attend` in the steps of a card's kernels, with their rounding.
void attend_like_card(const Queries& queries, const KeyStore& store, const Pages& out, const Block& place);

/// The smallest range that holds what any of the rows sees of `limits`.
KeyRange seen_by_any(std::span<const KeyRange> rows, KeyRange limits);

/// Reads columns of the cached rows at `positions`, wherever their blocks are.
void read_cached(const Pages& cache, uint32_t head, std::span<const uint32_t> blocks, KeyRange positions, uint32_t col,
                 uint32_t cols, Lane* lanes, size_t stride);

}  // namespace tilework
