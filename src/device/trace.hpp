#pragma once

#include "tilework/device/command_queue.hpp"

// A trace records commands without running them, and replays them on the addresses that they had then.

#pragma GCC visibility push(default)

namespace tt::tt_metal {

uint32_t BeginTraceCapture(IDevice* device, uint8_t cq_id);
void EndTraceCapture(IDevice* device, uint8_t cq_id, uint32_t trace_id);
void ReplayTrace(IDevice* device, uint8_t cq_id, uint32_t trace_id, bool blocking);
void ReleaseTrace(IDevice* device, uint32_t trace_id);

inline void EnqueueTrace(CommandQueue& queue, uint32_t trace_id, bool blocking) {
    ReplayTrace(queue.device(), static_cast<uint8_t>(queue.id()), trace_id, blocking);
}

namespace distributed {

using tt::tt_metal::BeginTraceCapture;
using tt::tt_metal::EndTraceCapture;
using tt::tt_metal::ReleaseTrace;
using tt::tt_metal::ReplayTrace;

}  // namespace distributed
}  // namespace tt::tt_metal

#pragma GCC visibility pop
