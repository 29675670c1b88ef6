#pragma once

// Between rows and tiles.

#include "buffers.h"

namespace ckernel {

TW_INIT(tilize_init, 0)
TW_INIT(tilize_init_short, 0)
TW_INIT(tilize_init_short_with_dt, 0)
TW_INIT(tilize_uninit, 0)
TW_INIT(tilize_uninit_with_dt, 0)
TW_INIT(fast_tilize_init, 0)
TW_INIT(fast_tilize_init_skip_remap, 0)
TW_INIT(fast_tilize_init_with_dt, 0)
TW_INIT(fast_tilize_init_with_dt_skip_remap, 0)
TW_INIT(fast_tilize_uninit, 0)

#define TW_TILIZE(name)                                                                                      \
    template <auto...>                                                                                       \
    TW_INLINE void name(uint32_t in, uint32_t tiles, uint32_t out) {                                         \
        tw_tilize(in, tiles, out, 0, TW_AFTER_LAST_PACK);                                                    \
    }                                                                                                        \
    template <auto...>                                                                                       \
    TW_INLINE void name(uint32_t in, uint32_t tiles, uint32_t out, uint32_t first_tile, uint32_t page = 0) { \
        tw_tilize(in, tiles, out, first_tile, page);                                                         \
    }
TW_TILIZE(tilize_block)
TW_TILIZE(fast_tilize_block)
#undef TW_TILIZE

// Pooling: rows are tilized on their way to reduce_tile_math.
template <auto...>
TW_INLINE void tilizeA_B_reduce_init(uint32_t, uint32_t, uint32_t, uint32_t = 0, uint32_t = 4, uint32_t = 16) {
    tw_compute_init(TW_RESET_PACKER);
}
TW_INIT(unpack_tilizeA_B_uninit, 0)
template <auto...>
TW_INLINE void unpack_tilizeA_B_block(uint32_t in, uint32_t scaler, uint32_t tiles, uint32_t scaler_tile) {
    tw_stage_rows(in, scaler, tiles, scaler_tile, 0, 0);
}
template <auto...>
TW_INLINE void unpack_tilizeA_B_block(uint32_t in, uint32_t scaler, uint32_t tiles, uint32_t scaler_tile,
                                      uint32_t faces, uint32_t face_rows = 16) {
    tw_stage_rows(in, scaler, tiles, scaler_tile, faces > 2 ? 2 * face_rows : face_rows, faces == 1 ? 16 : 32);
}

TW_INIT(untilize_init, 0)
TW_INIT(untilize_init_short, 0)
TW_INIT(untilize_uninit, 0)
template <auto...>
TW_INLINE void untilize_block(uint32_t in, uint32_t tiles, uint32_t out) {
    tw_untilize(in, tiles, out, 0, TW_AFTER_LAST_PACK);
}

TW_INIT(pack_untilize_init, 0)
TW_INIT(pack_untilize_init_short, 0)
TW_INIT(pack_untilize_init_skip_remap, 0)

// These concern the packer alone, so a matmul's init outlasts them.
template <auto...>
inline void pack_untilize_dest_init(uint32_t, uint32_t = 16, uint32_t = 4) {}
template <auto...>
inline void pack_untilize_dst_init_short(uint32_t, uint32_t = 16, uint32_t = 4) {}
template <auto...>
inline void pack_untilize_uninit(uint32_t = 16) {}

template <uint32_t block_ct_dim = 8, uint32_t full_ct_dim = block_ct_dim, auto...>
TW_INLINE void pack_untilize_block(uint32_t in, uint32_t block_rt_dim, uint32_t out, uint32_t block_c_index = 0) {
    const TwUntilize block{block_ct_dim, block_rt_dim, full_ct_dim, block_c_index, 0, 0};
    tw_pack_untilize(in, out, &block);
}

TW_INIT(fast_untilize_init, 0)
TW_INIT(fast_untilize_init_skip_remap, 0)
TW_INIT(fast_untilize_uninit, 0)
template <uint32_t full_ct_dim, auto...>
TW_INLINE void fast_untilize_block(uint32_t in, uint32_t out, uint32_t first_tile = 0, uint32_t page = 0) {
    tw_untilize(in, full_ct_dim, out, first_tile, page);
}

/// The form that is told the faces' shape.
template <uint32_t block_ct_dim = 8, uint32_t full_ct_dim = block_ct_dim, bool diagonal = false,
          bool narrow_row = false, uint32_t row_num_datums = TILE_C_DIM, uint32_t first_dst = 0>
TW_INLINE void pack_untilize_dst(uint32_t out, uint32_t block_rt_dim = 1, uint32_t block_c_index = 0,
                                 uint32_t face_r_dim = 16, uint32_t num_faces = 4, uint32_t dst_offset = 0) {
    static_assert(!diagonal, "Tilework does not emulate pack_untilize's diagonal mode");
    const uint32_t rows = num_faces > 2 ? 2 * face_r_dim : face_r_dim;
    const uint32_t cols = narrow_row ? row_num_datums : num_faces == 1 ? FACE_C_DIM : TILE_C_DIM;
    const TwUntilize block{block_ct_dim, block_rt_dim, full_ct_dim, block_c_index, rows, cols};
    tw_pack_untilize_dst(first_dst + dst_offset, out, &block);
}

/// The form that takes it from the buffer.
template <uint32_t block_ct_dim = 8, uint32_t full_ct_dim = block_ct_dim, bool diagonal = false,
          bool narrow_row = false, uint32_t row_num_datums = TILE_C_DIM, uint32_t first_dst = 0, bool dense = false>
TW_INLINE void pack_untilize_dest(uint32_t out, uint32_t block_rt_dim = 1, uint32_t block_c_index = 0,
                                  uint32_t dst_offset = 0) {
    static_assert(!diagonal && !dense, "Tilework does not emulate pack_untilize's diagonal and dense modes");
    const TwUntilize block{block_ct_dim, block_rt_dim, full_ct_dim, block_c_index, 0, narrow_row ? row_num_datums : 0};
    tw_pack_untilize_dst(first_dst + dst_offset, out, &block);
}

template <uint32_t block_ct_dim = 8, uint32_t full_ct_dim = block_ct_dim, bool diagonal = false,
          bool narrow_row = false, uint32_t row_num_datums = TILE_C_DIM, uint32_t first_dst = 0>
TW_INLINE void pack_untilize_dest(uint32_t out, uint32_t block_rt_dim, uint32_t block_c_index, uint32_t face_r_dim,
                                  uint32_t num_faces, uint32_t dst_offset = 0) {
    pack_untilize_dst<block_ct_dim, full_ct_dim, diagonal, narrow_row, row_num_datums, first_dst>(
        out, block_rt_dim, block_c_index, face_r_dim, num_faces, dst_offset);
}

}  // namespace ckernel
