#pragma once

#include "tilework/ops/experimental/one_program.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Each query and head sums bilinear samples of a pyramid of images, with a weight for each.
struct DeformableAttention {
    using Levels = std::vector<std::array<uint32_t, 2>>;  // heights and widths

    static constexpr OpInfo kOp{.name = "fused_msda"};
    std::string_view op;
    Tensor value;    // [batch, pixels of all levels, heads * size]
    Tensor places;   // (x, y) for each of the weights; in pixels from the `anchors`, if there are any
    Tensor weights;  // [batch, queries, heads, levels * points]; or without heads, for one image
    Levels levels;
    bool aligns_corners;
    bool is_centred;  // places go from -1 to 1, and not from 0
    OptionalMemoryConfig memory_config;
    OptionalTensor anchors{};  // [batch, queries, levels or pillars, 2]
    bool has_pillars = false;
    TILEWORK_ARGUMENTS(op, value, places, weights, levels, aligns_corners, is_centred, memory_config, anchors,
                       has_pillars)

    std::string_view name() const { return op; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
