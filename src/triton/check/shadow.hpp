#pragma once

#include <unordered_set>

#include "tilework/triton/check/flow.hpp"

namespace tilework::triton::checks {

/// One fact about each lane, computed beside the values themselves. Views, selects and control flow carry every kind
/// of shadow alike; a subclass says where its own begins, and what other ops do to it. Unless it says otherwise, a
/// shadow is an i32 that is 0 where there is nothing to tell.
class Shadow {
public:
    explicit Shadow(const Flow& flow) : flow_(flow) {}
    virtual ~Shadow() = default;

    /// Adds the ops that compute it, only on the ways from where it begins to one of `wanted`.
    void add(std::span<Value* const> wanted);
    /// Null if there is never anything to tell.
    Value* find(const Value* value);
    Value* of(Builder& build, Value* value);

protected:
    virtual bool begins_at(const Operation& op) const = 0;
    /// Whether it goes on from the op's operands to its results.
    virtual bool follows(const Operation& op) const = 0;
    /// For all of the op's results, from its operands alone. It may be null.
    virtual Value* derive(Builder& build, const Operation& op) = 0;
    /// Whether a value that a loop carries is taken to keep the shadow that it began with.
    virtual bool ignores_turns(const Value& /*carried*/) const { return false; }
    virtual Type type_for(const Type& type) const { return type.with_element(Type()); }
    /// What a value has that there is nothing to tell about.
    virtual Value* plain(Builder& build, Value* value) { return build.constant(type_for(value->type), 0); }

    const Flow& flow() const { return flow_; }
    void give(const Value* value, Value* shadow) { shadows_[value] = shadow; }
    /// The same op, on its operands' shadows. A select keeps its condition.
    Operation& repeat(Builder& build, const Operation& op);
    /// The larger mark. Either may be null.
    static Value* larger(Builder& build, Value* left, Value* right);
    Value* largest_of_operands(Builder& build, const Operation& op);

private:
    void choose_values(std::span<Value* const> wanted);

    const Flow& flow_;
    std::unordered_set<const Value*> chosen_;
    std::unordered_map<const Value*, Value*> shadows_;
    std::unordered_map<const Value*, const Value*> starts_;  // of those that ignore their loop's turns
};

}  // namespace tilework::triton::checks
