#include "tilework/device/transfer_command.hpp"

#include <cstring>

#include "tilework/device/mesh_state.hpp"
#include "tilework/memory/pages.hpp"

namespace tilework {
namespace {

/// A transfer that outlives its call, and perhaps its buffer.
class KeptTransfer final : public Command {
public:
    KeptTransfer(const BufferTransfer& transfer, Kind kind, std::function<CopyOnChip> copy)
        : Command(kind, {}, transfer.chips, {}),
          state_(transfer.use.buffer->device()->state()),
          label_(transfer.op),
          placement_(*transfer.use.placement),
          layout_(transfer.use.layout != nullptr ? std::optional(*transfer.use.layout) : std::nullopt),
          use_(transfer.use),
          host_(transfer.host),
          copy_(std::move(copy)) {
        use_.buffer = nullptr;
        use_.placement = &placement_;
        use_.layout = layout_ ? &*layout_ : nullptr;
        own(label_, {&use_, 1});
    }

    std::optional<HostMemory> host_memory() const override { return host_; }
    void run(uint32_t chip) override { copy_(state_.memory(chip, use_.type).at(0, use_.address), chip); }

private:
    MeshState& state_;
    std::string label_;
    Placement placement_;
    std::optional<PageLayout> layout_;
    BufferUse use_;
    std::optional<HostMemory> host_;
    std::function<CopyOnChip> copy_;
};

class TransferCommand final : public Command {
public:
    TransferCommand(const BufferTransfer& transfer, FunctionRef<CopyOnChip> copy,
                    FunctionRef<std::function<CopyOnChip>()> lasting_copy)
        : Command(transfer.use.written ? Kind::HostWrite : Kind::HostRead, transfer.op, transfer.chips,
                  {&transfer.use, 1}),
          transfer_(transfer),
          copy_(copy),
          lasting_copy_(lasting_copy) {}

    std::optional<HostMemory> host_memory() const override { return transfer_.host; }
    void run(uint32_t chip) override { copy_(transfer_.use.buffer->memory(chip), chip); }
    std::unique_ptr<Command> keep() const override {
        return std::make_unique<KeptTransfer>(transfer_, kind(), lasting_copy_());
    }

private:
    const BufferTransfer& transfer_;
    FunctionRef<CopyOnChip> copy_;
    FunctionRef<std::function<CopyOnChip>()> lasting_copy_;
};

/// Calls `visit(offset in the banks, offset in a dense copy, length)` for the pages that hold `bytes` from `first_page`
/// on.
template <class Visit>
void for_each_filled_page(const Placement& placement, uint64_t first_page, uint64_t bytes, const Visit& visit) {
    const PageGrid& grid = placement.grid();
    for (uint64_t page = first_page, done = 0; done < bytes; ++page, done += grid.page_bytes) {
        visit(placement.offset(page / grid.cols, page % grid.cols), done, std::min(grid.page_bytes, bytes - done));
    }
}

/// Runs `copy` now, on banks of its own, and gives what then puts those pages in place.
std::function<CopyOnChip> staged(const BufferTransfer& transfer, FunctionRef<CopyOnChip> copy) {
    const Buffer& buffer = *transfer.use.buffer;
    const ChipSpec& spec = buffer.device()->chip_spec();
    const BankedMemory banks(buffer.is_l1() ? spec.cores() : spec.dram_banks,
                             buffer.is_l1() ? spec.l1_bytes : spec.dram_bank_bytes);
    const uint64_t bytes = std::min(transfer.bytes, buffer.size());
    std::vector<std::vector<std::byte>> pages;
    for (uint32_t i = 0; i < transfer.chips.count; ++i) {
        std::byte* memory = banks.at(0, buffer.address());
        copy(memory, transfer.chips.first + i);
        std::vector<std::byte>& dense = pages.emplace_back(bytes);
        for_each_filled_page(buffer.placement(), transfer.first_page, bytes,
                             [&](uint64_t in_banks, uint64_t at, uint64_t length) {
                                 std::memcpy(&dense[at], memory + in_banks, length);
                             });
    }
    return [pages = std::move(pages), placement = buffer.placement(), first = transfer.chips.first,
            first_page = transfer.first_page](std::byte* memory, uint32_t chip) {
        const std::vector<std::byte>& dense = pages[chip - first];
        for_each_filled_page(placement, first_page, dense.size(), [&](uint64_t in_banks, uint64_t at, uint64_t length) {
            std::memcpy(memory + in_banks, &dense[at], length);
        });
    };
}

}  // namespace

void write_buffer(const BufferTransfer& transfer, FunctionRef<CopyOnChip> copy) {
    const auto stage = [&] { return staged(transfer, copy); };
    TransferCommand command(transfer, copy, stage);
    transfer.use.buffer->device()->state().enqueue(command, transfer.is_blocking);
}

Ticket read_buffer(const BufferTransfer& transfer, std::function<CopyOnChip> copy) {
    const auto hand_over = [&] { return std::move(copy); };
    TransferCommand command(transfer, copy, hand_over);
    transfer.use.buffer->device()->state().enqueue(command, transfer.is_blocking);
    return command.ticket;
}

}  // namespace tilework
