#include "tilework/triton/run/programs.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>

#include "tilework/base/math.hpp"
#include "tilework/device/dry_run.hpp"
#include "tilework/device/workers.hpp"
#include "tilework/tensix/signals.hpp"
#include "tilework/tile/lanes.hpp"
#include "tilework/triton/run/printing.hpp"

namespace tilework::triton {
namespace {

// A worker takes more programs at once until they last this long, so that tiny ones do not fight over the counter
// and a program's memory is prefetched by the one before.
constexpr std::chrono::microseconds kLeastTurn{100};
constexpr uint64_t kLeastTurnsLeft = 4;
constexpr uint32_t kLongestSide = INT32_MAX;

/// What a launch's workers share.
struct Progress {
    /// The first failure is the launch's.
    void fail(std::exception_ptr cause) {
        if (!has_failed.exchange(true)) {
            failure = std::move(cause);
        }
        stop.set();
    }

    const Image& image;
    const Launch& launch;
    LaunchListener* listener;
    uint64_t programs;
    uint64_t workers;
    StopFlag stop{};
    std::atomic<bool> has_failed = false;
    std::exception_ptr failure{};
    alignas(64) std::atomic<uint64_t> next = 0;
};

/// One thread's part in a launch.
class ProgramRunner {
public:
    ProgramRunner(Progress& progress, const TwProgram& common)
        : progress_(progress), arena_(div_up(progress.image.emitted().arena_bytes, sizeof(Lane))), program_(common) {
        program_.arena = reinterpret_cast<char*>(arena_.data());
        program_.host = this;
    }

    static ProgramRunner& of(const TwProgram* program) { return *static_cast<ProgramRunner*>(program->host); }

    void run() {
        guarded([&] {
            if (const std::optional<const void*> address = trap_.run([&] { take_turns(); })) {
                progress_.image.module().refuse(
                    progress_.image.function(),
                    fmt::format("{} made an illegal memory access at {}, in {}. `tilework check` finds the line",
                                progress_.launch.kernel, *address, program_label(program_)));
            }
        });
    }

    /// Nothing may be thrown through a kernel's frames, so a call from one that fails abandons them.
    void serve(FunctionRef<void()> call) {
        if (!guarded(call)) {
            trap_.leave();
        }
    }

    void print(uint32_t site, uint32_t operand, uint64_t lane, uint64_t bits) {
        if (TrialRun::is_on()) {
            return;
        }
        const Operation& op = op_at(site);
        unprinted_ += printed_line(program_, op, operand, lane, bits);
        if (op.operands.empty() || std::cmp_equal(lane + 1, op.operands[operand]->type.size())) {
            std::fwrite(unprinted_.data(), 1, unprinted_.size(), stdout);
            std::fflush(stdout);
            unprinted_.clear();
        }
    }

    void report_assertion(uint32_t site, uint64_t lane) const {
        const Operation& op = op_at(site);
        const Type& type = op.operands[0]->type;
        const auto* message = op.find<std::string>("message");
        progress_.image.module().refuse(
            op, fmt::format("Assertion `{}` failed in {}, {}{}", message != nullptr ? *message : "",
                            progress_.launch.kernel, program_label(program_),
                            type.is_tensor() ? " " + lane_label(type, lane) : ""));
    }

    uint64_t hook(uint32_t site, uint64_t lane, const TwU64* operands) const {
        if (progress_.listener == nullptr) {
            progress_.image.module().refuse(op_at(site), "the library \"tilework\" is the sanitizer's own");
        }
        return progress_.listener->hook(program_, op_at(site), lane, operands);
    }

private:
    const Operation& op_at(uint32_t site) const { return *progress_.image.emitted().sites[site]; }

    bool guarded(FunctionRef<void()> call) {
        try {
            call();
            return true;
        } catch (...) {
            progress_.fail(std::current_exception());
            return false;
        }
    }

    /// Each turn is of consecutive ids, so the lowest unfinished program is always running.
    void take_turns() {
        auto began = std::chrono::steady_clock::now();
        for (uint64_t count = 1; !progress_.stop.is_set();) {
            const uint64_t first = progress_.next.fetch_add(count, std::memory_order_relaxed);
            if (first >= progress_.programs) {
                return;
            }
            const uint64_t end = std::min(first + count, progress_.programs);
            run_range(first, end);
            const auto now = std::chrono::steady_clock::now();
            const uint64_t fair = (progress_.programs - end) / (progress_.workers * kLeastTurnsLeft) + 1;
            count = std::min(now - std::exchange(began, now) < kLeastTurn ? 2 * count : count - count / 4, fair);
        }
    }

    void run_range(uint64_t first, uint64_t end) {
        const Grid grid = progress_.launch.grid;
        LaunchListener* const listener = progress_.listener;
        auto& [x, y, z] = program_.id;
        x = first % grid.x;
        y = first / grid.x % grid.y;
        z = first / grid.x / grid.y;
        for (uint64_t id = first; id < end && !progress_.stop.is_set(); ++id) {
            if (listener != nullptr) {
                listener->program_started(program_);
            }
            progress_.image.run(program_);
            x = x + 1 != grid.x ? x + 1 : 0;
            y = x != 0 ? y : y + 1 != grid.y ? y + 1 : 0;
            z += x == 0 && y == 0 ? 1 : 0;
        }
    }

    Progress& progress_;
    Scratch arena_;
    TwProgram program_;
    FaultTrap trap_;
    std::string unprinted_;
};

}  // namespace

void run_programs(const Image& image, const Launch& launch) {
    const std::vector<uint64_t> bits = bits_of_arguments(launch.kernel, launch.parameters, launch.arguments);
    const std::vector<unsigned char> is_steady = steady_arguments(launch.parameters, launch.arguments);
    const auto [x, y, z] = launch.grid;
    int64_t programs = 0;
    TT_FATAL(std::max({x, y, z}) <= kLongestSide && !__builtin_mul_overflow(uint64_t{x} * y, z, &programs),
             "{}: the grid ({}, {}, {}) is too large: a side may be {} at most, and there may be 2^63 programs",
             launch.kernel, x, y, z, kLongestSide);
    if (programs == 0) {
        return;
    }

    const auto listener = image.instrumentation() != nullptr ? image.instrumentation()->listen(launch) : nullptr;
    const KernelSignals signals;
    Progress progress{image, launch, listener.get(), static_cast<uint64_t>(programs),
                      listener ? 1 : std::min<uint64_t>(worker_count(), programs)};
    const TwProgram common{{}, {x, y, z}, bits.data(), is_steady.data(), nullptr, progress.stop.address(), nullptr};
    run_tasks(progress.workers, [&](size_t) { ProgramRunner(progress, common).run(); });
    if (progress.failure) {
        std::rethrow_exception(progress.failure);
    }
    TT_FATAL(!progress.stop.is_set(), "{} was interrupted", launch.kernel);
}

}  // namespace tilework::triton

using tilework::triton::ProgramRunner;

void tw_triton_print(const TwProgram* program, TwU32 site, TwU32 operand, TwU64 lane, TwU64 bits) {
    ProgramRunner& runner = ProgramRunner::of(program);
    runner.serve([&] { runner.print(site, operand, lane, bits); });
}

void tw_triton_assertion_failed(const TwProgram* program, TwU32 site, TwU64 lane) {
    ProgramRunner& runner = ProgramRunner::of(program);
    runner.serve([&] { runner.report_assertion(site, lane); });
}

TwU64 tw_triton_hook(const TwProgram* program, TwU32 site, TwU64 lane, const TwU64* operands) {
    ProgramRunner& runner = ProgramRunner::of(program);
    TwU64 result = 0;
    runner.serve([&] { result = runner.hook(site, lane, operands); });
    return result;
}

TwU64 tw_triton_nanoseconds() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
