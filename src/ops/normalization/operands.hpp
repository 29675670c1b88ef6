#pragma once

#include "tilework/ops/normalization/normalization.hpp"
#include "tilework/ops/operands.hpp"

// What the norms share: weights and biases, and the checks of a program config.

namespace tilework {

/// Throws unless a weight or bias has a value for each column of the input.
void check_parameter(std::string_view op, std::string_view role, const Tensor& parameter, const Shape& input);

/// A parameter's values, or `otherwise`, in `width` lanes rounded up to a tile.
void read_parameter(const Pages* parameter, uint32_t width, Lane otherwise, Lane* lanes);

/// Throws unless the input's shards are blocks of this many tiles.
void check_shard_blocks(std::string_view op, const Tensor& input, size_t block_h, size_t block_w, size_t subblock_w);

/// Throws where a card refuses the config. Returns whether it asks for the result in place.
bool check_norm_config(std::string_view op, const OptionalNormConfig& config, const Tensor& input,
                       const OptionalTensor& residual, const OptionalMemoryConfig& memory_config);

bool uses_welford(const OptionalNormConfig& config);

}  // namespace tilework
