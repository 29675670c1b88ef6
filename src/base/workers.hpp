#pragma once

#include <cstddef>
#include <cstdint>

#include "tilework/base/function_ref.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// The threads that share an op, the caller included. Fixed by the settings when it is first needed.
uint32_t worker_count();

/// Runs `task(0)` to `task(count - 1)` on the process's workers and the calling thread, in no fixed order. If tasks
/// throw, one of the exceptions is rethrown once all have ended.
void run_tasks(size_t count, FunctionRef<void(size_t)> task);

/// Cuts `count` items into ranges that are worth a thread, given that an item touches about `item_cost` values.
void run_ranges(size_t count, size_t item_cost, FunctionRef<void(size_t begin, size_t end)> task);

/// For judging how work is cut, on a machine with fewer cores than workers. While it lives, tasks run in turn on the
/// calling thread, and each call's are timed and dealt to the workers as they would come free.
class IdealWorkers {
public:
    IdealWorkers();
    ~IdealWorkers();
    IdealWorkers(const IdealWorkers&) = delete;
    IdealWorkers& operator=(const IdealWorkers&) = delete;

    void run(size_t count, FunctionRef<void(size_t)> task);
    /// How much sooner the workers would have finished.
    double seconds_saved() const { return seconds_saved_; }

private:
    double seconds_saved_ = 0;
    bool is_in_a_task_ = false;
};

/// Where the `index`th of `parts` nearly equal parts of `whole` starts.
inline uint64_t start_of_part(uint64_t whole, uint64_t parts, uint64_t index) {
    return whole / parts * index + (index < whole % parts ? index : whole % parts);
}

}  // namespace tilework

#pragma GCC visibility pop
