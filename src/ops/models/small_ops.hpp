#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework {

struct PlusOne {
    static constexpr OpInfo kOp{.name = "plus_one", .doc = "Adds 1 in place.", .required = 1, .positional = 3};
    Tensor input_tensor;
    std::optional<CoreRangeSet> sub_core_grids{};
    bool skip_negative_entries = false;
    TILEWORK_ARGUMENTS(input_tensor, sub_core_grids, skip_negative_entries)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct SeededDropout {
    static constexpr OpInfo kOp{.name = "dropout",
                                .doc = "Zeroes each value with a probability, and scales the others.",
                                .required = 4,
                                .positional = 4};
    Tensor input_tensor;
    float probability;
    float scale;
    uint32_t seed;
    bool use_per_device_seed = true;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    TILEWORK_ARGUMENTS(input_tensor, probability, scale, seed, use_per_device_seed, memory_config, output_tensor)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct BroadcastTo {
    static constexpr OpInfo kOp{
        .name = "broadcast_to", .doc = "Repeats the dimensions of size 1.", .required = 2, .positional = 2};
    Tensor input;
    Shape output_shape;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output{};
    TILEWORK_ARGUMENTS(input, output_shape, memory_config, output)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct RotateHalf {
    static constexpr OpInfo kOp{
        .name = "rotate_half", .doc = "The halves (a, b) of each row as (-b, a).", .required = 1, .positional = 1};
    Tensor input;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input, memory_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct IsIn {
    static constexpr OpInfo kOp{.name = "isin",
                                .doc = "All ones where an element is among the others, else 0.",
                                .required = 2,
                                .positional = 2};
    Tensor elements;
    Tensor test_elements;
    bool assume_unique = false;
    bool invert = false;
    OptionalTensor out{};
    TILEWORK_ARGUMENTS(elements, test_elements, assume_unique, invert, out)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct ClampedSiluGlu {
    static constexpr OpInfo kOp{.name = "clamped_silu_glu",
                                .doc = "silu(min(gate, limit)) * clamp(up, -limit, limit).",
                                .required = 3,
                                .positional = 3};
    Tensor gate;
    Tensor up;
    float limit;
    OptionalMemoryConfig memory_config{};
    std::optional<CoreRangeSet> sub_core_grids{};
    std::optional<SubDeviceId> sub_device_id{};
    TILEWORK_ARGUMENTS(gate, up, limit, memory_config, sub_core_grids, sub_device_id)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct ExampleCopy {
    static constexpr OpInfo kOp{.name = "composite_example", .doc = "The op of upstream's tutorial: a copy."};
    Tensor input_tensor;
    TILEWORK_ARGUMENTS(input_tensor)

    Tensor compose() const;
};

struct ExampleCopies {
    static constexpr OpInfo kOp{.name = "composite_example_multiple_return",
                                .doc = "The op of upstream's tutorial: up to two copies.",
                                .positional = 3};
    Tensor input_tensor;
    bool return_output1 = true;
    bool return_output2 = true;
    TILEWORK_ARGUMENTS(input_tensor, return_output1, return_output2)

    std::vector<bool> gives() const { return {return_output1, return_output2}; }
    Tensors compose() const;
};

}  // namespace tilework

#pragma GCC visibility pop
