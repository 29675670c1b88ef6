#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

// Ops that walk each line of a tensor along one dimension.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// The input is first cast to the result's dtype.
Tensor cumsum(const Tensor& input, int32_t dim, const OptionalDataType& dtype = std::nullopt,
              bool reverse_order = false, const OptionalTensor& output_tensor = std::nullopt,
              const OptionalMemoryConfig& memory_config = std::nullopt, bool disable_compensated_sum = false);
Tensor cumprod(const Tensor& input, int32_t dim, const OptionalDataType& dtype = std::nullopt,
               bool reverse_order = false, const OptionalTensor& output_tensor = std::nullopt,
               const OptionalMemoryConfig& memory_config = std::nullopt);

/// out[t] = alpha * out[t - 1] + (1 - alpha) * input[t] along each row, from zero as on a card.
Tensor ema(const Tensor& input, float alpha, const OptionalTensor& output_tensor = std::nullopt,
           const std::optional<CoreGrid>& core_grid = std::nullopt,
           const OptionalMemoryConfig& memory_config = std::nullopt,
           const OptionalComputeConfig& compute_kernel_config = std::nullopt);

/// The values and their positions; always stable. Positions are uint16 for up to 32768 bfloat16 values, else uint32.
std::vector<Tensor> sort(const Tensor& input, int32_t dim = -1, bool descending = false, bool stable = false,
                         const OptionalMemoryConfig& memory_config = std::nullopt,
                         const std::optional<std::tuple<Tensor, Tensor>>& out = std::nullopt);

}  // namespace ttnn_builtin::ops

namespace tilework {

/// `cumsum` and `cumprod`.
struct RunningTotal {
    static constexpr OpInfo kOp{.name = "cumsum"};
    bool multiplies;
    Tensor input;
    int32_t dim;
    OptionalDataType dtype{};
    bool reverse_order = false;
    OptionalTensor out{};
    OptionalMemoryConfig memory_config{};
    bool disable_compensated_sum = false;
    TILEWORK_ARGUMENTS(multiplies, input, dim, dtype, reverse_order, out, memory_config, disable_compensated_sum)

    std::string_view name() const { return multiplies ? "cumprod" : "cumsum"; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct MovingAverage {
    static constexpr OpInfo kOp{
        .name = "ema",
        .doc = "out[t] = alpha * out[t - 1] + (1 - alpha) * input[t] along each row, starting from zero.",
        .required = 2,
        .positional = 2};
    Tensor input_tensor;
    float alpha;
    OptionalTensor out{};
    std::optional<CoreGrid> core_grid{};
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input_tensor, alpha, out, core_grid, memory_config, compute_kernel_config)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Sort {
    static constexpr OpInfo kOp{.name = "sort",
                                .doc = "The sorted values and their positions. Equal values always keep their order.",
                                .positional = 4};
    Tensor input_tensor;
    int32_t dim = -1;
    bool descending = false;
    bool stable = false;
    OptionalMemoryConfig memory_config{};
    std::optional<std::tuple<Tensor, Tensor>> out{};
    TILEWORK_ARGUMENTS(input_tensor, dim, descending, stable, memory_config, out)

    uint32_t length() const;
    DataType index_dtype() const;
    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
