#include "tilework/device/command_queue.hpp"

#include "tilework/device/mesh_state.hpp"

namespace tt::tt_metal {
namespace {

IDevice& recorder_of(const std::shared_ptr<Event>& event) {
    CARD_REQUIRES(event != nullptr && event->device != nullptr, "the event that is waited for was never recorded");
    return *event->device;
}

}  // namespace

void CommandQueue::finish(SubDeviceIds awaited) const {
    tilework::MeshState& state = device_.mesh().state();
    for (const SubDeviceId id : awaited) {
        state.sub_devices().sub_device("Finish", id);
    }
    state.dispatcher("Finish")->finish("Finish", id_, awaited);
}

tilework::Dispatcher::Event CommandQueue::record_event(std::string_view op, SubDeviceIds awaited) const {
    return device_.mesh().state().dispatcher(op)->record_event(op, id_, awaited);
}

void CommandQueue::wait_for_event(std::string_view op, const IDevice& recorder,
                                  const tilework::Dispatcher::Event& event) const {
    CARD_REQUIRES(&recorder.mesh() == &device_.mesh(), "{}: the event is of device {}, but the queue of device {}", op,
                  recorder.id(), device_.id());
    device_.mesh().state().dispatcher(op)->wait_for_event(op, id_, event);
}

const Buffer& CommandQueue::own(std::string_view op, const Buffer& buffer) const {
    buffer.device()->state().require_open(op);
    CARD_REQUIRES(buffer.device() == &device_.mesh(),
                  "{}: the buffer is on device {}, but the queue belongs to device {}", op, buffer.device()->id(),
                  device_.id());
    return buffer;  // NOLINT(bugprone-return-const-ref-from-parameter): buffers are never temporaries
}

void CommandQueue::write(const tilework::HostCall& call, const Buffer& buffer, std::span<const std::byte> bytes) const {
    const tilework::QueueScope scope(id_);
    tilework::write_pages(call, own(call.op, buffer), buffer.chips(), bytes);
}

void CommandQueue::read(const tilework::HostCall& call, const Buffer& buffer, void* to) const {
    const tilework::QueueScope scope(id_);
    tilework::read_pages(call, own(call.op, buffer), buffer.chips(), to);
}

void Synchronize(IDevice* device, std::optional<uint8_t> queue_id, SubDeviceIds awaited) {
    const uint32_t last = queue_id.value_or(tilework::require_device(__func__, device).num_hw_cqs() - 1);
    for (uint32_t id = queue_id.value_or(0); id <= last; ++id) {
        device->command_queue(id).finish(awaited);
    }
}

void EnqueueWriteBuffer(CommandQueue& queue, tilework::BufferRef buffer, const void* from, bool blocking) {
    queue.write({__func__, blocking}, *buffer, {static_cast<const std::byte*>(from), buffer->size()});
}

void EnqueueReadBuffer(CommandQueue& queue, tilework::BufferRef buffer, void* to, bool blocking) {
    queue.read({__func__, blocking}, *buffer, to);
}

void EnqueueRecordEvent(CommandQueue& queue, const std::shared_ptr<Event>& event, SubDeviceIds awaited) {
    CARD_REQUIRES(event != nullptr, "EnqueueRecordEvent: the event is a null pointer");
    *event = {queue.device(), queue.id(), queue.record_event(__func__, awaited)};
}

void EventSynchronize(const std::shared_ptr<Event>& event) {
    recorder_of(event).mesh().state().dispatcher(__func__)->synchronize(__func__, *event->position);
}

void EnqueueWaitForEvent(CommandQueue& queue, const std::shared_ptr<Event>& event) {
    const IDevice& recorder = recorder_of(event);
    queue.wait_for_event(__func__, recorder, event->position);
}

bool EventQuery(const std::shared_ptr<Event>& event) {
    return event != nullptr && event->device != nullptr &&
           event->device->mesh().state().dispatcher(__func__)->has_happened(*event->position);
}

namespace distributed {

void MeshCommandQueue::enqueue_write_mesh_buffer(const std::shared_ptr<MeshBuffer>& buffer, const void* from,
                                                 bool blocking) const {
    constexpr std::string_view kOp = "EnqueueWriteMeshBuffer";
    own(kOp, *tilework::require_buffer(kOp, buffer).get_backing_buffer());
    const tilework::QueueScope scope(id());
    tilework::write_mesh_buffer({kOp, blocking}, *buffer, {static_cast<const std::byte*>(from), buffer->size()});
}

void MeshCommandQueue::enqueue_read_mesh_buffer(void* to, const std::shared_ptr<MeshBuffer>& buffer,
                                                bool blocking) const {
    constexpr std::string_view kOp = "EnqueueReadMeshBuffer";
    CARD_REQUIRES(blocking, "{}: Non-Blocking reads are not supported through it; ReadShard has them", kOp);
    own(kOp, *tilework::require_buffer(kOp, buffer).get_backing_buffer());
    const tilework::QueueScope scope(id());
    tilework::read_mesh_buffer(kOp, *buffer, to);
}

MeshEvent MeshCommandQueue::enqueue_record_event(SubDeviceIds awaited) const {
    return {*device(), record_event("EnqueueRecordEvent", awaited)};
}

void MeshCommandQueue::enqueue_wait_for_event(const MeshEvent& event) const {
    wait_for_event("EnqueueWaitForEvent", *event.device(), event.position());
}

void EventSynchronize(const MeshEvent& event) {
    event.device()->state().dispatcher(__func__)->synchronize(__func__, *event.position());
}

bool EventQuery(const MeshEvent& event) {
    return event.device()->state().dispatcher(__func__)->has_happened(*event.position());
}

}  // namespace distributed
}  // namespace tt::tt_metal
