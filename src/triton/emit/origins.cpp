#include "tilework/triton/emit/origins.hpp"

#include <algorithm>

#include "tilework/triton/emit/scalars.hpp"

namespace tilework::triton {

Origins::Origins(const Module& module, const Operation& function) {
    walk(*module.root, [&](const Operation& op) { add_flows(module, op); });
    const auto& arguments = function.regions[0].front().arguments;
    for (size_t source = 0; source <= arguments.size(); ++source) {
        std::vector<const Value*> pending{source < arguments.size() ? arguments[source].get() : nullptr};
        while (!pending.empty()) {
            const Value* value = pending.back();
            pending.pop_back();
            if (std::vector<size_t>& known = sources_[value]; known.empty() || known.back() != source) {
                known.push_back(source);
                pending.insert(pending.end(), flows_[value].begin(), flows_[value].end());
            }
        }
    }
    is_written_.resize(arguments.size());
    is_loaded_.resize(arguments.size());
    walk(*module.root, [&](const Operation& op) {
        using enum OpKind;
        if (op.kind == Load || op.kind == Store || op.kind == AtomicRmw || op.kind == AtomicCas ||
            op.kind == AtomicStore) {
            std::vector<bool>& is_reached = op.kind == Load ? is_loaded_ : is_written_;
            for (const size_t source : sources_[op.operands[0]]) {
                if (source < arguments.size()) {
                    is_reached[source] = true;
                } else {
                    is_reached.assign(arguments.size(), true);
                }
            }
        }
    });
}

void Origins::connect(std::span<Value* const> from, std::span<const std::unique_ptr<Value>> to) {
    // A loop's bounds and counter come first, so the lists agree at their ends.
    for (size_t n = 1; n <= std::min(from.size(), to.size()); ++n) {
        flows_[from[from.size() - n]].push_back(to[to.size() - n].get());
    }
}

void Origins::add_flows(const Module& module, const Operation& op) {
    const auto arguments_of = [](const Operation& owner, size_t region) -> const auto& {
        return owner.regions[region].front().arguments;
    };
    for (const Successor& successor : op.successors) {
        connect(successor.arguments, successor.block->arguments);
    }
    switch (op.kind) {
        using enum OpKind;
        case If: return;
        case For: connect(op.operands, op.results); [[fallthrough]];
        case While: connect(op.operands, arguments_of(op, 0)); return;
        case Condition:
        case Yield: {
            const Operation& owner = *op.parent->parent;
            connect(op.operands, arguments_of(owner, op.kind == Condition ? 1 : 0));
            if (owner.kind != While || op.kind == Condition) {
                connect(op.operands, owner.results);
            }
            return;
        }
        case Call:
            if (const Operation* callee = module.function(op.find<Symbol>("callee")->name);
                callee != nullptr && !callee->regions.empty()) {
                for (const Block& block : callee->regions[0]) {
                    connect(op.operands, arguments_of(*callee, 0));
                    if (block.operations.back().kind == Return) {
                        connect(block.operations.back().operands, op.results);
                    }
                }
            }
            return;
        default: break;
    }
    const bool passes_on =
        op.regions.empty() && op.kind != OpKind::Load && op.kind != OpKind::ExternElementwise &&
        !op.name().starts_with("tt.atomic") &&
        std::ranges::any_of(op.operands, [](const Value* operand) { return is_pointer(operand->type); });
    for (const auto& result : op.results) {
        for (const Value* operand : passes_on ? op.operands : std::vector<Value*>{nullptr}) {
            if (is_pointer(result->type) && (operand == nullptr || is_pointer(operand->type))) {
                flows_[operand].push_back(result.get());
            }
        }
    }
    if (op.kind == OpKind::Reduce || op.kind == OpKind::Scan || op.kind == OpKind::MapElementwise) {
        connect(std::vector<Value*>(arguments_of(op, 0).size()), arguments_of(op, 0));
    }
}

std::optional<size_t> Origins::argument_of(const Value* pointer) const {
    const auto found = sources_.find(pointer);
    const bool is_certain =
        found != sources_.end() && found->second.size() == 1 && found->second[0] < is_written_.size();
    return is_certain ? std::optional(found->second[0]) : std::nullopt;
}

}  // namespace tilework::triton
