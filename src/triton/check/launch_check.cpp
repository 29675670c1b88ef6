#include "tilework/triton/check/launch_check.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "tilework/base/text.hpp"
#include "tilework/observe/check/session.hpp"
#include "tilework/triton/check/races.hpp"
#include "tilework/triton/run/printing.hpp"

namespace tilework::triton::checks {
namespace {

using check::Finding;
using check::Kind;

/// A program that finds the same this often, while no other gets anywhere, is waiting for ever.
constexpr uint64_t kMostIdlePolls = 1 << 22;

uint64_t bits_at(uint64_t address, uint32_t bytes) {
    uint64_t bits = 0;
    std::memcpy(&bits, reinterpret_cast<const void*>(address), bytes);  // NOLINT(performance-no-int-to-ptr)
    return bits;
}

std::string_view noun_for(const Operation& op) {
    return op.kind == OpKind::Load ? "load" : op.kind == OpKind::Store ? "store" : "atomic";
}

std::string_view verb_for(const Site& site) { return !site.writes ? "reads" : site.is_atomic ? "updates" : "writes"; }

/// `lane [3, 12] of the load`.
std::string lane_of(const Operation& op, uint64_t lane) {
    const std::vector<uint64_t> indices = indices_of_lane(op.operands[0]->type, lane);
    return fmt::format("{}the {}", indices.empty() ? "" : fmt::format("lane [{}] of ", join(indices)), noun_for(op));
}

class LaunchCheck : public LaunchListener {
public:
    LaunchCheck(const Module& module, const Flow& flow, std::span<const Site> sites, const Launch& launch)
        : module_(module),
          flow_(flow),
          sites_(sites),
          kernel_(launch.kernel),
          races_(sites),
          unstarted_(uint64_t{launch.grid.x} * launch.grid.y * launch.grid.z) {
        for (size_t i = 0; i < launch.arguments.size(); ++i) {
            Memory& memory = memories_.emplace_back(Memory{launch.parameters[i].name});
            if (const auto* pointer = std::get_if<Pointer>(&launch.arguments[i])) {
                memory.address = reinterpret_cast<uintptr_t>(pointer->address);
                memory.extent = pointer->extent.value_or(memory.extent);
            }
        }
    }

    void program_started(const TwProgram& program) override {
        std::ranges::copy(program.id, program_.begin());
        races_.begin_program(program_);
        own_ = {};
        --unstarted_;
        ++progress_;
    }

    void program_ended() override { ++progress_; }

    bool program_waits(uint32_t idle_turns) override {
        Wait& wait = own_.wait;
        const uint64_t polls = std::exchange(own_.polls, 0);
        progress_ += idle_turns == 0 ? 1 : 0;
        if (wait.progress != progress_) {
            wait = {progress_};
        }
        wait.idle_polls += idle_turns == 0 ? 0 : std::max<uint64_t>(polls, idle_turns);
        if (wait.idle_polls >= kMostIdlePolls && own_.poll.site != nullptr) {
            report_deadlock(own_.poll);
        }
        // Turns grow longer, since each adds to the graph of order. Once all have had enough, one is heard out.
        if (wait.idle_polls < wait.next_turn ||
            (wait.idle_polls * (waiting_.size() + 1) >= kMostIdlePolls && own_.poll.site != nullptr)) {
            return false;
        }
        wait.next_turn = 2 * wait.idle_polls;
        own_.known = races_.known();
        waiting_[program_] = std::exchange(own_, {});
        return true;
    }

    void program_resumed(const TwProgram& program) override {
        std::ranges::copy(program.id, program_.begin());
        own_ = std::move(waiting_.extract(program_).mapped());
        races_.resume_program(program_, own_.known);
    }

    uint64_t hook(const TwProgram& program, const Operation& /*hook*/, uint64_t lane, const TwU64* operands) override {
        const Site& site = sites_[operands[0]];
        if (site.role != Site::Role::Access) {
            if (operands[1] != 0) {
                report_masked_lane(site, lane, operands[1]);
            }
            return 0;
        }
        if (operands[Site::kIsOn] == 0) {
            return 0;
        }
        const uint64_t address = operands[Site::kPointer];
        const uint64_t origin = operands[Site::kOrigin];
        const Extent& extent = memories_[origin].extent;
        const bool is_inside = address >= extent.begin && address < extent.end && extent.end - address >= site.bytes;
        if (site.polls) {
            note_poll({&site, lane, address, origin});
        }
        if (address != operands[Site::kExactPointer]) {
            report_overflow(site, lane, operands);
        } else if (!is_inside) {
            report_stray(site, lane, address, memories_[origin]);
        }
        if (!is_inside) {
            // The lane gets zeros of our own to read or write, so that the run can go on.
            spare_ = {};
            return static_cast<int64_t>(reinterpret_cast<uintptr_t>(&spare_[1]) - address) / int64_t{site.bytes};
        }
        if (origin == 0 || program.is_steady[origin - 1] == 0) {
            check_order(site, lane, operands);
        }
        return 0;
    }

private:
    /// What an argument points to.
    struct Memory {
        std::string_view name{};
        uint64_t address = 0;
        Extent extent{0, UINTPTR_MAX};
    };
    struct Poll {
        const Site* site = nullptr;
        uint64_t lane = 0;
        uint64_t address = 0;
        uint64_t origin = 0;
    };
    /// Since the launch's `progress_` was last seen to change.
    struct Wait {
        uint64_t progress = 0;
        uint64_t idle_polls = 0;
        uint64_t next_turn = 0;  // how many there must be before others run again
    };
    /// One that has begun and not ended.
    struct Program {
        Order::Moment known = 0;
        Poll poll{};         // the latest
        uint64_t polls = 0;  // since it last waited
        Wait wait{};
        std::set<const Finding*> mistakes{};
    };

    void check_order(const Site& site, uint64_t lane, const TwU64* operands) {
        const uint64_t address = operands[Site::kPointer];
        const Races::Access rival = races_.touch(operands[0], address);
        const bool is_store = site.op->kind == OpKind::Store;
        progress_ += is_store ? 1 : 0;
        // Many kernels have several programs store one value, which gives the same in any order.
        if (rival.moment == 0 || (is_store && bits_at(address, site.bytes) == operands[Site::kStoredBits])) {
            return;
        }
        const Site& other = sites_[rival.site];
        report(Kind::Race, *site.op, other.op, [&](Finding& finding) {
            const std::string program = join(races_.program_of(rival));
            finding.message = fmt::format(
                "{} {} {}, which program ({}) {}, and nothing orders the two", lane_of(*site.op, lane), verb_for(site),
                element_of(memories_[operands[Site::kOrigin]], site, address), program, verb_for(other));
            finding.related = {
                {fmt::format("the {} of program ({})", noun_for(*other.op), program), place_of(*other.op)}};
            finding.fix = "give each program elements of its own, use atomics on both sides, or hold a lock";
        });
    }

    /// Follows the first lane that is on.
    void note_poll(const Poll& poll) {
        if (poll.site != own_.poll.site || poll.lane <= own_.poll.lane) {
            own_.poll = poll;
            ++own_.polls;
        }
    }

    [[gnu::cold]] void report_deadlock(const Poll& poll) {
        const Operation& op = *poll.site->op;
        const std::string message = fmt::format(
            "{} waits for {} to change, and {}", lane_of(op, poll.lane),
            element_of(memories_[poll.origin], *poll.site, poll.address),
            unstarted_ != 0
                ? fmt::format("{} programs cannot begin while these {} wait", unstarted_, waiting_.size() + 1)
            : waiting_.empty() ? "no other program is left to do it"
                               : fmt::format("all {} programs that are left wait", waiting_.size() + 1));
        report(Kind::Deadlock, op, nullptr, [&](Finding& finding) {
            finding.message = message;
            finding.fix = unstarted_ != 0 ? "release every lock that is taken, and launch no more programs that wait "
                                            "for later ones than a GPU holds at once"
                                          : "release every lock that is taken, and set every flag that is waited for";
        });
        module_.refuse(op, fmt::format("in program ({}) of {}, {}", join(program_), kernel_, message));
    }

    [[gnu::cold]] void report_stray(const Site& site, uint64_t lane, uint64_t address, const Memory& memory) {
        report(Kind::OutOfBounds, *site.op, nullptr, [&](Finding& finding) {
            const auto [begin, end] = memory.extent;
            finding.message =
                fmt::format("{} {} {}", lane_of(*site.op, lane), verb_for(site), element_of(memory, site, address));
            if (begin == end) {
                finding.message += ", which is empty";
            } else if (end != UINTPTR_MAX) {
                finding.message += fmt::format(", whose elements are {} to {}", index_in(memory, site, begin),
                                               index_in(memory, site, end) - 1);
            }
            const auto neighbour = std::ranges::find_if(memories_, [&](const Memory& other) {
                return &other != &memory && other.extent.begin != 0 && address >= other.extent.begin &&
                       address < other.extent.end;
            });
            if (neighbour != memories_.end()) {
                finding.message += fmt::format("; the address is in {}", neighbour->name);
            }
            finding.fix = "mask the lanes that lie outside, or correct the offsets or the grid";
        });
    }

    [[gnu::cold]] void report_overflow(const Site& site, uint64_t lane, const TwU64* operands) {
        const uint64_t mark = operands[Site::kFirstOverflow];
        report(Kind::OffsetOverflow, mark != 0 ? flow_.marked(mark) : *site.op, site.op, [&](Finding& finding) {
            const Memory& memory = memories_[operands[Site::kOrigin]];
            finding.message = fmt::format("an offset overflows 32 bits, and leads to {} instead of {}",
                                          element_of(memory, site, operands[Site::kPointer]),
                                          element_of(memory, site, operands[Site::kExactPointer]));
            finding.related = {{fmt::format("{} uses it", lane_of(*site.op, lane)), place_of(*site.op)}};
            finding.fix = "widen an operand first, with .to(tl.int64)";
        });
    }

    [[gnu::cold]] void report_masked_lane(const Site& site, uint64_t lane, uint32_t mark) {
        report(Kind::MaskedLane, flow_.marked(mark), site.op, [&](Finding& finding) {
            using enum Site::Role;
            const std::string use =
                site.role == Decision
                    ? std::string(site.op->kind == OpKind::Assert ? "this assertion" : "this branch or loop")
                    : fmt::format("the {} in {}",
                                  site.role == Address ? "address"
                                  : site.role == Mask  ? "mask"
                                                       : "value",
                                  lane_of(*site.op, lane));
            finding.message = "this load has no `other`, so its masked lanes are undefined, and one reaches a result";
            finding.related = {{use + " depends on it", place_of(*site.op)}};
            finding.fix =
                "give the load `other=` (a block pointer's, `padding_option=`), or drop those lanes with tl.where";
        });
    }

    /// One mistake counts once in each program, however many lanes and ops make it.
    void report(Kind kind, const Operation& op, const Operation* other, FunctionRef<void(Finding&)> describe) {
        const Finding*& mistake = by_ops_[{kind, &op, other}];
        if (mistake == nullptr) {
            Finding finding{.kind = kind,
                            .message = {},
                            .place = place_of(op),
                            .kernel = std::string(kernel_),
                            .program = program_};
            describe(finding);
            mistake = &mistakes_.try_emplace(finding.identity(), finding).first->second;
        }
        if (own_.mistakes.insert(mistake).second) {
            session_.report(*mistake);
        }
    }

    /// The Python line, or else the line of the IR.
    check::Place place_of(const Operation& op) const {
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

    static int64_t index_in(const Memory& memory, const Site& site, uint64_t address) {
        return static_cast<int64_t>(address - memory.address) / int64_t{site.bytes};
    }

    static std::string element_of(const Memory& memory, const Site& site, uint64_t address) {
        return memory.name.empty() ? fmt::format("address {:#x}", address)
                                   : fmt::format("{}[{}]", memory.name, index_in(memory, site, address));
    }

    check::Session& session_ = check::Session::get();
    const Module& module_;
    const Flow& flow_;
    std::span<const Site> sites_;
    std::string_view kernel_;
    std::vector<Memory> memories_{Memory{}};  // the first is for pointers that came from no argument
    ProgramId program_{};
    Races races_;
    uint64_t unstarted_;
    uint64_t progress_ = 0;  // counts programs' starts and ends, stores, and waits in which something changed
    Program own_;            // the running one
    std::map<ProgramId, Program> waiting_;
    std::array<uint64_t, 3> spare_{};
    std::map<std::string, Finding> mistakes_;
    std::map<std::tuple<Kind, const Operation*, const Operation*>, const Finding*> by_ops_;
};

}  // namespace

std::unique_ptr<LaunchListener> check_launch(const Module& module, const Flow& flow, std::span<const Site> sites,
                                             const Launch& launch) {
    return std::make_unique<LaunchCheck>(module, flow, sites, launch);
}

}  // namespace tilework::triton::checks
