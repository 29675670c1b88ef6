#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework {

struct ChannelsFirst {
    static constexpr OpInfo kOp{.name = "convert_to_chw",
                                .doc = "Tiled [1, 1, pixels, C], sharded by height, as row-major [1, 1, C, pixels].",
                                .required = 1,
                                .positional = 1};
    Tensor input;
    OptionalDataType dtype{};
    TILEWORK_ARGUMENTS(input, dtype)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct ChannelsLast {
    static constexpr OpInfo kOp{
        .name = "convert_to_hwc",
        .doc = "[1, B, C, pixels], sharded by width, as [1, 1, B * pixels, C]. Zeros pad C to a multiple of 8.",
        .required = 1,
        .positional = 1};
    Tensor input;
    OptionalMemoryConfig memory_config{};
    OptionalDataType dtype{};
    TILEWORK_ARGUMENTS(input, memory_config, dtype)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct IntegralImage {
    static constexpr OpInfo kOp{
        .name = "intimg", .doc = "The running sums of [1, W, H, C] along both sides.", .required = 1, .positional = 1};
    Tensor input_tensor;
    TILEWORK_ARGUMENTS(input_tensor)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
