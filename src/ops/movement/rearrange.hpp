#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/movement/windows.hpp"

// Ops that repeat, rotate and regroup values by a rule that depends on shapes alone.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// Stretches dimensions of size 1, and adds leading ones. A size of -1 stays.
Tensor expand(const Tensor& input, const tilework::PerDim& shape,
              const OptionalMemoryConfig& memory_config = std::nullopt);

Tensor repeat_interleave(const Tensor& input, uint32_t repeats, int32_t dim,
                         const OptionalMemoryConfig& memory_config = std::nullopt);

Tensor roll(const Tensor& input, const SmallVector<int64_t>& shifts, const SmallVector<int64_t>& dims,
            const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor roll(const Tensor& input, int64_t shift, int64_t dim, const OptionalMemoryConfig& memory_config = std::nullopt);
/// Rolls the values in row-major order.
Tensor roll(const Tensor& input, int64_t shift, const OptionalMemoryConfig& memory_config = std::nullopt);

Tensor stack(const std::vector<Tensor>& tensors, int dim);

/// Cuts each tensor into `groups` parts along `dim`, and joins all the first parts, then all the second, and so on.
Tensor concat(const std::vector<Tensor>& tensors, int dim, const OptionalMemoryConfig& memory_config,
              const OptionalTensor& output_tensor, uint32_t groups);

/// Moves each `stride_h` by `stride_w` patch of an NHWC image into the channels. `padding` is (height, width), or
/// (top, bottom, left, right), or those and the channels' front and back. `use_transpose_as_fold` takes NCHW.
Tensor fold(const Tensor& input, uint32_t stride_h, uint32_t stride_w, bool use_transpose_as_fold = false,
            const std::optional<Shape>& output_shape = std::nullopt, const tilework::PerDim& padding = {0, 0},
            const std::optional<CoreRangeSet>& core_grid = std::nullopt,
            const OptionalMemoryConfig& memory_config = std::nullopt, bool collapse_output = false);

}  // namespace ttnn_builtin::ops

namespace tilework {

struct Expand {
    static constexpr OpInfo kOp{.name = "expand",
                                .doc = "A copy with dimensions of size 1 stretched. A size of -1 stays.",
                                .required = 2,
                                .positional = 2};
    Tensor input_tensor;
    std::vector<int64_t> output_shape;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input_tensor, output_shape, memory_config)

    Tensor compose() const;
};

struct RepeatInterleave {
    static constexpr OpInfo kOp{.name = "repeat_interleave",
                                .doc = "Repeats each position along a dimension in a run.",
                                .required = 3,
                                .positional = 3};
    Tensor input_tensor;
    uint32_t repeats;
    int32_t dim;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input_tensor, repeats, dim, memory_config)

    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// With no dimensions, it rolls the values in row-major order.
struct Roll {
    static constexpr OpInfo kOp{.name = "roll"};
    Tensor input_tensor;
    SmallVector<int64_t> shifts;
    SmallVector<int64_t> dims;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input_tensor, shifts, dims, memory_config)

    bool is_flat() const { return dims.empty() && shifts.size() == 1; }
    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Stack {
    static constexpr OpInfo kOp{
        .name = "stack", .doc = "Joins tensors along a new dimension.", .required = 2, .positional = 2};
    Tensors input_tensors;
    int dim;
    TILEWORK_ARGUMENTS(input_tensors, dim)

    Tensor compose() const;
};

struct FoldPatches {
    static constexpr OpInfo kOp{.name = "fold"};
    Tensor input;
    uint32_t stride_h;
    uint32_t stride_w;
    bool use_transpose_as_fold;
    std::optional<Shape> output_shape;
    std::vector<int64_t> padding;
    std::optional<CoreRangeSet> grid_size;
    OptionalMemoryConfig override_memory_config;
    bool collapse_output;
    TILEWORK_ARGUMENTS(input, stride_h, stride_w, use_transpose_as_fold, output_shape, padding, grid_size,
                       override_memory_config, collapse_output)

    /// Before and after the height, the width and the channels.
    SmallVector<std::array<uint32_t, 2>> margins() const;
    /// [N, H, W, C], with the margins.
    Shape image_shape() const;
    Shape folded_shape() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
