#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// One dimension or several; none means all.
using ReductionDims = std::optional<std::variant<int, SmallVector<int>>>;

// These reduce `scalar * input`, in fp32 or 32-bit integers, and keep the dtype. The result is tiled, except for most
// sums and means of a row-major tensor over one dimension. `correction` means nothing to them.
#define TILEWORK_DECLARE(name, ...)                                                                       \
    Tensor name(const Tensor& input, const ReductionDims& dim = std::nullopt, bool keepdim = false,       \
                const OptionalMemoryConfig& memory_config = std::nullopt,                                 \
                const OptionalComputeConfig& compute_kernel_config = std::nullopt, float scalar = 1.0F,   \
                bool correction = true, const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt, \
                bool fast_and_approximate_mode = false __VA_OPT__(, ) __VA_ARGS__)
TILEWORK_DECLARE(sum, const std::optional<Layout>& output_layout = std::nullopt);
TILEWORK_DECLARE(mean, const std::optional<Layout>& output_layout = std::nullopt);
TILEWORK_DECLARE(max);
TILEWORK_DECLARE(min);
#undef TILEWORK_DECLARE

Tensor prod(const Tensor& input, const std::optional<int>& dim = std::nullopt, bool keepdim = false,
            const OptionalMemoryConfig& memory_config = std::nullopt);

/// Over the first dimension of four, the second or both, which the output keeps with size 1.
Tensor prod(const Tensor& input, const Tensor& output_tensor, const SmallVector<int>& dims,
            const OptionalMemoryConfig& memory_config = std::nullopt);

/// The position of the first largest value, as row-major uint32; with no `dim`, in the flattened tensor.
Tensor argmax(const Tensor& input, const std::optional<int>& dim = std::nullopt, bool keepdim = false,
              const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt,
              const OptionalMemoryConfig& memory_config = std::nullopt,
              const OptionalTensor& output_tensor = std::nullopt);

}  // namespace ttnn_builtin::ops

namespace tilework {

enum class Reduction : uint8_t { Sum, Mean, Max, Min, Product };

/// `sum`, `mean`, `max` and `min`.
struct Reduce {
    static constexpr OpInfo kOp{.name = "reduce"};
    Reduction kind;
    Tensor input_tensor;
    ReductionDims dim{};
    bool keepdim = false;
    OptionalMemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    float scalar = 1;
    std::optional<CoreRangeSet> sub_core_grids{};
    bool fast_and_approximate_mode = false;
    std::optional<Layout> output_layout{};
    TILEWORK_ARGUMENTS(kind, input_tensor, dim, keepdim, memory_config, compute_kernel_config, scalar, sub_core_grids,
                       fast_and_approximate_mode, output_layout)

    std::string_view name() const;
    CardMath math() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Prod {
    static constexpr OpInfo kOp{.name = "prod"};
    Tensor input_tensor;
    ReductionDims dim{};
    bool keepdim = false;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    TILEWORK_ARGUMENTS(input_tensor, dim, keepdim, memory_config, output_tensor)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct ArgMax {
    static constexpr OpInfo kOp{
        .name = "argmax",
        .doc = "The position of the first largest value, as row-major uint32; with no `dim`, in the flattened tensor.",
        .positional = 3};
    Tensor input_tensor;
    std::optional<int> dim{};
    bool keepdim = false;
    std::optional<CoreRangeSet> sub_core_grids{};
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    std::optional<bool> enable_secondary_dm{};
    TILEWORK_ARGUMENTS(input_tensor, dim, keepdim, sub_core_grids, memory_config, output_tensor, enable_secondary_dm)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
