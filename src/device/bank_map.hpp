#pragma once

#include "tilework/card/board.hpp"
#include "tilework/memory/buffer_types.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

namespace distributed {
class MeshDevice;
}

enum class HalMemType : uint8_t { L1, DRAM };

/// Of one bank.
struct Statistics {
    size_t total_allocatable_size_bytes = 0;
    size_t total_allocated_bytes = 0;
    size_t total_free_bytes = 0;
    size_t largest_free_block_bytes = 0;
};

/// What `IDevice::allocator` tells a program about the banks. L1's are the cores, row by row.
class Allocator {
public:
    explicit Allocator(const distributed::MeshDevice& mesh) : mesh_(mesh) {}

    uint32_t get_num_banks(BufferType type) const;
    DeviceAddr get_bank_size(BufferType type) const { return get_statistics(type).total_allocatable_size_bytes; }
    size_t get_worker_l1_size() const;
    uint32_t get_alignment(BufferType type) const;
    DeviceAddr get_base_allocator_addr(HalMemType type) const;
    int32_t get_bank_offset(BufferType type, uint32_t bank) const;
    CoreCoord get_logical_core_from_bank_id(uint32_t bank) const;
    std::vector<uint32_t> get_bank_ids_from_logical_core(BufferType type, const CoreCoord& core) const;
    Statistics get_statistics(BufferType type) const;

private:
    const distributed::MeshDevice& mesh_;
};

}  // namespace tt::tt_metal

#pragma GCC visibility pop
