#include "tilework/triton/run/reach.hpp"

#include <algorithm>

#include "tilework/triton/emit/origins.hpp"
#include "tilework/triton/passes/editing.hpp"

namespace tilework::triton {
namespace {

/// Of every lane, with its sign. A pointer's is of its distance from the argument that it came from.
struct Range {
    __int128_t least;
    __int128_t most;
};

int64_t bytes_at(const Value* pointer) { return (pointer->type.element().pointee().bits() + 7) / 8; }

Range product_of(const Range& a, const Range& b) {
    const auto [least, most] = std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
    return {least, most};
}

class Ranges {
public:
    explicit Ranges(Grid grid) : sides_{grid.x, grid.y, grid.z} {}

    const Range* find(const Value* value) const {
        const auto found = known_.find(value);
        return found != known_.end() ? &found->second : nullptr;
    }

    /// One that its type cannot hold may wrap, and so stays unknown.
    void note(const Value* value, const std::optional<Range>& range) {
        const Type& type = value->type.element();
        if (range && (type.is(Type::Kind::Pointer) || (type.is(Type::Kind::Integer) && type.bits() > 1))) {
            const __int128_t beyond = __int128_t{1} << (std::min(type.bits(), 62U) - 1);
            if (range->least >= -beyond && range->most < beyond) {
                known_[value] = *range;
            }
        }
    }

    void visit(const Operation& op) {
        if (op.kind == OpKind::For) {
            const Range* first = find(op.operands[0]);
            const Range* end = find(op.operands[1]);
            const Range* step = find(op.operands[2]);
            if (first != nullptr && end != nullptr && step != nullptr && step->least > 0 &&
                !op.attributes.contains("unsignedCmp")) {
                note(op.regions[0].front().arguments[0].get(),
                     Range{first->least, std::max(first->least, end->most - 1)});
            }
        } else if (op.results.size() == 1 &&
                   std::ranges::all_of(op.operands, [&](const Value* operand) { return find(operand) != nullptr; })) {
            note(op.result(), range_of(op));
        }
    }

private:
    std::optional<Range> range_of(const Operation& op) const {
        const Range a = op.operands.empty() ? Range{} : known_.at(op.operands.front());
        const Range b = op.operands.empty() ? Range{} : known_.at(op.operands.back());
        switch (op.kind) {
            using enum OpKind;
            case Constant: {
                const auto number = uniform_constant(op.result());
                return number ? std::optional(Range{number->as_integer(), number->as_integer()}) : std::nullopt;
            }
            case GetProgramId: return Range{0, std::max(sides_.at(op.integer("axis")), 1U) - 1};
            case GetNumPrograms: return Range{sides_.at(op.integer("axis")), sides_.at(op.integer("axis"))};
            case MakeRange: return Range{op.integer("start"), op.integer("end") - 1};
            case Splat:
            case Broadcast:
            case ExpandDims:
            case Reshape:
            case Trans:
            case ExtSI:
            case TruncI:
            case TtBitcast: return a;
            case AddI: return Range{a.least + b.least, a.most + b.most};
            case SubI: return Range{a.least - b.most, a.most - b.least};
            case MulI: return product_of(a, b);
            case AddPtr:
                return Range{a.least + b.least * bytes_at(op.result()), a.most + b.most * bytes_at(op.result())};
            case DivSI:
                return a.least >= 0 && b.least > 0 ? std::optional(Range{a.least / b.most, a.most / b.least})
                                                   : std::nullopt;
            case RemSI:
                return a.least >= 0 && b.least > 0 ? std::optional(Range{0, std::min(a.most, b.most - 1)})
                                                   : std::nullopt;
            default: return std::nullopt;
        }
    }

    std::array<uint32_t, 3> sides_;
    std::unordered_map<const Value*, Range> known_;
};

}  // namespace

std::vector<Reach> reaches_of(const Module& module, const Operation& function, Grid grid,
                              std::span<const uint64_t> arguments) {
    constexpr Reach kAnything{INT64_MIN, INT64_MAX};
    Ranges ranges(grid);
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Value* argument = function.regions[0].front().arguments[i].get();
        const int64_t value =
            argument->type.is(Type::Kind::Integer) ? Number{argument->type, arguments[i]}.as_integer() : 0;
        ranges.note(argument, Range{value, value});
    }
    const Origins origins(module, function);
    std::vector<Reach> reaches(arguments.size());
    walk(*module.root, [&](const Operation& op) {
        ranges.visit(op);
        if (op.kind != OpKind::Load && op.kind != OpKind::Store && !op.name().starts_with("tt.atomic")) {
            return;
        }
        const Value* pointer = op.operands[0];
        const std::optional<size_t> argument = origins.argument_of(pointer);
        const Range* range = ranges.find(pointer);
        if (!argument) {
            std::ranges::fill(reaches, kAnything);
        } else if (range == nullptr) {
            reaches[*argument] = kAnything;
        } else {
            reaches[*argument].include(
                {static_cast<int64_t>(range->least), static_cast<int64_t>(range->most) + bytes_at(pointer)});
        }
    });
    return reaches;
}

}  // namespace tilework::triton
