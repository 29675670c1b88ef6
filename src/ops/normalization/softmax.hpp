#pragma once

#include <variant>

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

struct SoftmaxDefaultProgramConfig {};

/// The block is a shard of the input, in tiles.
struct SoftmaxShardedMultiCoreProgramConfig {
    CoreCoord compute_with_storage_grid_size{};
    size_t subblock_w = 0;
    size_t block_h = 0;
    size_t block_w = 0;
};

using SoftmaxProgramConfig = std::variant<SoftmaxDefaultProgramConfig, SoftmaxShardedMultiCoreProgramConfig>;

/// Without `numeric_stable`, a card does not subtract each row's largest value first, and gives zeros for a row whose
/// exponentials overflow or vanish. Card numerics do the same, and the sanitizer reports it.
Tensor softmax(const Tensor& input, int dim = -1, const OptionalMemoryConfig& memory_config = std::nullopt,
               const OptionalComputeConfig& compute_kernel_config = std::nullopt, bool numeric_stable = true);

Tensor softmax_in_place(const Tensor& input, int dim = -1, const SoftmaxProgramConfig& program_config = {},
                        const OptionalComputeConfig& compute_kernel_config = std::nullopt, bool numeric_stable = true);

/// softmax(input * scale + mask) along the rows. The mask has one matrix for each batch. Of a causal mask the rows
/// repeat down the input; of any other, the first row serves them all, or it is row-major [width / 32, 32].
Tensor scale_mask_softmax(const Tensor& input, std::optional<float> scale = std::nullopt,
                          const OptionalTensor& mask = std::nullopt,
                          const OptionalMemoryConfig& memory_config = std::nullopt, bool is_causal_mask = false,
                          const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                          bool numeric_stable = true);

Tensor scale_mask_softmax_in_place(const Tensor& input, std::optional<float> scale = std::nullopt,
                                   const OptionalTensor& mask = std::nullopt,
                                   const SoftmaxProgramConfig& program_config = {}, bool is_causal_mask = false,
                                   const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                                   bool numeric_stable = false);

/// One causal mask serves every batch of a sharded input.
Tensor scale_causal_mask_hw_dims_softmax_in_place(const Tensor& input, std::optional<float> scale = std::nullopt,
                                                  const OptionalTensor& mask = std::nullopt,
                                                  const SoftmaxProgramConfig& program_config = {},
                                                  const OptionalComputeConfig& compute_kernel_config = std::nullopt,
                                                  bool numeric_stable = false);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
