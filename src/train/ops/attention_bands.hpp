#pragma once

#include "tilework/base/function_ref.hpp"
#include "tilework/memory/pages.hpp"

// Attention for one chip, by TT-NN's routine, and its gradients, a band of 32 queries at a time. No weights are kept
// between the passes.

namespace tilework {

struct AttentionInputs {
    const Pages& query;
    const Pages& key;
    const Pages& value;
    const Pages* mask;  // or null
    bool causal;        // if there is no mask
};

struct AttentionGrads {
    const Pages& query;
    const Pages& key;
    const Pages& value;
};

/// `additive_mask` gives the mask as terms of the scores. It is called only if the mask hides a key before one that it
/// shows.
void attention_forward(const AttentionInputs& inputs, FunctionRef<const Pages&()> additive_mask, const Pages& out);

void attention_backward(const AttentionInputs& inputs, const Pages& grad, const AttentionGrads& out);

}  // namespace tilework
