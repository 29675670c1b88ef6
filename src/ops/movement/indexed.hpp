#pragma once

#include <string>

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

// Ops that move values as a tensor of indices says. An index out of range is an error.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// As PyTorch's.
Tensor gather(const Tensor& input, int dim, const Tensor& index, bool sparse_grad = false,
              const OptionalMemoryConfig& memory_config = std::nullopt,
              const OptionalTensor& output_tensor = std::nullopt,
              const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt);

/// As PyTorch's; of equal indices the last wins. `reduce` is "add" or "multiply".
Tensor scatter(const Tensor& input, int dim, const Tensor& index, const Tensor& source,
               const OptionalMemoryConfig& memory_config = std::nullopt,
               const std::optional<std::string>& reduce = std::nullopt,
               const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt);
Tensor scatter_add(const Tensor& input, int dim, const Tensor& index, const Tensor& source,
                   const OptionalMemoryConfig& memory_config = std::nullopt,
                   const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt);

/// These move whole rows of an [N, K, C] input by [N, W] indices.
}  // namespace ttnn_builtin::ops

namespace ttnn_builtin::tosa {
Tensor gather(const Tensor& input, const Tensor& index, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor scatter(const Tensor& input, const Tensor& index, const Tensor& source,
               const OptionalMemoryConfig& memory_config = std::nullopt);
}  // namespace ttnn_builtin::tosa

namespace ttnn_builtin::ops {

/// A copy with `value` at the listed positions along `dim`.
Tensor index_fill(const Tensor& input, int dim, const Tensor& index, Scalar value,
                  const OptionalMemoryConfig& memory_config = std::nullopt);

/// A copy of `input` whose position `index[i]` along `dim` is `source`'s position `i`.
Tensor indexed_fill(const Tensor& index, const Tensor& input, const Tensor& source,
                    const OptionalMemoryConfig& memory_config = std::nullopt, int dim = 0);

/// For an input of rank 4: a [1, 1, 1, 8] tensor that starts with the count, and a [1, 1, 1, 4 * volume] tensor that
/// starts with the four coordinates of each value that is not zero.
std::vector<Tensor> nonzero(const Tensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);

}  // namespace ttnn_builtin::ops

namespace tilework {

struct Gather {
    static constexpr OpInfo kOp{.name = "gather",
                                .doc = "For each index, the value at that position along `dim`.",
                                .required = 3,
                                .positional = 3};
    Tensor input;
    int dim;
    Tensor index;
    bool sparse_grad = false;
    OptionalMemoryConfig memory_config{};
    OptionalTensor out{};
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(input, dim, index, sparse_grad, memory_config, out, sub_core_grids)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Scatter {
    static constexpr OpInfo kOp{
        .name = "scatter",
        .doc = "A copy with each value of `src` put, added or multiplied at its index along `dim`.",
        .required = 4,
        .positional = 4};
    Tensor input;
    int dim;
    Tensor index;
    Tensor src;
    OptionalMemoryConfig memory_config{};
    std::optional<std::string> reduce{};
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(input, dim, index, src, memory_config, reduce, sub_core_grids)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct TosaGather {
    static constexpr OpInfo kOp{.name = "tosa_gather",
                                .doc = "The rows of an [N, K, C] input that [N, W] indices name.",
                                .required = 2,
                                .positional = 2};
    Tensor input;
    Tensor index;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input, index, memory_config)

    Tensor compose() const;
};

struct TosaScatter {
    static constexpr OpInfo kOp{.name = "tosa_scatter",
                                .doc = "A copy of an [N, K, C] input with the rows of `src` where [N, W] indices say.",
                                .required = 3,
                                .positional = 3};
    Tensor input;
    Tensor index;
    Tensor src;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input, index, src, memory_config)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

struct IndexFill {
    static constexpr OpInfo kOp{.name = "index_fill",
                                .doc = "A copy with `value` at the listed positions along `dim`.",
                                .required = 4,
                                .positional = 4};
    Tensor input;
    int dim;
    Tensor index;
    std::variant<double, int64_t> value;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input, dim, index, value, memory_config)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct IndexedFill {
    static constexpr OpInfo kOp{
        .name = "indexed_fill",
        .doc = "A copy of the first input with the second's parts at the listed positions along `dim`.",
        .required = 3,
        .positional = 3};
    Tensor batch_id;
    Tensor input_tensor_a;
    Tensor input_tensor_b;
    OptionalMemoryConfig memory_config{};
    int dim = 0;
    TILEWORK_ARGUMENTS(batch_id, input_tensor_a, input_tensor_b, memory_config, dim)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Nonzero {
    static constexpr OpInfo kOp{
        .name = "nonzero",
        .doc =
            "Two rows, which start with the count of values that are not zero and with their four coordinates each."};
    Tensor input_tensor;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input_tensor, memory_config)

    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;
};

/// [N, W] indices, repeated over the channels of an [N, K, C] input.
Tensor over_channels(const Tensor& index, const Shape& input);

}  // namespace tilework

#pragma GCC visibility pop
