#pragma once

// What firmware's headers give every kernel: the cycle counter, the workers' coordinates and a few constants.

#include "tilework/tensix/firmware_abi.h"

// The compiler pass knows these two. Any other register is a wild pointer here.
#define RISCV_DEBUG_REG_WALL_CLOCK_L 0xFFB121F0U
#define RISCV_DEBUG_REG_WALL_CLOCK_H 0xFFB121F8U

#define MEM_L1_BASE 0
#define LOG_BASE_2_OF_L1_ALIGNMENT 4

enum ProgrammableCoreType : uint8_t { TENSIX = 0, ACTIVE_ETH = 1, IDLE_ETH = 2 };
enum noc_mode : uint8_t { DM_DEDICATED_NOC, DM_DYNAMIC_NOC };

TW_INLINE uint64_t get_timestamp() { return tw_clock(); }
TW_INLINE uint32_t get_timestamp_32b() { return tw_clock_register(0); }
TW_INLINE uint32_t reg_read(uint32_t address) {
    if (address == RISCV_DEBUG_REG_WALL_CLOCK_L || address == RISCV_DEBUG_REG_WALL_CLOCK_H) {
        return tw_clock_register(address == RISCV_DEBUG_REG_WALL_CLOCK_H);
    }
    return *reinterpret_cast<volatile uint32_t*>(address);
}

TW_INLINE void clobber_all_memory() { tw_peek_memory(); }

// Only Quasar has a cache for these to act on.
inline void scoped_lock_acquire_cache_ops(uintptr_t /*address*/, uint32_t /*bytes*/) {}
inline void scoped_lock_release_cache_ops(uintptr_t /*address*/, uint32_t /*bytes*/) {}

namespace tilework {

template <bool IsRow>
struct WorkerCoordinates {
    TW_INLINE uint8_t operator[](uint32_t logical) const { return tw_worker_coordinate(IsRow, logical); }
};

struct SemaphoreBases {
    TW_INLINE uint32_t* operator[](uint32_t core_type) const {
        if (core_type != TENSIX) {
            tw_fail("Tilework does not emulate Ethernet cores");
        }
        return reinterpret_cast<uint32_t*>(uintptr_t{TW_SEMAPHORE_BASE});
    }
};

}  // namespace tilework

inline constexpr tilework::SemaphoreBases sem_l1_base;
inline constexpr tilework::WorkerCoordinates<false> worker_logical_col_to_virtual_col;
inline constexpr tilework::WorkerCoordinates<true> worker_logical_row_to_virtual_row;

struct coord_t {
    uint8_t x;
    uint8_t y;
};
TW_INLINE coord_t get_virtual_coord_from_worker_logical_coord(uint8_t x, uint8_t y) {
    return {worker_logical_col_to_virtual_col[x], worker_logical_row_to_virtual_row[y]};
}
