#include "tilework/triton/check/launch_check.hpp"

#include <algorithm>
#include <cstring>

#include "tilework/observe/check/session.hpp"
#include "tilework/triton/check/accesses.hpp"

namespace tilework::triton::checks {
namespace {

/// A program that finds the same this often, while no other gets anywhere, is waiting for ever.
constexpr uint64_t kMostIdlePolls = 1 << 22;

class LaunchCheck : public LaunchListener {
public:
    LaunchCheck(const Module& module, const Flow& flow, std::span<const Site> sites, const CheckOptions& options,
                const Launch& launch)
        : sites_(sites),
          reports_(module, flow, launch.kernel),
          races_(sites, options.warps > 1),
          accesses_(sites, launch, options.follows_unwritten, races_, reports_),
          unstarted_(uint64_t{launch.grid.x} * launch.grid.y * launch.grid.z) {
        check::Session::get();  // which tells `tilework check` that something was checked
    }

    const TwBounds* plain_memory() const override { return accesses_.plain(); }

    void program_started(const TwProgram& program) override {
        reports_.running = {std::to_array(program.id)};
        races_.begin_program(reports_.running.id);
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
            reports_.deadlock(own_.poll, waiting_.size() + 1, unstarted_);
        }
        // Turns grow longer, since each adds to the graph of order. Once all have had enough, one runs to its end.
        if (wait.idle_polls < wait.next_turn ||
            (wait.idle_polls * (waiting_.size() + 1) >= kMostIdlePolls && own_.poll.site != nullptr)) {
            return false;
        }
        wait.next_turn = 2 * wait.idle_polls;
        own_.known = races_.known();
        own_.reported = reports_.running;
        waiting_[reports_.running.id] = std::exchange(own_, {});
        return true;
    }

    void program_resumed(const TwProgram& program) override {
        own_ = std::move(waiting_.extract(std::to_array(program.id)).mapped());
        reports_.running = std::move(own_.reported);
        races_.resume_program(reports_.running.id, own_.known);
    }

    bool access(const TwAccess& access) override {
        const bool has_marks = accesses_.perform(access);
        const Site& site = sites_[access.site];
        if (site.polls && accesses_.first_touch().site != nullptr) {
            own_.poll = accesses_.first_touch();
            ++own_.polls;
        }
        progress_ += site.writes && !site.is_atomic && accesses_.first_touch().site != nullptr ? 1 : 0;
        return has_marks;
    }

    void hook(uint32_t index, const void* values, uint32_t count) override {
        const Site& site = sites_[index];
        if (site.role == Site::Role::Assumption) {
            reports_.false_hint(site, 0);
        } else if (site.role == Site::Role::Hint) {
            check_multiples(site, {static_cast<const int64_t*>(values), count});
        } else {
            report_marks(site, {static_cast<const uint32_t*>(values), count});
        }
    }

private:
    /// Since the launch's `progress_` was last seen to change.
    struct Wait {
        uint64_t progress = 0;
        uint64_t idle_polls = 0;
        uint64_t next_turn = 0;  // how many there must be before others run again
    };
    /// One that has begun and not ended.
    struct Program {
        Order::Moment known = 0;
        Touch poll{};        // the latest
        uint64_t polls = 0;  // since it last waited
        Wait wait{};
        Reports::Program reported{};
    };

    void report_marks(const Site& use, std::span<const uint32_t> marks) {
        // All are the first if the tile equals itself moved by one.
        if (marks[0] == 0 && std::memcmp(marks.data(), marks.data() + 1, marks.size_bytes() - sizeof(uint32_t)) == 0) {
            return;
        }
        uint32_t last = 0;
        for (size_t lane = 0; lane < marks.size(); ++lane) {
            if (marks[lane] != 0 && std::exchange(last, marks[lane]) != marks[lane]) {
                reports_.undefined(use, lane, last);
            }
        }
    }

    /// Of a tile, the hint speaks only of where each run of consecutive values begins. Multiples are shown as 0.
    void check_multiples(const Site& hint, std::span<const int64_t> values) {
        const Type& type = hint.op->result()->type.element();
        const int64_t step = type.is(Type::Kind::Pointer) ? (type.pointee().bits() + 7) / 8 : 1;
        for (size_t lane = 0; lane < values.size(); ++lane) {
            const auto before = static_cast<int64_t>(static_cast<uint64_t>(values[lane]) - step);
            if (values[lane] != 0 &&
                (lane == 0 || (values[lane - 1] != 0 ? values[lane - 1] != before : before % hint.divisor != 0))) {
                reports_.false_hint(hint, values[lane]);
                return;
            }
        }
    }

    std::span<const Site> sites_;
    Reports reports_;
    Races races_;
    Accesses accesses_;
    uint64_t unstarted_;
    uint64_t progress_ = 0;  // counts programs' starts and ends, stores, and waits in which something changed
    Program own_;            // the running one
    std::map<ProgramId, Program> waiting_;
};

}  // namespace

std::unique_ptr<LaunchListener> check_launch(const Module& module, const Flow& flow, std::span<const Site> sites,
                                             const CheckOptions& options, const Launch& launch) {
    return std::make_unique<LaunchCheck>(module, flow, sites, options, launch);
}

}  // namespace tilework::triton::checks
