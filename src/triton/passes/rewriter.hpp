#pragma once

#include "tilework/triton/passes/editing.hpp"
#include "tilework/triton/passes/equivalence.hpp"

namespace tilework::triton {

/// Applies rules to every op until none applies. On the way it folds, gathers each function's constants at its start,
/// joins blocks that follow each other, and removes what is unused.
class Rewriter {
public:
    /// Returns whether it changed anything. It may edit, replace or remove the op, and add others before it.
    using Rule = bool (*)(Rewriter& rewriter, Operation& op);

    static void run(Module& module, std::initializer_list<Rule> rules);

    // These concern the op that a rule was given. Those that return a bool return true.
    Builder build() const { return Builder::before(op_); }
    bool replace(const std::vector<Value*>& results);
    bool replace(Value* result) { return replace(std::vector{result}); }
    /// With the ops of one of its own blocks, and with what that block yields.
    bool replace_with_block(Block& block, const std::vector<Value*>& arguments);
    /// Leaves null in place of a result or an argument, for the rule to erase. Any uses take `instead`.
    void drop(std::unique_ptr<Value>& value, Value* instead);
    /// Whether `earlier` is shortly before it in its block, with nothing between them that writes.
    bool follows_without_writes(const Operation& earlier) const;

    /// May be too high, but never too low.
    size_t uses(const Value* value) { return uses_[value]; }

private:
    explicit Rewriter(std::initializer_list<Rule> rules) : rules_(rules) {}

    void redirect(const Value* old, Value* now);
    void sweep_within(Operation& owner);
    void sweep(Block& block);
    void gather_constant(OpIterator op);
    bool apply_a_rule(OpIterator op);

    std::vector<Rule> rules_;
    std::unordered_map<const Value*, size_t> uses_;
    Replacements replacements_;
    OpIterator op_;
    Block* entry_ = nullptr;  // of the function that is being swept
    Computations constants_;
    bool has_changed_ = false;
};

/// Removes the ops that have no use and no effect, and counts the uses that remain.
std::unordered_map<const Value*, size_t> remove_dead_ops(Operation& root);

// Rules that every rewrite includes. They make nothing but constants.
bool fold_constants(Rewriter& rewriter, Operation& op);
bool fold_identities(Rewriter& rewriter, Operation& op);

/// Merges a broadcast, an expand_dims or a reshape with the op before it.
bool merge_views(Rewriter& rewriter, Operation& op);
bool simplify_control_flow(Rewriter& rewriter, Operation& op);

}  // namespace tilework::triton
