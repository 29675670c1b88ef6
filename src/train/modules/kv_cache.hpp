#pragma once

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttml::models::common::transformer {

struct KvCacheConfig {
    uint32_t num_layers;
    uint32_t batch_size;
    uint32_t num_groups;
    uint32_t max_seq_len;
    uint32_t head_dim;
};

/// Each layer's keys and values of the tokens so far, as [batch, groups, max_seq_len, head_dim].
class KvCache {
public:
    explicit KvCache(const KvCacheConfig& config);
    KvCache(uint32_t num_layers, uint32_t batch_size, uint32_t num_groups, uint32_t max_seq_len, uint32_t head_dim)
        : KvCache(KvCacheConfig{num_layers, batch_size, num_groups, max_seq_len, head_dim}) {}

    /// Stores the first `new_tokens` rows at the position, and returns the next one. The position moves there with the
    /// last layer.
    uint32_t update(uint32_t layer_idx, const ttnn::Tensor& key_states, const ttnn::Tensor& value_states,
                    uint32_t new_tokens);

    const ttnn::Tensor& get_k_cache(uint32_t layer_idx) const { return layer(layer_idx).first; }
    const ttnn::Tensor& get_v_cache(uint32_t layer_idx) const { return layer(layer_idx).second; }
    uint32_t get_cache_position() const { return position_; }
    uint32_t num_layers() const { return layers_.size(); }
    bool empty() const { return layers_.empty(); }

    void reset() { position_ = 0; }
    /// Frees the memory too.
    void clear() {
        layers_.clear();
        reset();
    }

private:
    using Layer = std::pair<ttnn::Tensor, ttnn::Tensor>;
    const Layer& layer(uint32_t index) const;

    std::vector<Layer> layers_;
    uint32_t position_ = 0;
};

}  // namespace ttml::models::common::transformer

#pragma GCC visibility pop
