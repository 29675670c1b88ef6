#include <algorithm>
#include <set>

#include "tilework/triton/emit/emitter.hpp"
#include "tilework/triton/ir/blocks.hpp"
#include "tilework/triton/passes/waits.hpp"

namespace tilework::triton {
namespace {

constexpr int kLongestSearch = 8;

bool is_uniform(const Value* value, int depth = 0) {
    const Operation* op = value->definer;
    if (!value->type.is_tensor() || op == nullptr || depth > kLongestSearch) {
        return !value->type.is_tensor();
    }
    if (const auto* dense = op->find<Dense>("value"); op->kind == OpKind::Constant) {
        return dense != nullptr && dense->bits.size() == 1;
    }
    const bool keeps_it = op->kind == OpKind::Splat || op->kind == OpKind::Broadcast ||
                          op->kind == OpKind::ExpandDims || op->name().starts_with("arith.");
    return keeps_it &&
           std::ranges::all_of(op->operands, [&](const Value* operand) { return is_uniform(operand, depth + 1); });
}

/// Whether every lane of `value` differs from `start`'s by the same amount.
bool is_shift_of(const Value* value, const Value* start, int depth = 0) {
    const Operation* op = value->definer;
    if (value == start || op == nullptr || depth > kLongestSearch) {
        return value == start;
    }
    const auto shifts = [&](size_t moved) {
        return is_uniform(op->operands[1 - moved]) && is_shift_of(op->operands[moved], start, depth + 1);
    };
    return op->kind == OpKind::AddI ? shifts(0) || shifts(1)
                                    : (op->kind == OpKind::AddPtr || op->kind == OpKind::SubI) && shifts(0);
}

}  // namespace

std::vector<Tile> Emitter::define_storage(Definitions values) {
    std::vector<Tile> storage;
    for (const auto& value : values) {
        require_runnable(value->definer != nullptr ? *value->definer : *value->owner->parent, value->type);
        storage.push_back(tiles_[value.get()] = new_storage(value->type, value.get()));
    }
    return storage;
}

void Emitter::rename_storage(const std::vector<Tile>& storage, Definitions values) {
    for (size_t i = 0; i < values.size(); ++i) {
        TileNode node = *storage[i];
        node.owner = node.kind == Kind::Array ? values[i].get() : nullptr;
        tiles_[values[i].get()] = std::make_shared<const TileNode>(std::move(node));
    }
}

void Emitter::pass(const Operation& user, Values values, const std::vector<Tile>& storage) {
    const auto own = code_.scope();
    Lanes lanes(code_);
    std::set<std::string> taken;
    std::ranges::transform(storage, std::inserter(taken, taken.end()), &TileNode::text);
    std::vector<std::string> moves;
    for (size_t i = 0; i < storage.size(); ++i) {
        const Tile& from = tile(values[i]);
        const Tile& to = storage[i];
        if (to->kind != Kind::Array) {
            const Position corner(bits_in(to->type.size()));
            const std::string start = to->kind == Kind::Shifted ? " - " + lanes(to->operands[0], corner) : "";
            moves.push_back(
                fmt::format("{} = {};", to->text, code_.constant(stored_type(to->type), lanes(from, corner) + start)));
        } else if (from->kind != Kind::Array || from->text != to->text) {
            const bool gives_its_array = is_spent(values[i], user) && taken.insert(from->text).second;
            moves.push_back(fmt::format("swap({}, {});", to->text, (gives_its_array ? from : copy_of(from))->text));
        }
    }
    for (const std::string& move : moves) {
        code_.line("{}", move);
    }
}

void Emitter::emit_for(const Operation& op) {
    const Block& body = op.regions[0].front();
    const Operation& yield = body.operations.back();
    const Values starts = std::span(op.operands).subspan(3);
    const Definitions arguments = std::span(body.arguments).subspan(1);
    std::vector<Tile> carried;
    for (size_t i = 0; i < starts.size(); ++i) {
        const Type& type = starts[i]->type;
        // Pointers that all advance alike stay a formula, and the loop carries only how far they have come.
        const bool shifts = options_.fast_path && type.is_tensor() && !is_float(type) && type.element().bits() > 1 &&
                            !tile(starts[i])->is_heavy && is_shift_of(yield.operands[i], arguments[i].get());
        carried.push_back(shifts
                              ? make_tile({Kind::Shifted, type, code_.variable(stored_type(type)), {tile(starts[i])}})
                              : new_storage(type));
    }
    pass(op, starts, carried);
    rename_storage(carried, arguments);
    const Tile counter = define_storage(std::span(body.arguments).first(1)).front();
    const auto compared = [&](const Tile& value) {
        return op.attributes.contains("unsignedCmp") ? value->text : as_signed(value->type, value->text);
    };
    if (may_wait(op)) {
        begin_watch(false);
    }
    {
        // The counter is wider than its type, so that a last step past the largest value ends the loop.
        const std::string wide = code_.name('n');
        const auto loop = code_.scope(fmt::format(
            "for ({0} {1} = {2}; {1} < {3}; {1} += {4})", bytes_of(counter->type) == 8 ? "__int128_t" : "s64", wide,
            compared(tile(op.operands[0])), compared(tile(op.operands[1])), tile(op.operands[2])->text));
        code_.line("{} = {};", counter->text, wide);
        code_.line(kStopIfAsked);
        emit_all_but_last(body);
        pass(yield, yield.operands, carried);
        if (may_wait(op)) {
            end_watched_turn();
            watches_.pop_back();
        }
    }
    rename_storage(carried, op.results);
}

void Emitter::emit_while(const Operation& op) {
    const Block& before = op.regions[0].front();
    const Block& after = op.regions[1].front();
    const std::vector<Tile> tested = define_storage(before.arguments);
    const std::vector<Tile> passed_on = define_storage(after.arguments);
    pass(op, op.operands, tested);
    if (may_wait(op)) {
        begin_watch(true);
    }
    const auto loop = code_.scope("for (;;)");
    code_.line(kStopIfAsked);
    emit_all_but_last(before);
    const Operation& condition = before.operations.back();
    pass(condition, std::span(condition.operands).subspan(1), passed_on);
    code_.line("if (!{}) break;", tile(condition.operands[0])->text);
    emit_all_but_last(after);
    pass(after.operations.back(), after.operations.back().operands, tested);
    if (may_wait(op)) {
        end_watched_turn();
        watches_.pop_back();
    }
    rename_storage(passed_on, op.results);
}

void Emitter::emit_if(const Operation& op) {
    const std::vector<Tile> results = define_storage(op.results);
    for (size_t branch = 0; branch < op.regions.size() && !op.regions[branch].empty(); ++branch) {
        const Block& block = op.regions[branch].front();
        const auto scope = code_.scope(branch == 0 ? fmt::format("if ({})", tile(op.operands[0])->text) : "else");
        emit_all_but_last(block);
        pass(block.operations.back(), block.operations.back().operands, results);
    }
}

void Emitter::emit_call(const Operation& op) {
    const std::string& name = op.find<Symbol>("callee")->name;
    const Operation* callee = module_.function(name);
    if (callee == nullptr || callee->regions.empty() || callee->regions[0].empty() ||
        std::ranges::count(callers_, callee) != 0) {
        module_.refuse(op, fmt::format("{} cannot be called: it has no body, or it calls itself", name));
    }
    for (size_t i = 0; i < op.operands.size(); ++i) {
        tiles_[callee->regions[0].front().arguments[i].get()] = tile(op.operands[i]);
    }
    callers_.push_back(callee);
    emit_blocks(callee->regions[0], define_storage(op.results));
    callers_.pop_back();
}

void Emitter::emit_blocks(const Region& region, const std::vector<Tile>& results) {
    const std::vector<const Block*> blocks = reachable_blocks(region);
    std::map<const Block*, std::pair<std::string, std::vector<Tile>>> targets;
    for (const Block* block : std::span(blocks).subspan(1)) {
        targets[block] = {code_.name('L'), define_storage(block->arguments)};
    }
    const bool is_watched =
        std::ranges::any_of(blocks, [](const Block* block) { return may_wait(block->operations.back()); });
    if (is_watched) {
        begin_watch(true);
    }
    std::set<const Block*> earlier;
    const std::string end = code_.name('L');
    for (const Block* block : blocks) {
        const auto scope = code_.scope(block == blocks.front() ? "" : targets.at(block).first + ":");
        if (block != blocks.front()) {
            code_.line(kStopIfAsked);
        }
        earlier.insert(block);
        emit_all_but_last(*block);
        const Operation& last = block->operations.back();
        for (const Successor& successor : last.successors) {
            const bool is_chosen = &successor != &last.successors.back();
            const auto branch = code_.scope(is_chosen ? fmt::format("if ({})", tile(last.operands[0])->text) : "");
            pass(last, successor.arguments, targets.at(successor.block).second);
            if (may_wait(last) && earlier.contains(successor.block)) {
                end_watched_turn();
            }
            code_.line("goto {};", targets.at(successor.block).first);
        }
        if (last.successors.empty()) {
            pass(last, last.operands, results);
            code_.line("goto {};", end);
        }
    }
    code_.line("{}:;", end);
    if (is_watched) {
        watches_.pop_back();
    }
}

}  // namespace tilework::triton
