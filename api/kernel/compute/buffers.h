#pragma once

// Circular buffers, the DST handshake and data formats.

#include "types.h"

namespace ckernel {

TW_INLINE void cb_reserve_back(uint32_t cb, uint32_t pages) { tw_compute_reserve_back(cb, pages); }
TW_INLINE void cb_push_back(uint32_t cb, uint32_t pages) { tw_compute_push_back(cb, pages); }
TW_INLINE void cb_wait_front(uint32_t cb, uint32_t pages) { tw_compute_wait_front(cb, pages); }
TW_INLINE void cb_pop_front(uint32_t cb, uint32_t pages) { tw_compute_pop_front(cb, pages); }

TW_INLINE uint32_t get_tile_address(uint32_t cb, uint32_t tile) { return tw_tile_address(cb, tile); }
TW_INLINE uint32_t get_tile_l1_byte_address(uint32_t cb, uint32_t tile) { return tw_tile_address(cb, tile); }
TW_INLINE uint32_t read_tile_value(uint32_t cb, uint32_t tile, uint32_t word) {
    return reinterpret_cast<const uint32_t*>(uintptr_t{tw_tile_address(cb, tile)})[word];
}

/// As on a card, the pointer is 16 bytes before the tile.
template <class T>
TW_INLINE void cb_get_tile(uint32_t cb, uint32_t tile, T* pointer) {
    *pointer = (T)(uintptr_t{tw_tile_address(cb, tile)} - 16);
}
inline void cb_release_tile(uint32_t) {}

// These two only order a push or pop behind the engines, which here are never behind.
inline void dummy_pack(uint32_t) {}
inline void dummy_unpack(uint32_t) {}

TW_INLINE void tile_regs_acquire() { tw_dst_acquire(); }
TW_INLINE void tile_regs_wait() { tw_dst_wait(); }
template <auto...>
TW_INLINE void tile_regs_commit() {
    tw_dst_commit();
}
template <auto...>
TW_INLINE void tile_regs_release() {
    tw_dst_release();
}

TW_INLINE void acquire_dst(tt::DstMode = tt::DstMode::Half) {
    tw_dst_acquire();
    tw_dst_wait();
}
template <auto...>
TW_INLINE void release_dst(tt::DstMode = tt::DstMode::Half) {
    tw_dst_commit();
    tw_dst_release();
}

// A card must be told when formats change. Here every tile is read and written in its own buffer's format, which is
// what a kernel that makes the right calls gets.
#define TW_RECONFIGURE_ONE(name) \
    template <auto...>           \
    inline void name(uint32_t, uint32_t = 0) {}
#define TW_RECONFIGURE_BOTH(name, suffix)                               \
    template <auto...>                                                  \
    inline void name##suffix(uint32_t, uint32_t) {}                     \
    template <auto...>                                                  \
    inline void name##suffix(uint32_t, uint32_t, uint32_t, uint32_t) {} \
    TW_RECONFIGURE_ONE(name##_srca##suffix)                             \
    TW_RECONFIGURE_ONE(name##_srcb##suffix)

TW_RECONFIGURE_BOTH(reconfig_data_format, )
TW_RECONFIGURE_BOTH(reconfig_data_format, _skip_int8)
TW_RECONFIGURE_BOTH(reconfig_full_operand, )
TW_RECONFIGURE_BOTH(reconfig_tile_shape, )
TW_RECONFIGURE_BOTH(unpack_reconfig_data_format, )
TW_RECONFIGURE_BOTH(llk_unpack_reconfig_data_format, )
TW_RECONFIGURE_BOTH(llk_math_reconfig_data_format, )
TW_RECONFIGURE_ONE(pack_reconfig_data_format)
TW_RECONFIGURE_ONE(llk_pack_reconfig_data_format)

#undef TW_RECONFIGURE_BOTH
#undef TW_RECONFIGURE_ONE

}  // namespace ckernel

/// An init that leaves `modes` behind. Its arguments name buffers, which the calls after it name again; their number
/// differs between releases.
#define TW_INIT(name, modes)                                                                                  \
    template <auto...>                                                                                        \
    TW_INLINE void name(uint32_t = 0, uint32_t = 0, uint32_t = 0, uint32_t = 0, uint32_t = 0, uint32_t = 0) { \
        tw_compute_init(modes);                                                                               \
    }
