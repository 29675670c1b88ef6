#pragma once

#include "tilework/triton/check/shadow.hpp"

namespace tilework::triton::checks {

/// A load with a mask and no `other`.
inline bool leaves_lanes_undefined(const Operation& op) { return op.kind == OpKind::Load && op.operands.size() == 2; }

/// Not zero in the lanes that are made of such a load's masked lanes alone, apart from what all lanes share. They are
/// no part of the data, so a reduction that they change is wrong.
class Padding : public Shadow {
public:
    using Shadow::Shadow;

    /// Where a reduction of data and padding is not that of its data. Null if it never is, or cannot be told. The
    /// builder is after the op.
    Value* changes(Builder& build, const Operation& reduce);

private:
    bool begins_at(const Operation& op) const override { return leaves_lanes_undefined(op); }
    bool follows(const Operation& op) const override;
    Value* derive(Builder& build, const Operation& op) override;
};

}  // namespace tilework::triton::checks
