#include "tilework/device/mesh_state.hpp"

#include <algorithm>
#include <thread>

#include "tilework/base/math.hpp"
#include "tilework/base/process.hpp"
#include "tilework/jit/host_site.hpp"

namespace tilework {
namespace {

// Huge pages round every bank up to 2 MiB, so they wait until about as much is in use.
constexpr uint64_t kHugePagesFrom = uint64_t{1} << 20;

constexpr std::chrono::milliseconds kRetryAfter{500};

DeviceAddr trace_region_base(const ChipSpec& chip, const DeviceOptions& options) {
    const uint64_t per_bank = div_up(options.trace_region_size, chip.dram_banks);
    CARD_REQUIRES(per_bank < chip.dram_bank_bytes - chip.dram_unreserved_base,
                  "open_device: a trace_region_size of {} B is more than the device's DRAM", options.trace_region_size);
    return chip.dram_bank_bytes - per_bank;
}

DeviceAddr l1_small_base(const ChipSpec& chip, const DeviceOptions& options) {
    CARD_REQUIRES(options.l1_small_size < chip.l1_bytes - chip.l1_bank_base,
                  "open_device: an l1_small_size of {} B is more than a core's {} B of free L1", options.l1_small_size,
                  chip.l1_bytes - chip.l1_bank_base);
    return chip.l1_bytes - options.l1_small_size;
}

constexpr size_t kMostListed = 5;

DeviceAddr take_range(BankAllocator& banks, BufferType type, const Placement& placement, bool bottom_up) {
    const uint64_t bytes = placement.bytes_per_bank();
    const std::optional<DeviceAddr> address = banks.allocate(bytes, bottom_up);
    if (!address) {
        CARD_REFUSES(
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
      dram_banks_(uint64_t{chips} * chip.dram_banks),
      sub_devices_(chip),
      dispatcher_({0, chips}, listeners_, sub_devices_) {
    CARD_REQUIRES(options.num_command_queues == 1 || options.num_command_queues == 2,
                  "open_device: num_command_queues must be 1 or 2, but is {}", options.num_command_queues);
    for (uint32_t i = 0; i < chips; ++i) {
        dram_.emplace_back(chip.dram_banks, chip.dram_bank_bytes);
        l1_.emplace_back(chip.cores(), chip.l1_bytes);
    }
}

bool MeshState::inherited() const { return generation_ != process_generation(); }

void MeshState::require_open(std::string_view op) const {
    TT_FATAL(!inherited(), "{}: the device belongs to the process that this one was forked from; open one here", op);
    CARD_REQUIRES(open_, "{}: the device is closed", op);
}

void MeshState::close() {
    if (!is_open()) {
        return;
    }
    const auto idle = hold_queue();
    const auto shut = [&] {
        open_ = false;
        program_cache_.clear();
        const std::scoped_lock lock(allocation_mutex_);
        dram_.clear();
        l1_.clear();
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
    CARD_REFUSES("a device cannot allocate a buffer of {}", type);
}

DeviceAddr MeshState::allocate(BufferType type, const Placement& placement, bool bottom_up) {
    TT_FATAL(is_open(), "the device is closed, or belongs to the process that this one was forked from");
    const uint64_t bytes = placement.bytes_per_bank();
    if (bytes == 0) {
        return 0;
    }
    std::unique_lock lock(allocation_mutex_);
    BankAllocator& banks = allocator(type);
    DeviceAddr address = 0;
    try {
        address = take_range(banks, type, placement, bottom_up);
    } catch (const CardRefusal& refusal) {
        lock.unlock();
        const char* small =
            " Convolutions and pools keep their tables there while they are cached: open the device with a larger "
            "l1_small_size";
        throw CardRefusal(refusal.what() + (type == BufferType::L1         ? list_l1_buffers_below(UINT64_MAX)
                                            : type == BufferType::L1_SMALL ? small
                                                                           : ""));
    }
    if (type == BufferType::DRAM) {
        idle_dram_.note_allocation(in_all_banks(banks.allocated()));
    }
    if (type == BufferType::DRAM && bottom_up && banks.allocated() >= kHugePagesFrom) {
        for (BankedMemory& dram : dram_) {
            dram.prefer_huge_pages(address + bytes);
        }
    }
    return address;
}

void MeshState::deallocate_buffers() {
    std::unique_lock lock(allocation_mutex_);
    const std::vector<const Buffer*> live(buffers_.begin(), buffers_.end());
    lock.unlock();
    for (const Buffer* buffer : live) {
        const_cast<Buffer*>(buffer)->deallocate();
    }
}

MeshState::Reservation MeshState::reserve(BufferType type, const Placement& placement) {
    const DeviceAddr address = allocate(type, placement, false);
    return {this, [this, type, address, bytes = placement.bytes_per_bank()](void* /*state*/) {
                if (bytes != 0 && is_open()) {
                    const std::scoped_lock lock(allocation_mutex_);
                    allocator(type).release(address, bytes);
                }
            }};
}

std::string MeshState::list_l1_buffers_below(DeviceAddr end) {
    struct Listed {
        DeviceAddr address;
        uint64_t bytes;
        std::string name;
        const HostSite* site;
    };
    std::vector<Listed> found;
    std::unique_lock lock(allocation_mutex_);
    for (const Buffer* buffer : buffers_) {
        if (buffer->buffer_type() == BufferType::L1 && !buffer->is_view() && buffer->size() != 0 &&
            buffer->address() < end) {
            found.push_back({buffer->address(), buffer->aligned_size_per_bank(), buffer->name(), buffer->made_at()});
        }
    }
    lock.unlock();
    std::ranges::sort(found, std::greater(), &Listed::bytes);
    std::string text;
    for (const Listed& one : std::span(found).first(std::min(found.size(), kMostListed))) {
        const SourceLine line = one.site->line();
        text += fmt::format("\nIn the way: {} at {}, of {} B a core, made at {}:{}", one.name, one.address, one.bytes,
                            line.file.string(), line.line);
    }
    return found.size() > kMostListed ? fmt::format("{}\nand {} more", text, found.size() - kMostListed) : text;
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

void MeshState::release(const Buffer& buffer) {
    const uint64_t bytes = buffer.placement().bytes_per_bank();
    if (bytes == 0) {
        return;
    }
    const std::scoped_lock lock(allocation_mutex_);
    allocator(buffer.buffer_type()).release(buffer.address(), bytes);
    if (buffer.buffer_type() != BufferType::DRAM || uses_unallocated_dram_) {
        return;
    }
    const auto advice = idle_dram_.note_release(in_all_banks(bytes), in_all_banks(dram_allocator_.allocated()));
    if (advice == IdleMemory::Advice::Keep || (advice == IdleMemory::Advice::GiveBackNow && give_back_idle_dram()) ||
        std::exchange(is_giving_back_later_, true)) {
        return;
    }
    std::thread([weak = buffer.device()->weak_from_this()] {
        for (std::optional due = IdleMemory::Clock::now(); due;) {
            std::this_thread::sleep_until(*due);
            const auto device = weak.lock();
            due = device ? device->state().give_back_when_due() : std::nullopt;
        }
    }).detach();
}

bool MeshState::give_back_idle_dram() {
    // Only tried, since the allocators' lock is held, which comes second.
    const auto idle = dispatcher_.try_to_hold();
    if (!idle || dispatcher_.keeps_commands()) {
        return false;
    }
    for (const auto& [end, begin] : dram_allocator_.free_ranges()) {
        for (const BankedMemory& dram : dram_) {
            dram.give_back(begin, end);
        }
    }
    idle_dram_.note_given_back(in_all_banks(dram_allocator_.allocated()));
    return true;
}

std::optional<IdleMemory::Clock::time_point> MeshState::give_back_when_due() {
    const std::scoped_lock lock(allocation_mutex_);
    const auto now = IdleMemory::Clock::now();
    if (!open_ || uses_unallocated_dram_ || (now >= idle_dram_.deadline() && give_back_idle_dram())) {
        is_giving_back_later_ = false;
        return std::nullopt;
    }
    return std::max(idle_dram_.deadline(), now + kRetryAfter);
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

bool MeshState::run_pending() {
    const auto idle = dispatcher_.try_to_hold();
    return idle && is_open() && dispatcher_.hurry();
}

void MeshState::enqueue(Command& command, bool blocking) {
    const uint32_t queue = QueueScope::current();
    CARD_REQUIRES(queue < options_.num_command_queues || queue == QueueScope::kBesideQueues,
                  "{}: there is no command queue {}: the device was opened with {}", command.label(), queue,
                  options_.num_command_queues);
    const HeldDispatcher held = dispatcher(command.label());
    for (const BufferUse& use : command.buffers()) {
        require_allocated(command.label(), *use.buffer);
    }
    if (const auto range = command.bank_range(); range && !is_in_l1(range->type)) {
        uses_unallocated_dram_ = true;
    }
    held->enqueue(command, queue, blocking);
}

std::shared_ptr<const Plan> MeshState::find_or_make_plan(std::string_view op, const std::string& key,
                                                         FunctionRef<std::shared_ptr<const Plan>()> make) {
    return program_cache().find_or_make(op, key, [&] {
        CARD_REQUIRES(
            !is_capturing(),
            "{}: Cannot load new binaries during trace capture. Run the same ops once before the capture, with "
            "the program cache on",
            op);
        return make();
    });
}

void MeshState::require_allocated(std::string_view op, const Buffer& buffer) {
    if (!buffer.is_allocated()) {
        notify([&](Listener& listener) { listener.freed_buffer_used(buffer, op); });
        CARD_REFUSES("{}: Buffer is not allocated", op);
    }
}

void MeshState::add_listener(std::shared_ptr<Listener> listener) {
    const auto idle = hold_queue();
    dispatcher_.hurry();
    const std::scoped_lock lock(allocation_mutex_);
    for (const Buffer* buffer : buffers_) {
        listener->buffer_found(*buffer);
    }
    listeners_.push_back(std::move(listener));
    has_listeners_ = true;
}

void MeshState::remove_listener(const Listener& listener) {
    const auto idle = hold_queue();
    dispatcher_.hurry();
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
    if (buffer.is_view() && buffer.is_dram()) {
        uses_unallocated_dram_ = true;
    }
    for (const auto& listener : listeners_) {
        listener->buffer_allocated(buffer);
    }
}

void MeshState::for_each_buffer(FunctionRef<void(const Buffer&)> visit) {
    const std::scoped_lock lock(allocation_mutex_);
    for (const Buffer* buffer : buffers_) {
        visit(*buffer);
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
