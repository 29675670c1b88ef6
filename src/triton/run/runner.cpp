#include "tilework/triton/run/runner.hpp"

#include <chrono>
#include <cstdio>
#include <utility>

#include "tilework/queue/trial_run.hpp"
#include "tilework/triton/run/printing.hpp"

namespace tilework::triton {

ProgramRunner::ProgramRunner(Progress& progress, const TwProgram& common, std::byte* arena, Fiber* fiber)
    : progress_(progress), program_(common), fiber_(fiber) {
    program_.arena = reinterpret_cast<char*>(arena);
    program_.host = this;
}

void ProgramRunner::run(FunctionRef<void()> work) {
    guarded([&] {
        if (const std::optional<const void*> address = trap_.run(work)) {
            progress_.image.module().refuse(
                progress_.image.function(),
                fmt::format("{} made an illegal memory access at {}, in {}. `tilework check` finds the line",
                            progress_.launch.kernel, *address, program_label(program_)));
        }
    });
}

void ProgramRunner::serve(FunctionRef<void()> call) {
    if (!guarded(call)) {
        trap_.leave();
    }
}

void ProgramRunner::wait(uint32_t idle_turns) {
    LaunchListener* const listener = progress_.listener;
    if (listener != nullptr && !listener->program_waits(idle_turns)) {
        return;
    }
    trap_.pause([&] { fiber_->suspend(); });
    if (listener != nullptr) {
        listener->program_resumed(program_);
    }
}

void ProgramRunner::print(uint32_t site, uint32_t operand, uint64_t lane, uint64_t bits) {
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

void ProgramRunner::report_assertion(uint32_t site, uint64_t lane) const {
    const Operation& op = op_at(site);
    const Type& type = op.operands[0]->type;
    const auto* message = op.find<std::string>("message");
    progress_.image.module().refuse(
        op,
        fmt::format("Assertion `{}` failed in {}, {}{}", message != nullptr ? *message : "", progress_.launch.kernel,
                    program_label(program_), type.is_tensor() ? " " + lane_label(type, lane) : ""));
}

bool ProgramRunner::guarded(FunctionRef<void()> call) {
    try {
        call();
        return true;
    } catch (...) {
        progress_.fail(std::current_exception());
        return false;
    }
}

void ProgramRunner::run_range(uint64_t first, uint64_t end) {
    const Grid grid = progress_.launch.grid;
    LaunchListener* const listener = progress_.listener;
    auto& [x, y, z] = program_.id;
    x = first % grid.x;
    y = first / grid.x % grid.y;
    z = first / grid.x / grid.y;
    for (uint64_t id = first; id < end && !progress_.signals.is_stopping(); ++id) {
        if (listener != nullptr) {
            listener->program_started(program_);
        }
        progress_.image.run(program_);
        if (listener != nullptr) {
            listener->program_ended();
        }
        x = x + 1 != grid.x ? x + 1 : 0;
        y = x != 0 ? y : y + 1 != grid.y ? y + 1 : 0;
        z += x == 0 && y == 0 ? 1 : 0;
    }
}

}  // namespace tilework::triton

using tilework::triton::ProgramRunner;

void tw_triton_wait(const TwProgram* program, TwU32 idle_turns) {
    ProgramRunner& runner = ProgramRunner::of(program);
    runner.serve([&] { runner.wait(idle_turns); });
}

void tw_triton_print(const TwProgram* program, TwU32 site, TwU32 operand, TwU64 lane, TwU64 bits) {
    ProgramRunner& runner = ProgramRunner::of(program);
    runner.serve([&] { runner.print(site, operand, lane, bits); });
}

void tw_triton_assertion_failed(const TwProgram* program, TwU32 site, TwU64 lane) {
    ProgramRunner& runner = ProgramRunner::of(program);
    runner.serve([&] { runner.report_assertion(site, lane); });
}

TwU32 tw_triton_access(const TwProgram* program, const TwAccess* access) {
    ProgramRunner& runner = ProgramRunner::of(program);
    bool has_marks = false;
    runner.serve([&] { has_marks = runner.listener().access(*access); });
    return has_marks ? 1 : 0;
}

void tw_triton_hook(const TwProgram* program, TwU32 site, const void* values, TwU32 count) {
    ProgramRunner& runner = ProgramRunner::of(program);
    runner.serve([&] { runner.listener().hook(site, values, count); });
}

TwU64 tw_triton_nanoseconds() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
