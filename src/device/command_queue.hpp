#pragma once

#include "tilework/device/host_access.hpp"
#include "tilework/device/mesh_buffer.hpp"
#include "tilework/queue/dispatcher.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

class CommandQueue {
public:
    CommandQueue(IDevice& device, uint32_t id) : device_(device), id_(id) {}
    CommandQueue(const CommandQueue&) = delete;
    CommandQueue& operator=(const CommandQueue&) = delete;

    IDevice* device() const { return &device_; }
    uint32_t id() const { return id_; }

    /// Waits for the commands of other threads. Throws if a launch is stalled on an awaited sub-device.
    void finish(SubDeviceIds awaited = {}) const;

    tilework::Dispatcher::Event record_event(std::string_view op, SubDeviceIds awaited) const;
    /// Later commands of this queue wait; the host does not.
    void wait_for_event(std::string_view op, const IDevice& recorder, const tilework::Dispatcher::Event& event) const;

    /// Throws unless the buffer is on this queue's device.
    const Buffer& own(std::string_view op, const Buffer& buffer) const;

    // The host's transfers, through this queue.
    void write(const tilework::HostCall& call, const Buffer& buffer, std::span<const std::byte> bytes) const;
    void read(const tilework::HostCall& call, const Buffer& buffer, void* to) const;

private:
    IDevice& device_;
    uint32_t id_;
};

inline void Finish(CommandQueue& queue, SubDeviceIds awaited = {}) { queue.finish(awaited); }
void Synchronize(IDevice* device, std::optional<uint8_t> queue_id = std::nullopt, SubDeviceIds awaited = {});

void EnqueueWriteBuffer(CommandQueue& queue, tilework::BufferRef buffer, const void* from, bool blocking);
void EnqueueReadBuffer(CommandQueue& queue, tilework::BufferRef buffer, void* to, bool blocking);

template <class T>
void EnqueueWriteBuffer(CommandQueue& queue, tilework::BufferRef buffer, const std::vector<T>& values, bool blocking) {
    queue.write({__func__, blocking, &values}, *buffer, tilework::first_bytes(values, buffer->size()));
}

template <class T>
void EnqueueReadBuffer(CommandQueue& queue, tilework::BufferRef buffer, std::vector<T>& values, bool blocking) {
    queue.read({__func__, blocking, &values}, *buffer, tilework::sized_for(values, buffer->size()));
}

inline void EnqueueWriteSubBuffer(CommandQueue& queue, tilework::BufferRef buffer, const void* from,
                                  const BufferRegion& region, bool blocking) {
    queue.write({.op = __func__, .is_blocking = blocking, .region = region}, *buffer,
                {static_cast<const std::byte*>(from), region.size});
}

inline void EnqueueReadSubBuffer(CommandQueue& queue, tilework::BufferRef buffer, void* to, const BufferRegion& region,
                                 bool blocking) {
    queue.read({.op = __func__, .is_blocking = blocking, .region = region}, *buffer, to);
}

template <class T>
void EnqueueWriteSubBuffer(CommandQueue& queue, tilework::BufferRef buffer, const std::vector<T>& values,
                           const BufferRegion& region, bool blocking) {
    queue.write({__func__, blocking, &values, false, region}, *buffer, tilework::first_bytes(values, region.size));
}

template <class T>
void EnqueueReadSubBuffer(CommandQueue& queue, tilework::BufferRef buffer, std::vector<T>& values,
                          const BufferRegion& region, bool blocking) {
    queue.read({__func__, blocking, &values, false, region}, *buffer, tilework::sized_for(values, region.size));
}

struct Event {
    IDevice* device = nullptr;  // null until it is recorded
    uint32_t cq_id = 0;
    tilework::Dispatcher::Event position{};
};

void EnqueueRecordEvent(CommandQueue& queue, const std::shared_ptr<Event>& event, SubDeviceIds awaited = {});
/// Throws if the event was never recorded, where a card would wait for ever.
void EventSynchronize(const std::shared_ptr<Event>& event);
void EnqueueWaitForEvent(CommandQueue& queue, const std::shared_ptr<Event>& event);
bool EventQuery(const std::shared_ptr<Event>& event);

class HostTensor;
class MemoryConfig;
class MeshTensor;

namespace distributed {

class MeshWorkload;

class MeshEvent {
public:
    MeshEvent(MeshDevice& device, tilework::Dispatcher::Event position)
        : device_(device.shared_from_this()), position_(std::move(position)) {}
    MeshDevice* device() const { return device_.get(); }
    uint32_t mesh_cq_id() const { return position_->ticket.queue; }
    const tilework::Dispatcher::Event& position() const { return position_; }

private:
    std::shared_ptr<MeshDevice> device_;
    tilework::Dispatcher::Event position_;
};

class MeshCommandQueue : public CommandQueue {
public:
    using CommandQueue::CommandQueue;

    MeshDevice* device() const { return &CommandQueue::device()->mesh(); }

    void enqueue_write_mesh_buffer(const std::shared_ptr<MeshBuffer>& buffer, const void* from, bool blocking) const;
    void enqueue_read_mesh_buffer(void* to, const std::shared_ptr<MeshBuffer>& buffer, bool blocking) const;
    // Defined beside HostTensor.
    void enqueue_write_tensor(const HostTensor& from, const MeshTensor& to) const;
    MeshTensor enqueue_write_tensor(const HostTensor& from, const MemoryConfig& memory_config) const;
    MeshTensor enqueue_write_tensor(const HostTensor& from) const;
    HostTensor enqueue_read_tensor(const MeshTensor& from, bool blocking = true) const;
    /// Defined beside MeshWorkload.
    void enqueue_mesh_workload(MeshWorkload& workload, bool blocking) const;

    MeshEvent enqueue_record_event(SubDeviceIds awaited = {}) const;
    MeshEvent enqueue_record_event_to_host(SubDeviceIds awaited = {}) const { return enqueue_record_event(awaited); }
    void enqueue_wait_for_event(const MeshEvent& event) const;
};

using tt::tt_metal::Finish;
using tt::tt_metal::Synchronize;

template <class T>
void EnqueueWriteMeshBuffer(MeshCommandQueue& queue, const std::shared_ptr<MeshBuffer>& buffer,
                            const std::vector<T>& values, bool blocking = false) {
    queue.own(__func__, *tilework::require_buffer(__func__, buffer).get_backing_buffer());
    const tilework::QueueScope scope(queue.id());
    tilework::write_mesh_buffer({__func__, blocking, &values}, *buffer, tilework::first_bytes(values, buffer->size()));
}

template <class T>
void EnqueueReadMeshBuffer(MeshCommandQueue& queue, std::vector<T>& values, const std::shared_ptr<MeshBuffer>& buffer,
                           bool blocking = true) {
    queue.enqueue_read_mesh_buffer(tilework::sized_for(values, tilework::require_buffer(__func__, buffer).size()),
                                   buffer, blocking);
}

template <class T>
void WriteShard(MeshCommandQueue& queue, const std::shared_ptr<MeshBuffer>& buffer, const std::vector<T>& values,
                const MeshCoordinate& chip, bool blocking = false) {
    const Buffer& part = *tilework::require_buffer(__func__, buffer).get_device_buffer(chip);
    queue.write({__func__, blocking, &values}, part, tilework::first_bytes(values, part.size()));
}

template <class T>
void ReadShard(MeshCommandQueue& queue, std::vector<T>& values, const std::shared_ptr<MeshBuffer>& buffer,
               const MeshCoordinate& chip, bool blocking = true) {
    const Buffer& part = *tilework::require_buffer(__func__, buffer).get_device_buffer(chip);
    queue.read({__func__, blocking, &values}, part, tilework::sized_for(values, part.size()));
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
void EventSynchronize(const MeshEvent& event);
bool EventQuery(const MeshEvent& event);

}  // namespace distributed
}  // namespace tt::tt_metal

#pragma GCC visibility pop
