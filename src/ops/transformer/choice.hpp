#pragma once

#include <tuple>

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

// Choosing among scores. NaN counts as the largest, and among equals the lowest position comes first.
namespace ttnn_builtin::ops {

/// The values, in order, and their positions or else their labels in `indices_tensor`. Positions are uint16, or uint32
/// for float32 values or more than 65536 of them.
std::vector<Tensor> topk(const Tensor& input, uint32_t k = 32, int dim = -1, bool largest = true, bool sorted = true,
                         const OptionalMemoryConfig& memory_config = std::nullopt,
                         const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt,
                         const OptionalTensor& indices_tensor = std::nullopt,
                         const std::optional<std::tuple<Tensor, Tensor>>& output_tensors = std::nullopt,
                         bool stable = false);

/// Expert 0's share of softmax(topk(input + expert_mask) + topk_mask), for each row.
Tensor moe(const Tensor& input, const Tensor& expert_mask, const Tensor& topk_mask, uint16_t k = 32,
           const OptionalMemoryConfig& memory_config = std::nullopt,
           const OptionalTensor& output_tensor = std::nullopt);

/// Draws a label of `indices` for each user's row of `values` [1, 1, users, width], from the softmax of its `k` largest
/// times `temp`, cut off once the shares exceed `p`. A `seed` other than 0 first restarts every user's generator.
Tensor sampling(const Tensor& values, const Tensor& indices, const Tensor& k, const Tensor& p, const Tensor& temp,
                std::optional<uint32_t> seed = std::nullopt,
                const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt,
                const OptionalTensor& output_tensor = std::nullopt);

/// Restarts the generators that `sampling` keeps on each chip for users 0 to 31. The seed 4294967295 changes nothing.
Tensor manual_seed(const std::variant<uint32_t, Tensor>& seeds, MeshDevice* device = nullptr,
                   const std::optional<std::variant<uint32_t, Tensor>>& user_ids = std::nullopt,
                   const std::optional<CoreRangeSet>& sub_core_grids = std::nullopt);

}  // namespace ttnn_builtin::ops

namespace tilework {

struct TopK {
    static constexpr OpInfo kOp{
        .name = "topk",
        .doc = "The k largest or smallest values along a dimension, in order, and their positions.",
        .required = 1,
        .positional = 5};
    Tensor input_tensor;
    uint32_t k = 32;
    int dim = -1;
    bool largest = true;
    bool sorted = true;
    OptionalMemoryConfig memory_config{};
    std::optional<CoreRangeSet> sub_core_grids{};
    OptionalTensor indices_tensor{};
    std::optional<std::tuple<Tensor, Tensor>> output_tensor{};
    bool stable = false;
    TILEWORK_ARGUMENTS(input_tensor, k, dim, largest, sorted, memory_config, sub_core_grids, indices_tensor,
                       output_tensor, stable)

    DataType index_dtype() const;
    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Moe {
    static constexpr OpInfo kOp{.name = "moe",
                                .doc = "Expert 0's share of softmax(topk(x + expert_mask) + topk_mask), for each row.",
                                .required = 3,
                                .positional = 4};
    Tensor input_tensor;
    Tensor expert_mask_tensor;
    Tensor topk_mask_tensor;
    uint16_t k = 32;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output_tensor{};
    TILEWORK_ARGUMENTS(input_tensor, expert_mask_tensor, topk_mask_tensor, k, memory_config, output_tensor)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Sampling {
    static constexpr OpInfo kOp{.name = "sampling",
                                .doc = "Draws an index for each user by top-k and then top-p. temp is 1 / temperature.",
                                .required = 5,
                                .positional = 5};
    Tensor input_values_tensor;
    Tensor input_indices_tensor;
    Tensor k;
    Tensor p;
    Tensor temp;
    std::optional<uint32_t> seed{};
    std::optional<CoreRangeSet> sub_core_grids{};
    OptionalTensor output_tensor{};
    TILEWORK_ARGUMENTS(input_values_tensor, input_indices_tensor, k, p, temp, seed, sub_core_grids, output_tensor)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
