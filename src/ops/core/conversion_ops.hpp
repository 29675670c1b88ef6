#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

// The ops behind conversion.hpp and sharding.hpp. Their plans are in copying_plan.cpp and tiling_plan.cpp.

#pragma GCC visibility push(default)

namespace tilework {

struct ToLayout {
    static constexpr OpInfo kOp{.name = "to_layout", .runs_on_host = true};
    Tensor tensor;
    Layout layout;
    OptionalDataType dtype{};
    OptionalMemoryConfig memory_config{};
    std::optional<CoreRangeSet> sub_core_grids{};
    Scalar pad_value = 0;
    TILEWORK_ARGUMENTS(tensor, layout, dtype, memory_config, sub_core_grids, pad_value)

    DataType result_type() const;
    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// The ops that copy a tensor to other memory, which differ in the program that a card takes.
struct Relocate {
    enum class Route : uint8_t { Any, Copy, Assign, ToShards, FromShards, Reshard };

    static constexpr OpInfo kOp{.name = "to_memory_config", .takes_small_tiles = true};
    Tensor tensor;
    MemoryConfig memory_config;
    OptionalDataType dtype{};
    OptionalTensor output_tensor{};
    Route route = Route::Any;
    TILEWORK_ARGUMENTS(tensor, memory_config, dtype, output_tensor, route)

    std::string_view name() const;
    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Typecast {
    static constexpr OpInfo kOp{
        .name = "typecast",
        .doc = "The values in another dtype. Floats become integers by truncation, and saturate.",
        .required = 2,
        .positional = 2,
        .runs_on_host = true};
    Tensor input_tensor;
    DataType dtype{};
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(input_tensor, dtype, memory_config, output_tensor, sub_core_grids)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Clone {
    static constexpr OpInfo kOp{.name = "clone", .doc = "A copy with memory of its own."};
    Tensor input;
    OptionalDataType dtype{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, dtype, memory_config, compute_kernel_config)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// A card leaves the tensor where it is, whatever `memory_config` says.
struct FillPadding {
    static constexpr OpInfo kOp{.name = "fill_implicit_tile_padding"};
    Tensor input_tensor;
    Scalar fill_value;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input_tensor, fill_value, memory_config)

    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Tilize {
    static constexpr OpInfo kOp{.name = "tilize"};
    Tensor input_tensor;
    OptionalMemoryConfig memory_config{};
    OptionalDataType dtype{};
    bool use_multicore = true;
    bool use_low_perf = false;
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(input_tensor, memory_config, dtype, use_multicore, use_low_perf, sub_core_grids)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// With no `padded_shape`, to the next whole tiles.
struct TilizePadded {
    static constexpr OpInfo kOp{.name = "tilize_with_val_padding"};
    Tensor input;
    std::optional<Shape> padded_shape;
    Scalar pad_value;
    OptionalMemoryConfig memory_config{};
    OptionalDataType dtype{};
    bool use_multicore = true;
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(input, padded_shape, pad_value, memory_config, dtype, use_multicore, sub_core_grids)

    std::string_view name() const { return padded_shape ? kOp.name : "tilize_with_zero_padding"; }
    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Untilize {
    static constexpr OpInfo kOp{.name = "untilize", .doc = "Tiles to rows; bfloat8_b becomes bfloat16."};
    Tensor input_tensor;
    OptionalMemoryConfig memory_config{};
    bool use_multicore = true;
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(input_tensor, memory_config, use_multicore, sub_core_grids)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// `end` is inclusive.
struct Unpad {
    static constexpr OpInfo kOp{.name = "untilize_with_unpadding"};
    Tensor input;
    Shape end;
    OptionalMemoryConfig memory_config{};
    bool use_multicore = true;
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(input, end, memory_config, use_multicore, sub_core_grids)

    Shape result_shape() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// The end with which `Unpad` keeps all of a tensor's values.
Shape last_position(const Tensor& tensor);

Unpad unpadding(const Tensor& input, const Shape& end, const OptionalMemoryConfig& memory, bool use_multicore,
                const std::optional<CoreRangeSet>& cores);

}  // namespace tilework

#pragma GCC visibility pop
