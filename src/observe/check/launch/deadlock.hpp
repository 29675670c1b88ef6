#pragma once

#include "tilework/observe/check/launch/chip_check.hpp"

namespace tilework::check {

/// Follows each waiting kernel to the one that should release it, and reports the wait at which those chains end.
/// `processors` are those of the cores that have not finished.
void report_deadlock(std::span<const Processor* const> processors, const Actors& actors,
                     FunctionRef<ChipCheck&(const Processor&)> chip_of, Reporter& reporter);

}  // namespace tilework::check
