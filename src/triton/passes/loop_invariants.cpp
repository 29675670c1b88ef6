#include "tilework/triton/passes/editing.hpp"
#include "tilework/triton/passes/passes.hpp"

namespace tilework::triton {
namespace {

/// Whether it may run even where the program would not have run it. What is within it is asked separately.
bool is_harmless(const Operation& op) {
    switch (op.kind) {
        using enum OpKind;
        case DivSI:
        case DivUI:
        case RemSI:
        case RemUI:
        case CeilDivSI:
            return uniform_constant(op.operands[1]) && !is_constant(op.operands[1], 0) &&
                   !is_constant(op.operands[1], -1);
        case For:
        case While: return false;
        default: return !has_trait(op, Trait::Reads) && !has_trait(op, Trait::Writes);
    }
}

bool uses_only_outer_values(Operation& op, const Operation& loop) {
    bool is_invariant = true;
    for_each_op(op, [&](Operation& inner) {
        for_each_use(inner, [&](Value*& use) { is_invariant = is_invariant && block_of(use)->parent != &loop; });
    });
    return is_invariant;
}

/// A loop that never runs must not read.
void mask_unless_loop_runs(Operation& load, OpIterator loop) {
    Builder build = Builder::before(loop);
    const bool is_unsigned = loop->attributes.contains("unsignedCmp");
    Value* runs = build.compare(is_unsigned ? IntegerPredicate::Ult : IntegerPredicate::Slt, loop->operands[0],
                                loop->operands[1]);
    Value* mask = build.splat(runs, load.operands[0]->type);
    if (load.operands.size() > 1) {
        load.operands[1] = build.binary(OpKind::AndI, mask, load.operands[1]);
    } else {
        load.operands.push_back(mask);
    }
}

void hoist_from(OpIterator loop) {
    const bool may_move_loads = loop->kind == OpKind::For && !has_trait_within(*loop, Trait::Writes);
    for (Region& region : loop->regions) {
        std::list<Operation>& body = region.front().operations;
        for (auto next = body.begin(); std::next(next) != body.end();) {
            const auto op = next++;
            const bool is_movable_load =
                may_move_loads && op->kind == OpKind::Load && !op->operands[0]->type.pointee().is_tensor();
            bool is_movable = true;
            walk(*op, [&](const Operation& inner) { is_movable = is_movable && is_harmless(inner); });
            if ((is_movable || is_movable_load) && uses_only_outer_values(*op, *loop)) {
                if (is_movable_load) {
                    mask_unless_loop_runs(*op, loop);
                }
                op->parent = loop->parent;
                loop->parent->operations.splice(loop, body, op);
            }
        }
    }
}

/// Inner loops come first, so that an op can leave several.
void hoist_within(Operation& owner) {
    for (Region& region : owner.regions) {
        for (Block& block : region) {
            for (auto op = block.operations.begin(); op != block.operations.end(); ++op) {
                hoist_within(*op);
                if (op->kind == OpKind::For || op->kind == OpKind::While) {
                    hoist_from(op);
                }
            }
        }
    }
}

}  // namespace

void hoist_loop_invariants(Module& module) { hoist_within(*module.root); }

}  // namespace tilework::triton
