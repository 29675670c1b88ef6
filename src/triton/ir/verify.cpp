#include "tilework/triton/ir/verify.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "tilework/base/text.hpp"
#include "tilework/triton/ir/blocks.hpp"
#include "tilework/triton/ir/diagnostic.hpp"
#include "tilework/triton/ir/op_rules.hpp"
#include "tilework/triton/ir/op_table.hpp"

namespace tilework::triton {
namespace {

/// Which of a region's blocks are passed on every way to another.
class BlockDominance {
public:
    explicit BlockDominance(const Region& region) : blocks_(reachable_blocks(region)), reachable_(blocks_.size()) {
        for (size_t i = 0; i < reachable_; ++i) {
            numbers_[blocks_[i]] = i;
        }
        for (const Block& block : region) {
            if (numbers_.emplace(&block, blocks_.size()).second) {
                blocks_.push_back(&block);
            }
        }
        number_tree(immediate_dominators());
    }

    /// Each is after those that dominate it. Those that nothing reaches are last.
    const std::vector<const Block*>& blocks() const { return blocks_; }

    /// By their places in `blocks()`, of which `a`'s is not the later.
    bool dominates(size_t a, size_t b) const {
        return b >= reachable_ || (starts_[a] <= starts_[b] && starts_[b] < starts_[a] + sizes_[a]);
    }

private:
    std::vector<size_t> immediate_dominators() const {
        // The latest is first, so that a block which many others branch to costs one walk up the tree.
        std::vector<std::vector<size_t>> predecessors(reachable_);
        for (size_t from = reachable_; from-- > 0;) {
            for (const Successor& successor : successors_of(*blocks_[from])) {
                predecessors[numbers_.at(successor.block)].push_back(from);
            }
        }
        constexpr size_t kUnknown = SIZE_MAX;
        std::vector<size_t> parents(reachable_, kUnknown);
        parents[0] = 0;
        const auto common_ancestor = [&](size_t a, size_t b) {
            while (a != b) {
                size_t& later = a > b ? a : b;
                later = parents[later];
            }
            return a;
        };
        for (bool changed = true; changed;) {
            changed = false;
            for (size_t to = 1; to < reachable_; ++to) {
                size_t parent = kUnknown;
                for (const size_t from : predecessors[to]) {
                    if (parents[from] != kUnknown) {
                        parent = parent == kUnknown ? from : common_ancestor(parent, from);
                    }
                }
                changed = std::exchange(parents[to], parent) != parent || changed;
            }
        }
        return parents;
    }

    void number_tree(const std::vector<size_t>& parents) {
        sizes_.assign(reachable_, 1);
        starts_.assign(reachable_, 0);
        for (size_t i = reachable_ - 1; i > 0; --i) {
            sizes_[parents[i]] += sizes_[i];
        }
        std::vector<size_t> used(reachable_, 1);
        for (size_t i = 1; i < reachable_; ++i) {
            starts_[i] = starts_[parents[i]] + used[parents[i]];
            used[parents[i]] += sizes_[i];
        }
    }

    std::vector<const Block*> blocks_;
    std::unordered_map<const Block*, size_t> numbers_;
    size_t reachable_;
    // Each block's subtree, as a range of a depth-first order.
    std::vector<size_t> starts_;
    std::vector<size_t> sizes_;
};

class Verifier {
public:
    explicit Verifier(const Module& module) : module_(module) {}

    void check(const Operation& op) {
        check_uses(op, op.operands);
        for (const Successor& successor : op.successors) {
            check_uses(op, successor.arguments);
        }
        check_alone(op);
        if (op.kind == OpKind::Call) {
            check_call(op);
        }
        if (op.regions.empty()) {
            return;
        }
        if (open_.size() == kMaxNesting) {
            fail(op, fmt::format("nests regions more than {} deep", kMaxNesting));
        }
        const size_t outer =
            has_trait(op.kind, Trait::Isolated) ? std::exchange(first_visible_, open_.size()) : first_visible_;
        if (op.kind == OpKind::Module) {
            list_functions(op);
        }
        for (const Region& region : op.regions) {
            if (!region.empty()) {
                check(region, op);
            }
        }
        if (op.kind == OpKind::Module) {
            functions_.pop_back();
        }
        first_visible_ = outer;
    }

private:
    struct OpenRegion {
        BlockDominance dominance;
        size_t block = 0;
    };
    struct Definition {
        size_t region;
        size_t block;
    };

    [[noreturn]] void fail(const Operation& op, std::string_view fault) const {
        const std::string message = fmt::format("'{}' op {}", op.name(), fault);
        if (module_.source == nullptr) {
            module_.refuse(op, message);
        }
        throw Diagnostic(*module_.source, op.source_offset, message);
    }

    void check_alone(const Operation& op) const {
        if (const std::string fault = fault_of(op); !fault.empty()) {
            fail(op, fault);
        }
    }

    void check_uses(const Operation& op, const std::vector<Value*>& uses) const {
        for (size_t i = 0; i < uses.size(); ++i) {
            const auto found = defined_.find(uses[i]);
            if (found != defined_.end() && found->second.region >= first_visible_) {
                const OpenRegion& region = open_[found->second.region];
                if (region.dominance.dominates(found->second.block, region.block)) {
                    continue;
                }
            }
            fail(op, fmt::format("has an operand, number {}, whose definition does not dominate this use", i));
        }
    }

    void list_functions(const Operation& module) {
        auto& functions = functions_.emplace_back();
        for (const Operation& op : module.regions[0].front().operations) {
            if (op.kind == OpKind::Func) {
                check_alone(op);
                const std::string& name = *op.find<std::string>("sym_name");
                if (!functions.emplace(name, op.find<FunctionType>("function_type")).second) {
                    fail(op, fmt::format("defines @{} a second time", name));
                }
            }
        }
    }

    void check_call(const Operation& op) const {
        const std::string& name = op.find<Symbol>("callee")->name;
        const auto found = functions_.back().find(name);
        if (found == functions_.back().end()) {
            fail(op, fmt::format("calls @{}, which is not a function of this module", name));
        }
        const FunctionType& callee = *found->second;
        if (types_of(op.operands) != callee.inputs || types_of(op.results) != callee.results) {
            fail(op, fmt::format("does not match @{}, which is ({}) -> ({})", name, join(callee.inputs),
                                 join(callee.results)));
        }
    }

    void check_exits(const Block& block, const Region& region, const Operation& holder) const {
        for (const Operation& op : block.operations) {
            for (const Successor& successor : op.successors) {
                if (&op != &block.operations.back() || successor.block == &region.front()) {
                    fail(op, "may branch only at the end of a block, and not to its region's first");
                }
            }
        }
        if (holder.kind == OpKind::Module || holder.kind == OpKind::Unknown) {
            return;
        }
        if (block.operations.empty()) {
            fail(holder, "has an empty block, which needs a terminator");
        }
        const Operation& last = block.operations.back();
        if (!has_trait(last.kind, Trait::Terminator) && (last.kind != OpKind::Unknown || holder.kind != OpKind::Func)) {
            fail(last, "ends a block, but is no terminator");
        }
    }

    void check(const Region& region, const Operation& holder) {
        const size_t depth = open_.size();
        open_.push_back({BlockDominance(region)});
        std::vector<const Value*> own;
        const auto define = [&](const std::vector<std::unique_ptr<Value>>& values) {
            for (const auto& value : values) {
                defined_[own.emplace_back(value.get())] = {depth, open_[depth].block};
            }
        };
        for (size_t i = 0; i < open_[depth].dominance.blocks().size(); ++i) {
            const Block& block = *open_[depth].dominance.blocks()[i];
            open_[depth].block = i;
            define(block.arguments);
            for (const Operation& op : block.operations) {
                check(op);
                define(op.results);
            }
            check_exits(block, region, holder);
        }
        for (const Value* value : own) {
            defined_.erase(value);
        }
        open_.pop_back();
    }

    const Module& module_;
    std::vector<OpenRegion> open_;
    size_t first_visible_ = 0;
    std::unordered_map<const Value*, Definition> defined_;
    std::vector<std::unordered_map<std::string_view, const FunctionType*>> functions_;
};

}  // namespace

void verify(const Module& module) { Verifier(module).check(*module.root); }

}  // namespace tilework::triton
