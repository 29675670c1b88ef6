#include "tilework/triton/check/shadow.hpp"

#include <algorithm>

namespace tilework::triton::checks {
namespace {

using Edges = std::unordered_multimap<const Value*, const Value*>;

bool only_moves_lanes(const Operation& op) {
    using enum OpKind;
    static constexpr std::array kKinds{Splat, Unsplat, Broadcast, ExpandDims, Trans, Reshape, Join, Split, Cat};
    return std::ranges::count(kKinds, op.kind) != 0;
}

std::unordered_set<const Value*> reached_from(std::vector<const Value*> pending, const Edges& edges) {
    std::unordered_set<const Value*> reached;
    while (!pending.empty()) {
        const Value* value = pending.back();
        pending.pop_back();
        if (reached.insert(value).second) {
            for (auto [edge, end] = edges.equal_range(value); edge != end; ++edge) {
                pending.push_back(edge->second);
            }
        }
    }
    return reached;
}

}  // namespace

void Shadow::choose_values(std::span<Value* const> wanted) {
    Edges forward;
    Edges backward;
    const auto link = [&](const Value* from, const Value* to) {
        forward.emplace(from, to);
        backward.emplace(to, from);
    };
    std::vector<const Value*> beginnings;
    beginnings.reserve(shadows_.size());
    for (const auto& [value, shadow] : shadows_) {
        beginnings.push_back(value);
    }
    for (const auto op : flow_.operations()) {
        if (begins_at(*op)) {
            beginnings.push_back(op->result());
        }
        if (only_moves_lanes(*op) || op->kind == OpKind::Select || follows(*op)) {
            for (const auto& result : op->results) {
                std::ranges::for_each(op->operands, [&](const Value* operand) { link(operand, result.get()); });
            }
        }
    }
    for (const Junction& junction : flow_.junctions()) {
        for (const Value* receiver : junction.receivers) {
            std::ranges::for_each(junction.senders, [&](const auto& sender) { link(sender.value, receiver); });
        }
    }
    const auto needed = reached_from({wanted.begin(), wanted.end()}, backward);
    chosen_ = reached_from(beginnings, forward);
    std::erase_if(chosen_, [&](const Value* value) { return !needed.contains(value); });
}

void Shadow::add(std::span<Value* const> wanted) {
    choose_values(wanted);
    std::vector<const Junction*> crossed;
    for (const Junction& junction : flow_.junctions()) {
        if (!junction.senders.empty() && junction.senders[0].op->kind == OpKind::For &&
            ignores_turns(*junction.senders[0].value)) {
            std::ranges::for_each(junction.receivers,
                                  [&](const Value* value) { starts_[value] = junction.senders[0].value; });
        } else if (std::ranges::any_of(junction.receivers,
                                       [&](const Value* value) { return chosen_.contains(value); })) {
            crossed.push_back(&junction);
            for (const Value* value : junction.receivers) {
                const Type type = type_for(value->type);
                give(value,
                     value->owner != nullptr ? value->owner->add_argument(type) : value->definer->add_result(type));
            }
        }
    }
    // In order, so that `find` seldom recurses.
    for (const auto op : flow_.operations()) {
        for (const auto& result : op->results) {
            find(result.get());
        }
    }
    for (const Junction* junction : crossed) {
        for (const auto& [op, list, value] : junction->senders) {
            Builder build = flow_.before(*op);
            list->push_back(of(build, value));
        }
    }
}

Value* Shadow::find(const Value* value) {
    if (const auto start = starts_.find(value); start != starts_.end()) {
        return find(start->second);
    }
    if (const auto [known, is_new] = shadows_.try_emplace(value); !is_new || !chosen_.contains(value)) {
        return known->second;
    }
    const Operation& op = *value->definer;
    Builder build = flow_.before(op);
    const Operation* moved = only_moves_lanes(op) ? &repeat(build, op) : nullptr;
    Value* derived = moved == nullptr ? derive(build, op) : nullptr;
    for (size_t i = 0; i < op.results.size(); ++i) {
        give(op.result(i), moved != nullptr ? moved->result(i) : derived);
    }
    return shadows_.at(value);
}

Value* Shadow::of(Builder& build, Value* value) {
    Value* shadow = find(value);
    return shadow != nullptr ? shadow : plain(build, value);
}

Operation& Shadow::repeat(Builder& build, const Operation& op) {
    std::vector<Value*> operands = op.operands;
    for (size_t i = op.kind == OpKind::Select ? 1 : 0; i < operands.size(); ++i) {
        operands[i] = of(build, operands[i]);
    }
    return build.op(op.kind, operands, std::vector(op.results.size(), type_for(op.result()->type)), op.attributes);
}

Value* Shadow::larger(Builder& build, Value* left, Value* right) {
    return left == nullptr || left == right ? right
           : right == nullptr               ? left
                                            : build.binary(OpKind::MaxUI, left, right);
}

Value* Shadow::largest_of_operands(Builder& build, const Operation& op) {
    Value* largest = nullptr;
    for (const Value* operand : op.operands) {
        largest = larger(build, largest, find(operand));
    }
    return largest;
}

}  // namespace tilework::triton::checks
