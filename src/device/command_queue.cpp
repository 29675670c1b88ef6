#include "tilework/device/command_queue.hpp"

#include "tilework/device/mesh_state.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

void CommandQueue::finish() const {
    tilework::MeshState& state = device_.mesh().state();
    state.require_open("Finish");
    const auto idle = state.hold_queue();
}

const Buffer& CommandQueue::own(std::string_view op, const Buffer& buffer) const {
    buffer.device()->state().require_open(op);
    TT_FATAL(buffer.device() == &device_.mesh(), "{}: the buffer is on device {}, but the queue belongs to device {}",
             op, buffer.device()->id(), device_.id());
    return buffer;  // NOLINT(bugprone-return-const-ref-from-parameter): buffers are never temporaries
}

void Synchronize(IDevice* device, std::optional<uint8_t> queue_id) {
    tilework::require_device(__func__, device).command_queue(queue_id.value_or(0)).finish();
}

void EnqueueWriteBuffer(CommandQueue& queue, tilework::BufferRef buffer, const void* from, bool /*blocking*/) {
    tilework::write_pages(__func__, queue.own(__func__, *buffer), buffer->chips(),
                          {static_cast<const std::byte*>(from), buffer->size()});
}

void EnqueueReadBuffer(CommandQueue& queue, tilework::BufferRef buffer, void* to, bool /*blocking*/) {
    tilework::read_pages(__func__, queue.own(__func__, *buffer), buffer->chips(), to);
}

void EnqueueRecordEvent(CommandQueue& queue, const std::shared_ptr<Event>& event) {
    TT_FATAL(event != nullptr, "EnqueueRecordEvent: the event is a null pointer");
    queue.finish();
    *event = {queue.device(), queue.id()};
}

void EventSynchronize(const std::shared_ptr<Event>& event) {
    TT_FATAL(EventQuery(event), "the event that is waited for was never recorded");
}

namespace distributed {

void MeshCommandQueue::enqueue_write_mesh_buffer(const std::shared_ptr<MeshBuffer>& buffer, const void* from,
                                                 bool /*blocking*/) const {
    constexpr std::string_view kOp = "EnqueueWriteMeshBuffer";
    own(kOp, *tilework::require_buffer(kOp, buffer).get_backing_buffer());
    tilework::write_mesh_buffer(kOp, *buffer, {static_cast<const std::byte*>(from), buffer->size()});
}

void MeshCommandQueue::enqueue_read_mesh_buffer(void* to, const std::shared_ptr<MeshBuffer>& buffer,
                                                bool /*blocking*/) const {
    constexpr std::string_view kOp = "EnqueueReadMeshBuffer";
    own(kOp, *tilework::require_buffer(kOp, buffer).get_backing_buffer());
    tilework::read_mesh_buffer(kOp, *buffer, to);
}

MeshEvent MeshCommandQueue::enqueue_record_event() const {
    finish();
    return {*device(), id()};
}

void MeshCommandQueue::enqueue_wait_for_event(const MeshEvent& event) const {
    TT_FATAL(event.device() == device(), "EnqueueWaitForEvent: the event is of device {}, but the queue of device {}",
             event.device()->id(), device()->id());
}

}  // namespace distributed
}  // namespace tt::tt_metal::TILEWORK_CURRENT
