#pragma once

#include <mutex>

#include "tilework/op/run.hpp"
#include "tilework/ops/eltwise/chain.hpp"

namespace tilework {

struct RightRange;

/// Follows one run of an op through the functions that a card gets right only within a range. Beyond it, card numerics
/// give the card's garbage, and the sanitizer reports it.
class RangeWatch {
public:
    explicit RangeWatch(const Run& run) : run_(run) {}

    /// Makes a chain's step for `op` do that, and says whether there was any need to.
    bool wrap(FusableOp op, double parameter, UnaryChain::Step& step);
    /// Once the workers are done.
    void report() const;

private:
    const Run& run_;
    std::mutex mutex_;
    const RightRange* left_ = nullptr;
    float farthest_ = 0;
};

}  // namespace tilework
