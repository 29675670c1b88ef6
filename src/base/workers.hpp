#pragma once

#include <cstddef>
#include <cstdint>

#include "tilework/base/function_ref.hpp"

namespace tilework {

/// The threads that share an op, the caller included. Fixed by the settings when it is first needed.
uint32_t worker_count();

/// Runs `task(0)` to `task(count - 1)` on the process's workers and the calling thread, in no fixed order. If tasks
/// throw, one of the exceptions is rethrown once all have ended.
void run_tasks(size_t count, FunctionRef<void(size_t)> task);

/// Cuts `count` items into ranges that are worth a thread, given that an item touches about `item_cost` values.
void run_ranges(size_t count, size_t item_cost, FunctionRef<void(size_t begin, size_t end)> task);

/// Where the `index`th of `parts` nearly equal parts of `whole` starts.
inline uint64_t start_of_part(uint64_t whole, uint64_t parts, uint64_t index) {
    return whole / parts * index + (index < whole % parts ? index : whole % parts);
}

}  // namespace tilework
