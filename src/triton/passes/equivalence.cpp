#include "tilework/triton/passes/equivalence.hpp"

#include <algorithm>
#include <unordered_map>

#include "tilework/triton/ir/op_table.hpp"

namespace tilework::triton {
namespace {

class OpMatcher {
public:
    bool match(const Operation& left, const Operation& right) {
        const auto is_twin = [&](const Value* own, const Value* other) {
            const auto found = twins_.find(own);
            return (found != twins_.end() ? found->second : own) == other;
        };
        const auto match_regions = [&](const Region& own, const Region& other) {
            return std::ranges::equal(own, other, [&](const Block& a, const Block& b) { return match(a, b); });
        };
        if (left.kind != right.kind || left.kind == OpKind::Unknown || !left.successors.empty()) {
            return false;
        }
        const bool has_same_operands =
            std::ranges::equal(left.operands, right.operands, is_twin) ||
            (has_trait(left.kind, Trait::Commutative) && is_twin(left.operands[0], right.operands[1]) &&
             is_twin(left.operands[1], right.operands[0]));
        return has_same_operands && left.attributes == right.attributes && pair_up(left.results, right.results) &&
               std::ranges::equal(left.regions, right.regions, match_regions);
    }

private:
    using Definitions = std::vector<std::unique_ptr<Value>>;

    bool match(const Block& left, const Block& right) {
        return pair_up(left.arguments, right.arguments) &&
               std::ranges::equal(left.operations, right.operations,
                                  [&](const Operation& a, const Operation& b) { return match(a, b); });
    }

    bool pair_up(const Definitions& left, const Definitions& right) {
        return std::ranges::equal(left, right, [&](const auto& own, const auto& other) {
            twins_[own.get()] = other.get();
            return own->type == other->type;
        });
    }

    std::unordered_map<const Value*, const Value*> twins_;
};

}  // namespace

size_t SameComputation::operator()(const Operation* op) const {
    size_t hash = 0;
    const auto mix = [&](size_t part) { hash = (hash ^ part) * 0x100000001b3 + (hash >> 29); };
    // Loops and branches often differ only in what their regions use from outside.
    std::unordered_set<const Value*> own;
    const auto add_own = [&](const std::vector<std::unique_ptr<Value>>& values) {
        std::ranges::for_each(values, [&](const auto& value) { own.insert(value.get()); });
    };
    walk(*op, [&](const Operation& inner) {
        // A sum, since the order of operands may not matter.
        for (const Value* operand : inner.operands) {
            const size_t address = own.contains(operand) ? 0 : std::hash<const Value*>{}(operand);
            hash += address * address;
        }
        if (&inner != op) {
            add_own(inner.results);
        }
        for (const Region& region : inner.regions) {
            std::ranges::for_each(region, add_own, &Block::arguments);
        }
        mix(static_cast<size_t>(inner.kind));
        for (const auto& [name, attribute] : inner.attributes) {
            if (const auto* number = std::get_if<Number>(&attribute.value)) {
                mix(number->bits);
            } else if (const auto* dense = std::get_if<Dense>(&attribute.value)) {
                std::ranges::for_each(dense->bits, mix);
            }
        }
    });
    for (const auto& result : op->results) {
        std::ranges::for_each(result->type.shape(), mix);
    }
    return hash;
}

bool SameComputation::operator()(const Operation* left, const Operation* right) const {
    return left == right || OpMatcher().match(*left, *right);
}

}  // namespace tilework::triton
