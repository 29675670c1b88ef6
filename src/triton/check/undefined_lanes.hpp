#pragma once

#include "tilework/triton/check/padding.hpp"

namespace tilework::triton::checks {

/// The mark of the op that left a lane undefined, in that lane and in all that depend on it. Such a lane does no harm
/// until it is used, and kernels drop many.
class UndefinedLanes : public Shadow {
public:
    using Shadow::Shadow;

protected:
    bool follows(const Operation& op) const override;
    /// What the op's operands bring to its results.
    Value* inherited(Builder& build, const Operation& op);
    /// Whether an undefined float is still a number, which a zero then cancels.
    virtual bool is_finite() const = 0;

private:
    /// Of an op whose result either operand can settle alone, as a zero does a product.
    Value* unless_settled(Builder& build, OpKind kind, Value* left, Value* right);
    /// What one factor of a `dot` brings to its sums.
    Value* through_dot(Builder& build, const Operation& dot, size_t factor);
};

/// From masked loads with no `other`, division by zero, and casts and gathers that are out of range.
class UndefinedResults : public UndefinedLanes {
public:
    UndefinedResults(const Flow& flow, Padding& padding) : UndefinedLanes(flow), padding_(padding) {}

    /// For the marks that begin at other ops than loads: values that are not zero if there may be any.
    const std::unordered_set<const Value*>& sources() const { return sources_; }

private:
    bool begins_at(const Operation& op) const override;
    Value* derive(Builder& build, const Operation& op) override;
    bool is_finite() const override { return true; }

    Padding& padding_;
    std::unordered_set<const Value*> sources_;
};

/// From loads of memory that nothing has written.
class UnwrittenValues : public UndefinedLanes {
public:
    using UndefinedLanes::UndefinedLanes;

    /// For the host to fill in. Null if nothing depends on that load.
    const Value* placeholder_of(const Operation& load) const;

private:
    bool begins_at(const Operation& op) const override { return op.kind == OpKind::Load; }
    Value* derive(Builder& build, const Operation& op) override;
    bool is_finite() const override { return false; }

    std::unordered_map<const Operation*, const Value*> placeholders_;
};

}  // namespace tilework::triton::checks
