#include "tilework/triton/emit/emitter.hpp"

#include <algorithm>
#include <array>

#include "tilework/base/text.hpp"
#include "tilework/triton/ir/blocks.hpp"
#include "tilework/triton/passes/waits.hpp"

namespace tilework::triton {
namespace {

// Addresses and masks stay formulas up to this size, since the rows of a stored one cannot be analysed.
constexpr uint32_t kLargestFormula = 200;
constexpr uint32_t kLargestRecomputedFormula = 12;
constexpr int64_t kLeastRecomputedLanes = 2048;
constexpr size_t kLongestCode = size_t{16} << 20;
// clang allows 256 levels of braces, and an op takes a few.
constexpr uint32_t kDeepestOp = 48;
// Shorter rows are not worth a loop of their own.
constexpr uint32_t kLeastRowBits = 3;

bool is_costly(const Operation& op) {
    const bool only_widens = op.kind == OpKind::ExtF && bytes_of(op.operands[0]->type) > 1;
    const bool is_free = only_widens || op.kind == OpKind::Bitcast || op.kind == OpKind::TtBitcast;
    return !is_free && (is_float(op.result()->type) || is_float(op.operands[0]->type));
}

/// The arrays that a formula reads, or more than one if it has an op that is not a single instruction.
uint32_t reads_of(const TileNode& tile) {
    using enum OpKind;
    static constexpr std::array kQuick{AddF, SubF, MulF, ExtF, Select};
    if (tile.op != nullptr && is_float(tile.type) &&
        (!is_f32(tile.type) || std::ranges::count(kQuick, tile.op->kind) == 0)) {
        return 2;
    }
    uint32_t reads = tile.kind == TileNode::Kind::Array ? 1 : 0;
    for (const Tile& operand : tile.operands) {
        reads += reads_of(*operand);
    }
    return reads;
}

/// A long row of little work is quicker to compute again than to keep in the cache.
bool is_quick(const TileNode& tile) {
    return tile.type.size() >= kLeastRecomputedLanes && tile.cost <= kLargestRecomputedFormula && reads_of(tile) <= 1;
}

}  // namespace

Emitted emit(const Module& module, const Operation& function, const EmitOptions& options) {
    if (function.regions.empty() || function.regions[0].empty()) {
        module.refuse(function, "a kernel needs a body");
    }
    return Emitter(module, function, options).run();
}

Emitter::Emitter(const Module& module, const Operation& function, const EmitOptions& options)
    : module_(module), function_(function), options_(options), origins_(module, function), callers_{&function} {
    walk(*module.root, [&](const Operation& op) {
        const auto note = [&](const Value* value) { uses_[value] = {uses_[value].count + 1, &op}; };
        std::ranges::for_each(op.operands, note);
        for (const Successor& successor : op.successors) {
            std::ranges::for_each(successor.arguments, note);
        }
    });
    if (options.probes != nullptr) {
        phase_ = code_.variable("u32");
        has_marks_ = code_.variable("u8");
        for (const auto& [op, access] : options.probes->accesses) {
            for (const Value* shadow : {access.origin, access.exact, access.overflow}) {
                uses_[shadow] = {uses_[shadow].count + 1, op};
            }
        }
    }
}

Emitted Emitter::run() && {
    size_t index = 0;
    for (const auto& argument : function_.regions[0].front().arguments) {
        require_runnable(function_, argument->type);
        if (argument->type.is_tensor()) {
            module_.refuse(function_, "a kernel cannot be launched with a tensor as an argument");
        }
        const Tile& storage = tiles_[argument.get()] = new_storage(argument->type);
        code_.line("{} = {};", storage->text,
                   lane_from_bits(argument->type, fmt::format("program->arguments[{}]", index++)));
    }
    emit_blocks(function_.regions[0], {});
    return {code_.text(), code_.arena_bytes(), std::move(sites_), may_wait_};
}

void Emitter::require_runnable(const Operation& op, const Type& type) const {
    if (!can_run(type)) {
        module_.refuse(op, fmt::format("running {} with the type {} is not implemented", op.name(), type));
    }
}

void Emitter::emit_all_but_last(const Block& block) {
    if (++depth_ > kDeepestOp) {
        module_.refuse(*block.parent, fmt::format("regions and calls are nested more than {} deep", kDeepestOp));
    }
    for (const auto& argument : block.arguments) {
        require_runnable(*block.parent, argument->type);
    }
    for (const Operation& op : block.operations) {
        for (const auto& result : op.results) {
            require_runnable(op, result->type);
        }
        if (&op != &block.operations.back()) {
            emit(op);
        }
        if (code_.arena_bytes() > kLargestArena || code_.size() > kLongestCode) {
            module_.refuse(op,
                           fmt::format("the kernel is too large: a program may have {} MiB of tiles and {} MiB of code",
                                       kLargestArena >> 20, kLongestCode >> 20));
        }
    }
    --depth_;
}

void Emitter::emit(const Operation& op) {
    options_.probes != nullptr ? emit_probed(op) : emit_plainly(op);
    if (may_wait(op) && op.regions.empty()) {
        watch_read(op);
    }
}

void Emitter::emit_plainly(const Operation& op) {
    switch (op.kind) {
        using enum OpKind;
        case Constant:
        case Poison:
        case MakeRange:
        case GetProgramId:
        case GetNumPrograms: emit_constant(op); break;
        case Splat:
        case Unsplat:
        case Broadcast:
        case ExpandDims:
        case Reshape:
        case Trans:
        case Join:
        case Split:
        case Cat: emit_view(op); break;
        case Gather: emit_gather(op); break;
        case Load: emit_load(op); break;
        case Store: emit_store(op); break;
        case AtomicRmw:
        case AtomicCas:
        case AtomicLoad:
        case AtomicStore: emit_atomic(op); break;
        case AtomicPoll: emit_poll(op); break;
        case Dot: emit_dot(op); break;
        case DotScaled: emit_scaled_dot(op); break;
        case Reduce: emit_reduce(op); break;
        case Scan: emit_scan(op); break;
        case MapElementwise: emit_map(op); break;
        case Histogram: emit_histogram(op); break;
        case For: emit_for(op); break;
        case While: emit_while(op); break;
        case If: emit_if(op); break;
        case Call: emit_call(op); break;
        case InlineAsm: emit_inline_ptx(op); break;
        case Print: emit_print(op); break;
        case Assert: emit_assert(op); break;
        // A program is one thread, and a launch begins once the one before has ended.
        case Assume:
        case GpuBarrier:
        case TtgBarrier:
        case GridDependencyWait:
        case GridDependencyLaunch: break;
        default: emit_lanewise(op);
    }
}

void Emitter::emit_constant(const Operation& op) {
    const Type& type = op.result()->type;
    TileNode node{Kind::Uniform, type, literal(type, 0)};
    if (op.kind == OpKind::MakeRange) {
        node = {Kind::Range, type, literal(type, op.integer("start"))};
    } else if (op.kind == OpKind::GetProgramId || op.kind == OpKind::GetNumPrograms) {
        node.text = code_.variable("u32");
        code_.line("{} = program->{}[{}];", node.text, op.kind == OpKind::GetProgramId ? "id" : "count",
                   op.integer("axis"));
    } else if (const auto* number = op.find<Number>("value")) {
        node.text = literal(type, number->bits);
    } else if (const auto* dense = op.find<Dense>("value")) {
        std::vector<std::string> values;
        std::ranges::transform(dense->bits, std::back_inserter(values),
                               [&](uint64_t bits) { return literal(type, bits); });
        node.kind = values.size() == 1 ? Kind::Uniform : Kind::Array;
        node.text = values.size() == 1 ? values[0] : code_.table(stored_type(type), join(values));
    } else if (op.kind == OpKind::Constant) {
        module_.refuse(op, "running a constant of this kind is not implemented");
    }
    define(op.result(), std::move(node));
}

void Emitter::emit_lanewise(const Operation& op) {
    std::vector<Tile> operands;
    std::vector<std::string> texts;
    texts.reserve(op.operands.size());
    for (const Value* operand : op.operands) {
        texts.push_back(operands.emplace_back(tile(operand))->text);
    }
    const std::optional<std::string> expression = lane_expression(op, texts);
    if (!expression) {
        const auto* symbol = op.find<std::string>("symbol");
        module_.refuse(
            op, fmt::format("running {}{} is not implemented", op.name(), symbol != nullptr ? " of " + *symbol : ""));
    }
    const Type& type = op.result()->type;
    if (std::ranges::all_of(operands, [](const Tile& operand) { return operand->kind == Kind::Uniform; })) {
        const std::string variable = code_.variable(stored_type(type));
        code_.line("{} = {};", variable, *expression);
        define(op.result(), {Kind::Uniform, type, variable});
    } else if (const auto routine = vector_routine(op)) {
        emit_routine(op, *routine);
    } else {
        define(op.result(),
               {.kind = Kind::Lanewise, .type = type, .operands = operands, .op = &op, .is_heavy = is_costly(op)});
    }
}

void Emitter::emit_routine(const Operation& op, UnaryOpType routine) {
    const Type f32 = Type::floating(FloatFormat::F32);
    const std::string array = consume(op.operands[0], op, f32);
    code_.line("tw_triton_maths({}, {}, {});", static_cast<int>(routine), array, op.result()->type.size());
    define_from(op, array, f32);
}

void Emitter::define(const Value* value, TileNode node) {
    const Probes* probes = options_.probes;
    if (probes != nullptr && probes->sampled.contains(value->definer) && value->type.is_tensor()) {
        // Its lanes are each computed once, so it costs its depth.
        for (const Tile& operand : node.operands) {
            node.cost = std::max(node.cost, operand->cost + 1);
        }
        const Tile formula = std::make_shared<const TileNode>(std::move(node));
        tiles_[value] = formula->cost > kLargestFormula ? copy_of(formula, value) : formula;
        return;
    }
    Tile made = make_tile(std::move(node));
    const Uses uses = uses_[value];
    const bool is_used_again = uses.count > 1 || (uses.count == 1 && (uses.last->parent != block_of(value) ||
                                                                      uses.last->kind == OpKind::Broadcast ||
                                                                      uses.last->kind == OpKind::Call));
    const bool is_stored = made->kind == Kind::Array || (made->kind == Kind::Uniform && !value->type.is_tensor());
    if (!is_stored && (!options_.fast_path || !value->type.is_tensor() || made->cost > kLargestFormula ||
                       (made->is_heavy && is_used_again && !is_quick(*made)))) {
        if (probes != nullptr && options_.fast_path && probes->marking.contains(value->definer) &&
            !is_same_in_every_lane(made)) {
            unless_unmarked([&] { return made = copy_of(made, value); });
        } else {
            made = copy_of(made, value);
        }
    }
    tiles_[value] = std::move(made);
}

Tile Emitter::new_storage(const Type& type, const Value* owner) {
    if (!type.is_tensor()) {
        return make_tile({Kind::Uniform, type, code_.variable(stored_type(type))});
    }
    return make_tile({.kind = Kind::Array,
                      .type = type,
                      .text = code_.array(stored_type(type), type.size() * bytes_of(type)),
                      .owner = owner});
}

std::string Emitter::place_in(const Tile& storage, const Position& position) {
    return storage->kind == Kind::Array ? fmt::format("{}[{}]", storage->text, offset_of(position)) : storage->text;
}

void Emitter::fill(const Tile& storage, LaneMaker make, std::string_view hint) {
    const uint32_t bits = bits_in(storage->type.size());
    const uint32_t along = row_bits(storage->type) < kLeastRowBits ? bits : row_bits(storage->type);
    const auto own = code_.step();
    const auto rows = code_.loop(bits - along, "TW_ROLLED");
    const auto row = code_.loop(along, hint);
    const Position position = row.lane() + rows.lane();
    Lanes lanes(code_);
    code_.line("{} = {};", place_in(storage, position), make(lanes, position));
}

Tile Emitter::copy_of(const Tile& source, const Value* owner) {
    Tile storage = new_storage(source->type, owner);
    fill(storage, [&](Lanes& lanes, const Position& position) { return lanes(source, position); });
    return storage;
}

Tile Emitter::stored_as(const Tile& source, const Type& element) {
    if (source->type.element() == element) {
        return stored(source);
    }
    Tile storage = new_storage(source->type.with_element(element));
    fill(storage, [&](Lanes& lanes, const Position& position) {
        const std::string lane = lanes(source, position);
        return narrowed(element, is_float(source->type) ? widened(source->type, lane) : as_signed(source->type, lane));
    });
    return storage;
}

bool Emitter::is_spent(const Value* value, const Operation& user) const {
    const bool ends_region = user.kind == OpKind::Yield || user.kind == OpKind::Condition;
    return options_.fast_path && tile(value)->owner == value && block_of(value) == user.parent &&
           (ends_region || uses_.at(value).count == 1);
}

std::string Emitter::consume(const Value* value, const Operation& user, const Type& element) {
    if (value->type.element() != element) {
        return stored_as(tile(value), element)->text;
    }
    return (is_spent(value, user) ? tile(value) : copy_of(tile(value)))->text;
}

void Emitter::define_from(const Operation& op, const std::string& array, const Type& element) {
    const Type& type = op.result()->type;
    TileNode result = *stored_as(make_tile({Kind::Array, type.with_element(element), array}), type.element());
    result.owner = op.result();
    define(op.result(), std::move(result));
}

}  // namespace tilework::triton
