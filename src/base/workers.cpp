#include "tilework/base/workers.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <exception>
#include <mutex>
#include <numeric>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "tilework/base/math.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"

namespace tilework {
namespace {

// Long enough to bridge the gap between a model's ops, short enough to hand the core back to other libraries.
constexpr std::chrono::microseconds kSpinTime{200};

// Below this many values, handing work to another core costs more than it saves.
constexpr size_t kLeastTaskCost = 16384;
constexpr size_t kTasksPerWorker = 8;

/// Spins, then sleeps, until `ready(value)`.
template <class Ready>
void await(const std::atomic<int32_t>& value, Ready ready) {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    for (int32_t seen = value.load(); !ready(seen); seen = value.load()) {
        if (std::chrono::steady_clock::now() > deadline) {
            value.wait(seen);
        }
#if defined(__x86_64__)
        __builtin_ia32_pause();
#endif
    }
}

/// The caller waits only for tasks that a worker has begun, so a worker that has no core delays nothing.
class WorkerPool {
public:
    uint32_t size() const { return size_; }

    /// False if the pool is serving another call.
    bool try_run(size_t count, FunctionRef<void(size_t)> task) {
        if (busy_.exchange(true)) {
            return false;
        }
        start_workers();
        task_ = &task;
        for (size_t i = 0; i < size_; ++i) {
            shares_[i].next.store(div_up(count * i, size_t{size_}), std::memory_order_relaxed);
            shares_[i].end = div_up(count * (i + 1), size_t{size_});
        }
        unfinished_ = static_cast<int32_t>(count);
        unclaimed_ = static_cast<int32_t>(count);
        unclaimed_.notify_all();
        work(0);
        await(unfinished_, [](int32_t left) { return left == 0; });
        const std::exception_ptr failure = std::exchange(failure_, nullptr);
        busy_ = false;
        if (failure) {
            std::rethrow_exception(failure);
        }
        return true;
    }

private:
    /// Each thread starts on the same part of every call's tasks, where its cache is likely to hold the data.
    struct alignas(64) Share {
        std::atomic<size_t> next;
        size_t end;
    };

    void start_workers() {
        if (std::exchange(started_, true)) {
            return;
        }
        // Workers inherit this mask, which leaves Ctrl-C and its kin to the program's own threads.
        sigset_t blocked;
        sigset_t original;
        sigfillset(&blocked);
        for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF}) {
            sigdelset(&blocked, fault);
        }
        pthread_sigmask(SIG_BLOCK, &blocked, &original);
        for (uint32_t i = 1; i < size_ && start_worker(i); ++i) {
        }
        pthread_sigmask(SIG_SETMASK, &original, nullptr);
    }

    /// Where the system refuses a thread, those that exist share the work.
    bool start_worker(size_t share) {
        try {
            std::thread([this, share] {
                pthread_setname_np(pthread_self(), "tilework");
                for (;;) {
                    await(unclaimed_, [](int32_t left) { return left > 0; });
                    work(share);
                }
            }).detach();
            return true;
        } catch (const std::system_error&) {
            return false;
        }
    }

    /// After a claim, so there is a task somewhere. It looks in `share` first.
    size_t take_task(size_t share) {
        for (;; share = (share + 1) % size_) {
            auto& [next, end] = shares_[share];
            if (next.load(std::memory_order_relaxed) < end) {
                if (const size_t task = next++; task < end) {
                    return task;
                }
            }
        }
    }

    void work(size_t own_share) {
        for (int32_t left = unclaimed_.load(); left > 0;) {
            if (!unclaimed_.compare_exchange_weak(left, left - 1)) {
                continue;
            }
            // The claim keeps the call alive, so its fields are safe to read only now.
            try {
                (*task_)(take_task(own_share));
            } catch (...) {
                const std::scoped_lock lock(failure_mutex_);
                failure_ = failure_ ? failure_ : std::current_exception();
            }
            if (--unfinished_ == 0) {
                unfinished_.notify_one();
            }
            left = unclaimed_.load();
        }
    }

    uint32_t size_ = Settings::from_environment().threads;
    std::atomic<bool> busy_ = false;
    bool started_ = false;
    const FunctionRef<void(size_t)>* task_ = nullptr;
    std::vector<Share> shares_{size_};
    alignas(64) std::atomic<int32_t> unclaimed_ = 0;
    alignas(64) std::atomic<int32_t> unfinished_ = 0;
    std::mutex failure_mutex_;
    std::exception_ptr failure_;
};

std::atomic<IdealWorkers*> ideal_workers = nullptr;

}  // namespace

IdealWorkers::IdealWorkers() { ideal_workers = this; }
IdealWorkers::~IdealWorkers() { ideal_workers = nullptr; }

void IdealWorkers::run(size_t count, FunctionRef<void(size_t)> task) {
    const bool is_nested = std::exchange(is_in_a_task_, true);
    std::vector<double> busy(is_nested ? 1 : worker_count());
    for (size_t i = 0; i < count; ++i) {
        const auto start = std::chrono::steady_clock::now();
        task(i);
        *std::ranges::min_element(busy) +=
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    is_in_a_task_ = is_nested;
    seconds_saved_ += std::reduce(busy.begin(), busy.end()) - std::ranges::max(busy);
}

uint32_t worker_count() { return per_process<WorkerPool>().size(); }

void run_tasks(size_t count, FunctionRef<void(size_t)> task) {
    const bool shareable = count > 1 && std::in_range<int32_t>(count) && worker_count() > 1;
    if (IdealWorkers* model = ideal_workers.load(std::memory_order_relaxed); model != nullptr && shareable) {
        model->run(count, task);
    } else if (!shareable || !per_process<WorkerPool>().try_run(count, task)) {
        for (size_t i = 0; i < count; ++i) {
            task(i);
        }
    }
}

void run_ranges(size_t count, size_t item_cost, FunctionRef<void(size_t, size_t)> task) {
    const size_t worthwhile = count / div_up(kLeastTaskCost, std::max<size_t>(item_cost, 1));
    const size_t tasks =
        worthwhile <= 1 ? std::min<size_t>(count, 1) : std::min(worthwhile, worker_count() * kTasksPerWorker);
    run_tasks(tasks, [&](size_t i) { task(start_of_part(count, tasks, i), start_of_part(count, tasks, i + 1)); });
}

}  // namespace tilework
