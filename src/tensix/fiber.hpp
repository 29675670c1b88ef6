#pragma once

// Boost's bare contexts, because its fibers can only be dropped by unwinding them, which a crashed kernel cannot be.
#include <boost/context/detail/fcontext.hpp>
#include <cstddef>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define TILEWORK_TELL_ASAN(call) call
#else
#define TILEWORK_TELL_ASAN(call)
#endif

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define TILEWORK_TELL_TSAN(call) call
#else
#define TILEWORK_TELL_TSAN(call)
#endif

namespace tilework {

/// Pooled memory above 4 GiB, where a kernel can tell it from L1, with a guard below it.
class GuardedBlock {
public:
    static constexpr size_t kBytes = size_t{512} << 10;

    GuardedBlock();
    ~GuardedBlock();
    GuardedBlock(const GuardedBlock&) = delete;
    GuardedBlock& operator=(const GuardedBlock&) = delete;

    std::byte* begin() const { return memory_; }
    /// Up to a few KiB short of `kBytes`, so that stacks do not share cache sets.
    std::byte* end() const;
    bool guards(const void* address) const;

private:
    std::byte* memory_;
};

/// A function on a stack of its own. It can be dropped unfinished; its destructors then do not run.
class Fiber {
public:
    /// The first `reserved` bytes at the top of the stack are the owner's. `function` must end by suspending for good.
    Fiber(void (*function)(void*), void* argument, size_t reserved);
    ~Fiber();
    Fiber(const Fiber&) = delete;
    Fiber& operator=(const Fiber&) = delete;

    std::byte* reserved() const { return top_; }
    bool overflowed(const void* address) const { return stack_.guards(address); }

    void resume();
    void suspend();

private:
    void arrive(void* from);

    GuardedBlock stack_;
    std::byte* top_;
    void (*function_)(void*);
    void* argument_;
    void* context_;
    void* resumer_ = nullptr;
    [[maybe_unused]] const void* resumer_stack_ = nullptr;
    [[maybe_unused]] size_t resumer_stack_bytes_ = 0;
    [[maybe_unused]] void* tsan_self_ = nullptr;
    [[maybe_unused]] void* tsan_resumer_ = nullptr;
};

// Inline, like their callers: after a switch the CPU mispredicts every return to a frame from before it.

inline void Fiber::resume() {
    [[maybe_unused]] void* fake_stack = nullptr;
    TILEWORK_TELL_ASAN(__sanitizer_start_switch_fiber(&fake_stack, stack_.begin(), GuardedBlock::kBytes));
    TILEWORK_TELL_TSAN(tsan_resumer_ = __tsan_get_current_fiber(); __tsan_switch_to_fiber(tsan_self_, 0));
    context_ = boost::context::detail::jump_fcontext(context_, this).fctx;
    TILEWORK_TELL_ASAN(__sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr));
}

inline void Fiber::suspend() {
    TILEWORK_TELL_ASAN(void* fake_stack = nullptr;
                       __sanitizer_start_switch_fiber(&fake_stack, resumer_stack_, resumer_stack_bytes_));
    TILEWORK_TELL_TSAN(__tsan_switch_to_fiber(tsan_resumer_, 0));
    resumer_ = boost::context::detail::jump_fcontext(resumer_, nullptr).fctx;
    TILEWORK_TELL_ASAN(__sanitizer_finish_switch_fiber(fake_stack, &resumer_stack_, &resumer_stack_bytes_));
}

}  // namespace tilework
