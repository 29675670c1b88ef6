#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_set>

#include "tilework/device/buffer.hpp"
#include "tilework/device/mesh_device.hpp"
#include "tilework/memory/allocator.hpp"
#include "tilework/memory/idle_memory.hpp"
#include "tilework/memory/memory.hpp"
#include "tilework/queue/dispatcher.hpp"
#include "tilework/queue/program_cache.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// The inside of a MeshDevice: its chips' memory, the allocators, the queue and the listeners. MeshDevice has
/// upstream's interface, and the rest of the library reaches a mesh through this instead.
class MeshState {
public:
    MeshState(const ChipSpec& chip, uint32_t chips, const DeviceOptions& options);

    const DeviceOptions& options() const { return options_; }
    bool inherited() const;
    bool is_open() const { return open_ && !inherited(); }
    void require_open(std::string_view op) const;
    void close();

    DeviceAddr allocate(BufferType type, const Placement& placement, bool bottom_up);
    /// The queue must not be held by this thread.
    void release(const Buffer& buffer);
    /// All of them, while no other thread uses the device.
    void deallocate_buffers();
    /// Memory that is no buffer's, and does not keep the device open.
    using Reservation = std::shared_ptr<void>;
    Reservation reserve(BufferType type, const Placement& placement);
    /// For a message: a line for each of the largest of them, with where it was made.
    std::string list_l1_buffers_below(DeviceAddr end);
    /// Throws what `allocate` would once the buffer was freed.
    void require_room_in_place_of(const Buffer& buffer, const Placement& placement);
    Statistics statistics(BufferType type);
    std::optional<DeviceAddr> lowest_l1_buffer();
    BankedMemory& memory(uint32_t chip, BufferType type) { return is_in_l1(type) ? l1_[chip] : dram_[chip]; }

    /// The one launch path, into the thread's queue.
    void enqueue(Command& command, bool blocking = true);

    /// No command runs while one exists.
    struct HeldDispatcher {
        std::unique_lock<std::mutex> lock;
        Dispatcher* dispatcher;

        Dispatcher* operator->() const { return dispatcher; }
    };
    /// Throws unless the device is open.
    HeldDispatcher dispatcher(std::string_view op);
    /// Whether this thread's queue is.
    bool is_capturing() const { return dispatcher_.is_capturing(QueueScope::current()); }
    /// For another mesh, whose kernels wait for this one's. False if nothing moved, or another thread has the queue.
    bool run_pending();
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
    /// None is freed meanwhile, and `visit` must make none.
    void for_each_buffer(FunctionRef<void(const Buffer&)> visit);
    /// Throws, after telling the listeners.
    void require_allocated(std::string_view op, const Buffer& buffer);

private:
    BankAllocator& allocator(BufferType type);
    uint64_t in_all_banks(uint64_t bytes_per_bank) const { return bytes_per_bank * dram_banks_; }
    /// False if the queue is busy, or may yet use it.
    bool give_back_idle_dram();
    /// Gives the time at which to call again, if any.
    std::optional<IdleMemory::Clock::time_point> give_back_when_due();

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
    uint64_t dram_banks_;  // of all the chips
    IdleMemory idle_dram_;
    bool is_giving_back_later_ = false;
    std::atomic<bool> uses_unallocated_dram_ = false;  // and so all of it may matter

    ProgramCache program_cache_;
    std::unordered_set<const Buffer*> buffers_;
    std::vector<std::shared_ptr<Listener>> listeners_;  // changed with both locks held
    std::atomic<bool> has_listeners_ = false;
    SubDeviceManagers sub_devices_;
    Dispatcher dispatcher_;
};

}  // namespace tilework

#pragma GCC visibility pop
