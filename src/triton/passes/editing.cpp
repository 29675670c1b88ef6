#include "tilework/triton/passes/editing.hpp"

#include <algorithm>
#include <unordered_set>

namespace tilework::triton {

Value* Replacements::current(Value* value) {
    Value* last = value;
    for (auto found = replacements_.find(last); found != replacements_.end(); found = replacements_.find(last)) {
        last = found->second;
    }
    while (value != last) {
        value = std::exchange(replacements_[value], last);
    }
    return last;
}

void Replacements::update(Operation& op) {
    for_each_use(op, [&](Value*& use) { use = current(use); });
}

void Replacements::update_all_within(Operation& op) {
    for_each_op(op, [&](Operation& inner) { update(inner); });
}

void remove_unreachable_blocks(Operation& root) {
    for_each_op(root, [](Operation& op) {
        for (Region& region : op.regions) {
            if (const std::vector<Block*> order = reachable_blocks(region); order.size() != region.size()) {
                const std::unordered_set<const Block*> reached(order.begin(), order.end());
                region.remove_if([&](const Block& block) { return !reached.contains(&block); });
            }
        }
    });
}

void for_each_op(Operation& root, FunctionRef<void(Operation&)> visit) {
    visit(root);
    for (Region& region : root.regions) {
        for (Block& block : region) {
            for (Operation& op : block.operations) {
                for_each_op(op, visit);
            }
        }
    }
}

void for_each_use(Operation& op, FunctionRef<void(Value*&)> visit) {
    std::ranges::for_each(op.operands, visit);
    for (Successor& successor : op.successors) {
        std::ranges::for_each(successor.arguments, visit);
    }
}

void move_ops(Block& from, Block& to, OpIterator before) {
    for (Operation& op : from.operations) {
        op.parent = &to;
    }
    to.operations.splice(before, from.operations);
}

bool has_trait_within(const Operation& op, Trait trait) {
    bool found = false;
    walk(op, [&](const Operation& inner) { found = found || has_trait(inner, trait); });
    return found;
}

std::optional<Number> uniform_constant(const Value* value) {
    const Operation* op = defined_by(value, OpKind::Constant);
    if (op == nullptr) {
        return std::nullopt;
    }
    if (const auto* dense = op->find<Dense>("value"); dense != nullptr && dense->bits.size() == 1) {
        return Number{value->type.element(), dense->bits[0]};
    }
    const auto* number = op->find<Number>("value");
    return number != nullptr ? std::optional(*number) : std::nullopt;
}

bool is_constant(const Value* value, int64_t integer) {
    const std::optional<Number> number = uniform_constant(value);
    return number && number->bits == Number::integer(integer, number->type).bits;
}

}  // namespace tilework::triton
