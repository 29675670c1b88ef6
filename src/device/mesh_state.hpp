#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_set>

#include "tilework/device/allocator.hpp"
#include "tilework/device/dispatcher.hpp"
#include "tilework/device/memory.hpp"
#include "tilework/device/mesh_device.hpp"
#include "tilework/device/program_cache.hpp"

namespace tilework {

/// The inside of a MeshDevice: its chips' memory, the allocators, the queue and the listeners.
class MeshState {
public:
    MeshState(const ChipSpec& chip, uint32_t chips, const DeviceOptions& options);

    const DeviceOptions& options() const { return options_; }
    bool inherited() const;
    bool is_open() const { return open_ && !inherited(); }
    void require_open(std::string_view op) const;
    void close();

    DeviceAddr allocate(BufferType type, const Placement& placement, bool bottom_up);
    void release(BufferType type, DeviceAddr address, const Placement& placement);
    /// Throws what `allocate` would once the buffer was freed.
    void require_room_in_place_of(const Buffer& buffer, const Placement& placement);
    Statistics statistics(BufferType type);
    std::optional<DeviceAddr> lowest_l1_buffer();
    BankedMemory& memory(uint32_t chip, BufferType type) { return is_in_l1(type) ? l1_[chip] : dram_[chip]; }

    /// The one launch path, into the thread's queue. A transfer has ended when this returns, blocking or not.
    void enqueue(Command& command, bool blocking = true);

    /// No command runs while one exists.
    struct HeldDispatcher {
        std::unique_lock<std::mutex> lock;
        Dispatcher* dispatcher;

        Dispatcher* operator->() const { return dispatcher; }
    };
    /// Throws unless the device is open.
    HeldDispatcher dispatcher(std::string_view op);
    std::unique_lock<std::mutex> hold_queue() { return dispatcher_.hold(); }

    ProgramCache& program_cache();
    SubDeviceManagers& sub_devices() { return sub_devices_; }
    /// As the cache's own, but a miss during a trace's capture is an error, as on a card.
    std::shared_ptr<const Plan> find_or_make_plan(std::string_view op, const std::string& key,
                                                  FunctionRef<std::shared_ptr<const Plan>()> make);

    void add_listener(std::shared_ptr<Listener> listener);
    void remove_listener(const Listener& listener);
    /// Only inside a command.
    std::span<const std::shared_ptr<Listener>> listeners() const { return listeners_; }
    bool has_listeners() const { return has_listeners_; }
    /// For events that concern buffers.
    void notify(FunctionRef<void(Listener&)> event);
    void track(const Buffer& buffer);
    void untrack(const Buffer& buffer);
    /// Throws, after telling the listeners.
    void require_allocated(std::string_view op, const Buffer& buffer);

private:
    BankAllocator& allocator(BufferType type);

    DeviceOptions options_;
    uint64_t generation_;
    std::atomic<bool> open_ = true;

    std::mutex allocation_mutex_;  // taken after the queue's, never before
    std::deque<BankedMemory> dram_;
    std::deque<BankedMemory> l1_;
    BankAllocator dram_allocator_;
    BankAllocator trace_allocator_;
    BankAllocator l1_allocator_;
    BankAllocator l1_small_allocator_;

    ProgramCache program_cache_;
    std::unordered_set<const Buffer*> buffers_;
    std::vector<std::shared_ptr<Listener>> listeners_;  // changed with both locks held
    std::atomic<bool> has_listeners_ = false;
    SubDeviceManagers sub_devices_;
    Dispatcher dispatcher_{listeners_, sub_devices_};
};

}  // namespace tilework
