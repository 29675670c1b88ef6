#include "tilework/tensix/fiber.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <vector>

#include "tilework/base/error.hpp"
#include "tilework/base/math.hpp"
#include "tilework/base/process.hpp"

namespace context = boost::context::detail;

namespace tilework {
namespace {

constexpr size_t kGuardBytes = size_t{64} << 10;
constexpr uintptr_t kAboveL1 = uintptr_t{1} << 33;

struct FreeBlocks {
    std::mutex mutex;
    std::vector<std::byte*> blocks;
};

std::byte* take_block() {
    auto& pool = per_process<FreeBlocks>();
    if (const std::scoped_lock lock(pool.mutex); !pool.blocks.empty()) {
        std::byte* block = pool.blocks.back();
        pool.blocks.pop_back();
        return block;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a hint, for systems that would map low
    void* mapped = mmap(reinterpret_cast<void*>(kAboveL1), kGuardBytes + GuardedBlock::kBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    TT_FATAL(mapped != MAP_FAILED && reinterpret_cast<uintptr_t>(mapped) >> 32 != 0 &&
                 mprotect(mapped, kGuardBytes, PROT_NONE) == 0,
             "cannot map a kernel's stack above 4 GiB: {}", std::strerror(errno));
    return static_cast<std::byte*>(mapped) + kGuardBytes;
}

}  // namespace

GuardedBlock::GuardedBlock() : memory_(take_block()) {
    TILEWORK_TELL_ASAN(ASAN_UNPOISON_MEMORY_REGION(memory_, kBytes));
}

GuardedBlock::~GuardedBlock() {
    auto& pool = per_process<FreeBlocks>();
    const std::scoped_lock lock(pool.mutex);
    pool.blocks.push_back(memory_);
}

std::byte* GuardedBlock::end() const {
    return memory_ + kBytes - reinterpret_cast<uintptr_t>(memory_) / (kGuardBytes + kBytes) * 11 % 64 * 64;
}

bool GuardedBlock::guards(const void* address) const {
    return reinterpret_cast<uintptr_t>(memory_) - reinterpret_cast<uintptr_t>(address) <= kGuardBytes;
}

Fiber::Fiber(void (*function)(void*), void* argument, size_t reserved)
    : top_(stack_.end() - round_up(reserved, 64U)),
      function_(function),
      argument_(argument),
      context_(context::make_fcontext(top_, top_ - stack_.begin(), [](context::transfer_t from) {
          auto* fiber = static_cast<Fiber*>(from.data);
          fiber->arrive(from.fctx);
          fiber->function_(fiber->argument_);
      })) {
    TILEWORK_TELL_TSAN(tsan_self_ = __tsan_create_fiber(0));
}

Fiber::~Fiber() { TILEWORK_TELL_TSAN(__tsan_destroy_fiber(tsan_self_)); }  // NOLINT(modernize-use-equals-default)

void Fiber::arrive(void* from) {
    resumer_ = from;
    TILEWORK_TELL_ASAN(__sanitizer_finish_switch_fiber(nullptr, &resumer_stack_, &resumer_stack_bytes_));
}

}  // namespace tilework
