#include "tilework/triton/emit/emitter.hpp"
#include "tilework/triton/emit/row_analysis.hpp"
#include "tilework/triton/emit/turning.hpp"

namespace tilework::triton {
namespace {

// Smaller tiles are not worth prefetching, and larger ones would push out what is in use.
constexpr int64_t kLeastPrefetch = 1 << 10;
constexpr int64_t kLargestPrefetch = 1 << 17;

std::string updated_value(const Operation& op, const std::string& operand) {
    const Type& type = op.result()->type;
    const auto with_sign = [&](std::string_view name) {
        return fmt::format("{}({}, {})", name, as_signed(type, "old"), as_signed(type, operand));
    };
    switch (static_cast<AtomicOp>(op.integer("atomic_rmw_op"))) {
        using enum AtomicOp;
        case And: return "old & " + operand;
        case Or: return "old | " + operand;
        case Xor: return "old ^ " + operand;
        case Add:
        case Fadd: return narrowed(type, fmt::format("{} + {}", widened(type, "old"), widened(type, operand)));
        case Max:
            return is_float(type)
                       ? narrowed(type, fmt::format("larger({}, {})", widened(type, "old"), widened(type, operand)))
                       : with_sign("larger");
        case Min:
            return is_float(type)
                       ? narrowed(type, fmt::format("smaller({}, {})", widened(type, "old"), widened(type, operand)))
                       : with_sign("smaller");
        case Umax: return fmt::format("larger(old, {})", operand);
        case Umin: return fmt::format("smaller(old, {})", operand);
        default: return operand;
    }
}

}  // namespace

struct Emitter::Access {
    std::vector<Tile> operands;
    Tile mask;  // or null
    bool is_plain;
    bool is_turned;
    std::string forecast{};  // or empty
    bool product_prefetches = false;

    std::string is_on(Lanes& lanes, const Position& position) const { return mask ? lanes(mask, position) : "true"; }
};

struct Emitter::Row {
    Position counter;
    Position position;
    std::string first;
    std::string step;
    std::optional<std::string> span;  // empty if the mask must be asked lane by lane
    std::string begin = "0";          // only such a row may be a piece
    std::string end = std::to_string(count());

    int64_t count() const { return int64_t{1} << counter.size(); }
    std::string is_whole() const { return fmt::format("{0}.end - {0}.begin == {1}", span.value_or(""), count()); }
    Position start() const {
        return Position(counter.size()) + Position(position.begin() + std::ssize(counter), position.end());
    }
};

std::string Emitter::is_on(const Operation& op, size_t mask, Lanes& lanes, const Position& position) const {
    return mask < op.operands.size() ? lanes(tile(op.operands[mask]), position) : "true";
}

Emitter::Access Emitter::access_of(const Operation& op, size_t mask) {
    const Tile& pointers = tile(op.operands[0]);
    const bool is_plain = options_.fast_path && pointers->type.size() > 1 &&
                          pointers->type.element().pointee().bits() != 1 && op.integer("isVolatile") == 0;
    Access access{{}, nullptr, is_plain, is_plain && addresses_run_down(pointers)};
    for (const Value* operand : op.operands) {
        access.operands.push_back(access.is_turned ? turned(tile(operand)) : tile(operand));
    }
    access.mask = mask < op.operands.size() ? access.operands[mask] : nullptr;
    access.forecast = is_plain ? new_forecast(pointers->type) : "";
    return access;
}

std::string Emitter::new_forecast(const Type& pointers) {
    const int64_t bytes = pointers.size() * bytes_of(pointers.element().pointee());
    return bytes >= kLeastPrefetch && bytes <= kLargestPrefetch ? code_.array("Forecast", 3 * sizeof(uint64_t)) : "";
}

void Emitter::walk_rows(const Access& access, bool needs_no_gaps, FunctionRef<void(const Row&)> by_rows,
                        FunctionRef<void(Lanes&, const Position&)> by_lanes) {
    const Tile& pointers = access.operands[0];
    const Type& element = pointers->type.element().pointee();
    const uint32_t along = row_bits(pointers->type);
    const auto own = code_.step();
    const auto rows = code_.loop(bits_in(pointers->type.size()) - along, "TW_ROLLED");
    Row row{code_.new_counter(along), {}, "", "", std::nullopt};
    row.position = row.counter + rows.lane();

    RowAnalysis analysis(code_, row.counter);
    const auto step = access.is_plain ? analysis.step(pointers, row.position) : std::nullopt;
    if (step) {
        row.first = analysis.first(pointers, row.position);
        row.step = *step;
        std::string condition = analysis.condition();
        const auto span =
            access.mask ? analysis.span(access.mask, row.position) : fmt::format("Span{{0, {}}}", row.count());
        if (span) {
            row.span = code_.constant("Span", *span);
            condition = analysis.condition();
        }
        if (needs_no_gaps || !span) {
            condition += fmt::format(" && {} == {}", row.step, bytes_of(element));
        }
        if (!access.forecast.empty()) {
            code_.line("if ({} == 0) {}->note({});", offset_of(rows.lane()), access.forecast, row.first);
        }
        if (!access.forecast.empty() && !access.product_prefetches) {
            code_.line("if ({} == {}) {}->prefetch<{}>({});", row.step, bytes_of(element), access.forecast,
                       row.count() * bytes_of(element), row.first);
        }
        const auto then = code_.scope(fmt::format("if ({})", condition));
        by_rows(row);
    }
    const auto otherwise = code_.scope(step ? "else" : "");
    const std::string done = code_.name('n');
    code_.line("s64 {} = 0;", done);
    if (step && analysis.divides()) {
        walk_pieces(access, row, done, by_rows);
    }
    const auto each = code_.loop(row.counter, step ? "TW_SELDOM" : "TW_ROLLED", done, row.end);
    Lanes lanes(code_);
    by_lanes(lanes, row.position);
}

void Emitter::walk_pieces(const Access& access, Row row, const std::string& done,
                          FunctionRef<void(const Row&)> by_rows) {
    const Tile& pointers = access.operands[0];
    const uint32_t bytes = bytes_of(pointers->type.element().pointee());
    const auto pieces = code_.scope(fmt::format("TW_ROLLED while ({} < {})", done, row.count()));
    code_.line("const s64 {} = {};", offset_of(row.counter), done);
    RowAnalysis analysis(code_, row.counter, true);
    row.step = analysis.step(pointers, row.position).value_or("0");
    row.first = code_.constant("u64", fmt::format("{} - {} * {}", analysis.first(pointers, row.position), done, bytes));
    row.span.reset();
    row.begin = done;
    row.end =
        code_.constant("s64", fmt::format("smaller<s64>({} + {}, {})", done, analysis.piece_length(), row.count()));
    code_.line("if (!({} && {} == {} && {} > {})) break;", analysis.condition(), row.step, bytes, row.end, done);
    by_rows(row);
    code_.line("{} = {};", done, row.end);
}

void Emitter::emit_load(const Operation& op) {
    Access access = access_of(op, 1);
    const Type type = access.operands[0]->type.with_element(op.result()->type.element());
    const std::string lane_type = stored_type(type);
    const Tile result = new_storage(type, op.result());
    const auto other = [&](Lanes& lanes, const Position& position) {
        return op.operands.size() > 2 ? lanes(access.operands[2], position) : literal(type, 0);
    };
    const auto load_lane = [&](Lanes& lanes, const Position& position, const std::string& memory) {
        code_.line("{} = {} ? {} : {};", place_in(result, position), access.is_on(lanes, position), memory,
                   other(lanes, position));
    };

    // A whole row of memory that nothing writes is used where it lies. A matrix's rows are if only a product reads
    // them, since it copies them anyway.
    const std::optional<size_t> argument = origins_.argument_of(op.operands[0]);
    const uint32_t along = row_bits(type);
    const int64_t rows = type.size() >> along;
    const bool may_borrow = access.is_plain && argument && (rows == 1 || is_only_multiplied(op.result()));
    const std::string borrowed = !may_borrow ? ""
                                 : rows == 1 ? code_.variable(lane_type + "*")
                                             : code_.array(lane_type + "*", rows * sizeof(void*));
    const auto place_of_row = [&](const Position& row) {
        return rows == 1 ? borrowed : fmt::format("{}[{}]", borrowed, offset_of(row));
    };
    if (may_borrow) {
        const auto each = code_.loop(bits_in(rows), "");
        code_.line("{} = &{};", place_of_row(each.lane()), place_in(result, Position(along) + each.lane()));
    }
    access.product_prefetches = may_borrow && rows > 1 && !access.forecast.empty();
    if (access.product_prefetches) {
        upcoming_.push_back(fmt::format("{{(const void**){}, {}, {}, {}->stride}}", borrowed, rows,
                                        bytes_of(type) << along, access.forecast));
    }
    const auto by_rows = [&](const Row& row) {
        const std::string count = std::to_string(row.count());
        if (!row.span) {
            const auto each = code_.loop(row.counter, "", row.begin, row.end);
            Lanes lanes(code_);
            load_lane(lanes, row.position, fmt::format("at<{}>({})[{}]", lane_type, row.first, offset_of(row.counter)));
            return;
        }
        if (may_borrow) {
            code_.line("if (program->is_steady[{}] && {} == {} && {}) {} = at<{}>({});", *argument, row.step,
                       bytes_of(type), row.is_whole(), place_of_row({row.position.begin() + along, row.position.end()}),
                       lane_type, row.first);
        }
        const auto copy = code_.scope(may_borrow ? "else" : "");
        if (op.operands.size() > 1) {
            // The lanes that are off are mostly the last ones. Whole vectors of them are filled before the rest is
            // read.
            const auto partly = code_.scope(fmt::format("if (!({}))", row.is_whole()));
            const auto each = code_.loop(row.counter, "TW_VECTORS",
                                         fmt::format("{0}.begin == 0 ? {0}.end & -64 : 0", *row.span), count);
            Lanes lanes(code_);
            code_.line("{} = {};", place_in(result, row.position), other(lanes, row.position));
        }
        code_.line("load_span<{}>(&{}, {}, {}, {});", count, place_in(result, row.start()), row.first, row.step,
                   *row.span);
    };
    walk_rows(access, false, by_rows, [&](Lanes& lanes, const Position& position) {
        load_lane(lanes, position,
                  fmt::format("({0})(*at<{1}{0}>({2}){3})", lane_type, op.integer("isVolatile") != 0 ? "volatile " : "",
                              lanes(access.operands[0], position), type.element().bits() == 1 ? " != 0" : ""));
    });
    const Tile loaded = may_borrow ? make_tile({rows == 1 ? Kind::Array : Kind::Rows, type, borrowed}) : result;
    tiles_[op.result()] = access.is_turned ? turned(loaded) : loaded;
}

bool Emitter::is_only_multiplied(const Value* value) const {
    const auto found = uses_.find(value);
    if (found == uses_.end() || found->second.count != 1 || found->second.last->parent != value->definer->parent) {
        return false;
    }
    const Operation& user = *found->second.last;
    return user.kind == OpKind::Trans ? is_only_multiplied(user.result()) : user.kind == OpKind::Dot;
}

void Emitter::emit_store(const Operation& op) {
    const Access access = access_of(op, 2);
    const Tile& values = access.operands[1];
    const std::string lane_type = stored_type(values->type);
    const auto by_rows = [&](const Row& row) {
        const auto store_row = [&](std::string_view hint, const std::string& begin, const std::string& end) {
            const auto each = code_.loop(row.counter, hint, begin, end);
            Lanes lanes(code_);
            code_.line("if ({}) at<{}>({})[{}] = {};", row.span ? "true" : access.is_on(lanes, row.position), lane_type,
                       row.first, offset_of(row.counter), lanes(values, row.position));
        };
        if (row.span) {
            store_row("TW_VECTORS", *row.span + ".begin", *row.span + ".end");
        } else {
            store_row("", row.begin, row.end);
        }
    };
    walk_rows(access, true, by_rows, [&](Lanes& lanes, const Position& position) {
        code_.line("if ({}) *at<{}>({}) = {};", access.is_on(lanes, position), lane_type,
                   lanes(access.operands[0], position), lanes(values, position));
    });
}

/// Whatever ordering was asked for, each is sequentially consistent.
void Emitter::emit_atomic(const Operation& op) {
    const Type& type = (op.results.empty() ? op.operands[1] : op.result())->type;
    const std::string lane_type = stored_type(type);
    const Tile result = new_storage(type, op.results.empty() ? nullptr : op.result());
    fill(
        result,
        [&](Lanes& lanes, const Position& position) {
            const auto operand = [&](size_t i) { return lanes(tile(op.operands[i]), position); };
            if (op.kind == OpKind::AtomicCas) {
                return fmt::format("compare_and_swap<{}>({}, {}, {})", lane_type, operand(0), operand(1), operand(2));
            }
            if (op.kind == OpKind::AtomicLoad) {
                return fmt::format("{} ? load_atomically<{}>({}) : 0", is_on(op, 1, lanes, position), lane_type,
                                   operand(0));
            }
            return fmt::format("{1} ? update_atomically<{0}>({2}, [&]({0} old) -> {0} {{ return {3}; }}) : 0",
                               lane_type, is_on(op, 2, lanes, position), operand(0),
                               op.kind == OpKind::AtomicStore ? operand(1) : updated_value(op, operand(1)));
        },
        "TW_SELDOM");
    if (!op.results.empty()) {
        tiles_[op.result()] = result;
    }
}

void Emitter::emit_poll(const Operation& op) {
    may_wait_ = true;
    const std::string deadline = code_.variable("u64");
    if (op.operands.size() > 2) {
        code_.line("{} = tw_triton_nanoseconds() + smaller<u64>({}, ~u64{{0}} / 2);", deadline,
                   tile(op.operands[2])->text);
    } else {
        code_.line("{} = ~u64{{0}};", deadline);
    }
    fill(
        define_storage(op.results).front(),
        [&](Lanes& lanes, const Position& position) {
            const std::string address = lanes(tile(op.operands[0]), position);
            return fmt::format("poll<{}>(program, {}, {}, {})", stored_type(op.operands[1]->type), address,
                               lanes(tile(op.operands[1]), position), deadline);
        },
        "TW_SELDOM");
    code_.line(kStopIfAsked);
}

}  // namespace tilework::triton
