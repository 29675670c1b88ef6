#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "tilework/device/allocator.hpp"
#include "tilework/device/command.hpp"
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
    Statistics statistics(BufferType type);
    std::optional<DeviceAddr> lowest_l1_buffer();
    BankedMemory& memory(uint32_t chip, BufferType type) { return is_in_l1(type) ? l1_[chip] : dram_[chip]; }

    /// The one launch path. Commands run in the order in which they arrive, each to its end before this returns.
    void enqueue(Command& command);
    /// No command runs while the result is held.
    std::unique_lock<std::mutex> hold_queue() { return std::unique_lock(queue_mutex_); }

    ProgramCache& program_cache();

    /// Only while no other thread is using the device.
    void add_listener(std::shared_ptr<Listener> listener) { listeners_.push_back(std::move(listener)); }
    template <class Event>
    void notify(const Event& event) const {
        for (const auto& listener : listeners_) {
            event(*listener);
        }
    }

private:
    BankAllocator& allocator(BufferType type);

    DeviceOptions options_;
    uint64_t generation_;
    std::atomic<bool> open_ = true;

    std::mutex queue_mutex_;
    std::mutex allocation_mutex_;  // taken after the queue's, never before
    std::deque<BankedMemory> dram_;
    std::deque<BankedMemory> l1_;
    BankAllocator dram_allocator_;
    BankAllocator trace_allocator_;
    BankAllocator l1_allocator_;
    BankAllocator l1_small_allocator_;

    ProgramCache program_cache_;
    std::vector<std::shared_ptr<Listener>> listeners_;
};

}  // namespace tilework
