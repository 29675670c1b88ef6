#pragma once

// The matrix engine's copies, transposes, element-wise arithmetic and broadcasts.

#include "buffers.h"

namespace ckernel {

TW_INIT(compute_kernel_hw_startup, TW_RESET_PACKER)
TW_INIT(binary_op_init_common, TW_RESET_PACKER)
TW_INIT(unary_op_init_common, TW_RESET_PACKER)
TW_INIT(init_sfpu, TW_RESET_PACKER)

template <auto...>
TW_INLINE void copy_init(uint32_t = 0, uint32_t transpose = 0, uint32_t within_faces = 0, uint32_t = 0) {
    tw_compute_init((transpose ? TW_TRANSPOSE_FACES : 0) | (within_faces ? TW_TRANSPOSE_WITHIN_FACES : 0));
}
template <auto...>
TW_INLINE void copy_tile_to_dst_init_short(uint32_t cb = 0, uint32_t transpose = 0, uint32_t within_faces = 0,
                                           uint32_t = 0) {
    copy_init(cb, transpose, within_faces);
}
template <auto...>
TW_INLINE void copy_tile_to_dst_init_short_with_dt(uint32_t, uint32_t cb, uint32_t transpose = 0) {
    copy_init(cb, transpose);
}
TW_INIT(copy_tile_init, 0)

template <auto...>
TW_INLINE void copy_tile(uint32_t cb, uint32_t tile, uint32_t dst) {
    tw_copy_tile(cb, tile, dst);
}
template <auto...>
TW_INLINE void copy_block(uint32_t cb, uint32_t tile, uint32_t dst, uint32_t tiles) {
    for (uint32_t i = 0; i < tiles; ++i) {
        tw_copy_tile(cb, tile + i, dst + i);
    }
}
TW_INLINE void copy_block_matmul_partials(uint32_t cb, uint32_t tile, uint32_t dst, uint32_t tiles) {
    copy_block(cb, tile, dst, tiles);
}

TW_INIT(transpose_init, 0)
TW_INIT(transpose_wh_init, TW_RESET_PACKER)
TW_INIT(transpose_wh_init_short, 0)
TW_INIT(transpose_dest_init, 0)
TW_INIT(transpose_wh_dest_init_short, 0)

template <auto...>
TW_INLINE void transpose_tile(uint32_t cb, uint32_t tile, uint32_t dst) {
    tw_transpose_tile(cb, tile, dst);
}
TW_INLINE void transpose_wh_tile(uint32_t cb, uint32_t tile, uint32_t dst) { tw_transpose_tile(cb, tile, dst); }
template <auto...>
TW_INLINE void transpose_block(uint32_t cb, uint32_t tile, uint32_t dst, uint32_t tiles) {
    for (uint32_t i = 0; i < tiles; ++i) {
        tw_transpose_tile(cb, tile + i, dst + i);
    }
}
template <bool is_32bit = false, bool transpose_of_faces = true>
TW_INLINE void transpose_dest(uint32_t dst) {
    tw_transpose_dst(dst, TW_TRANSPOSE_WITHIN_FACES | (transpose_of_faces ? TW_TRANSPOSE_FACES : 0));
}
template <auto...>
TW_INLINE void transpose_wh_dest(uint32_t dst) {
    transpose_dest(dst);
}

template <auto...>
TW_INLINE void binary_tiles_init(uint32_t = 0, uint32_t = 1, bool acc_to_dest = false, uint32_t = 0) {
    tw_compute_init(acc_to_dest ? TW_ACCUMULATE : 0);
}
TW_INIT(binary_op_specific_init, 0)
TW_INIT(binary_dest_reuse_tiles_init, 0)
TW_INIT(binary_reuse_dest_init, 0)
TW_INIT(init_bcast, TW_RESET_PACKER)
TW_INIT(bcast_init, 0)
TW_INIT(unary_bcast_init, 0)
TW_INIT(unary_bcast_uninit, 0)

template <BroadcastType Dim, auto...>
TW_INLINE void unary_bcast(uint32_t cb, uint32_t tile, uint32_t dst) {
    tw_broadcast_tile(static_cast<TwBroadcast>(Dim), cb, tile, dst);
}

template <EltwiseBinaryType Op, BroadcastType Dim, auto...>
TW_INLINE void any_tiles_bcast(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, uint32_t dst,
                               uint32_t row = 0) {
    tw_binary_tiles(tw::binary_op_of<Op>(), static_cast<TwBroadcast>(Dim), row, a, b, tile_a, tile_b, dst);
}

template <EltwiseBinaryType Op = ELWADD, EltwiseBinaryReuseDestType Reuse = EltwiseBinaryReuseDestType::NONE, auto...>
TW_INLINE void binary_dest_reuse_tiles(uint32_t cb, uint32_t tile, uint32_t dst) {
    static_assert(Reuse != EltwiseBinaryReuseDestType::NONE, "say which operand DST is: DEST_TO_SRCA or DEST_TO_SRCB");
    tw_binary_with_dst(tw::binary_op_of<Op>(), Reuse == EltwiseBinaryReuseDestType::DEST_TO_SRCA, cb, tile, dst);
}
template <EltwiseBinaryType Op, EltwiseBinaryReuseDestType Reuse, auto...>
TW_INLINE void binary_reuse_dest_tiles(uint32_t cb, uint32_t tile, uint32_t dst) {
    binary_dest_reuse_tiles<Op, Reuse>(cb, tile, dst);
}

#define TW_BROADCAST_OP(op, OP, dim, DIM)                                                                         \
    TW_INIT(op##_bcast_##dim##_init, 0)                                                                           \
    TW_INIT(op##_bcast_##dim##_init_short, 0)                                                                     \
    TW_INIT(op##_tiles_bcast_##dim##_init_short, 0)                                                               \
    template <auto...>                                                                                            \
    TW_INLINE void op##_tiles_bcast_##dim(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, uint32_t dst, \
                                          uint32_t row = 0) {                                                     \
        any_tiles_bcast<OP, DIM>(a, b, tile_a, tile_b, dst, row);                                                 \
    }

#define TW_ELTWISE_OP(op, OP)                                                                                \
    TW_INLINE void op##_init(uint32_t a, uint32_t b, bool acc_to_dest = false, uint32_t = 0) {               \
        binary_tiles_init(a, b, acc_to_dest);                                                                \
    }                                                                                                        \
    TW_INLINE void op##_tiles_init(uint32_t a = 0, uint32_t b = 1, bool acc_to_dest = false, uint32_t = 0) { \
        binary_tiles_init(a, b, acc_to_dest);                                                                \
    }                                                                                                        \
    TW_INIT(op##_tiles_init_nof, 0)                                                                          \
    TW_INIT(op##_tiles_init_f, 0)                                                                            \
    TW_INIT(op##_reuse_dest_init, 0)                                                                         \
    template <auto...>                                                                                       \
    TW_INLINE void op##_tiles(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, uint32_t dst) {      \
        any_tiles_bcast<OP, NONE>(a, b, tile_a, tile_b, dst);                                                \
    }                                                                                                        \
    template <auto...>                                                                                       \
    TW_INLINE void op##_block(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, uint32_t dst,        \
                              uint32_t tiles) {                                                              \
        for (uint32_t i = 0; i < tiles; ++i) {                                                               \
            op##_tiles(a, b, tile_a + i, tile_b + i, dst + i);                                               \
        }                                                                                                    \
    }                                                                                                        \
    template <EltwiseBinaryReuseDestType Reuse, auto...>                                                     \
    TW_INLINE void op##_reuse_dest_tiles(uint32_t cb, uint32_t tile, uint32_t dst) {                         \
        binary_dest_reuse_tiles<OP, Reuse>(cb, tile, dst);                                                   \
    }                                                                                                        \
    template <BroadcastType Dim, auto...>                                                                    \
    TW_INLINE void op##_tiles_bcast(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, uint32_t dst,  \
                                    uint32_t row = 0) {                                                      \
        any_tiles_bcast<OP, Dim>(a, b, tile_a, tile_b, dst, row);                                            \
    }                                                                                                        \
    TW_BROADCAST_OP(op, OP, rows, ROW)                                                                       \
    TW_BROADCAST_OP(op, OP, cols, COL)                                                                       \
    TW_BROADCAST_OP(op, OP, scalar, SCALAR)

TW_ELTWISE_OP(add, ELWADD)
TW_ELTWISE_OP(sub, ELWSUB)
TW_ELTWISE_OP(mul, ELWMUL)

#undef TW_ELTWISE_OP
#undef TW_BROADCAST_OP

}  // namespace ckernel
