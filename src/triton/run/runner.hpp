#pragma once

#include <atomic>

#include "tilework/tensix/fiber.hpp"
#include "tilework/tensix/signals.hpp"
#include "tilework/triton/run/image.hpp"

namespace tilework::triton {

/// What a launch's workers share.
struct Progress {
    /// The first failure is the launch's.
    void fail(std::exception_ptr cause) {
        if (!has_failed.exchange(true)) {
            failure = std::move(cause);
        }
        signals.stop();
    }

    const Image& image;
    const Launch& launch;
    LaunchListener* listener;
    uint64_t programs;
    uint64_t workers;
    KernelSignals signals{};
    std::atomic<bool> has_failed = false;
    std::exception_ptr failure{};
    alignas(64) std::atomic<uint64_t> next = 0;
    std::atomic<uint64_t> extra_runners = 0;  // beyond one for each worker
};

/// Runs programs one after another in one arena, and serves their calls to the host.
class ProgramRunner {
public:
    /// A kernel that may wait needs a `fiber`, which is the one that calls `run`.
    ProgramRunner(Progress& progress, const TwProgram& common, std::byte* arena, Fiber* fiber = nullptr);
    ProgramRunner(const ProgramRunner&) = delete;
    ProgramRunner& operator=(const ProgramRunner&) = delete;

    static ProgramRunner& of(const TwProgram* program) { return *static_cast<ProgramRunner*>(program->host); }

    /// A fault or an exception in `work` becomes the launch's failure.
    void run(FunctionRef<void()> work);
    /// From within `run`.
    void run_range(uint64_t first, uint64_t end);

    /// Nothing may be thrown through a kernel's frames, so a call from one that fails abandons them.
    void serve(FunctionRef<void()> call);
    void wait(uint32_t idle_turns);
    void print(uint32_t site, uint32_t operand, uint64_t lane, uint64_t bits);
    void report_assertion(uint32_t site, uint64_t lane) const;
    /// Of a checked launch.
    LaunchListener& listener() const { return *progress_.listener; }

private:
    const Operation& op_at(uint32_t site) const { return *progress_.image.emitted().sites[site]; }
    bool guarded(FunctionRef<void()> call);

    Progress& progress_;
    TwProgram program_;
    Fiber* fiber_;
    FaultTrap trap_;
    std::string unprinted_;
};

}  // namespace tilework::triton
