#pragma once

#include <csetjmp>
#include <optional>

#include "tilework/base/function_ref.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Says whether the program's handler of Ctrl-C exists only to interrupt its main thread, as Python's default one does.
void set_ctrl_c_interrupts(bool interrupts);

/// One exists for each running launch. Meanwhile a fault in a kernel ends only that kernel.
///
/// Ctrl-C always reaches the program's handler, and with none it ends the process. It also stops the launch if the
/// handler is there to interrupt the launching thread. Otherwise the launch goes on, as on a card, unless Ctrl-C comes
/// again after it has had a second to end.
class KernelSignals {
public:
    KernelSignals();
    ~KernelSignals();
    KernelSignals(const KernelSignals&) = delete;
    KernelSignals& operator=(const KernelSignals&) = delete;

    /// Each thread calls this before it runs a kernel, whose own stack may be what overflowed.
    static void prepare_thread();

    void stop() { *flag_ = 1; }
    bool is_stopping() const { return *flag_ != 0; }
    /// For the launch's code to watch.
    const volatile int* flag() const { return flag_; }

private:
    volatile int own_ = 0;  // for when more launches run at once than Ctrl-C has flags for
    volatile int* flag_ = &own_;
};

/// Runs code that is no processor's, so that it can be abandoned. No destructor runs in the frames that are left.
class FaultTrap {
public:
    /// Gives the address, if it faults while a KernelSignals exists.
    std::optional<const void*> run(FunctionRef<void()> code);
    /// From within `run`, around a switch to another fiber, which may have a trap of its own.
    void pause(FunctionRef<void()> elsewhere);
    /// From within `run`, which then returns.
    [[noreturn]] void leave(std::optional<const void*> fault = std::nullopt);

private:
    sigjmp_buf start_{};
    std::optional<const void*> fault_;
};

}  // namespace tilework

#pragma GCC visibility pop
