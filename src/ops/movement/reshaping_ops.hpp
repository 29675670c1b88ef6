#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/movement/windows.hpp"

// The ops behind reshape.hpp, permute.hpp and windows.hpp. What a card does with each is in its *_plan.cpp.

#pragma GCC visibility push(default)

namespace tilework {

struct Reshape {
    static constexpr OpInfo kOp{.name = "reshape", .runs_on_host = true};
    Tensor input;
    Shape shape;
    std::optional<Shape> padded_shape{};
    OptionalMemoryConfig memory_config{};
    std::optional<Scalar> pad_value{};
    std::optional<CoreRangeSet> sub_core_grids{};
    bool skip_padding_fill = false;
    std::string_view op = kOp.name;
    TILEWORK_ARGUMENTS(input, shape, padded_shape, memory_config, pad_value, sub_core_grids, skip_padding_fill, op)

    /// Whether only the memory changes.
    bool only_moves() const;

    std::string_view name() const { return op; }
    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// For each dimension of the result, the dimension of the input that it comes from.
using Order = std::vector<uint32_t>;

Shape permuted_shape(const Shape& shape, const Order& order);
Order swapping(size_t rank, uint32_t first, uint32_t second);

struct Permute {
    static constexpr OpInfo kOp{.name = "permute", .runs_on_host = true};
    Tensor input;
    Order order;
    OptionalMemoryConfig memory_config{};
    std::optional<Scalar> pad_value{};
    bool is_transpose = false;
    TILEWORK_ARGUMENTS(input, order, memory_config, pad_value, is_transpose)

    bool changes_nothing() const;

    std::string_view name() const { return is_transpose ? "transpose" : kOp.name; }
    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Slice {
    static constexpr OpInfo kOp{.name = "slice", .runs_on_host = true};
    Tensor input;
    Shape shape;
    Index start;
    Index step;
    bool has_steps;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    std::optional<Scalar> pad_value{};
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(input, shape, start, step, has_steps, memory_config, output_tensor, pad_value, sub_core_grids)

    bool takes_all() const;
    /// Whether it starts at a tile's corner, with no steps.
    bool takes_whole_tiles() const;

    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

Slice slice_of(const Tensor& input, const PerDim& begins, const PerDim& ends, const PerDim& steps,
               const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor,
               const std::optional<Scalar>& pad_value, const std::optional<CoreRangeSet>& sub_core_grids);

struct Split {
    static constexpr OpInfo kOp{.name = "split"};
    Tensor input;
    SmallVector<int64_t> sizes;
    uint32_t axis;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input, sizes, axis, memory_config)

    Tensors pieces_of(const Tensor& whole, const OptionalMemoryConfig& memory) const;

    Tensors compose() const { return pieces_of(input, memory_config); }
    Tensors plan(Planner& card) const;
};

/// Places the input at `start` in a tensor of `shape`.
struct Pad {
    static constexpr OpInfo kOp{.name = "pad", .runs_on_host = true};
    Tensor input;
    Shape shape;
    Shape start;
    Scalar value;
    bool use_multicore = true;
    OptionalMemoryConfig memory_config{};
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(input, shape, start, value, use_multicore, memory_config, sub_core_grids)

    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

Pad pad_around(const Tensor& input, const SmallVector<std::array<uint32_t, 2>>& padding, Scalar value,
               bool use_multicore, const OptionalMemoryConfig& memory_config,
               const std::optional<CoreRangeSet>& sub_core_grids);

/// Throws unless the tensors agree outside `axis`.
Shape joined_shape(const Tensors& tensors, uint32_t axis);

struct Concat {
    static constexpr OpInfo kOp{.name = "concat"};
    Tensors tensors;
    int dim;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(tensors, dim, memory_config, output_tensor, sub_core_grids)

    uint32_t axis() const;
    /// Whether a tensor ends inside a tile along the axis. A card joins those in rows.
    bool cuts_tiles() const;

    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Repeat {
    static constexpr OpInfo kOp{.name = "repeat"};
    Tensor input;
    Shape counts;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    TILEWORK_ARGUMENTS(input, counts, memory_config, output_tensor)

    Shape result_shape() const;

    std::optional<Tensor> view() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
