#include <algorithm>
#include <unordered_set>

#include "tilework/triton/passes/editing.hpp"
#include "tilework/triton/passes/passes.hpp"

namespace tilework::triton {
namespace {

// Each call of a few functions can double a module.
constexpr size_t kMostInlinedOps = size_t{1} << 19;
// Of regions and inlined calls together. A deeper call stays a call.
constexpr size_t kDeepestInlining = 32;

using FunctionsByName = std::unordered_map<std::string_view, Operation*>;

FunctionsByName functions_in(Block& body) {
    FunctionsByName functions;
    for (Operation& op : body.operations) {
        if (op.kind == OpKind::Func) {
            functions[*op.find<std::string>("sym_name")] = &op;
        }
    }
    return functions;
}

void add_named(const Attribute& attribute, const FunctionsByName& functions, std::vector<Operation*>& named) {
    if (const auto* symbol = std::get_if<Symbol>(&attribute.value)) {
        if (const auto found = functions.find(symbol->name); found != functions.end()) {
            named.push_back(found->second);
        }
    } else if (const auto* list = std::get_if<std::vector<Attribute>>(&attribute.value)) {
        for (const Attribute& item : *list) {
            add_named(item, functions, named);
        }
    } else if (const auto* dictionary = std::get_if<Attributes>(&attribute.value)) {
        for (const auto& entry : *dictionary) {
            add_named(entry.second, functions, named);
        }
    }
}

/// All but the private functions.
std::vector<Operation*> public_ops(Block& body) {
    std::vector<Operation*> found;
    for (Operation& op : body.operations) {
        const auto* visibility = op.find<std::string>("sym_visibility");
        if (op.kind != OpKind::Func || visibility == nullptr || *visibility != "private") {
            found.push_back(&op);
        }
    }
    return found;
}

/// The roots and the functions that they reach, each after those that it names, cycles apart.
std::vector<Operation*> live_ops_from_the_leaves(Block& body, std::vector<Operation*> roots) {
    const FunctionsByName functions = functions_in(body);
    std::vector<Operation*> order;
    std::unordered_set<const Operation*> seen;
    std::vector<std::pair<Operation*, std::vector<Operation*>>> path{{nullptr, std::move(roots)}};
    while (path.size() > 1 || !path[0].second.empty()) {
        auto& [op, pending] = path.back();
        if (pending.empty()) {
            order.push_back(op);
            path.pop_back();
            continue;
        }
        Operation* next = pending.back();
        pending.pop_back();
        if (seen.insert(next).second) {
            std::vector<Operation*>& named = path.emplace_back(next, std::vector<Operation*>{}).second;
            walk(*next, [&](const Operation& inner) {
                for (const auto& entry : inner.attributes) {
                    add_named(entry.second, functions, named);
                }
            });
        }
    }
    return order;
}

void keep_live_ops(Block& body, std::vector<Operation*> roots) {
    const std::vector<Operation*> order = live_ops_from_the_leaves(body, std::move(roots));
    const std::unordered_set<const Operation*> live(order.begin(), order.end());
    body.operations.remove_if([&](const Operation& op) { return !live.contains(&op); });
}

void for_each_module_body(Module& module, FunctionRef<void(Block&)> visit) {
    for_each_op(*module.root, [&](Operation& op) {
        if (op.kind == OpKind::Module && !op.regions.empty() && !op.regions[0].empty()) {
            visit(op.regions[0].front());
        }
    });
}

class Inliner {
public:
    Inliner(const Module& module, Block& body) : module_(module), functions_(functions_in(body)) {}

    /// Its callees have been through this already.
    void inline_into(Operation& function) {
        const size_t depth = inline_within(function, 0);
        replacements_.update_all_within(function);
        if (!function.regions.empty() && !function.regions[0].empty() && function.integer("noinline") == 0) {
            depths_[&function] = depth;
        }
    }

private:
    struct CallPlace {
        Region* region;
        Region::iterator block;
        OpIterator call;
    };

    /// Returns the greatest depth that it reached. Calls within what it copies are not visited again.
    size_t inline_within(Operation& owner, size_t depth) {
        size_t deepest = depth;
        for (Region& region : owner.regions) {
            std::vector<CallPlace> calls;
            for (auto block = region.begin(); block != region.end(); ++block) {
                for (auto op = block->operations.begin(); op != block->operations.end(); ++op) {
                    if (op->kind == OpKind::Call) {
                        calls.push_back({&region, block, op});
                    } else if (!op->regions.empty() && op->kind != OpKind::Unknown && op->kind != OpKind::Module) {
                        deepest = std::max(deepest, inline_within(*op, depth + 1));
                    }
                }
            }
            // From the last, so that splitting a block moves each op once.
            std::ranges::reverse(calls);
            for (const CallPlace& place : calls) {
                deepest = std::max(deepest, try_to_inline(place, depth));
            }
        }
        return deepest;
    }

    size_t try_to_inline(const CallPlace& place, size_t depth) {
        const auto call = place.call;
        const auto named = functions_.find(call->find<Symbol>("callee")->name);
        const auto ready = named != functions_.end() ? depths_.find(named->second) : depths_.end();
        if (ready == depths_.end() || depth + 1 + ready->second > kDeepestInlining) {
            return depth;
        }
        // Only a function's own region may have several blocks.
        const bool is_straight = ready->first->regions[0].front().operations.back().kind == OpKind::Return;
        if (!is_straight && depth != 0) {
            return depth;
        }
        const std::unique_ptr<Operation> copy = copy_for(*call, *ready->first);
        if (is_straight) {
            insert_ops(call, copy->regions[0].front());
        } else {
            insert_blocks(place, copy->regions[0]);
        }
        replacements_.remove(call);
        return depth + 1 + ready->second;
    }

    std::unique_ptr<Operation> copy_for(const Operation& call, const Operation& callee) {
        std::unique_ptr<Operation> copy = copy_isolated(callee);
        for_each_op(*copy, [&](Operation& op) {
            if (++copied_ops_ > kMostInlinedOps) {
                module_.refuse(call, fmt::format("inlining would add more than {} ops", kMostInlinedOps));
            }
            if (op.location == nullptr) {
                op.location = call.location;
            } else if (call.location != nullptr) {
                op.location = std::make_shared<const LocationNode>(
                    LocationNode{.kind = LocationNode::Kind::CallSite, .children = {op.location, call.location}});
            }
        });
        return copy;
    }

    void insert_ops(OpIterator call, Block& body) {
        for (size_t i = 0; i < call->operands.size(); ++i) {
            replacements_.add(body.arguments[i].get(), call->operands[i]);
            replacements_.keep_alive(std::move(body.arguments[i]));
        }
        for (size_t i = 0; i < call->results.size(); ++i) {
            replacements_.add(call->result(i), body.operations.back().operands[i]);
        }
        body.operations.pop_back();
        move_ops(body, *call->parent, call);
    }

    /// What follows the call becomes a block, to which each return branches.
    void insert_blocks(const CallPlace& place, Region& body) {
        const auto call = place.call;
        Block& before = *place.block;
        Block& after = body.emplace_back();
        for (const auto& result : call->results) {
            replacements_.add(result.get(), after.add_argument(result->type));
        }
        for (Block& block : body) {
            block.parent = before.parent;
            if (&block != &after && block.operations.back().kind == OpKind::Return) {
                Operation& last = block.operations.back();
                last.kind = OpKind::Branch;
                last.successors = {{&after, std::exchange(last.operands, {})}};
            }
        }
        after.operations.splice(after.operations.end(), before.operations, std::next(call), before.operations.end());
        for (Operation& op : after.operations) {
            op.parent = &after;
        }
        Builder::after(call).op(OpKind::Branch, {}).successors = {{&body.front(), call->operands}};
        place.region->splice(std::next(place.block), body);
    }

    const Module& module_;
    FunctionsByName functions_;
    std::unordered_map<const Operation*, size_t> depths_;  // of the functions that can be inlined
    Replacements replacements_;
    size_t copied_ops_ = 0;
};

}  // namespace

void remove_dead_functions(Module& module) {
    for_each_module_body(module, [](Block& body) { keep_live_ops(body, public_ops(body)); });
}

void keep_only_what_is_reached(Operation& function) {
    remove_unreachable_blocks(*function.parent->parent);
    keep_live_ops(*function.parent, {&function});
}

void inline_calls(Module& module) {
    // This leaves most callees with one block.
    canonicalize(module);
    for_each_module_body(module, [&](Block& body) {
        Inliner inliner(module, body);
        for (Operation* op : live_ops_from_the_leaves(body, public_ops(body))) {
            if (op->kind == OpKind::Func) {
                inliner.inline_into(*op);
            }
        }
    });
    canonicalize(module);
    remove_dead_functions(module);
}

}  // namespace tilework::triton
