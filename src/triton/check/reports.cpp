#include "tilework/triton/check/reports.hpp"

#include <algorithm>

#include "tilework/base/text.hpp"
#include "tilework/observe/check/session.hpp"
#include "tilework/triton/run/printing.hpp"

namespace tilework::triton::checks {
namespace {

using check::Finding;
using check::Kind;

constexpr const char* kWriteItFirst =
    "make it with torch.zeros, write all of it first, or mask the lanes that were not written";

std::string_view noun_for(const Operation& op) {
    return op.kind == OpKind::Load ? "load" : op.kind == OpKind::Store ? "store" : "atomic";
}

std::string_view verb_for(const Site& site) { return !site.writes ? "reads" : site.is_atomic ? "updates" : "writes"; }

/// `lane [3, 12] of the load`.
std::string lane_of(const Operation& op, uint64_t lane) {
    const std::vector<uint64_t> indices = indices_of_lane(op.operands[0]->type, lane);
    return fmt::format("{}the {}", indices.empty() ? "" : fmt::format("lane [{}] of ", join(indices)), noun_for(op));
}

std::string element_of(const Touch& touch) { return touch.memory->element_at(touch.address, touch.site->bytes); }

/// `lane [3] of the load reads x[40]`.
std::string sentence_for(const Touch& touch) {
    return fmt::format("{} {} {}", lane_of(*touch.site->op, touch.lane), verb_for(*touch.site), element_of(touch));
}

std::string use_of(const Site& use, uint64_t lane) {
    using enum Site::Role;
    if (use.role == Decision) {
        return use.op->kind == OpKind::Assert ? "this assertion" : "this branch or loop";
    }
    return fmt::format("the {} in {}",
                       use.role == Address ? "address"
                       : use.role == Mask  ? "mask"
                                           : "value",
                       lane_of(*use.op, lane));
}

struct Cause {
    Kind kind;
    const char* message;
    const char* fix;
};

Cause cause_of(const Operation& source, bool is_unwritten, bool is_surely_wrong) {
    switch (source.kind) {
        using enum OpKind;
        case Load:
            if (is_unwritten) {
                return {
                    Kind::UninitializedRead,
                    "this load reads memory from torch.empty that nothing has written, and the value reaches a result",
                    kWriteItFirst};
            }
            return {Kind::MaskedLane,
                    is_surely_wrong
                        ? "this load has no `other`, and the zeros that a GPU gives its masked lanes change a reduction"
                        : "this load has no `other`, so its masked lanes are undefined, and one reaches a result. "
                          "NVIDIA's code makes them zero",
                    "give the load `other=` (a block pointer's, `padding_option=`), or drop those lanes with tl.where"};
        case Gather:
            return {Kind::OutOfBounds,
                    "an index of this tl.gather is outside its source, and the lane reaches a result",
                    "clamp the indices, or drop those lanes with tl.where"};
        case FPToSI:
        case FPToUI:
            return {
                Kind::UndefinedValue,
                "a float is NaN or outside the range of the integer that it is cast to, and the lane reaches a result",
                "clamp it before the cast, with tl.clamp"};
        default:
            return {Kind::UndefinedValue, "an integer is divided by zero, and the lane reaches a result",
                    "keep the divisor from zero, with tl.maximum or tl.where"};
    }
}

}  // namespace

void Reports::stray(const Touch& touch, std::span<const Memory> memories) {
    report(Kind::OutOfBounds, *touch.site->op, nullptr, 0, [&](Finding& finding) {
        const Memory& memory = *touch.memory;
        const uint32_t bytes = touch.site->bytes;
        const auto [begin, end] = memory.extent;
        finding.message = sentence_for(touch);
        finding.fix = "mask the lanes that lie outside, or correct the offsets or the grid";
        if (memory.spans(touch.address, bytes)) {
            finding.message += ", which is in a gap between the elements of that strided view";
            finding.fix = "pass the tensor's strides and use them, or call .contiguous() on it";
        } else if (begin == end) {
            finding.message += ", which is empty";
        } else if (end != UINTPTR_MAX) {
            finding.message += fmt::format(", whose elements are {} to {}", memory.index_of(begin, bytes),
                                           memory.index_of(end, bytes) - 1);
        }
        const auto neighbour = std::ranges::find_if(memories, [&](const Memory& other) {
            return &other != &memory && other.extent.begin != 0 && other.holds(touch.address, 1);
        });
        if (neighbour != memories.end()) {
            finding.message += fmt::format("; the address is in {}", neighbour->name);
        }
    });
}

void Reports::overflow(const Touch& touch, uint64_t exact, uint32_t mark) {
    const Operation& op = *touch.site->op;
    report(Kind::OffsetOverflow, mark != 0 ? flow_.marked(mark) : op, &op, 0, [&](Finding& finding) {
        finding.message = fmt::format("an offset overflows 32 bits, and leads to {} instead of {}", element_of(touch),
                                      touch.memory->element_at(exact, touch.site->bytes));
        finding.related = {{fmt::format("{} uses it", lane_of(op, touch.lane)), place_of(op)}};
        finding.fix = "widen an operand first, with .to(tl.int64)";
    });
}

void Reports::race(const Touch& touch, const Site& other, const ProgramId& its_program) {
    report(Kind::Race, *touch.site->op, other.op, 0, [&](Finding& finding) {
        const std::string program = join(its_program);
        finding.message = fmt::format("{}, which program ({}) {}, and nothing orders the two", sentence_for(touch),
                                      program, verb_for(other));
        finding.related = {{fmt::format("the {} of program ({})", noun_for(*other.op), program), place_of(*other.op)}};
        finding.fix = "give each program elements of its own, use atomics on both sides, or hold a lock";
    });
}

void Reports::missing_barrier(const Touch& touch, const Site& other) {
    report(Kind::MissingBarrier, *touch.site->op, other.op, 0, [&](Finding& finding) {
        finding.message = fmt::format(
            "{}, which another lane of this program {} before. On a GPU they may be in different warps, and no barrier "
            "orders the two",
            sentence_for(touch), other.writes ? "wrote" : "read");
        finding.related = {{fmt::format("the earlier {}", noun_for(*other.op)), place_of(*other.op)}};
        finding.fix = "call tl.debug_barrier() between them";
    });
}

void Reports::stored_twice(const Touch& touch, uint64_t other_lane) {
    report(Kind::Race, *touch.site->op, nullptr, 0, [&](Finding& finding) {
        finding.message = fmt::format("{}, and {} writes another value there. A GPU keeps either", sentence_for(touch),
                                      lane_of(*touch.site->op, other_lane));
        finding.fix = "give each lane an address of its own, mask the repeats, or use an atomic";
    });
}

void Reports::unwritten_update(const Touch& touch) {
    report(Kind::UninitializedRead, *touch.site->op, nullptr, 0, [&](Finding& finding) {
        finding.message = sentence_for(touch) + ", which is from torch.empty and has not been written";
        finding.fix = kWriteItFirst;
    });
}

void Reports::undefined(const Site& use, uint64_t lane, uint32_t mark) {
    const Operation& source = flow_.marked(mark & ~(kSurelyWrong | kUnreduced));
    const bool is_error = use.is_of_unwritten || (mark & kSurelyWrong) != 0;
    const Cause cause = cause_of(source, use.is_of_unwritten, is_error);
    report(cause.kind, source, use.op, is_error ? 1 : 0, [&](Finding& finding) {
        finding.message = cause.message;
        finding.related = {{use_of(use, lane) + " depends on it", place_of(*use.op)}};
        finding.fix = cause.fix;
        finding.is_warning = !is_error;
    });
}

void Reports::false_hint(const Site& site, int64_t value) {
    report(Kind::FalseHint, *site.op, nullptr, 0, [&](Finding& finding) {
        const bool is_address =
            site.role == Site::Role::Hint && site.op->result()->type.element().is(Type::Kind::Pointer);
        finding.message =
            site.role == Site::Role::Assumption ? "what tl.assume is told here is false"
            : is_address
                ? fmt::format(
                      "tl.multiple_of says that this address is a multiple of at least {} bytes, but it is {} past one",
                      site.divisor, value % site.divisor)
                : fmt::format("tl.multiple_of says that this is a multiple of {}, but it is {}", site.divisor, value);
        finding.fix = "remove the hint, or give it only where it holds: a GPU's compiler relies on it";
    });
}

void Reports::deadlock(const Touch& poll, uint64_t waiting, uint64_t unstarted) {
    const Operation& op = *poll.site->op;
    const std::string message =
        fmt::format("{} waits for {} to change, and {}", lane_of(op, poll.lane), element_of(poll),
                    unstarted != 0 ? fmt::format("{} programs cannot begin while these {} wait", unstarted, waiting)
                    : waiting == 1 ? "no other program is left to do it"
                                   : fmt::format("all {} programs that are left wait", waiting));
    report(Kind::Deadlock, op, nullptr, 0, [&](Finding& finding) {
        finding.message = message;
        finding.fix = unstarted != 0 ? "release every lock that is taken, and launch no more programs that wait "
                                       "for later ones than a GPU holds at once"
                                     : "release every lock that is taken, and set every flag that is waited for";
    });
    module_.refuse(op, fmt::format("in program ({}) of {}, {}", join(running.id), kernel_, message));
}

void Reports::report(Kind kind, const Operation& op, const Operation* other, int variety,
                     FunctionRef<void(Finding&)> describe) {
    const Finding*& mistake = by_ops_[{kind, &op, other, variety}];
    if (mistake == nullptr) {
        Finding finding{
            .kind = kind, .message = {}, .place = place_of(op), .kernel = std::string(kernel_), .program = running.id};
        describe(finding);
        mistake = &mistakes_.try_emplace(finding.identity(), finding).first->second;
    }
    if (running.mistakes.insert(mistake).second) {
        check::Session::get().report(*mistake);
    }
}

check::Place Reports::place_of(const Operation& op) const {
    if (const auto position = users_position(op.location)) {
        return check::place_in(position->file, position->line);
    }
    if (module_.source == nullptr) {
        return {};
    }
    const auto& [name, text, first_line] = *module_.source;
    const auto breaks = std::ranges::count(std::string_view(text).substr(0, op.source_offset), '\n');
    check::Place place = check::place_in(name, breaks + 1, text);
    place.line += first_line - 1;
    return place;
}

}  // namespace tilework::triton::checks
