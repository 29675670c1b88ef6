#include "tilework/tensix/signals.hpp"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <mutex>

#include "tilework/base/per_thread.hpp"
#include "tilework/base/process.hpp"
#include "tilework/tensix/processor.hpp"

// Kernels' long loops watch this.
extern "C" {
[[gnu::visibility("default")]] volatile std::sig_atomic_t tw_interrupted = 0;
}

namespace tilework {
namespace {

constexpr std::array kFaults{SIGSEGV, SIGBUS, SIGILL, SIGFPE};
constexpr size_t kHandlerStackBytes = size_t{128} << 10;
// One key press can arrive twice, from the terminal and from a launcher that passes it on.
constexpr std::chrono::seconds kTimeToEnd{1};

using SignalClock = std::chrono::steady_clock;

struct Installation {
    std::mutex mutex;
    size_t users = 0;
};

std::array<struct sigaction, NSIG> programs_handlers;

// These never go away, since a signal can come as a launch ends.
struct alignas(64) StopSlot {
    volatile int flag = 0;
    std::atomic<pid_t> thread = 0;  // that of the launch, or 0 if it is free
    std::atomic<SignalClock::time_point> first_ctrl_c{};
};
std::array<StopSlot, 64> stop_slots;
std::atomic<bool> ctrl_c_interrupts = false;

thread_local FaultTrap* running_trap = nullptr;

bool has_handler(const struct sigaction& action) {
    return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void pass_on(int signal, siginfo_t* info, void* context) {
    const struct sigaction& action = programs_handlers[signal];
    if (!has_handler(action)) {
        sigaction(signal, &action, nullptr);
        raise(signal);
    } else if ((action.sa_flags & SA_SIGINFO) != 0) {
        action.sa_sigaction(signal, info, context);
    } else {
        action.sa_handler(signal);
    }
}

// NOLINTBEGIN(performance-no-int-to-ptr): registers are integers
void on_fault(int signal, siginfo_t* info, void* context) {
    if (running_trap != nullptr && info->si_code > 0) {
        running_trap->leave(info->si_addr);
    }
    Processor* processor = Processor::running();
    if (processor == nullptr) {
        pass_on(signal, info, context);
        return;
    }
    // A fault in memcpy or its kin, which keep no frame, is found through their return address.
    const mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    const auto* stack = reinterpret_cast<const void* const*>(machine.gregs[REG_RSP]);
    processor->crash(signal, info->si_addr, reinterpret_cast<const void*>(machine.gregs[REG_RIP]),
                     processor->overflowed(info->si_addr) ? nullptr : *stack);
#else
    processor->crash(signal, info->si_addr, reinterpret_cast<const void*>(machine.pc),
                     reinterpret_cast<const void*>(machine.regs[30]));
#endif
}
// NOLINTEND(performance-no-int-to-ptr)

void on_interrupt(int signal, siginfo_t* info, void* context) {
    const SignalClock::time_point now = SignalClock::now();
    for (StopSlot& slot : stop_slots) {
        if (slot.thread == 0) {
            continue;
        }
        SignalClock::time_point first{};
        const bool is_repeated = !slot.first_ctrl_c.compare_exchange_strong(first, now) && now - first >= kTimeToEnd;
        if (is_repeated || (ctrl_c_interrupts && slot.thread == getpid())) {
            slot.flag = 1;
            tw_interrupted = 1;
        }
    }
    pass_on(signal, info, context);
}

void install(int signal, void (*handler)(int, siginfo_t*, void*), int flags, const sigset_t& blocked = {}) {
    struct sigaction action{};
    action.sa_mask = blocked;
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | flags;
    struct sigaction before{};
    sigaction(signal, &action, &before);
    // A child forked during a launch inherits ours.
    if (before.sa_sigaction != handler) {
        programs_handlers[signal] = before;
    }
}

class HandlerStack {
public:
    HandlerStack() {
        stack_t existing{};
        if (sigaltstack(nullptr, &existing) == 0 && (existing.ss_flags & SS_DISABLE) != 0) {
            memory_.resize(kHandlerStackBytes);
            const stack_t stack{memory_.data(), 0, memory_.size()};
            sigaltstack(&stack, nullptr);
        }
    }
    ~HandlerStack() {
        if (const stack_t none{nullptr, SS_DISABLE, 0}; !memory_.empty()) {
            sigaltstack(&none, nullptr);
        }
    }
    HandlerStack(const HandlerStack&) = delete;
    HandlerStack& operator=(const HandlerStack&) = delete;

private:
    std::vector<std::byte> memory_;
};

}  // namespace

void set_ctrl_c_interrupts(bool interrupts) { ctrl_c_interrupts.store(interrupts, std::memory_order_relaxed); }

KernelSignals::KernelSignals() {
    auto& installation = per_process<Installation>();
    const std::scoped_lock lock(installation.mutex);
    if (auto* slot = std::ranges::find_if(stop_slots, [](const StopSlot& each) { return each.thread == 0; });
        slot != stop_slots.end()) {
        slot->flag = 0;
        slot->first_ctrl_c = SignalClock::time_point{};
        slot->thread = static_cast<pid_t>(syscall(SYS_gettid));
        flag_ = &slot->flag;
    }
    if (installation.users++ == 0) {
        for (const int fault : kFaults) {
            install(fault, on_fault, SA_NODEFER);  // the handler never returns, so it must not block the signal
        }
    }
    // For each launch, since the program may have changed its handler during another.
    struct sigaction programs{};
    sigaction(SIGINT, nullptr, &programs);
    if (has_handler(programs) && programs.sa_sigaction != on_interrupt) {
        programs_handlers[SIGINT] = programs;
        install(SIGINT, on_interrupt, programs.sa_flags, programs.sa_mask);
    }
}

KernelSignals::~KernelSignals() {
    auto& installation = per_process<Installation>();
    const std::scoped_lock lock(installation.mutex);
    for (StopSlot& slot : stop_slots) {
        if (&slot.flag == flag_) {
            slot.thread = 0;
        }
    }
    if (tw_interrupted != 0) {
        // Cleared first, so that a signal that comes meanwhile is not lost.
        tw_interrupted = 0;
        if (std::ranges::any_of(stop_slots, [](const StopSlot& slot) { return slot.thread != 0 && slot.flag != 0; })) {
            tw_interrupted = 1;
        }
    }
    if (--installation.users != 0) {
        return;
    }
    for (const int fault : kFaults) {
        sigaction(fault, &programs_handlers[fault], nullptr);
    }
    // A handler that the program has set meanwhile stays.
    struct sigaction current{};
    sigaction(SIGINT, nullptr, &current);
    if (current.sa_sigaction == on_interrupt) {
        sigaction(SIGINT, &programs_handlers[SIGINT], nullptr);
    }
}

void KernelSignals::prepare_thread() { per_thread<HandlerStack>(); }

std::optional<const void*> FaultTrap::run(FunctionRef<void()> code) {
    const struct Running {
        ~Running() { running_trap = nullptr; }
    } running;
    if (sigsetjmp(start_, 0) == 0) {
        fault_.reset();
        running_trap = this;
        code();
    }
    return fault_;
}

void FaultTrap::pause(FunctionRef<void()> elsewhere) {
    running_trap = nullptr;
    elsewhere();
    running_trap = this;
}

void FaultTrap::leave(std::optional<const void*> fault) {
    fault_ = fault;
    siglongjmp(start_, 1);
}

}  // namespace tilework
