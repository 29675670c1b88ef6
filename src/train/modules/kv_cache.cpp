#include "tilework/train/modules/kv_cache.hpp"

#include "tilework/ops/movement/parts.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/train/autograd/auto_context.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"

namespace ttml::models::common::transformer {

KvCache::KvCache(const KvCacheConfig& config) {
    const ttnn::Shape shape{config.batch_size, config.num_groups, config.max_seq_len, config.head_dim};
    ttnn::MeshDevice* device = &autograd::ctx().get_device();
    for (uint32_t i = 0; i < config.num_layers; ++i) {
        layers_.emplace_back(core::zeros(shape, device), core::zeros(shape, device));
    }
}

const KvCache::Layer& KvCache::layer(uint32_t index) const {
    TT_FATAL(index < layers_.size(), "KvCache: there is no layer {} among {}", index, layers_.size());
    return layers_[index];
}

uint32_t KvCache::update(uint32_t layer_idx, const ttnn::Tensor& key_states, const ttnn::Tensor& value_states,
                         uint32_t new_tokens) {
    using Corner = std::array<uint32_t, 4>;
    const auto& [keys, values] = layer(layer_idx);
    const ttnn::Shape& room = keys.logical_shape();
    const ttnn::Shape& given = key_states.logical_shape();
    TT_FATAL(given.rank() == 4 && given == value_states.logical_shape() && given[0] == room[0] && given[1] == room[1] &&
                 given[3] == room[3] && new_tokens <= given[2] && uint64_t{position_} + new_tokens <= room[2],
             "KvCache: {} tokens of keys {} and values {} do not fit {} at position {}", new_tokens, given,
             value_states.logical_shape(), room, position_);
    const uint32_t next = position_ + new_tokens;
    for (const auto& [from, to] : {std::pair(key_states, keys), std::pair(value_states, values)}) {
        const ttnn::Tensor rows = ttnn::slice(from, Corner{}, Corner{room[0], room[1], new_tokens, room[3]});
        ttnn::experimental::slice_write(rows, to, Corner{0, 0, position_, 0}, Corner{room[0], room[1], next, room[3]});
    }
    if (layer_idx + 1 == layers_.size()) {
        position_ = next;
    }
    return next;
}

}  // namespace ttml::models::common::transformer
