#pragma once

#include "tilework/device/pages.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {

struct Fold {
    BinaryOpType combine;
    Lane identity;
    /// A float result is multiplied by the first and divided by the second.
    float factor = 1;
    float divisor = 1;
};

/// Folds `in` along each dimension where `out`, of the same rank, has size 1. The order is fixed by the shapes alone.
void fold_into(const Pages& in, const Pages& out, const Fold& fold);

}  // namespace tilework
