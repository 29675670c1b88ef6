#pragma once

// Not precompiled: a kernel may define REDUCE_OP and REDUCE_DIM before it includes this, to be the defaults.

#include "compute.h"

#if defined(REDUCE_OP) && defined(REDUCE_DIM)
#define TW_POOL PoolType Pool = REDUCE_OP
#define TW_DIM ReduceDim Dim = REDUCE_DIM
#else
#define TW_POOL PoolType Pool
#define TW_DIM ReduceDim Dim
#endif

namespace tw {

TW_INLINE void init_reduction(const char* call, ckernel::ReduceDim dim, uint32_t modes = 0) {
    tw_compute_init(call, modes, reduction(static_cast<TwReduce>(dim)), kReductions);
    tw_pack_mask(static_cast<TwReduce>(dim));
}

template <ckernel::PoolType Pool>
constexpr TwPool engines_pool() {
    static_assert(Pool <= ckernel::MIN, "only sfpu_reduce has bitwise reductions");
    return static_cast<TwPool>(Pool);
}

/// Of the reduce_block_max_row calls that are told it at run time.
inline uint32_t max_row_tiles = 0;

}  // namespace tw

namespace ckernel {

/// Until reduce_uninit, the packer writes zeros wherever a tile holds no result.
template <TW_POOL, TW_DIM, auto...>
TW_INLINE void reduce_init(uint32_t, uint32_t, uint32_t = 16, uint32_t = 0) {
    tw::init_reduction(__func__, Dim);
}
template <auto...>
TW_INLINE void reduce_uninit(uint32_t = 0) {
    tw_pack_mask(TW_NO_REDUCE);
}

// The older names. `at_start` is a bool, but a PoolType would convert to one.
template <auto at_start, TW_POOL, TW_DIM>
    requires(__is_same(decltype(at_start), bool))
TW_INLINE void reduce_init(uint32_t in = 0, uint32_t scaler = 1, uint32_t out = 16) {
    tw_start_up(__func__, in, scaler, at_start ? out : TW_NO_CB, TW_SURELY);
    tw::init_reduction(__func__, Dim, TW_RESET_PACKER);
}
template <TW_POOL, TW_DIM>
TW_INLINE void reduce_init_short(uint32_t, uint32_t, uint32_t = 16) {
    tw::init_reduction(__func__, Dim);
}
/// The output came first in 2024, and last afterwards.
template <bool at_start, TW_POOL, TW_DIM>
TW_INLINE void reduce_init_delta(uint32_t first = 16, uint32_t = 0, uint32_t last = 16) {
    if (at_start) {
        tw::set_format(__func__, TW_PACKER, first);
        tw::set_format(__func__, TW_PACKER, last, TW_PERHAPS);
    }
    tw::init_reduction(__func__, Dim);
}
TW_INIT(reduce_init_delta_no_pack, tw::kReductions, tw::kReductions)
TW_INIT(reduce_init_delta_math, tw::kUnchanged, tw::kReductions)
template <auto...>
TW_INLINE void reduce_revert_delta(uint32_t = 16) {
    reduce_uninit();
}

template <TW_POOL, TW_DIM, auto...>
TW_INLINE void reduce_tile(uint32_t in, uint32_t scaler, uint32_t tile, uint32_t scaler_tile, uint32_t dst) {
    tw_reduce_tile(__func__, tw::engines_pool<Pool>(), static_cast<TwReduce>(Dim), in, scaler, tile, scaler_tile, dst);
}
template <TW_POOL, TW_DIM, auto...>
TW_INLINE void reduce_block(uint32_t in, uint32_t scaler, uint32_t tile, uint32_t scaler_tile, uint32_t dst,
                            uint32_t tiles) {
    for (uint32_t i = 0; i < tiles; ++i) {
        tw_reduce_tile(__func__, tw::engines_pool<Pool>(), static_cast<TwReduce>(Dim), in, scaler, tile + i,
                       scaler_tile, dst + i);
    }
}
template <TW_POOL, TW_DIM, auto...>
TW_INLINE void reduce_tile_math(uint32_t dst, uint32_t = 4) {
    tw_reduce_staged(tw::engines_pool<Pool>(), static_cast<TwReduce>(Dim), dst);
}

// The largest value in each row of a block of tiles.
template <auto...>
TW_INLINE void reduce_block_max_row_init(uint32_t = 16) {
    tw::init_reduction(__func__, REDUCE_ROW);
}
template <auto...>
TW_INLINE void reduce_block_max_row_uninit(uint32_t = 0) {
    reduce_uninit();
}
template <uint32_t block_ct_dim, auto...>
TW_INLINE void reduce_block_max_row(uint32_t in, uint32_t scaler, uint32_t first_tile, uint32_t dst) {
    for (uint32_t i = 0; i < block_ct_dim; ++i) {
        tw_reduce_tile(__func__, TW_POOL_MAX, TW_REDUCE_ROW, in, scaler, first_tile + i, 0, dst);
    }
}

#define TW_MAX_ROW_AGAIN(how)                                                                                          \
    template <auto...>                                                                                                 \
    TW_INLINE void reduce_block_max_row_reinit_##how(uint32_t) {                                                       \
        tw::init_reduction(__func__, REDUCE_ROW);                                                                      \
    }                                                                                                                  \
    TW_INLINE void reduce_block_max_row_reinit_##how##_runtime(uint32_t, uint32_t tiles, bool = false, uint32_t = 4) { \
        tw::max_row_tiles = tiles;                                                                                     \
        tw::init_reduction(__func__, REDUCE_ROW);                                                                      \
    }
TW_MAX_ROW_AGAIN(short)
TW_MAX_ROW_AGAIN(minimal)
#undef TW_MAX_ROW_AGAIN

TW_INLINE void reduce_block_max_row_init_runtime(uint32_t, uint32_t tiles, uint32_t, uint32_t, bool = false,
                                                 uint32_t = 4) {
    tw::max_row_tiles = tiles;
    tw::init_reduction(__func__, REDUCE_ROW);
}
/// With `is_triggered`, the unpacker waits for the packer's semaphore, and the kernel need not wait for the pages.
TW_INLINE void reduce_block_max_row_runtime(uint32_t in, uint32_t scaler, uint32_t first_tile, uint32_t dst,
                                            bool is_triggered = false, bool = false, uint32_t = 4) {
    if (is_triggered) {
        t6_semaphore_wait_on_zero(semaphore::FPU_SFPU);
        tw_peek_cb_filled(in, first_tile + tw::max_row_tiles);
    }
    for (uint32_t i = 0; i < tw::max_row_tiles; ++i) {
        tw_reduce_tile(__func__, TW_POOL_MAX, TW_REDUCE_ROW, in, scaler, first_tile + i, 0, dst);
    }
}
TW_INLINE void reduce_block_max_row_uninit_runtime(uint32_t, bool is_triggered = false, bool overlaps = false) {
    if (is_triggered) {
        t6_semaphore_get(semaphore::FPU_SFPU);
    }
    if (is_triggered && overlaps) {
        t6_semaphore_get(semaphore::UNPACK_MATH_DONE);
    }
    reduce_uninit();
}

}  // namespace ckernel

#undef TW_DIM
#undef TW_POOL
