#include "tilework/triton/run/launch_memory.hpp"

#include <sys/mman.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "tilework/base/error.hpp"
#include "tilework/base/math.hpp"
#include "tilework/base/process.hpp"

namespace tilework::triton {
namespace {

constexpr size_t kLargestScratchBytes = size_t{1} << 20;
constexpr std::chrono::seconds kKeptFor{1};
// So that small launches do not keep a large block alive.
constexpr size_t kLoosestFit = 4;

class SpareMappings {
public:
    bool was_used_lately() {
        const std::scoped_lock lock(mutex_);
        return last_use_ && Clock::now() - *last_use_ < kKeptFor;
    }

    std::span<std::byte> take(size_t bytes) {
        if (const std::span<std::byte> spare = take_spare(bytes); !spare.empty()) {
            return spare;
        }
        void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        TT_FATAL(mapped != MAP_FAILED, "a Triton kernel cannot have {} B of the host's memory: {}", bytes,
                 std::strerror(errno));
        madvise(mapped, bytes, MADV_DONTFORK);  // a child would have no thread to free it
        return {static_cast<std::byte*>(mapped), bytes};
    }

    void give_back(std::span<std::byte> memory, bool is_worth_keeping) {
        const std::scoped_lock lock(mutex_);
        last_use_ = Clock::now();
        if (is_worth_keeping && (is_swept_ || start_sweeping())) {
            spares_.emplace(memory.size(), Spare{memory.data(), *last_use_});
        } else {
            munmap(memory.data(), memory.size());
        }
    }

private:
    using Clock = std::chrono::steady_clock;
    struct Spare {
        std::byte* start;
        Clock::time_point last_use;
    };

    std::span<std::byte> take_spare(size_t bytes) {
        const std::scoped_lock lock(mutex_);
        const auto larger = spares_.lower_bound(bytes);
        if (larger != spares_.end() && larger->first / kLoosestFit <= bytes) {
            const auto taken = spares_.extract(larger);
            return {taken.mapped().start, taken.key()};
        }
        // The new block will serve for this one too, so sizes that keep growing do not pile up.
        if (larger != spares_.begin() && bytes / kLoosestFit <= std::prev(larger)->first) {
            const auto outgrown = spares_.extract(std::prev(larger));
            munmap(outgrown.mapped().start, outgrown.key());
        }
        return {};
    }

    bool start_sweeping() {
        // The thread inherits this mask, which leaves signals to the program's own.
        sigset_t all;
        sigset_t original;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &original);
        try {
            std::thread([this] { sweep_until_none_is_left(); }).detach();
            is_swept_ = true;
        } catch (const std::system_error&) {
            is_swept_ = false;
        }
        pthread_sigmask(SIG_SETMASK, &original, nullptr);
        return is_swept_;
    }

    void sweep_until_none_is_left() {
        for (bool has_more = true; has_more;) {
            std::this_thread::sleep_for(std::chrono::milliseconds(kKeptFor) / 4);
            const std::scoped_lock lock(mutex_);
            std::erase_if(spares_, [now = Clock::now()](const auto& spare) {
                return now - spare.second.last_use >= kKeptFor && munmap(spare.second.start, spare.first) == 0;
            });
            has_more = is_swept_ =
                !spares_.empty() || Clock::now() - last_use_.value_or(Clock::time_point{}) < kKeptFor;
        }
    }

    std::mutex mutex_;
    std::multimap<size_t, Spare> spares_;  // by size
    std::optional<Clock::time_point> last_use_;
    bool is_swept_ = false;
};

}  // namespace

LaunchMemory::LaunchMemory(size_t bytes, Kind kind) {
    if (kind == Kind::OneOfFew && bytes <= kLargestScratchBytes) {
        small_.emplace(div_up(bytes, sizeof(Lane)));
        return;
    }
    auto& spares = per_process<SpareMappings>();
    is_worth_keeping_ = spares.was_used_lately();
    mapped_ = spares.take(bytes + 2 * kLaneGroup * sizeof(Lane));  // routines may run on to a whole group
}

LaunchMemory::~LaunchMemory() {
    if (!small_) {
        per_process<SpareMappings>().give_back(mapped_, is_worth_keeping_);
    }
}

}  // namespace tilework::triton
