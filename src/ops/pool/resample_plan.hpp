#pragma once

#include "tilework/ops/common.hpp"

// What a card does for the ops that resample images. Each gives the result, whose shape the caller has worked out.

namespace tilework {

Tensor plan_upsample(Planner& card, const Tensor& input, const Shape& result, std::array<float, 2> scales,
                     bool is_bilinear, const OptionalMemoryConfig& memory, const OptionalComputeConfig& compute);

Tensor plan_grid_sample(Planner& card, const Tensor& input, const Tensor& grid, const Shape& result, bool is_bilinear,
                        const OptionalMemoryConfig& memory);

Tensor plan_rotate(Planner& card, const Tensor& input, bool is_bilinear, const OptionalMemoryConfig& memory);

}  // namespace tilework
