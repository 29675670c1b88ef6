#pragma once

// What a card's kernels read from registers and from firmware's tables.

#include "tilework/tensix/abi.h"

/// The core's cycles since the launch began. They count its work as Pace does, and each reading takes a step.
TW_CALL uint64_t tw_clock();
/// The low or the high half. The compiler pass sends loads of the two registers here.
TW_CALL uint32_t tw_clock_register(uint32_t is_high);

/// The NoC coordinate of a logical column or row of workers.
TW_CALL TW_ONLY_IF_USED uint32_t tw_worker_coordinate(uint32_t is_row, uint32_t logical);
