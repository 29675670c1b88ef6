#pragma once

#include "tilework/device/host_access.hpp"
#include "tilework/device/mesh_buffer.hpp"
#include "tilework/queue/dispatcher.hpp"

// A transfer has ended when the call that enqueues it returns, whatever `blocking` says. An event has happened once
// its queue holds no stalled launch.

namespace tt::tt_metal::TILEWORK_CURRENT {

class CommandQueue {
public:
    CommandQueue(IDevice& device, uint32_t id) : device_(device), id_(id) {}
    CommandQueue(const CommandQueue&) = delete;
    CommandQueue& operator=(const CommandQueue&) = delete;

    IDevice* device() const { return &device_; }
    uint32_t id() const { return id_; }

    /// Waits for the commands of other threads. Throws if a launch is stalled on an awaited sub-device.
    void finish(SubDeviceIds awaited = {}) const;
    bool is_idle(SubDeviceIds awaited = {}) const;
    /// The stall group, if the list is empty. Throws if one of them does not exist.
    std::vector<SubDeviceId> sub_devices_meant(std::string_view op, SubDeviceIds awaited) const;
    /// Throws during a trace's capture.
    void require_not_capturing(std::string_view op) const;

    /// Throws unless the buffer is on this queue's device.
    const Buffer& own(std::string_view op, const Buffer& buffer) const;

    // The host's transfers, through this queue.
    void write(std::string_view op, const Buffer& buffer, std::span<const std::byte> bytes) const;
    void read(std::string_view op, const Buffer& buffer, void* to) const;

private:
    IDevice& device_;
    uint32_t id_;
};

inline void Finish(CommandQueue& queue, SubDeviceIds awaited = {}) { queue.finish(awaited); }
void Synchronize(IDevice* device, std::optional<uint8_t> queue_id = std::nullopt, SubDeviceIds awaited = {});

void EnqueueWriteBuffer(CommandQueue& queue, tilework::BufferRef buffer, const void* from, bool blocking);
void EnqueueReadBuffer(CommandQueue& queue, tilework::BufferRef buffer, void* to, bool blocking);

template <class T>
void EnqueueWriteBuffer(CommandQueue& queue, tilework::BufferRef buffer, const std::vector<T>& values,
                        bool /*blocking*/) {
    queue.write(__func__, *buffer, tilework::first_bytes(values, buffer->size()));
}

template <class T>
void EnqueueReadBuffer(CommandQueue& queue, tilework::BufferRef buffer, std::vector<T>& values, bool blocking) {
    EnqueueReadBuffer(queue, buffer, tilework::sized_for(values, buffer->size()), blocking);
}

struct Event {
    IDevice* device = nullptr;  // null until it is recorded
    uint32_t cq_id = 0;
    std::vector<SubDeviceId> awaited{};
};

void EnqueueRecordEvent(CommandQueue& queue, const std::shared_ptr<Event>& event, SubDeviceIds awaited = {});
/// Throws if the event was never recorded, where a card would wait for ever.
void EventSynchronize(const std::shared_ptr<Event>& event);
inline void EnqueueWaitForEvent(CommandQueue& /*queue*/, const std::shared_ptr<Event>& event) {
    EventSynchronize(event);
}
bool EventQuery(const std::shared_ptr<Event>& event);

namespace distributed {

class MeshWorkload;

class MeshEvent {
public:
    MeshEvent(MeshDevice& device, uint32_t queue_id, std::vector<SubDeviceId> awaited)
        : device_(device.shared_from_this()), queue_id_(queue_id), awaited_(std::move(awaited)) {}
    MeshDevice* device() const { return device_.get(); }
    uint32_t mesh_cq_id() const { return queue_id_; }
    SubDeviceIds awaited() const { return awaited_; }

private:
    std::shared_ptr<MeshDevice> device_;
    uint32_t queue_id_;
    std::vector<SubDeviceId> awaited_;
};

class MeshCommandQueue : public CommandQueue {
public:
    using CommandQueue::CommandQueue;

    MeshDevice* device() const { return &CommandQueue::device()->mesh(); }

    void enqueue_write_mesh_buffer(const std::shared_ptr<MeshBuffer>& buffer, const void* from, bool blocking) const;
    void enqueue_read_mesh_buffer(void* to, const std::shared_ptr<MeshBuffer>& buffer, bool blocking) const;
    /// Defined beside MeshWorkload.
    void enqueue_mesh_workload(MeshWorkload& workload, bool blocking) const;

    MeshEvent enqueue_record_event(SubDeviceIds awaited = {}) const;
    MeshEvent enqueue_record_event_to_host(SubDeviceIds awaited = {}) const { return enqueue_record_event(awaited); }
    void enqueue_wait_for_event(const MeshEvent& event) const;
};

using tt::tt_metal::current::Finish;
using tt::tt_metal::current::Synchronize;

template <class T>
void EnqueueWriteMeshBuffer(MeshCommandQueue& queue, const std::shared_ptr<MeshBuffer>& buffer,
                            const std::vector<T>& values, bool /*blocking*/ = false) {
    queue.own(__func__, *tilework::require_buffer(__func__, buffer).get_backing_buffer());
    const tilework::QueueScope scope(queue.id());
    tilework::write_mesh_buffer(__func__, *buffer, tilework::first_bytes(values, buffer->size()));
}

template <class T>
void EnqueueReadMeshBuffer(MeshCommandQueue& queue, std::vector<T>& values, const std::shared_ptr<MeshBuffer>& buffer,
                           bool blocking = true) {
    queue.enqueue_read_mesh_buffer(tilework::sized_for(values, tilework::require_buffer(__func__, buffer).size()),
                                   buffer, blocking);
}

template <class T>
void WriteShard(MeshCommandQueue& queue, const std::shared_ptr<MeshBuffer>& buffer, const std::vector<T>& values,
                const MeshCoordinate& chip, bool /*blocking*/ = false) {
    const Buffer& part = *tilework::require_buffer(__func__, buffer).get_device_buffer(chip);
    queue.write(__func__, part, tilework::first_bytes(values, part.size()));
}

template <class T>
void ReadShard(MeshCommandQueue& queue, std::vector<T>& values, const std::shared_ptr<MeshBuffer>& buffer,
               const MeshCoordinate& chip, bool /*blocking*/ = true) {
    const Buffer& part = *tilework::require_buffer(__func__, buffer).get_device_buffer(chip);
    queue.read(__func__, part, tilework::sized_for(values, part.size()));
}

inline MeshEvent EnqueueRecordEvent(MeshCommandQueue& queue, SubDeviceIds awaited = {}) {
    return queue.enqueue_record_event(awaited);
}
inline MeshEvent EnqueueRecordEventToHost(MeshCommandQueue& queue, SubDeviceIds awaited = {}) {
    return queue.enqueue_record_event_to_host(awaited);
}
inline void EnqueueWaitForEvent(MeshCommandQueue& queue, const MeshEvent& event) {
    queue.enqueue_wait_for_event(event);
}
inline void EventSynchronize(const MeshEvent& event) {
    Synchronize(event.device(), event.mesh_cq_id(), event.awaited());
}
inline bool EventQuery(const MeshEvent& event) {
    return event.device()->command_queue(event.mesh_cq_id()).is_idle(event.awaited());
}

}  // namespace distributed
}  // namespace tt::tt_metal::TILEWORK_CURRENT
