#pragma once

#include <tilework/tensix/compute/custom_abi.h>

#include "configure.h"

namespace tw {

inline uint32_t in1_column_stride = 1;

TW_INLINE void init_matmul(const char* call, uint32_t transpose, uint32_t cols = 1, uint32_t rows = 1,
                           uint32_t modes = 0) {
    in1_column_stride = 1;
    tw_compute_init(call, modes | (transpose != 0 ? TW_TRANSPOSE_IN1 : 0), any_matmul_like(cols, rows),
                    matmul(cols, rows));
}

// A matmul takes in0 through SrcB and in1 through SrcA.
TW_INLINE void start_matmul(const char* call, uint32_t in0, uint32_t in1, uint32_t out, uint32_t transpose,
                            uint32_t cols = 1, uint32_t rows = 1) {
    tw_start_up(call, in1, in0, out, TW_SURELY);
    init_matmul(call, transpose, cols, rows, TW_RESET_PACKER);
}
TW_INLINE void resume_matmul(const char* call, uint32_t old_src_a, uint32_t in1, uint32_t transpose, uint32_t cols = 1,
                             uint32_t rows = 1) {
    change_format(call, TW_SRC_A, old_src_a, in1);
    init_matmul(call, transpose, cols, rows);
}

}  // namespace tw

namespace ckernel {

TW_INLINE void matmul_init(uint32_t, uint32_t, uint32_t transpose = 0, uint32_t = 0) {
    tw::init_matmul(__func__, transpose);
}
TW_INLINE void mm_init(uint32_t in0 = 0, uint32_t in1 = 1, uint32_t out = 16, uint32_t transpose = 0) {
    tw::start_matmul(__func__, in0, in1, out, transpose);
}
TW_INLINE void mm_init_short(uint32_t = 0, uint32_t = 1, uint32_t transpose = 0) {
    tw::init_matmul(__func__, transpose);
}
TW_INLINE void mm_init_short_with_dt(uint32_t = 0, uint32_t in1 = 1, uint32_t old_src_a = 2, uint32_t transpose = 0) {
    tw::resume_matmul(__func__, old_src_a, in1, transpose);
}
TW_INIT(mm_uninit, tw::kUnchanged, tw::kUnchanged)

// The last three arguments are the block's shape, which matmul_block is given again.
TW_INLINE void matmul_block_init(uint32_t, uint32_t, uint32_t transpose = 0, uint32_t ct_dim = 1, uint32_t rt_dim = 1,
                                 uint32_t = 1, uint32_t = 0) {
    tw::init_matmul(__func__, transpose, ct_dim, rt_dim);
}
TW_INLINE void mm_block_init(uint32_t in0 = 0, uint32_t in1 = 1, uint32_t out = 16, uint32_t transpose = 0,
                             uint32_t ct_dim = 1, uint32_t rt_dim = 1, uint32_t = 1) {
    tw::start_matmul(__func__, in0, in1, out, transpose, ct_dim, rt_dim);
}
TW_INLINE void mm_block_init_short(uint32_t = 0, uint32_t = 1, uint32_t transpose = 0, uint32_t ct_dim = 1,
                                   uint32_t rt_dim = 1, uint32_t = 1) {
    tw::init_matmul(__func__, transpose, ct_dim, rt_dim);
}
TW_INLINE void mm_block_init_short_with_dt(uint32_t = 0, uint32_t in1 = 1, uint32_t old_src_a = 2,
                                           uint32_t transpose = 0, uint32_t ct_dim = 1, uint32_t rt_dim = 1,
                                           uint32_t = 1) {
    tw::resume_matmul(__func__, old_src_a, in1, transpose, ct_dim, rt_dim);
}

/// Adds the product to DST.
TW_INLINE void matmul_tiles(uint32_t in0, uint32_t in1, uint32_t tile0, uint32_t tile1, uint32_t dst,
                            uint32_t transpose = 0) {
    tw_matmul(__func__, in0, in1, tile0, tile1, dst, transpose, 1, 1, 1);
}

/// One step of the inner dimension for `rt_dim` by `ct_dim` tiles of DST. in0's rows of tiles are `kt_dim` apart.
TW_INLINE void matmul_block(uint32_t in0, uint32_t in1, uint32_t tile0, uint32_t tile1, uint32_t dst,
                            uint32_t transpose, uint32_t ct_dim, uint32_t rt_dim, uint32_t kt_dim, uint32_t = 0) {
    tw_tuned_matmul(__func__, in0, in1, tile0, tile1, dst, transpose, ct_dim, rt_dim, kt_dim,
                    {tw::in1_column_stride, 0});
}

}  // namespace ckernel
