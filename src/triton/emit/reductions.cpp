#include <algorithm>
#include <array>

#include "tilework/triton/emit/emitter.hpp"
#include "tilework/triton/ir/op_table.hpp"

namespace tilework::triton {
namespace {

constexpr int64_t kLongestFold = 64;
constexpr uint32_t kLargestCopiedFormula = 32;

/// How many bits of a position lie below the op's axis, along it and above it.
struct AxisBits {
    explicit AxisBits(const Operation& op) {
        const auto shape = op.operands[0]->type.shape();
        const int64_t axis = op.integer("axis");
        for (int64_t dimension = 0; dimension < std::ssize(shape); ++dimension) {
            (dimension > axis ? below : dimension == axis ? along : above) += bits_in(shape[dimension]);
        }
    }

    uint32_t below = 0;
    uint32_t along = 0;
    uint32_t above = 0;
};

bool is_commutative(const Block& combiner) {
    const Operation& only = combiner.operations.front();
    return combiner.operations.size() == 2 && combiner.arguments.size() == 2 &&
           has_trait(only.kind, Trait::Commutative) &&
           std::ranges::is_permutation(only.operands,
                                       std::array{combiner.arguments[0].get(), combiner.arguments[1].get()}) &&
           combiner.operations.back().operands[0] == only.result();
}

/// How many of the tree's first levels one loop does. Each doubles the copies of the operand's formula.
uint32_t levels_to_fuse(const AxisBits& bits, const TileNode& operand) {
    const int room = static_cast<int>(bits.along + bits.below - bits_in(kLongestFold));
    return std::max(1, std::min({room, static_cast<int>(bits.along), operand.cost <= kLargestCopiedFormula ? 3 : 1}));
}

/// The prelude's name for a combiner that it can fold in registers.
std::string_view fold_of(const Block& combiner) {
    const Operation& only = combiner.operations.front();
    const bool fits = is_f32(only.result()->type) && only.operands[0] == combiner.arguments[0].get();
    const OpKind kind = fits ? only.kind : OpKind::Unknown;
    return kind == OpKind::AddF      ? "Sum"
           : kind == OpKind::MaxNumF ? "Largest"
           : kind == OpKind::MinNumF ? "Smallest"
                                     : "";
}

}  // namespace

std::vector<std::string> Emitter::apply_region(const Operation& op, const std::vector<std::string>& arguments) {
    const Region& region = op.regions[0];
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Value* argument = region.front().arguments[i].get();
        tiles_[argument] =
            make_tile({Kind::Uniform, argument->type, code_.constant(stored_type(argument->type), arguments[i])});
    }
    const auto last =
        std::ranges::find_if(region, [](const Block& block) { return block.operations.back().successors.empty(); });
    if (last == region.end()) {
        module_.refuse(op, "its region never returns");
    }
    std::vector<Tile> results;
    std::vector<std::string> names;
    for (const Value* value : last->operations.back().operands) {
        names.push_back(results.emplace_back(new_storage(value->type))->text);
    }
    emit_blocks(region, results);
    return names;
}

std::vector<std::string> Emitter::combine_subtree(const Operation& op, Lanes& lanes, const Position& low,
                                                  uint32_t levels, const Position& high) {
    std::vector<std::string> values;
    if (levels == 0) {
        std::ranges::transform(op.operands, std::back_inserter(values),
                               [&](const Value* operand) { return lanes(tile(operand), low + high); });
        return values;
    }
    for (const uint32_t side : {0U, 1U}) {
        std::ranges::move(combine_subtree(op, lanes, low + Position{{0, side}}, levels - 1, high),
                          std::back_inserter(values));
    }
    return apply_region(op, values);
}

/// A tree, whose levels are loops that vectorise. It pairs neighbours, and so keeps the operands' order, unless the
/// combiner is known to commute: then it pairs the halves. The level of n values is at n in a scratch array.
void Emitter::emit_reduce(const Operation& op) {
    const AxisBits bits(op);
    const int64_t run = int64_t{1} << bits.below;
    const bool pairs_halves = is_commutative(op.regions[0].front());
    const bool may_fold = options_.fast_path && pairs_halves && run == 1 && bits.along > 1;
    const std::string_view fold = may_fold ? fold_of(op.regions[0].front()) : "";
    const uint32_t fused = options_.fast_path && pairs_halves ? levels_to_fuse(bits, *tile(op.operands[0])) : 1;
    const int64_t first_level = (int64_t{1} << bits.along) >> fused;
    const int64_t last_level = fold.empty() ? 1 : std::min(first_level, kLongestFold);
    std::vector<Tile> levels;
    levels.reserve(op.operands.size());
    for (const Value* operand : op.operands) {
        levels.push_back(
            new_storage(Type::tensor({2 * run * std::max<int64_t>(first_level, 1)}, operand->type.element())));
    }
    const auto keep = [&](const std::vector<std::string>& combined, const std::string& to) {
        for (size_t i = 0; i < levels.size(); ++i) {
            code_.line("{}[{}] = {};", levels[i]->text, to, combined[i]);
        }
    };
    const std::string_view along_hint = run > 1 ? "TW_ROLLED" : "TW_VECTORS";
    const std::vector<Tile> results = define_storage(op.results);

    const auto own = code_.step();
    const auto outer = code_.loop(bits.above, "TW_ROLLED");
    if (bits.along != 0) {
        const auto along = code_.loop(bits.along - fused, along_hint);
        const auto inner = code_.loop(bits.below, "TW_VECTORS");
        Lanes lanes(code_);
        const Position low = pairs_halves ? inner.lane() + along.lane() : inner.lane();
        const Position high = pairs_halves ? outer.lane() : along.lane() + outer.lane();
        keep(combine_subtree(op, lanes, low, fused, high), offset_of(inner.lane() + along.lane() + Position{{0, 1}}));
    }
    if (first_level > last_level) {
        const std::string count = code_.name('n');
        const auto level = code_.scope(fmt::format("{0} for (s64 {1} = {2}; {1} >= {3}; {1} /= 2)",
                                                   pairs_halves ? "_Pragma(\"unroll\")" : "TW_ROLLED", count,
                                                   first_level / 2, last_level));
        const auto along = code_.loop(code_.new_counter(bits.along), along_hint, "0", count);
        const auto inner = code_.loop(bits.below, "TW_VECTORS");
        const std::string place = offset_of(along.lane());
        const auto at = [&](const std::string& index) {
            return fmt::format("({}) * {} + {}", index, run, offset_of(inner.lane()));
        };
        std::vector<std::string> pair;
        for (const int side : {0, 1}) {
            for (const Tile& scratch : levels) {
                const std::string index = pairs_halves ? fmt::format("{} * {} + {}", 2 + side, count, place)
                                                       : fmt::format("2 * ({} + {}) + {}", count, place, side);
                pair.push_back(fmt::format("{}[{}]", scratch->text, at(index)));
            }
        }
        keep(apply_region(op, pair), at(fmt::format("{} + {}", count, place)));
    }
    const auto inner = code_.loop(bits.below, "TW_VECTORS");
    const Position position = inner.lane() + outer.lane();
    if (!fold.empty()) {
        code_.line("{0} = fold<Fold::{1}, {2}>({3} + {2});", place_in(results[0], position), fold, last_level,
                   levels[0]->text);
        return;
    }
    Lanes lanes(code_);
    for (size_t i = 0; i < results.size(); ++i) {
        code_.line("{} = {};", place_in(results[i], position),
                   bits.along != 0 ? place_in(levels[i], inner.lane() + Position{{0, 1}})
                                   : lanes(tile(op.operands[i]), position));
    }
}

void Emitter::emit_scan(const Operation& op) {
    const AxisBits bits(op);
    std::vector<Tile> results;
    for (size_t i = 0; i < op.operands.size(); ++i) {
        results.push_back(copy_of(tile(op.operands[i]), op.result(i)));
        tiles_[op.result(i)] = results.back();
    }
    if (bits.along == 0) {
        return;
    }
    const bool is_reversed = op.integer("reverse") != 0;
    const int64_t length = int64_t{1} << bits.along;
    const auto own = code_.step();
    const auto outer = code_.loop(bits.above, "TW_ROLLED");
    const auto along = code_.loop(code_.new_counter(bits.along), "TW_ROLLED", "1", std::to_string(length));
    const auto inner = code_.loop(bits.below, "TW_VECTORS");
    const auto place = [&](const Tile& result, int64_t back) {
        const std::string step = fmt::format("({} - {})", offset_of(along.lane()), back);
        return fmt::format("{}[{} + ({}{}) * {}]", result->text,
                           offset_of(inner.lane() + Position(bits.along) + outer.lane()),
                           is_reversed ? fmt::format("{} - ", length - 1) : "", step, 1 << bits.below);
    };
    std::vector<std::string> pair;
    for (const int64_t back : {1, 0}) {
        std::ranges::transform(results, std::back_inserter(pair),
                               [&](const Tile& result) { return place(result, back); });
    }
    const std::vector<std::string> combined = apply_region(op, pair);
    for (size_t i = 0; i < results.size(); ++i) {
        code_.line("{} = {};", place(results[i], 0), combined[i]);
    }
}

void Emitter::emit_map(const Operation& op) {
    const int64_t pack = op.integer("pack");
    const int64_t size = op.operands[0]->type.size();
    const std::vector<Tile> results = define_storage(op.results);
    const auto own = code_.step();
    const auto packs = code_.loop(bits_in(size / pack), "TW_ROLLED");
    const auto position = [&](size_t member) { return position_at(member, bits_in(pack)) + packs.lane(); };
    Lanes lanes(code_);
    std::vector<std::string> arguments(op.operands.size() * pack);
    for (size_t i = 0; i < arguments.size(); ++i) {
        arguments[i] = lanes(tile(op.operands[i / pack]), position(i % pack));
    }
    const std::vector<std::string> mapped = apply_region(op, arguments);
    for (size_t i = 0; i < mapped.size(); ++i) {
        code_.line("{} = {};", place_in(results[i / pack], position(i % pack)), mapped[i]);
    }
}

void Emitter::emit_histogram(const Operation& op) {
    const Tile counts = define_storage(op.results).front();
    fill(counts, [](Lanes&, const Position&) { return std::string("0"); });
    const auto each = code_.loop(bits_in(op.operands[0]->type.size()), "TW_SELDOM");
    Lanes lanes(code_);
    code_.line("if ({0} && {1} < {2}) ++{3}[{1}];", is_on(op, 1, lanes, each.lane()),
               lanes(tile(op.operands[0]), each.lane()), counts->type.size(), counts->text);
}

}  // namespace tilework::triton
