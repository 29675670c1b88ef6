#include "tilework/device/bank_map.hpp"

#include "tilework/card/noc_map.hpp"
#include "tilework/device/mesh_state.hpp"

namespace tt::tt_metal {

uint32_t Allocator::get_num_banks(BufferType type) const {
    return tilework::is_in_l1(type) ? mesh_.chip_spec().cores() : mesh_.chip_spec().dram_banks;
}

size_t Allocator::get_worker_l1_size() const { return mesh_.chip_spec().l1_bytes; }

uint32_t Allocator::get_alignment(BufferType type) const {
    return tilework::is_in_l1(type) ? tilework::kL1Alignment : mesh_.chip_spec().dram_alignment;
}

DeviceAddr Allocator::get_base_allocator_addr(HalMemType type) const {
    return type == HalMemType::L1 ? mesh_.chip_spec().l1_unreserved_base : mesh_.chip_spec().dram_unreserved_base;
}

int32_t Allocator::get_bank_offset(BufferType type, uint32_t bank) const {
    CARD_REQUIRES(bank < get_num_banks(type), "there is no bank {}: the chip has {} of {}", bank, get_num_banks(type),
                  type);
    return tilework::is_in_l1(type) ? 0 : static_cast<int32_t>(tilework::dram_endpoint(mesh_.chip_spec(), bank).offset);
}

CoreCoord Allocator::get_logical_core_from_bank_id(uint32_t bank) const {
    const tilework::ChipSpec& chip = mesh_.chip_spec();
    CARD_REQUIRES(bank < chip.cores(), "there is no L1 bank {}: the chip has {}", bank, chip.cores());
    return {bank % chip.compute_grid.x, bank / chip.compute_grid.x};
}

std::vector<uint32_t> Allocator::get_bank_ids_from_logical_core(BufferType type, const CoreCoord& core) const {
    const CoreCoord grid = tilework::is_in_l1(type) ? mesh_.compute_with_storage_grid_size() : mesh_.dram_grid_size();
    CARD_REQUIRES(core.x < grid.x && core.y < grid.y, "core {} has no bank of {}: the grid is {}x{}", core, type,
                  grid.x, grid.y);
    return {static_cast<uint32_t>(core.y * grid.x + core.x)};
}

Statistics Allocator::get_statistics(BufferType type) const {
    mesh_.state().require_open("get_statistics");
    return mesh_.state().statistics(type);
}

}  // namespace tt::tt_metal
