#pragma once

// Upstream's experimental calls for the matrix engine. They are quicker on a card, and give the usual calls' values.

#include "compute.h"

namespace ckernel {

#define TW_NO_MOP_INIT(name)                                                                                  \
    template <auto...>                                                                                        \
    TW_INLINE void name(uint32_t, uint32_t, bool transpose = false, uint32_t ct_dim = 1, uint32_t rt_dim = 1, \
                        uint32_t = 1) {                                                                       \
        tw::init_matmul(#name, transpose, ct_dim, rt_dim);                                                    \
    }
TW_NO_MOP_INIT(mm_no_mop_init_short)
TW_NO_MOP_INIT(mm_no_mop_reinit_short)
TW_NO_MOP_INIT(mm_no_mop_init_short_fidelity)
TW_NO_MOP_INIT(mm_no_mop_reinit_short_fidelity)
#undef TW_NO_MOP_INIT

/// Until the next init, in1's columns of tiles are this far apart.
inline void matmul_set_in1_column_stride(uint32_t /*in1*/, uint32_t tiles) { tw::in1_column_stride = tiles; }

TW_INLINE void matmul_block_no_mop(uint32_t in0, uint32_t in1, uint32_t tile0, uint32_t tile1, uint32_t dst,
                                   bool transpose, uint32_t ct_dim, uint32_t rt_dim, uint32_t kt_dim) {
    tw_tuned_matmul(__func__, in0, in1, tile0, tile1, dst, transpose, ct_dim, rt_dim, kt_dim,
                    {tw::in1_column_stride, 0});
}
template <MathFidelity Fidelity>
TW_INLINE void matmul_block_no_mop_fidelity(uint32_t in0, uint32_t in1, uint32_t tile0, uint32_t tile1, uint32_t dst,
                                            bool transpose, uint32_t ct_dim, uint32_t rt_dim, uint32_t kt_dim) {
    tw_tuned_matmul(__func__, in0, in1, tile0, tile1, dst, transpose, ct_dim, rt_dim, kt_dim,
                    {tw::in1_column_stride, Fidelity == LoFi ? 1U : Fidelity});
}

// One column is broadcast over `tiles` consecutive tiles of `a`.
#define TW_BLOCKED_BROADCAST(op, OP)                                                                      \
    TW_INLINE void op##_bcast_cols_init_short_custom(uint32_t, uint32_t, uint32_t = 0, uint32_t = 0) {    \
        tw::init_arithmetic<OP, COL>(__func__, false);                                                    \
    }                                                                                                     \
    TW_INLINE void op##_tiles_bcast_cols_custom(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, \
                                                uint32_t dst, uint32_t tiles) {                           \
        for (uint32_t i = 0; i < tiles; ++i) {                                                            \
            tw::arithmetic<OP, COL>(__func__, a, b, tile_a + i, tile_b, dst + i);                         \
        }                                                                                                 \
    }
TW_BLOCKED_BROADCAST(sub, ELWSUB)
TW_BLOCKED_BROADCAST(mul, ELWMUL)
#undef TW_BLOCKED_BROADCAST

TW_INLINE void sub_bcast_cols_compensated_init(uint32_t, uint32_t, uint32_t = 0) {
    tw::init_arithmetic<ELWSUB, COL>(__func__, false);
}
/// `split_mean` has an anchor in column 0, and what the mean is below it in column 16.
TW_INLINE void sub_bcast_cols_compensated(uint32_t in, uint32_t split_mean, uint32_t tile, uint32_t dst,
                                          uint32_t tiles) {
    for (uint32_t i = 0; i < tiles; ++i) {
        tw::arithmetic<ELWSUB, COL>(__func__, in, split_mean, tile + i, 0, dst + i);
        tw_add_middle_column(split_mean, 0, dst + i);
    }
}

// The math thread clears DST in place of the packer.
template <auto...>
TW_INLINE void tile_regs_acquire_math_clear() {
    tw_dst_acquire();
}
TW_INLINE void tile_regs_release_math_clear() { tw_dst_release(); }

}  // namespace ckernel
