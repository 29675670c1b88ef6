#include "tilework/device/command_queue.hpp"

#include "tilework/device/mesh_state.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

void CommandQueue::finish(SubDeviceIds awaited) const {
    device_.mesh().state().dispatcher("Finish")->finish("Finish", id_, sub_devices_meant("Finish", awaited));
}

bool CommandQueue::is_idle(SubDeviceIds awaited) const {
    return device_.mesh().state().dispatcher("EventQuery")->is_idle(id_, awaited);
}

std::vector<SubDeviceId> CommandQueue::sub_devices_meant(std::string_view op, SubDeviceIds awaited) const {
    const tilework::SubDeviceManagers& managers = device_.mesh().state().sub_devices();
    for (const SubDeviceId id : awaited) {
        managers.sub_device(op, id);
    }
    return awaited.empty() ? managers.stall_group() : std::vector(awaited.begin(), awaited.end());
}

void CommandQueue::require_not_capturing(std::string_view op) const {
    CARD_REQUIRES(!device_.mesh().state().dispatcher(op)->is_capturing(id_),
                  "{}: Event Synchronization is not supported during trace capture", op);
}

const Buffer& CommandQueue::own(std::string_view op, const Buffer& buffer) const {
    buffer.device()->state().require_open(op);
    CARD_REQUIRES(buffer.device() == &device_.mesh(),
                  "{}: the buffer is on device {}, but the queue belongs to device {}", op, buffer.device()->id(),
                  device_.id());
    return buffer;  // NOLINT(bugprone-return-const-ref-from-parameter): buffers are never temporaries
}

void CommandQueue::write(std::string_view op, const Buffer& buffer, std::span<const std::byte> bytes) const {
    const tilework::QueueScope scope(id_);
    tilework::write_pages(op, own(op, buffer), buffer.chips(), bytes);
}

void CommandQueue::read(std::string_view op, const Buffer& buffer, void* to) const {
    const tilework::QueueScope scope(id_);
    tilework::read_pages(op, own(op, buffer), buffer.chips(), to);
}

void Synchronize(IDevice* device, std::optional<uint8_t> queue_id, SubDeviceIds awaited) {
    const uint32_t last = queue_id.value_or(tilework::require_device(__func__, device).num_hw_cqs() - 1);
    for (uint32_t id = queue_id.value_or(0); id <= last; ++id) {
        device->command_queue(id).finish(awaited);
    }
}

void EnqueueWriteBuffer(CommandQueue& queue, tilework::BufferRef buffer, const void* from, bool /*blocking*/) {
    queue.write(__func__, *buffer, {static_cast<const std::byte*>(from), buffer->size()});
}

void EnqueueReadBuffer(CommandQueue& queue, tilework::BufferRef buffer, void* to, bool /*blocking*/) {
    queue.read(__func__, *buffer, to);
}

void EnqueueRecordEvent(CommandQueue& queue, const std::shared_ptr<Event>& event, SubDeviceIds awaited) {
    CARD_REQUIRES(event != nullptr, "EnqueueRecordEvent: the event is a null pointer");
    queue.require_not_capturing(__func__);
    *event = {queue.device(), queue.id(), queue.sub_devices_meant(__func__, awaited)};
}

void EventSynchronize(const std::shared_ptr<Event>& event) {
    CARD_REQUIRES(event != nullptr && event->device != nullptr, "the event that is waited for was never recorded");
    event->device->command_queue(event->cq_id).finish(event->awaited);
}

bool EventQuery(const std::shared_ptr<Event>& event) {
    return event != nullptr && event->device != nullptr &&
           event->device->command_queue(event->cq_id).is_idle(event->awaited);
}

namespace distributed {

void MeshCommandQueue::enqueue_write_mesh_buffer(const std::shared_ptr<MeshBuffer>& buffer, const void* from,
                                                 bool /*blocking*/) const {
    constexpr std::string_view kOp = "EnqueueWriteMeshBuffer";
    own(kOp, *tilework::require_buffer(kOp, buffer).get_backing_buffer());
    const tilework::QueueScope scope(id());
    tilework::write_mesh_buffer(kOp, *buffer, {static_cast<const std::byte*>(from), buffer->size()});
}

void MeshCommandQueue::enqueue_read_mesh_buffer(void* to, const std::shared_ptr<MeshBuffer>& buffer,
                                                bool /*blocking*/) const {
    constexpr std::string_view kOp = "EnqueueReadMeshBuffer";
    own(kOp, *tilework::require_buffer(kOp, buffer).get_backing_buffer());
    const tilework::QueueScope scope(id());
    tilework::read_mesh_buffer(kOp, *buffer, to);
}

MeshEvent MeshCommandQueue::enqueue_record_event(SubDeviceIds awaited) const {
    require_not_capturing("EnqueueRecordEvent");
    return {*device(), id(), sub_devices_meant("EnqueueRecordEvent", awaited)};
}

void MeshCommandQueue::enqueue_wait_for_event(const MeshEvent& event) const {
    CARD_REQUIRES(event.device() == device(),
                  "EnqueueWaitForEvent: the event is of device {}, but the queue of device {}", event.device()->id(),
                  device()->id());
    if (event.mesh_cq_id() != id()) {
        EventSynchronize(event);
    }
}

}  // namespace distributed
}  // namespace tt::tt_metal::TILEWORK_CURRENT
