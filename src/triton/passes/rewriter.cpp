#include "tilework/triton/passes/rewriter.hpp"

#include <algorithm>

namespace tilework::triton {
namespace {

// Values flow forwards within a round, so a further one is needed only for what depends on counts of uses.
constexpr int kMostRounds = 16;
constexpr int kLongestLookBack = 256;

using UseCounts = std::unordered_map<const Value*, size_t>;

bool is_dead(const Operation& op, UseCounts& uses) {
    return std::ranges::all_of(op.results, [&](const auto& result) { return uses[result.get()] == 0; }) &&
           !has_trait(op.kind, Trait::Terminator) && !has_trait(op.kind, Trait::Isolated) &&
           !has_trait_within(op, Trait::Writes);
}

/// Goes backwards, so that each op is reached after all of its users.
void remove_dead_within(Operation& owner, UseCounts& uses) {
    for (Region& region : owner.regions) {
        std::vector<Block*> blocks = reachable_blocks(region);
        std::ranges::reverse(blocks);
        for (Block* block : blocks) {
            for (auto op = block->operations.end(); op != block->operations.begin();) {
                if (is_dead(*--op, uses)) {
                    op = block->operations.erase(op);
                } else {
                    for_each_use(*op, [&](Value*& use) { ++uses[use]; });
                    remove_dead_within(*op, uses);
                }
            }
        }
    }
}

void join_straight_blocks(Region& region, Replacements& replacements) {
    std::unordered_map<const Block*, size_t> entries{{&region.front(), 1}};
    for (const Block& block : region) {
        for (const Operation& op : block.operations) {
            for (const Successor& successor : op.successors) {
                ++entries[successor.block];
            }
        }
    }
    for (Block* block : reachable_blocks(region)) {
        while (!block->operations.empty() && block->operations.back().kind == OpKind::Branch &&
               entries[block->operations.back().successors[0].block] == 1) {
            const Successor next = block->operations.back().successors[0];
            block->operations.pop_back();
            for (size_t i = 0; i < next.arguments.size(); ++i) {
                replacements.add(next.block->arguments[i].get(), next.arguments[i]);
                replacements.keep_alive(std::move(next.block->arguments[i]));
            }
            move_ops(*next.block, *block, block->operations.end());
        }
    }
}

void simplify_blocks(Operation& root) {
    remove_unreachable_blocks(root);
    Replacements replacements;
    for_each_op(root, [&](Operation& op) {
        for (Region& region : op.regions) {
            if (region.size() > 1) {
                join_straight_blocks(region, replacements);
            }
        }
    });
    replacements.update_all_within(root);
}

}  // namespace

UseCounts remove_dead_ops(Operation& root) {
    remove_unreachable_blocks(root);
    UseCounts uses;
    remove_dead_within(root, uses);
    return uses;
}

void Rewriter::run(Module& module, std::initializer_list<Rule> rules) {
    for (int round = 0;; ++round) {
        Rewriter rewriter(rules);
        simplify_blocks(*module.root);
        rewriter.uses_ = remove_dead_ops(*module.root);
        if (round < kMostRounds) {
            rewriter.sweep_within(*module.root);
        }
        if (!rewriter.has_changed_) {
            return;
        }
    }
}

void Rewriter::redirect(const Value* old, Value* now) {
    now = replacements_.current(now);
    replacements_.add(old, now);
    uses_[now] += uses(old);
    has_changed_ = true;
}

bool Rewriter::replace(const std::vector<Value*>& results) {
    for (size_t i = 0; i < results.size(); ++i) {
        redirect(op_->result(i), results[i]);
    }
    replacements_.remove(op_);
    return true;
}

bool Rewriter::replace_with_block(Block& block, const std::vector<Value*>& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) {
        redirect(block.arguments[i].get(), arguments[i]);
    }
    const std::vector<Value*> yielded = block.operations.back().operands;
    block.operations.pop_back();
    move_ops(block, *op_->parent, op_);
    return replace(yielded);
}

void Rewriter::drop(std::unique_ptr<Value>& value, Value* instead) {
    if (instead != nullptr) {
        redirect(value.get(), instead);
    }
    replacements_.keep_alive(std::exchange(value, nullptr));
}

bool Rewriter::follows_without_writes(const Operation& earlier) const {
    auto op = op_;
    for (int step = 0; step < kLongestLookBack && op != op_->parent->operations.begin(); ++step) {
        if (has_trait_within(*--op, Trait::Writes)) {
            return false;
        }
        if (&*op == &earlier) {
            return true;
        }
    }
    return false;
}

void Rewriter::sweep_within(Operation& owner) {
    // An op of another dialect may be isolated too.
    const bool keeps_own_constants = has_trait(owner.kind, Trait::Isolated) || owner.kind == OpKind::Unknown;
    for (Region& region : owner.regions) {
        Block* const outer_entry = entry_;
        Computations outer_constants;
        if (keeps_own_constants && !region.empty()) {
            entry_ = &region.front();
            constants_.swap(outer_constants);
        }
        for (Block* block : reachable_blocks(region)) {
            sweep(*block);
        }
        if (entry_ != outer_entry) {
            entry_ = outer_entry;
            constants_.swap(outer_constants);
        }
    }
}

void Rewriter::sweep(Block& block) {
    std::list<Operation>& ops = block.operations;
    for (auto op = ops.begin(); op != ops.end();) {
        replacements_.update(*op);
        if (op->kind == OpKind::Constant || op->kind == OpKind::Poison) {
            gather_constant(op++);
            continue;
        }
        sweep_within(*op);
        const auto previous = op == ops.begin() ? ops.end() : std::prev(op);
        const auto next = std::next(op);
        if (!apply_a_rule(op)) {
            op = next;
            continue;
        }
        // Whatever now stands in its place is visited in turn.
        has_changed_ = true;
        op = previous == ops.end() ? ops.begin() : std::next(previous);
        for (auto made = op; made != next; ++made) {
            for_each_use(*made, [&](Value*& use) { ++uses_[replacements_.current(use)]; });
        }
    }
}

void Rewriter::gather_constant(OpIterator op) {
    const auto [known, is_new] = constants_.insert(&*op);
    if (*known != &*op) {
        op_ = op;
        replace((*known)->result());
        return;
    }
    const auto is_among_constants = [&] {
        return op == entry_->operations.begin() || constants_.contains(&*std::prev(op));
    };
    if (is_new && (op->parent != entry_ || !is_among_constants())) {
        entry_->operations.splice(entry_->operations.begin(), op->parent->operations, op);
        op->parent = entry_;
    }
}

bool Rewriter::apply_a_rule(OpIterator op) {
    op_ = op;
    return fold_constants(*this, *op) || fold_identities(*this, *op) ||
           std::ranges::any_of(rules_, [&](Rule rule) { return rule(*this, *op); });
}

}  // namespace tilework::triton
