#include "tilework/triton/passes/waits.hpp"

#include <algorithm>
#include <unordered_set>

#include "tilework/triton/ir/blocks.hpp"
#include "tilework/triton/passes/editing.hpp"

namespace tilework::triton {
namespace {

bool is_plain_load(const Operation& op) { return op.kind == OpKind::Load && op.integer("isVolatile") == 0; }

/// Whether a `while` tests what it carries and also advances it, as a count or a search does.
bool can_end_by_itself(Operation& loop) {
    for (Region& region : loop.regions) {
        Block& block = region.front();
        std::unordered_set<const Value*> derived;
        for (const auto& argument : block.arguments) {
            derived.insert(argument.get());
        }
        for (Operation& op : block.operations) {
            bool is_derived = false;
            for_each_op(op, [&](Operation& inner) {
                for_each_use(inner, [&](Value*& value) { is_derived = is_derived || derived.contains(value); });
            });
            for (size_t i = 0; is_derived && i < op.results.size(); ++i) {
                derived.insert(op.result(i));
            }
        }
        const Operation& last = block.operations.back();
        if (last.kind == OpKind::Condition && !derived.contains(last.operands[0])) {
            return false;
        }
        if (std::ranges::any_of(std::span(last.operands).subspan(last.kind == OpKind::Condition ? 1 : 0),
                                [&](const Value* value) { return value->definer && derived.contains(value); })) {
            return true;
        }
    }
    return false;
}

/// A `for` that does nothing but atomics may be a wait with a limit.
bool does_work(const Operation& loop) {
    bool works = false;
    walk(loop, [&](const Operation& op) {
        using enum OpKind;
        works = works || is_plain_load(op) || op.kind == Store || op.kind == Dot || op.kind == Call || op.kind == While;
    });
    return works;
}

class WaitMarker {
public:
    explicit WaitMarker(Module& module) : module_(module) {
        for_each_op(*module.root, [&](Operation& op) {
            op.attributes.erase(kWaitMark);
            for_each_use(op, [&](Value*& value) { used_.insert(value); });
        });
    }

    void run() {
        for_each_op(*module_.root, [&](Operation& op) {
            if (op.kind == OpKind::AtomicPoll || (op.kind == OpKind::While && mark_reads(op, !can_end_by_itself(op))) ||
                (op.kind == OpKind::For && !does_work(op) && mark_reads(op, false))) {
                mark(op);
            }
            for (Region& region : op.regions) {
                mark_branches_back(op, region);
            }
        });
    }

private:
    static void mark(Operation& op) { op.attributes[kWaitMark] = {UnitAttribute{}}; }

    void mark_branches_back(Operation& owner, Region& region) {
        std::unordered_set<const Block*> earlier;
        std::optional<bool> has_reads;
        for (Block* block : reachable_blocks(region)) {
            earlier.insert(block);
            if (std::ranges::any_of(successors_of(*block),
                                    [&](const Successor& next) { return earlier.contains(next.block); })) {
                has_reads = has_reads ? *has_reads : mark_reads(owner, false);
                if (*has_reads) {
                    mark(block->operations.back());
                }
            }
        }
    }

    /// Those within an op and its callees. Gives whether there are any.
    bool mark_reads(Operation& loop, bool plain_ones_too) {
        bool has_any = false;
        std::unordered_set<const Operation*> seen{&loop};
        for (std::vector<Operation*> pending{&loop}; !pending.empty();) {
            Operation& next = *pending.back();
            pending.pop_back();
            for_each_op(next, [&](Operation& op) {
                const bool reads = op.name().starts_with("tt.atomic") ||
                                   (op.kind == OpKind::Load && (plain_ones_too || !is_plain_load(op)));
                if (reads && !op.results.empty() && used_.contains(op.result())) {
                    mark(op);
                    has_any = true;
                }
                Operation* callee =
                    op.kind == OpKind::Call ? module_.function(op.find<Symbol>("callee")->name) : nullptr;
                if (callee != nullptr && seen.insert(callee).second) {
                    pending.push_back(callee);
                }
            });
        }
        return has_any;
    }

    Module& module_;
    std::unordered_set<const Value*> used_;
};

}  // namespace

void mark_waits(Module& module) { WaitMarker(module).run(); }

}  // namespace tilework::triton
