#pragma once

#include "tilework/train/metal/operations.hpp"
#include "tilework/train/ops/optional.hpp"

#pragma GCC visibility push(default)

namespace ttml::ops::distributed {

/// Attention over a sequence that is cut along the parallelism context's context axis. A card passes the keys and
/// values around a ring; here each chip gathers them all, which takes more of its DRAM.
autograd::TensorPtr ring_attention_sdpa(const autograd::TensorPtr& query, const autograd::TensorPtr& key,
                                        const autograd::TensorPtr& value,
                                        const autograd::OptionalTensorPtr& mask = nullptr,
                                        metal::AttentionMaskType mask_type = metal::AttentionMaskType::Causal);

}  // namespace ttml::ops::distributed

namespace tilework {

/// The axis along which sequences are cut, if there is one of more than one chip.
std::optional<uint32_t> context_axis();

}  // namespace tilework

#pragma GCC visibility pop
