#pragma once

#include "tilework/observe/check/launch/circular_buffers.hpp"
#include "tilework/observe/check/launch/signals.hpp"

namespace tilework::check {

/// Follows each waiting kernel to the one that should release it, and reports the wait at which those chains end.
/// `processors` are those of the cores that have not finished.
void report_deadlock(std::span<const Processor* const> processors, const std::vector<std::unique_ptr<Actor>>& actors,
                     CbCheck& cbs, const Signals& signals, Reporter& reporter);

}  // namespace tilework::check
