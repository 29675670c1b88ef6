#include "tilework/train/distributed/ring_attention.hpp"

#include "tilework/train/autograd/graph_utils.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"
#include "tilework/train/distributed/comm_ops.hpp"
#include "tilework/train/ops/attention.hpp"

namespace tilework {

std::optional<uint32_t> context_axis() {
    const autograd::AutoContext& context = autograd::ctx();
    return context.is_parallelism_context_initialized() && context.get_parallelism_context().get_cp_size() > 1
               ? context.get_parallelism_context().get_cp_axis()
               : std::nullopt;
}

}  // namespace tilework

namespace ttml::ops::distributed {

autograd::TensorPtr ring_attention_sdpa(const autograd::TensorPtr& query, const autograd::TensorPtr& key,
                                        const autograd::TensorPtr& value, const autograd::OptionalTensorPtr& mask,
                                        metal::AttentionMaskType mask_type) {
    const bool is_causal = mask_type == metal::AttentionMaskType::Causal;
    const Axis axis = tilework::context_axis();
    if (!axis) {
        return is_causal ? scaled_dot_product_attention(query, key, value, mask)
                         : scaled_dot_product_attention_composite(query, key, value, mask);
    }
    CARD_REQUIRES(mask == nullptr && mask_type != metal::AttentionMaskType::Arbitrary,
                  "ring_attention_sdpa: it is causal or unmasked, and takes no mask");
    const autograd::TensorPtr keys = all_gather(key, 2, axis);
    autograd::TensorPtr shown;
    if (is_causal) {
        const uint32_t length = keys->get_shape()[2];
        std::vector<float> triangle(size_t{length} * length);
        for (size_t row = 0; row < length; ++row) {
            std::fill_n(&triangle[row * length], row + 1, 1);
        }
        ttnn::MeshDevice& mesh = autograd::ctx().get_device();
        const auto rows = ttnn::distributed::shard_tensor_to_mesh_mapper(mesh, 2, *axis);
        shown = autograd::create_tensor(
            core::from_vector(triangle, {1, 1, length, length}, &mesh, ttnn::Layout::TILE, rows.get()));
    }
    return scaled_dot_product_attention_composite(query, keys, all_gather(value, 2, axis), shown);
}

}  // namespace ttml::ops::distributed
