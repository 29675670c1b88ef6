#pragma once

// The C++ signatures of the ops that training programs call.

#include "tilework/ops/backward/gradients.hpp"
#include "tilework/ops/models/small_ops.hpp"
#include "tilework/ops/moreh/reductions.hpp"
#include "tilework/ops/moreh/training.hpp"

namespace ttnn_builtin::softmax_backward_types {
// In the order of the op's own.
enum class MorehSoftmaxBackwardOp : uint8_t { SOFTMAX, SOFTMIN, LOGSOFTMAX };
enum class MorehSoftmaxBackwardOpParallelizationStrategy : uint8_t {
    NONE,
    SMALL_W,
    SMALL_H,
    LARGE_W,
    LARGE_H,
    LARGE_C
};
}  // namespace ttnn_builtin::softmax_backward_types

namespace ttnn_builtin::ops {

inline Tensor moreh_softmax_backward(
    const Tensor& output, const Tensor& output_grad, int dim, const OptionalTensor& input_grad = std::nullopt,
    softmax_backward_types::MorehSoftmaxBackwardOp op = {},
    softmax_backward_types::MorehSoftmaxBackwardOpParallelizationStrategy strategy = {},
    const OptionalMemoryConfig& memory_config = std::nullopt, const OptionalComputeConfig& compute = std::nullopt) {
    using namespace tilework::moreh;
    return tilework::launch(Softmax{output, output_grad, dim, input_grad, static_cast<SoftmaxKind>(op),
                                    static_cast<SoftmaxStrategy>(strategy), memory_config, compute});
}

inline Tensor moreh_sum(const Tensor& input, const ReductionDims& dim, bool keepdim = false,
                        const OptionalTensor& output = std::nullopt,
                        const OptionalMemoryConfig& memory_config = std::nullopt,
                        const OptionalComputeConfig& compute = std::nullopt) {
    return tilework::launch(tilework::moreh::Sum{input, dim, keepdim, output, memory_config, compute});
}

inline Tensor moreh_mean(const Tensor& input, const ReductionDims& dim, bool keepdim = false,
                         std::optional<uint32_t> divisor = std::nullopt, const OptionalTensor& output = std::nullopt,
                         const OptionalMemoryConfig& memory_config = std::nullopt,
                         const OptionalComputeConfig& compute = std::nullopt) {
    return tilework::launch(tilework::moreh::Mean{input, dim, keepdim, divisor, output, memory_config, compute});
}

inline Tensor moreh_clip_grad_norm(const std::vector<Tensor>& inputs, float max_norm, float norm_type = 2,
                                   bool error_if_nonfinite = false, const OptionalTensor& total_norm = std::nullopt,
                                   const OptionalMemoryConfig& memory_config = std::nullopt,
                                   const OptionalComputeConfig& compute = std::nullopt) {
    return tilework::launch(tilework::moreh::ClipGradNorm{inputs, max_norm, norm_type, error_if_nonfinite, total_norm,
                                                          memory_config, compute});
}

}  // namespace ttnn_builtin::ops

namespace ttnn_builtin::experimental {
inline Tensor dropout(const Tensor& input, float probability, float scale, uint32_t seed,
                      bool use_per_device_seed = true, const OptionalMemoryConfig& memory_config = std::nullopt,
                      const OptionalTensor& output = std::nullopt) {
    return tilework::launch(
        tilework::SeededDropout{input, probability, scale, seed, use_per_device_seed, memory_config, output});
}
}  // namespace ttnn_builtin::experimental
