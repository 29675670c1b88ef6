#include "tilework/memory/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "tilework/base/debugging.hpp"
#include "tilework/base/error.hpp"
#include "tilework/base/math.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"

namespace tilework {
namespace {

constexpr uint64_t kSmallPage = 4096;
constexpr uint64_t kHugePage = uint64_t{2} << 20;

// An odd number of cache lines, about a twelfth of a 64 KiB way.
constexpr uint64_t kStagger = uint64_t{85} * 64;

constexpr uint64_t kKernelAddresses = uint64_t{1} << 32;

bool is_guarded(uint64_t bank_bytes) { return bank_bytes < kHugePage; }

/// Under a debugger each L1 is mapped a second time, by L1Window, which needs whole pages of shared memory.
bool has_second_mapping(uint64_t bank_bytes) {
    static const bool debugged = is_being_debugged();
    return debugged && is_guarded(bank_bytes);
}

}  // namespace

uint64_t BankedMemory::stride_for(uint64_t bank_bytes) {
    static const bool spacious = [] {
        rlimit limit{};
        const bool under_valgrind =
            environment_variable("LD_PRELOAD").value_or("").find("vgpreload") != std::string::npos;
        return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY && !under_valgrind;
    }();
    return (is_guarded(bank_bytes) && spacious ? kKernelAddresses : round_up(bank_bytes, kHugePage)) +
           (has_second_mapping(bank_bytes) ? kSmallPage : kStagger);
}

BankedMemory::BankedMemory(uint32_t banks, uint64_t bank_bytes)
    : banks_(banks), stride_(stride_for(bank_bytes)), generation_(process_generation()) {
    const uint64_t bytes = banks_ * stride_;
    void* mapped =
        mmap(nullptr, bytes, is_guarded(bank_bytes) ? PROT_NONE : PROT_READ | PROT_WRITE,
             (has_second_mapping(bank_bytes) ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    TT_FATAL(mapped != MAP_FAILED,
             "open_device: cannot reserve {} MiB of address space for the device's memory ({}). It is only "
             "committed as it is used; lift `ulimit -v` and do not set vm.overcommit_memory to 2",
             bytes >> 20, std::strerror(errno));
    base_ = static_cast<std::byte*>(mapped);
    // Without these, one touch would commit 2 MiB in every bank, and a fork would make the parent's writes fault.
    madvise(base_, bytes, MADV_NOHUGEPAGE);
    madvise(base_, bytes, MADV_DONTFORK);
    for (uint32_t bank = 0; bank < banks_ && is_guarded(bank_bytes); ++bank) {
        const uint64_t first = round_down(bank * stride_, kSmallPage);
        if (mprotect(base_ + first, bank * stride_ + bank_bytes - first, PROT_READ | PROT_WRITE) != 0) {
            munmap(base_, bytes);
            TT_THROW("open_device: cannot map a core's L1; vm.max_map_count may be too low for a mesh of this size");
        }
    }
}

BankedMemory::~BankedMemory() {
    if (generation_ == process_generation()) {
        munmap(base_, banks_ * stride_);
    }
}

void BankedMemory::prefer_huge_pages(uint64_t end) {
    if (end <= huge_end_) {
        return;
    }
    huge_end_ = round_up(end, kHugePage);
    for (uint32_t bank = 0; bank < banks_; ++bank) {
        const uint64_t first = round_down(bank * stride_, kSmallPage);
        madvise(base_ + first, std::min(huge_end_ + kHugePage, round_down(stride_, kSmallPage)), MADV_HUGEPAGE);
    }
}

void BankedMemory::give_back(uint64_t begin, uint64_t end) const {
    for (uint32_t bank = 0; bank < banks_; ++bank) {
        std::byte* const first = at(bank, begin) + (-reinterpret_cast<uintptr_t>(at(bank, begin)) % kHugePage);
        std::byte* const last = at(bank, end) - (reinterpret_cast<uintptr_t>(at(bank, end)) % kHugePage);
        if (first < last) {
            madvise(first, last - first, MADV_DONTNEED);
        }
    }
}

}  // namespace tilework
