#pragma once

// How a kernel's three threads wait for each other. One fiber runs them in program order, so a wait is either over
// already or can never end.

#include "sfpi/calls.h"

namespace tw {
inline uint32_t thread_semaphores[8];
}

namespace ckernel {

struct semaphore {
    enum : uint32_t {
        FPU_SFPU,
        MATH_PACK,
        UNPACK_TO_DEST,
        UNPACK_OPERAND_SYNC,
        PACK_DONE,
        UNPACK_SYNC,
        UNPACK_MATH_DONE,
        MATH_DONE
    };

    static constexpr uint32_t t6_sem(uint32_t index) { return 1U << index; }
};

inline void t6_semaphore_init(uint32_t index, uint32_t value, uint32_t /*highest*/) {
    tw::thread_semaphores[index % 8] = value;
}
template <auto...>
inline void t6_semaphore_post(uint32_t index) {
    ++tw::thread_semaphores[index % 8];
}
template <auto...>
inline void t6_semaphore_get(uint32_t index) {
    uint32_t& count = tw::thread_semaphores[index % 8];
    count -= count != 0;
}
template <auto...>
TW_INLINE void t6_semaphore_wait_on_zero(uint32_t index) {
    if (tw::thread_semaphores[index % 8] == 0) {
        tw_fail(
            "t6_semaphore_wait_on_zero comes before its post, and Tilework runs a kernel's threads in program order");
    }
}

// The pack thread may use the SFPU: it waits for DST by hand, and aims at its own section.
constexpr uint32_t DEST_TARGET_REG_CFG_MATH_Offset_ADDR32 = 1;
namespace packer {
constexpr uint32_t get_packer_dest_offset() { return TW_PACKERS_DST * 64; }
}  // namespace packer

}  // namespace ckernel

namespace tw {

template <uint32_t Semaphores, uint32_t Condition>
TW_INLINE void wait_on_semaphore() {
    using namespace ckernel;
    static_assert(Semaphores == semaphore::t6_sem(semaphore::MATH_PACK) && Condition == p_stall::STALL_ON_ZERO,
                  "Tilework emulates TTI_SEMWAIT only as the packer's wait for DST");
    tw_dst_wait();
}

/// Register 2 is Wormhole's set of address modifiers and Blackhole's override of SrcA's format. Both start as 0.
template <uint32_t Register>
TW_INLINE void set_thread_register(uint32_t value) {
    static_assert(Register == ckernel::DEST_TARGET_REG_CFG_MATH_Offset_ADDR32 || Register == 2,
                  "Tilework emulates SETC16 only for the offset into DST, and for register 2");
    if constexpr (Register != 2) {
        dst_cursor.base = value;
    } else {
#ifdef ARCH_WORMHOLE
        dst_cursor.first_mode = value % 2 * 4;
#else
        if (value != 0) {
            tw_fail("Tilework emulates SETC16 on Blackhole's register 2 only for the value 0");
        }
#endif
    }
}

}  // namespace tw

#define TTI_SEMWAIT(stalled, semaphores, condition) ::tw::wait_on_semaphore<semaphores, condition>()
#define TT_SETC16(target, value) ::tw::set_thread_register<target>(value)
#define TTI_SETC16 TT_SETC16
