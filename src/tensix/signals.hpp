#pragma once

namespace tilework {

/// While one exists, a fault in a kernel ends only that kernel, and Ctrl-C, if the program handles it, stops kernels
/// too.
class KernelSignals {
public:
    KernelSignals();
    ~KernelSignals();
    KernelSignals(const KernelSignals&) = delete;
    KernelSignals& operator=(const KernelSignals&) = delete;

    /// Each thread calls this before it runs a kernel, whose own stack may be what overflowed.
    static void prepare_thread();
    static bool interrupted();
};

}  // namespace tilework
