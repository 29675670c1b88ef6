#pragma once

#include <bitset>

#include "tilework/ops/reduction/reduction.hpp"

namespace tilework {

using Axes = std::bitset<kMaxRank>;

Axes axes_of(std::string_view op, const ReductionDims& dims, const Shape& shape);
/// The axes that a shape has, from the first on.
std::vector<uint32_t> listed_axes(Axes axes, const Shape& shape);
Shape reduced_shape(const Shape& shape, Axes axes, bool keepdim);

/// How many values each result stands for.
uint64_t reduced_count(const Shape& shape, Axes axes);

/// Reduces `scalar * input` into a tensor of the reduced shape, with or without its ones, and of the same kind of
/// dtype.
void reduce_into(std::string_view op, Reduction reduction, const Tensor& input, Axes axes, const Tensor& output,
                 float scalar = 1);

}  // namespace tilework
