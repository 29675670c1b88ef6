#pragma once

#include "tilework/ops/types.hpp"

// The copies between heads side by side in one matrix, and a matrix for each head.

namespace tilework {

/// Where heads lie among a row's: from `first` on, `run` together, and then again every `period`.
struct HeadPlaces {
    uint32_t first;
    uint32_t run = 1;
    uint32_t period = 1;
};

/// Fills `output` [B, heads, S, head size].
void split_heads_into(std::string_view op, const Tensor& input, HeadPlaces places, const Tensor& output);

/// Fills `output` from the heads of each input in turn. They have one shape, [B, heads, S, head size].
void join_heads_into(std::string_view op, const std::vector<Tensor>& inputs, const Tensor& output);

}  // namespace tilework
