// The code by which a checked kernel shows the host what it does.

#include <algorithm>

#include "tilework/base/text.hpp"
#include "tilework/triton/abi.h"
#include "tilework/triton/emit/emitter.hpp"
#include "tilework/triton/emit/row_analysis.hpp"
#include "tilework/triton/emit/turning.hpp"
#include "tilework/triton/passes/waits.hpp"

namespace tilework::triton {
namespace {

constexpr const char* kNothing = "nullptr";

Position corner_of(const Tile& tile) { return Position(bits_in(tile->type.size())); }

/// As a literal, so that steps which differ only in it are still alike.
std::string site_literal(uint32_t site) { return literal(Type(), site); }

std::string bytes_at(const Tile& storage) {
    return storage ? (storage->kind == TileNode::Kind::Array ? "(u8*)" : "(u8*)&") + storage->text : kNothing;
}

}  // namespace

/// Its tiles are turned if that makes the addresses run along the rows. Those that it lacks are null.
struct Emitter::CheckedAccess {
    Tile pointers;
    Tile mask;
    Tile origin;
    Tile exact;
    Tile overflow;
    /// The `TwAccess`.
    std::string record;

    std::string is_on(Lanes& lanes, const Position& position) const { return mask ? lanes(mask, position) : "true"; }
};

void Emitter::emit_checked(const Operation& op, const Probes::Access& probe) {
    const bool is_load = op.kind == OpKind::Load;
    const bool is_atomic = !is_load && op.kind != OpKind::Store;
    const Tile pointers = tile(op.operands[0]);
    const bool is_turned = options_.fast_path && !is_atomic && addresses_run_down(pointers);
    const auto laid = [&](const Value* value) {
        return value == nullptr ? nullptr : is_turned ? turned(tile(value)) : tile(value);
    };
    const CheckedAccess access{laid(op.operands[0]), laid(mask_of(op)),    laid(probe.origin),
                               laid(probe.exact),    laid(probe.overflow), code_.array("TwAccess", sizeof(TwAccess))};
    const Type& shape = access.pointers->type;

    Tile values;
    if (is_load) {
        const Type type = shape.with_element(op.result()->type.element());
        values = op.operands.size() > 2 ? copy_of(laid(op.operands[2]))
                 : access.mask          ? copy_of(make_tile({Kind::Uniform, type, literal(type, 0)}))
                                        : new_storage(type);
    } else if (!is_atomic) {
        values = stored(laid(op.operands[1]));
    }
    const Tile unwritten = probe.unwritten != nullptr ? new_storage(shape.with_element(Type::integer(1))) : nullptr;
    {
        std::optional<Code::Scope> otherwise;
        if (is_load && !shape.is_tensor() && op.integer("isVolatile") == 0 && !may_wait(op) && !unwritten &&
            op.result()->type.bits() > 1) {
            const std::string& address = pointers->text;
            code_.line("if ({} && {} == {} && is_plain(program, {}, {}, {})) {} = *at<{}>({});",
                       access.mask ? access.mask->text : "true", address, access.exact ? access.exact->text : address,
                       access.origin->text, address, bytes_of(values->type), values->text, stored_type(values->type),
                       address);
            otherwise.emplace(code_, "else");
        }
        code_.line("*{} = {{{}, {}, {}, {}, {}, {}, {}}};", access.record, site_literal(probe.site), shape.size(),
                   uint64_t{1} << row_bits(shape), is_turned, phase_, bytes_at(values), bytes_at(unwritten));
        const Tile addresses = describe(access, !is_atomic);
        const std::string call = fmt::format("tw_triton_access(program, {})", access.record);
        code_.line("{}{};", probe.begins_marks ? has_marks_ + " |= " : "", call);
        if (is_atomic) {
            // The host has moved the lanes that stray.
            tiles_[op.operands[0]] = addresses;
            op.kind == OpKind::AtomicPoll ? emit_poll(op) : emit_atomic(op);
            tiles_[op.operands[0]] = pointers;
        }
        if (op.kind == OpKind::AtomicPoll) {
            code_.line("{};", call);  // what it acquires may be released while it waits
        }
    }
    if (is_load) {
        TileNode loaded = *values;
        loaded.owner = loaded.kind == Kind::Array && !is_turned ? op.result() : nullptr;
        tiles_[op.result()] = is_turned ? turned(values) : std::make_shared<const TileNode>(std::move(loaded));
    }
    if (unwritten) {
        tiles_[probe.unwritten] = is_turned ? turned(unwritten) : unwritten;
    }
}

/// Fills in where the lanes are: by rows if it may and all are evenly spaced, and else in the array that it gives.
Tile Emitter::describe(const CheckedAccess& access, bool may_be_rows) {
    const Type& shape = access.pointers->type;
    const auto array_of = [&](const Type& element) {
        return make_tile({Kind::Array, shape.with_element(element),
                          code_.array(stored_type(element), shape.size() * bytes_of(element))});
    };
    const auto give = [&](std::string_view field, const Tile& source) {
        Tile array = array_of(source->type.element());
        fill(array, [&](Lanes& lanes, const Position& position) { return lanes(source, position); }, "TW_SELDOM");
        code_.line("{}->{} = {};", access.record, field, array->text);
        return array;
    };
    const bool has_one_origin = is_same_in_every_lane(access.origin);
    if (has_one_origin) {
        const auto own = code_.scope();
        code_.line("{}->origin = {};", access.record, Lanes(code_)(access.origin, corner_of(access.origin)));
    }
    const bool tries_rows = may_be_rows && has_one_origin && options_.fast_path && shape.size() > 1;
    const std::optional<bool> has_spans = tries_rows ? describe_rows(access) : std::nullopt;
    if (access.mask && has_spans == false) {
        code_.line("{}->is_on = {};", access.record, stored(access.mask)->text);
    }

    const auto by_lanes = code_.scope(has_spans ? fmt::format("if ({}->rows == nullptr)", access.record) : "");
    const Tile addresses = array_of(shape.element());
    const Tile is_on = access.mask ? array_of(Type::integer(1)) : nullptr;
    const std::string wraps = code_.variable("u8");
    code_.line("{} = 0;", wraps);
    fill(
        addresses,
        [&](Lanes& lanes, const Position& position) {
            std::string address = lanes(access.pointers, position);
            if (is_on) {
                code_.line("{} = {};", place_in(is_on, position), lanes(access.mask, position));
            }
            if (access.exact) {
                code_.line("{} |= {} & ({} != {});", wraps, access.is_on(lanes, position), address,
                           lanes(access.exact, position));
            }
            return address;
        },
        has_spans ? "TW_SELDOM" : "TW_VECTORS");
    code_.line("{0}->addresses = {1}, {0}->is_on = {2};", access.record, addresses->text,
               is_on ? is_on->text : kNothing);
    if (!has_one_origin) {
        give("origins", access.origin);
    }
    if (access.exact) {
        const auto wrapped = code_.scope(fmt::format("if ({})", wraps));
        const auto seldom = code_.step(true);
        give("exact", access.exact);
        if (access.overflow) {
            give("overflows", access.overflow);
        }
    }
    return addresses;
}

/// Gives nothing if rows are not known to be evenly spaced, and else whether their spans tell all of the mask.
std::optional<bool> Emitter::describe_rows(const CheckedAccess& access) {
    const Type& shape = access.pointers->type;
    const uint32_t along = row_bits(shape);
    const int64_t count = int64_t{1} << along;
    const std::string array = code_.array("TwRow", (shape.size() >> along) * sizeof(TwRow));
    const std::string are_even = code_.variable("u8");
    std::optional<bool> has_spans;
    code_.line("{} = 1;", are_even);
    {
        const auto own = code_.step();
        const auto rows = code_.loop(bits_in(shape.size()) - along, "TW_ROLLED");
        const Position counter = code_.new_counter(along);
        const Position position = counter + rows.lane();
        RowAnalysis analysis(code_, counter);
        if (const auto step = analysis.step(access.pointers, position)) {
            const std::string first = analysis.first(access.pointers, position);
            std::string condition = analysis.condition();
            const auto span = access.mask ? analysis.span(access.mask, position) : std::nullopt;
            condition = span ? analysis.condition() : condition;
            if (access.exact) {
                // Both are straight lines, so they are one if their ends are.
                condition += fmt::format(
                    " && {} == {} && {} == {} + {} * {}", analysis.first(access.exact, position), first,
                    analysis.first(access.exact, position_at(count - 1, along) + rows.lane()), first, *step, count - 1);
            }
            const std::string lanes = code_.constant("Span", span.value_or(fmt::format("Span{{0, {}}}", count)));
            code_.line("{0}[{1}] = {{{2}, {3}, (u32){4}.begin, (u32){4}.end}};", array, offset_of(rows.lane()), first,
                       *step, lanes);
            if (const std::string forecast = rows.lane().empty() ? new_forecast(shape) : ""; !forecast.empty()) {
                code_.line("{0}->note({1}), {0}->prefetch<{2}>({1});", forecast, first,
                           count * bytes_of(shape.element().pointee()));
            }
            code_.line("{} &= {};", are_even, condition);
            has_spans = span || !access.mask;
        }
    }
    if (has_spans) {
        code_.line("if ({}) {}->rows = {};", are_even, access.record, array);
    }
    return has_spans;
}

void Emitter::emit_hook(const Operation& op, const Probes::Hook& hook) {
    const Tile& values = tile(op.operands[0]);
    const bool is_masked = op.operands.size() > 1;
    const bool has_one_value = hook.is_for_one_lane || is_same_in_every_lane(values);
    const auto own = code_.scope();
    const std::string first = has_one_value ? Lanes(code_)(values, corner_of(values)) : "";
    const auto wanted = code_.scope(has_one_value                            ? fmt::format("if ({} != 0)", first)
                                    : options_.probes->marking.contains(&op) ? fmt::format("if ({})", has_marks_)
                                                                             : "");
    if (has_one_value && !is_masked) {
        code_.line("tw_triton_hook(program, {}, &{}, 1);", hook.site, code_.constant(stored_type(values->type), first));
        return;
    }
    const Type& type = values->type;
    const Tile shown = make_tile({Kind::Array, type, code_.array(stored_type(type), type.size() * bytes_of(type))});
    const auto seldom = code_.step(has_one_value);
    fill(shown, [&](Lanes& lanes, const Position& position) {
        const std::string value = lanes(values, position);
        return is_masked ? fmt::format("{} ? {} : 0", lanes(tile(op.operands[1]), position), value) : value;
    });
    code_.line("tw_triton_hook(program, {}, {}, {});", site_literal(hook.site), shown->text, type.size());
}

void Emitter::unless_unmarked(FunctionRef<Tile()> compute) {
    Tile result;
    {
        const auto marked = code_.scope(fmt::format("if ({})", has_marks_));
        result = compute();
    }
    if (result->kind == Kind::Array) {
        code_.line("else __builtin_memset({}, 0, {});", result->text, result->type.size() * bytes_of(result->type));
    } else {
        code_.line("else {} = 0;", result->text);
    }
}

void Emitter::emit_probed(const Operation& op) {
    const Probes& probes = *options_.probes;
    if (const auto access = probes.accesses.find(&op); access != probes.accesses.end()) {
        emit_checked(op, access->second);
    } else if (const auto hook = probes.hooks.find(&op); hook != probes.hooks.end()) {
        emit_hook(op, hook->second);
    } else if (probes.marking.contains(&op) && (!op.regions.empty() || op.kind == OpKind::Dot)) {
        unless_unmarked([&] {
            emit_plainly(op);
            return tile(op.result());
        });
    } else if (op.kind != OpKind::Poison || !probes.marking.contains(&op)) {
        emit_plainly(op);
    }
    if (probes.barriers.contains(&op)) {
        code_.line("{0} = {0} + 1;", phase_);
    }
    if (!op.results.empty() && probes.sources.contains(op.result())) {
        const Tile& marks = tile(op.result());
        const auto own = code_.scope();
        code_.line("{} |= {} != 0;", has_marks_,
                   is_same_in_every_lane(marks) ? Lanes(code_)(marks, corner_of(marks)) : "1");
    }
}

}  // namespace tilework::triton
