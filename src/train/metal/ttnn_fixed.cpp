#include "tilework/train/metal/ttnn_fixed.hpp"

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/moreh/reductions.hpp"
#include "tilework/ops/normalization/softmax.hpp"
#include "tilework/train/core/compute_kernel_config.hpp"
#include "tilework/train/ops/ops.hpp"

namespace ttml::ttnn_fixed {

using autograd::create_tensor;
using Computed = core::ComputeKernelConfig;

Tensor sum_moreh(const Tensor& t, int dim, bool keep_dim) {
    return tilework::launch(tilework::moreh::Sum{
        .input = t, .dim = dim, .keepdim = keep_dim, .compute_kernel_config = Computed::precise()});
}

Tensor mean_moreh(const Tensor& t, int dim, bool keep_dim) {
    return tilework::launch(tilework::moreh::Mean{
        .input = t, .dim = dim, .keepdim = keep_dim, .compute_kernel_config = Computed::precise()});
}

Tensor sum_ttnn(const Tensor& t, int dim, bool keep_dim) {
    return ttnn::sum(t, dim, keep_dim, std::nullopt, Computed::precise());
}

Tensor mean_ttnn(const Tensor& t, int dim, bool keep_dim) {
    return ttnn::mean(t, dim, keep_dim, std::nullopt, Computed::precise());
}

Tensor softmax(const Tensor& t, int dim) { return ttnn::softmax(t, dim, std::nullopt, Computed::softmax()); }

Tensor log_softmax(const Tensor& t, int dim) { return ops::log_softmax(create_tensor(t), dim)->get_value(); }

Tensor divide(const Tensor& a, const Tensor& b) { return ttnn::divide(a, b); }

Tensor sample(const Tensor& t, float temperature, uint32_t seed, const std::optional<Tensor>& logits_padding_mask) {
    const autograd::TensorPtr mask = logits_padding_mask ? create_tensor(*logits_padding_mask) : nullptr;
    return ops::sample_op(create_tensor(t), temperature, seed, mask)->get_value();
}

Tensor to_l1_interleaved(const Tensor& t) { return ttnn::to_memory_config(t, ttnn::L1_MEMORY_CONFIG); }

Tensor to_dram_interleaved(const Tensor& t) { return ttnn::to_memory_config(t, ttnn::DRAM_MEMORY_CONFIG); }

Tensor matmul(const Tensor& a, const Tensor& b, bool transpose_a, bool transpose_b) {
    return ops::matmul_op(create_tensor(a), create_tensor(b), transpose_a, transpose_b)->get_value();
}

std::pair<Tensor, Tensor> matmul_backward(const Tensor& a, const Tensor& b, const Tensor& out_grad, bool transpose_a,
                                          bool transpose_b) {
    const autograd::TensorPtr left = create_tensor(a, true);
    const autograd::TensorPtr right = create_tensor(b, true);
    tilework::add_product_grads(left, right, a, b, transpose_a, transpose_b, out_grad);
    return {left->get_grad(), right->get_grad()};
}

}  // namespace ttml::ttnn_fixed
