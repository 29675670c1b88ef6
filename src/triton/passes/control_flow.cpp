#include <algorithm>

#include "tilework/triton/passes/rewriter.hpp"

namespace tilework::triton {
namespace {

// A loop's operands begin with its bounds and its step.
constexpr ptrdiff_t kFirstCarried = 3;

std::vector<Value*>& yielded_by(Operation& op, size_t region) {
    return op.regions[region].front().operations.back().operands;
}

/// Returns whether there were any.
template <class... Lists>
bool erase_nulls(Lists&... lists) {
    return (std::erase(lists, nullptr) + ...) != 0;
}

bool unroll_short_loop(Rewriter& rewriter, Operation& op) {
    std::vector<Value*> values(op.operands.begin() + kFirstCarried, op.operands.end());
    if (op.operands[0] == op.operands[1]) {
        return rewriter.replace(values);
    }
    const std::optional<Number> lower = uniform_constant(op.operands[0]);
    const std::optional<Number> upper = uniform_constant(op.operands[1]);
    const std::optional<Number> step = uniform_constant(op.operands[2]);
    if (!lower || !upper || op.attributes.contains("unsignedCmp")) {
        return false;
    }
    if (lower->as_integer() >= upper->as_integer()) {
        return rewriter.replace(values);
    }
    const uint64_t span = static_cast<uint64_t>(upper->as_integer()) - static_cast<uint64_t>(lower->as_integer());
    values.insert(values.begin(), op.operands[0]);
    return step && step->as_integer() > 0 && step->bits >= span &&
           rewriter.replace_with_block(op.regions[0].front(), values);
}

/// A loop need not carry what never changes, or what nothing uses.
bool drop_carried_values(Rewriter& rewriter, Operation& op) {
    auto& arguments = op.regions[0].front().arguments;
    std::vector<Value*>& yielded = yielded_by(op, 0);
    for (auto i = std::ssize(op.results) - 1; i >= 0; --i) {
        Value* start = op.operands[kFirstCarried + i];
        const Value* argument = arguments[1 + i].get();
        const bool is_steady = yielded[i] == argument || yielded[i] == start;
        if (is_steady || (rewriter.uses(argument) == 0 && rewriter.uses(op.result(i)) == 0)) {
            rewriter.drop(arguments[1 + i], start);
            rewriter.drop(op.results[i], start);
            op.operands[kFirstCarried + i] = yielded[i] = nullptr;
        }
    }
    return erase_nulls(arguments, op.results, op.operands, yielded);
}

/// A result that neither branch computes becomes a select.
bool drop_branch_results(Rewriter& rewriter, Operation& op) {
    const auto is_from_outside = [&](const Value* value) {
        return value->definer == nullptr || value->definer->parent->parent != &op;
    };
    if (op.results.empty()) {
        return false;
    }
    std::vector<Value*>& if_true = yielded_by(op, 0);
    std::vector<Value*>& if_false = yielded_by(op, 1);
    for (auto i = std::ssize(op.results) - 1; i >= 0; --i) {
        const bool is_used = rewriter.uses(op.result(i)) != 0;
        if (!is_used || (is_from_outside(if_true[i]) && is_from_outside(if_false[i]))) {
            rewriter.drop(op.results[i],
                          is_used ? rewriter.build().select(op.operands[0], if_true[i], if_false[i]) : nullptr);
            if_true[i] = if_false[i] = nullptr;
        }
    }
    return erase_nulls(op.results, if_true, if_false);
}

bool simplify_if(Rewriter& rewriter, Operation& op) {
    const bool has_else = op.regions.size() > 1 && !op.regions[1].empty();
    if (is_constant(op.operands[0], 1)) {
        return rewriter.replace_with_block(op.regions[0].front(), {});
    }
    if (is_constant(op.operands[0], 0)) {
        return has_else ? rewriter.replace_with_block(op.regions[1].front(), {})
                        : rewriter.replace(std::vector<Value*>{});
    }
    if (has_else && op.results.empty() && op.regions[1].front().operations.size() == 1) {
        op.regions[1].clear();
        return true;
    }
    return drop_branch_results(rewriter, op);
}

bool simplify_conditional_branch(Operation& op) {
    const bool goes_one_way =
        op.successors[0].block == op.successors[1].block && op.successors[0].arguments == op.successors[1].arguments;
    if (!goes_one_way && !uniform_constant(op.operands[0])) {
        return false;
    }
    op.successors.erase(op.successors.begin() + (is_constant(op.operands[0], 0) ? 0 : 1));
    op.kind = OpKind::Branch;
    op.operands.clear();
    op.attributes.clear();
    return true;
}

}  // namespace

bool simplify_control_flow(Rewriter& rewriter, Operation& op) {
    switch (op.kind) {
        case OpKind::For: return unroll_short_loop(rewriter, op) || drop_carried_values(rewriter, op);
        case OpKind::If: return simplify_if(rewriter, op);
        case OpKind::CondBranch: return simplify_conditional_branch(op);
        default: return false;
    }
}

}  // namespace tilework::triton
