#include "tilework/device/mesh_state.hpp"

#include "tilework/base/math.hpp"
#include "tilework/base/process.hpp"

namespace tilework {
namespace {

// Huge pages round every bank up to 2 MiB, so they wait until about as much is in use.
constexpr uint64_t kHugePagesFrom = uint64_t{1} << 20;

DeviceAddr trace_region_base(const ChipSpec& chip, const DeviceOptions& options) {
    const uint64_t per_bank = div_up(options.trace_region_size, chip.dram_banks);
    TT_FATAL(per_bank < chip.dram_bank_bytes - chip.dram_unreserved_base,
             "open_device: a trace_region_size of {} B is more than the device's DRAM", options.trace_region_size);
    return chip.dram_bank_bytes - per_bank;
}

DeviceAddr l1_small_base(const ChipSpec& chip, const DeviceOptions& options) {
    TT_FATAL(options.l1_small_size < chip.l1_bytes - chip.l1_bank_base,
             "open_device: an l1_small_size of {} B is more than a core's {} B of free L1", options.l1_small_size,
             chip.l1_bytes - chip.l1_bank_base);
    return chip.l1_bytes - options.l1_small_size;
}

DeviceAddr take_range(BankAllocator& banks, BufferType type, const Placement& placement, bool bottom_up) {
    const uint64_t bytes = placement.bytes_per_bank();
    const std::optional<DeviceAddr> address = banks.allocate(bytes, bottom_up);
    if (!address) {
        TT_THROW(
            "Out of Memory: Not enough space to allocate {} B {} buffer across {} banks, where each bank needs to "
            "store {} B, but bank size is {} B (allocated: {} B, free: {} B, largest free block: {} B).",
            placement.grid().pages() * placement.page_stride(), describe(type).substr(sizeof("BufferType:")),
            placement.banks_used(), bytes, banks.capacity(), banks.allocated(), banks.capacity() - banks.allocated(),
            banks.largest_free_block());
    }
    return *address;
}

}  // namespace

MeshState::MeshState(const ChipSpec& chip, uint32_t chips, const DeviceOptions& options)
    : options_(options),
      generation_(process_generation()),
      dram_allocator_(chip.dram_unreserved_base, trace_region_base(chip, options), chip.dram_alignment),
      trace_allocator_(trace_region_base(chip, options), chip.dram_bank_bytes, chip.dram_alignment),
      l1_allocator_(chip.l1_bank_base, l1_small_base(chip, options), chip.dram_alignment),
      l1_small_allocator_(l1_small_base(chip, options), chip.l1_bytes, chip.dram_alignment),
      sub_devices_(chip) {
    TT_FATAL(options.num_command_queues == 1 || options.num_command_queues == 2,
             "open_device: num_command_queues must be 1 or 2, but is {}", options.num_command_queues);
    for (uint32_t i = 0; i < chips; ++i) {
        dram_.emplace_back(chip.dram_banks, chip.dram_bank_bytes);
        l1_.emplace_back(chip.cores(), chip.l1_bytes);
    }
}

bool MeshState::inherited() const { return generation_ != process_generation(); }

void MeshState::require_open(std::string_view op) const {
    TT_FATAL(!inherited(), "{}: the device belongs to the process that this one was forked from; open one here", op);
    TT_FATAL(open_, "{}: the device is closed", op);
}

void MeshState::close() {
    if (!is_open()) {
        return;
    }
    const auto idle = hold_queue();
    const auto shut = [&] {
        const std::scoped_lock lock(allocation_mutex_);
        open_ = false;
        dram_.clear();
        l1_.clear();
        program_cache_.clear();
        buffers_.clear();
        listeners_.clear();
    };
    try {
        dispatcher_.close();
    } catch (...) {
        shut();
        throw;
    }
    shut();
}

ProgramCache& MeshState::program_cache() {
    if (inherited()) {
        require_open("program cache");
    }
    return program_cache_;
}

BankAllocator& MeshState::allocator(BufferType type) {
    switch (type) {
        case BufferType::DRAM: return dram_allocator_;
        case BufferType::L1: return l1_allocator_;
        case BufferType::L1_SMALL: return l1_small_allocator_;
        case BufferType::TRACE: return trace_allocator_;
        case BufferType::SYSTEM_MEMORY: break;
    }
    TT_THROW("a device cannot allocate a buffer of {}", type);
}

DeviceAddr MeshState::allocate(BufferType type, const Placement& placement, bool bottom_up) {
    TT_FATAL(is_open(), "the device is closed, or belongs to the process that this one was forked from");
    const uint64_t bytes = placement.bytes_per_bank();
    if (bytes == 0) {
        return 0;
    }
    const std::scoped_lock lock(allocation_mutex_);
    BankAllocator& banks = allocator(type);
    const DeviceAddr address = take_range(banks, type, placement, bottom_up);
    if (type == BufferType::DRAM && bottom_up && banks.allocated() >= kHugePagesFrom) {
        for (BankedMemory& dram : dram_) {
            dram.prefer_huge_pages(address + bytes);
        }
    }
    return address;
}

void MeshState::require_room_in_place_of(const Buffer& buffer, const Placement& placement) {
    const std::scoped_lock lock(allocation_mutex_);
    const uint64_t freed = buffer.is_view() ? 0 : buffer.placement().bytes_per_bank();
    if (placement.bytes_per_bank() > freed) {
        BankAllocator trial = allocator(buffer.buffer_type());
        if (freed != 0) {
            trial.release(buffer.address(), freed);
        }
        take_range(trial, buffer.buffer_type(), placement, true);
    }
}

void MeshState::release(BufferType type, DeviceAddr address, const Placement& placement) {
    if (const uint64_t bytes = placement.bytes_per_bank(); bytes != 0) {
        const std::scoped_lock lock(allocation_mutex_);
        allocator(type).release(address, bytes);
    }
}

Statistics MeshState::statistics(BufferType type) {
    const std::scoped_lock lock(allocation_mutex_);
    const BankAllocator& banks = allocator(type);
    return {banks.capacity(), banks.allocated(), banks.capacity() - banks.allocated(), banks.largest_free_block()};
}

std::optional<DeviceAddr> MeshState::lowest_l1_buffer() {
    const std::scoped_lock lock(allocation_mutex_);
    const std::optional<DeviceAddr> lowest = l1_allocator_.lowest_allocated();
    return lowest ? lowest : l1_small_allocator_.lowest_allocated();
}

MeshState::HeldDispatcher MeshState::dispatcher(std::string_view op) {
    require_open(op);  // a forked child must not wait for its parent's lock
    HeldDispatcher held{hold_queue(), &dispatcher_};
    require_open(op);
    return held;
}

void MeshState::enqueue(Command& command, bool blocking) {
    const uint32_t queue = QueueScope::current();
    TT_FATAL(queue < options_.num_command_queues || queue == QueueScope::kBesideQueues,
             "{}: there is no command queue {}: the device was opened with {}", command.label(), queue,
             options_.num_command_queues);
    const HeldDispatcher held = dispatcher(command.label());
    for (const BufferUse& use : command.buffers()) {
        require_allocated(command.label(), *use.buffer);
    }
    held->enqueue(command, queue, blocking);
}

std::shared_ptr<const Plan> MeshState::find_or_make_plan(std::string_view op, const std::string& key,
                                                         FunctionRef<std::shared_ptr<const Plan>()> make) {
    return program_cache().find_or_make(op, key, [&] {
        TT_FATAL(!dispatcher_.is_capturing(QueueScope::current()),
                 "{}: Cannot load new binaries during trace capture. Run the same ops once before the capture, with "
                 "the program cache on",
                 op);
        return make();
    });
}

void MeshState::require_allocated(std::string_view op, const Buffer& buffer) {
    if (!buffer.is_allocated()) {
        notify([&](Listener& listener) { listener.freed_buffer_used(buffer, op); });
        TT_THROW("{}: Buffer is not allocated", op);
    }
}

void MeshState::add_listener(std::shared_ptr<Listener> listener) {
    const auto idle = hold_queue();
    const std::scoped_lock lock(allocation_mutex_);
    for (const Buffer* buffer : buffers_) {
        listener->buffer_found(*buffer);
    }
    listeners_.push_back(std::move(listener));
    has_listeners_ = true;
}

void MeshState::remove_listener(const Listener& listener) {
    const auto idle = hold_queue();
    const std::scoped_lock lock(allocation_mutex_);
    std::erase_if(listeners_, [&](const auto& held) { return held.get() == &listener; });
    has_listeners_ = !listeners_.empty();
}

void MeshState::notify(FunctionRef<void(Listener&)> event) {
    if (has_listeners_) {
        const std::scoped_lock lock(allocation_mutex_);
        for (const auto& listener : listeners_) {
            event(*listener);
        }
    }
}

void MeshState::track(const Buffer& buffer) {
    const std::scoped_lock lock(allocation_mutex_);
    buffers_.insert(&buffer);
    for (const auto& listener : listeners_) {
        listener->buffer_allocated(buffer);
    }
}

void MeshState::untrack(const Buffer& buffer) {
    const std::scoped_lock lock(allocation_mutex_);
    buffers_.erase(&buffer);
    for (const auto& listener : listeners_) {
        listener->buffer_freed(buffer);
    }
}

}  // namespace tilework
