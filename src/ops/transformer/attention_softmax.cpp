#include <cmath>

#include "tilework/ops/normalization/softmax_op.hpp"
#include "tilework/ops/transformer/sdpa.hpp"

namespace tilework {
namespace {

Tensor attention_softmax_of(Softmax op, std::optional<int> head_size) {
    const int size = head_size.value_or(1);
    TT_FATAL(size > 0, "{}: head_size must be positive, but is {}", op.name(), size);
    op.scale = 1 / std::sqrt(static_cast<float>(size));
    return launch(std::move(op));
}

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::transformer {

using namespace tilework;

Tensor attention_softmax(const Tensor& input, std::optional<int> head_size, const OptionalTensor& attention_mask,
                         bool causal_mask, const OptionalMemoryConfig& memory_config) {
    return attention_softmax_of({.input_tensor = input,
                                 .kind = Softmax::Kind::Attention,
                                 .mask = attention_mask,
                                 .is_causal_mask = causal_mask,
                                 .memory_config = memory_config},
                                head_size);
}

Tensor attention_softmax_(const Tensor& input, std::optional<int> head_size, const OptionalTensor& attention_mask,
                          bool causal_mask) {
    CARD_REQUIRES(
        attention_mask,
        "attention_softmax_: Cannot apply divide by sqrt(head_size) using in-place version when attention_mask is "
        "not set.");
    return attention_softmax_of({.input_tensor = input,
                                 .kind = Softmax::Kind::AttentionInPlace,
                                 .mask = attention_mask,
                                 .is_causal_mask = causal_mask},
                                head_size);
}

}  // namespace ttnn_builtin::transformer
