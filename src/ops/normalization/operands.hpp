#pragma once

#include "tilework/ops/common.hpp"

// What the norms and softmax share: weights and biases, and a card's rules for inputs, shards and results.

namespace tilework {

/// Throws unless a weight or bias has a value for each column of the input.
void check_parameter(std::string_view role, const OptionalTensor& parameter, const Shape& input);

/// A parameter's values, or `otherwise`, in `width` lanes rounded up to a tile.
void read_parameter(const Pages* parameter, uint32_t width, Lane otherwise, Lane* lanes);

/// Throws unless the residual can be added to the input.
void check_residual(const OptionalTensor& residual, const Shape& input);

/// The same, for a card.
void require_tiled_residual(const OptionalTensor& residual, const Tensor& input);

/// Throws for the integers and bfloat4_b.
void require_row_dtype(std::string_view role, const Tensor& tensor);

/// Throws unless it is bfloat16 or float32.
void require_plain_floats(std::string_view role, const Tensor& tensor);

/// Throws unless each core of the input's shards has a part of it, and all of them fit in a program's grid.
const ShardSpec& checked_shards(const Tensor& input, const CoreCoord& grid, const Planner& card);

/// These ops work out no shards for their results.
Tensor result_in(std::string_view op, const Tensor& input, const OutputSpec& spec, const MemoryConfig& memory);

/// A tensor's tiles, with its matrices one under another.
struct TileCount {
    explicit TileCount(const Tensor& tensor);

    uint64_t rows;
    uint64_t cols;
};

/// Zero for none.
inline uint64_t tile_bytes(const OptionalTensor& tensor) { return tensor ? tile_bytes(tensor->dtype()) : 0; }

inline uint64_t float_tile_bytes(bool is_wide) { return tile_bytes(is_wide ? DataType::FLOAT32 : DataType::BFLOAT16); }

inline bool has_wide_dst(const OptionalComputeConfig& config, bool otherwise) {
    return config ? config->fp32_dest_acc_en : otherwise;
}

inline MathFidelity fidelity_of(const OptionalComputeConfig& config) {
    return config ? config->math_fidelity : MathFidelity::HiFi4;
}

inline CoreRangeSet cores_in(const CoreCoord& grid) { return CoreRange({0, 0}, {grid.x - 1, grid.y - 1}); }

}  // namespace tilework
