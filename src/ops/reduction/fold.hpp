#pragma once

#include "tilework/memory/pages.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {

struct Fold {
    BinaryOpType combine;
    Lane identity;
    /// A float result is multiplied by the first and divided by the second.
    float factor = 1;
    float divisor = 1;
};

/// Folds `in` along each dimension where `kept`, of the same rank, has size 1. The order is fixed by the shapes alone.
/// `out` has that shape or, if rows are folded and columns are not, may have each column of results as one of its rows.
void fold_into(const Pages& in, const Shape& kept, const Pages& out, const Fold& fold);

}  // namespace tilework
