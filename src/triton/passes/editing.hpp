#pragma once

#include <unordered_map>

#include "tilework/triton/ir/blocks.hpp"
#include "tilework/triton/ir/op_table.hpp"
#include "tilework/triton/passes/builder.hpp"

namespace tilework::triton {

/// Values keep no list of their uses. So a pass notes what it replaces, and updates each user when it comes to it.
class Replacements {
public:
    void add(const Value* old, Value* now) { replacements_[old] = now; }
    Value* current(Value* value);
    /// Its operands, and its successors' arguments.
    void update(Operation& op);
    void update_all_within(Operation& op);

    /// What is removed lives as long as this does, so that no new value takes its address.
    void remove(OpIterator op) { removed_ops_.splice(removed_ops_.end(), op->parent->operations, op); }
    void keep_alive(std::unique_ptr<Value> value) { removed_values_.push_back(std::move(value)); }

private:
    std::unordered_map<const Value*, Value*> replacements_;
    std::list<Operation> removed_ops_;
    std::vector<std::unique_ptr<Value>> removed_values_;
};

/// In every region of `root`, at any depth.
void remove_unreachable_blocks(Operation& root);

/// Visits an op, and then all within it.
void for_each_op(Operation& root, FunctionRef<void(Operation&)> visit);
void for_each_use(Operation& op, FunctionRef<void(Value*&)> visit);

/// Moves all of a block's ops.
void move_ops(Block& from, Block& to, OpIterator before);

/// Whether it, or an op within it, has the trait.
bool has_trait_within(const Operation& op, Trait trait);

/// Null if an op of another kind defines it, or none.
inline Operation* defined_by(const Value* value, OpKind kind) {
    return value->definer != nullptr && value->definer->kind == kind ? value->definer : nullptr;
}

/// The value of a constant whose lanes are all the same.
std::optional<Number> uniform_constant(const Value* value);
/// Whether it is such a constant, and its lanes are this integer, cut to their width.
bool is_constant(const Value* value, int64_t integer);

}  // namespace tilework::triton
