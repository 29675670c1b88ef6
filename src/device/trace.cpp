#include "tilework/device/trace.hpp"

#include "tilework/device/mesh_state.hpp"

namespace tt::tt_metal {
namespace {

/// A launch's commands alone, with no runtime arguments, so that a trace which fits a card is never refused.
constexpr uint64_t kLeastTraceBytesPerProgram = 512;

tilework::MeshState::HeldDispatcher dispatcher_of(std::string_view op, IDevice* device, uint8_t cq_id) {
    return tilework::require_device(op, device).command_queue(cq_id).device()->mesh().state().dispatcher(op);
}

}  // namespace

uint32_t BeginTraceCapture(IDevice* device, uint8_t cq_id) {
    return dispatcher_of("begin_trace_capture", device, cq_id)->begin_capture(cq_id);
}

void EndTraceCapture(IDevice* device, uint8_t cq_id, uint32_t trace_id) {
    const auto dispatcher = dispatcher_of("end_trace_capture", device, cq_id);
    dispatcher->end_capture(cq_id, trace_id);

    // With a size of 0, a card finds room for each trace in DRAM.
    const uint64_t region = device->mesh().state().options().trace_region_size;
    const uint64_t needed = dispatcher->programs_in_traces() * kLeastTraceBytesPerProgram;
    if (region != 0 && needed > region) {
        dispatcher->release(trace_id);
        CARD_REFUSES(
            "end_trace_capture: Creating trace buffers of size {}B on MeshDevice {}, but only {}B is allocated for "
            "trace "
            "region. That is the least that the live traces take: raise trace_region_size well above it, or pass 0",
            needed, device->id(), region);
    }
}

void ReplayTrace(IDevice* device, uint8_t cq_id, uint32_t trace_id, bool blocking) {
    dispatcher_of("execute_trace", device, cq_id)->replay(cq_id, trace_id, blocking);
}

void ReleaseTrace(IDevice* device, uint32_t trace_id) { dispatcher_of("release_trace", device, 0)->release(trace_id); }

namespace distributed {

MeshTraceId MeshDevice::begin_mesh_trace(tilework::QueueName queue) { return BeginTraceCapture(this, queue.id); }
void MeshDevice::end_mesh_trace(tilework::QueueName queue, MeshTraceId id) { EndTraceCapture(this, queue.id, id); }
void MeshDevice::release_mesh_trace(MeshTraceId id) { ReleaseTrace(this, id); }

void MeshDevice::replay_mesh_trace(tilework::QueueName queue, MeshTraceId id, bool blocking) {
    ReplayTrace(this, queue.id, id, blocking);
}

}  // namespace distributed
}  // namespace tt::tt_metal

tilework::QueueName::QueueName(const CommandQueue& queue) : id(static_cast<uint8_t>(queue.id())) {}
