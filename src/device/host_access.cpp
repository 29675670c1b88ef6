#include "tilework/device/host_access.hpp"

#include <cstring>

#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/device/transfer_command.hpp"

namespace tilework {
namespace {

class BankAccess : public Command {
public:
    BankAccess(bool writes, std::string_view op, ChipRange chips, const BankRange& range,
               FunctionRef<void(uint32_t)> copy)
        : Command(writes ? Kind::HostWrite : Kind::HostRead, op, chips, {}), range_(range), copy_(copy) {}

    std::optional<BankRange> bank_range() const override { return range_; }
    void run(uint32_t chip) override { copy_(chip); }

private:
    BankRange range_;
    FunctionRef<void(uint32_t)> copy_;
};

void require_one_chip(std::string_view op, ChipRange chips) {
    CARD_REQUIRES(chips.count == 1,
                  "{}: the memory is on each of {} chips; read one of them, with ReadShard or get_device", op,
                  chips.count);
}

/// Calls `copy(page in the device, offset in the host's bytes, length)` for the pages that hold `size` bytes from
/// `first_page` on.
template <class Copy>
void for_each_page(const Placement& placement, std::byte* memory, uint64_t first_page, uint64_t size,
                   const Copy& copy) {
    const PageGrid& grid = placement.grid();
    run_ranges(size == 0 ? 0 : div_up(size, grid.page_bytes), grid.page_bytes / sizeof(float) + 1,
               [&](size_t begin, size_t end) {
                   for (size_t page = first_page + begin; page < first_page + end; ++page) {
                       const uint64_t offset = (page - first_page) * grid.page_bytes;
                       copy(memory + placement.offset(page / grid.cols, page % grid.cols), offset,
                            std::min(grid.page_bytes, size - offset));
                   }
               });
}

uint64_t first_page_of(const HostCall& call, const Buffer& buffer) {
    if (!call.region) {
        return 0;
    }
    const auto [offset, size] = *call.region;
    CARD_REQUIRES(offset <= buffer.size() && size <= buffer.size() - offset && buffer.page_size() != 0 &&
                      offset % buffer.page_size() == 0 && size % buffer.page_size() == 0,
                  "{}: a region of {} B at {} is not whole pages of {} B in a buffer of {} B", call.op, size, offset,
                  buffer.page_size(), buffer.size());
    return offset / buffer.page_size();
}

std::optional<HostMemory> if_borrowed(const HostCall& call, const std::byte* data, uint64_t size) {
    if (call.gives_a_copy) {
        return std::nullopt;
    }
    return HostMemory{{const_cast<std::byte*>(data), size}, call.vector};
}

void access_bank(std::string_view op, IDevice& device, const BankAddress& at, uint64_t size, bool writes,
                 FunctionRef<void(std::byte*)> copy) {
    const uint64_t end = is_in_l1(at.type) ? device.chip_spec().l1_bytes : device.chip_spec().dram_bank_bytes;
    const uint32_t banks = device.allocator()->get_num_banks(at.type);
    CARD_REQUIRES(at.bank < banks && at.address + size <= end,
                  "{}: {} B at address {} of bank {} are outside the {} banks of {} B of {}", op, size, at.address,
                  at.bank, banks, end, at.type);
    MeshState& state = device.mesh().state();
    const auto on_chip = [&](uint32_t chip) { copy(state.memory(chip, at.type).at(at.bank, at.address)); };
    BankAccess command(writes, op, device.chips(), BankRange{at.type, at.bank, at.address, size}, on_chip);
    const QueueScope direct(QueueScope::kBesideQueues);
    state.enqueue(command);
}

BankAddress in_l1(std::string_view op, IDevice* device, const CoreCoord& core, uint32_t address) {
    return {BufferType::L1,
            require_device(op, device).allocator()->get_bank_ids_from_logical_core(BufferType::L1, core).front(),
            address};
}

bool write_words(std::string_view op, IDevice* device, const BankAddress& at, const std::vector<uint32_t>& words) {
    write_bank(op, require_device(op, device), at, std::as_bytes(std::span(words)));
    return true;
}

bool read_words(std::string_view op, IDevice* device, const BankAddress& at, uint32_t bytes,
                std::vector<uint32_t>& words) {
    read_bank(op, require_device(op, device), at, {reinterpret_cast<std::byte*>(sized_for(words, bytes)), bytes});
    return true;
}

}  // namespace

IDevice& require_device(std::string_view op, IDevice* device) {
    CARD_REQUIRES(device != nullptr, "{}: the device is a null pointer", op);
    return *device;
}

void write_pages(const HostCall& call, const Buffer& buffer, ChipRange chips, std::span<const std::byte> bytes) {
    CARD_REQUIRES(bytes.size() <= buffer.size(), "{}: {} B do not fit a buffer of {} B", call.op, bytes.size(),
                  buffer.size());
    CARD_REQUIRES(bytes.data() != nullptr || bytes.empty(), "{}: the source is a null pointer", call.op);
    const uint64_t first_page = first_page_of(call, buffer);
    write_buffer({call.op, buffer.use(true), chips, call.is_blocking, bytes.size(),
                  if_borrowed(call, bytes.data(), bytes.size()), first_page},
                 [&](std::byte* memory, uint32_t /*chip*/) {
                     for_each_page(buffer.placement(), memory, first_page, bytes.size(),
                                   [&](std::byte* page, uint64_t offset, uint64_t length) {
                                       std::memcpy(page, &bytes[offset], length);
                                   });
                 });
}

void read_pages(const HostCall& call, const Buffer& buffer, ChipRange chips, void* to) {
    require_one_chip(call.op, chips);
    CARD_REQUIRES(to != nullptr || buffer.size() == 0, "{}: the destination is a null pointer", call.op);
    const uint64_t first_page = first_page_of(call, buffer);
    const std::span bytes(static_cast<std::byte*>(to), call.region ? call.region->size : buffer.size());
    read_buffer({call.op, buffer.use(false), chips, call.is_blocking, bytes.size(),
                 if_borrowed(call, bytes.data(), bytes.size())},
                [placement = buffer.placement(), first_page, bytes](std::byte* memory, uint32_t /*chip*/) {
                    for_each_page(placement, memory, first_page, bytes.size(),
                                  [&](const std::byte* page, uint64_t offset, uint64_t length) {
                                      std::memcpy(&bytes[offset], page, length);
                                  });
                });
}

void write_directly(const Buffer& buffer, std::span<const std::byte> bytes) {
    const QueueScope direct(QueueScope::kBesideQueues);
    write_pages({"WriteToBuffer"}, buffer, buffer.chips(), bytes);
}

void read_directly(const Buffer& buffer, void* to) {
    const QueueScope direct(QueueScope::kBesideQueues);
    read_pages({"ReadFromBuffer"}, buffer, buffer.chips(), to);
}

void write_bank(std::string_view op, IDevice& device, const BankAddress& at, std::span<const std::byte> bytes) {
    access_bank(op, device, at, bytes.size(), true, [&](std::byte* memory) { std::ranges::copy(bytes, memory); });
}

void read_bank(std::string_view op, IDevice& device, const BankAddress& at, std::span<std::byte> bytes) {
    require_one_chip(op, device.chips());
    access_bank(op, device, at, bytes.size(), false,
                [&](const std::byte* memory) { std::copy_n(memory, bytes.size(), bytes.begin()); });
}

}  // namespace tilework

namespace tt::tt_metal::detail {

bool WriteToDeviceL1(IDevice* device, const CoreCoord& core, uint32_t address, const std::vector<uint32_t>& words) {
    return tilework::write_words(__func__, device, tilework::in_l1(__func__, device, core, address), words);
}

bool ReadFromDeviceL1(IDevice* device, const CoreCoord& core, uint32_t address, uint32_t bytes,
                      std::vector<uint32_t>& words) {
    return tilework::read_words(__func__, device, tilework::in_l1(__func__, device, core, address), bytes, words);
}

bool WriteToDeviceDRAMChannel(IDevice* device, int channel, uint32_t address, const std::vector<uint32_t>& words) {
    return tilework::write_words(__func__, device, {BufferType::DRAM, static_cast<uint32_t>(channel), address}, words);
}

bool ReadFromDeviceDRAMChannel(IDevice* device, int channel, uint32_t address, uint32_t bytes,
                               std::vector<uint32_t>& words) {
    return tilework::read_words(__func__, device, {BufferType::DRAM, static_cast<uint32_t>(channel), address}, bytes,
                                words);
}

}  // namespace tt::tt_metal::detail
