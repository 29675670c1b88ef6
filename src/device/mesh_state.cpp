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

}  // namespace

MeshState::MeshState(const ChipSpec& chip, uint32_t chips, const DeviceOptions& options)
    : options_(options),
      generation_(process_generation()),
      dram_allocator_(chip.dram_unreserved_base, trace_region_base(chip, options), chip.dram_alignment),
      trace_allocator_(trace_region_base(chip, options), chip.dram_bank_bytes, chip.dram_alignment),
      l1_allocator_(chip.l1_bank_base, l1_small_base(chip, options), chip.dram_alignment),
      l1_small_allocator_(l1_small_base(chip, options), chip.l1_bytes, chip.dram_alignment) {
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
    if (is_open()) {
        const std::scoped_lock lock(queue_mutex_, allocation_mutex_);
        open_ = false;
        dram_.clear();
        l1_.clear();
        program_cache_.clear();
    }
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
    const std::optional<DeviceAddr> address = banks.allocate(bytes, bottom_up);
    if (!address) {
        TT_THROW(
            "Out of Memory: Not enough space to allocate {} B {} buffer across {} banks, where each bank needs to "
            "store {} B, but bank size is {} B (allocated: {} B, free: {} B, largest free block: {} B).",
            placement.grid().pages() * placement.page_stride(), describe(type).substr(sizeof("BufferType:")),
            placement.banks_used(), bytes, banks.capacity(), banks.allocated(), banks.capacity() - banks.allocated(),
            banks.largest_free_block());
    }
    if (type == BufferType::DRAM && bottom_up && banks.allocated() >= kHugePagesFrom) {
        for (BankedMemory& dram : dram_) {
            dram.prefer_huge_pages(*address + bytes);
        }
    }
    return *address;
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

void MeshState::enqueue(Command& command) {
    require_open(command.label());  // a forked child must not wait for its parent's lock
    const auto idle = hold_queue();
    require_open(command.label());
    for (const BufferUse& use : command.buffers()) {
        TT_FATAL(use.buffer->is_allocated(), "{}: Buffer is not allocated", command.label());
    }
    const auto finish = [&] { notify([&](Listener& listener) { listener.command_finished(command); }); };
    notify([&](Listener& listener) { listener.command_started(command); });
    try {
        const ChipRange chips = command.chips();
        for (uint32_t chip = chips.first; chip < chips.first + chips.count; ++chip) {
            command.run(chip);
        }
    } catch (...) {
        finish();
        throw;
    }
    finish();
}

}  // namespace tilework
