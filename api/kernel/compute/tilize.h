#pragma once

// Between rows and tiles.

#include "pack.h"

// tilize_init, untilize_init, pack_untilize_init and tilizeA_B_reduce_init started the engine up until mid-2025, and
// are short since. A kernel may rely on either meaning.

namespace tw {

/// On Blackhole the packer takes part.
TW_INLINE void init_tilize(const char* call) {
    tw_compute_init(call, 0, kTilize, kMoves);
    tw_pack_init(call, kPackTiles, TW_PERHAPS);
}

TW_INLINE void restore_layout(const char* call) { tw_compute_init(call, TW_RESTORE_LAYOUT, kUnchanged, kUnchanged); }

TW_INLINE void init_row_packer(const char* call, uint32_t out, TwCertainty sets_format = TW_SURELY) {
    set_format(call, TW_PACKER, out, sets_format);
    tw_pack_init(call, kPackRows, TW_SURELY);
}

TW_INLINE void init_pack_untilize(const char* call, uint32_t out, TwCertainty sets_format = TW_SURELY) {
    tw_compute_init(call, 0, kCopy, kMoves);
    init_row_packer(call, out, sets_format);
}

TW_INLINE void restore_packer(const char* call, uint32_t out) {
    pack_width = 1;
    set_format(call, TW_PACKER, out, TW_PERHAPS);
    tw_pack_init(call, kPackTiles, TW_SURELY);
}

}  // namespace tw

/// Defines `name(parameters)` as `body`, whatever its template flags.
#define TW_SET_UP(name, parameters, ...) \
    template <auto...>                   \
    TW_INLINE void name parameters {     \
        __VA_ARGS__;                     \
    }

namespace ckernel {

TW_SET_UP(tilize_init, (uint32_t in, uint32_t = 1, uint32_t out = 16, uint32_t = 0),
          tw_start_up(__func__, in, in, out, TW_PERHAPS), tw::init_tilize(__func__))
TW_SET_UP(tilize_init_short, (uint32_t, uint32_t, uint32_t = 16), tw::init_tilize(__func__))
TW_SET_UP(tilize_init_short_with_dt, (uint32_t old_in, uint32_t in, uint32_t, uint32_t = 16),
          tw::change_format(__func__, TW_SRC_A, old_in, in), tw::init_tilize(__func__))
TW_SET_UP(tilize_uninit, (uint32_t = 0, uint32_t = 16), tw::restore_layout(__func__))
TW_SET_UP(tilize_uninit_with_dt, (uint32_t old_in = 0, uint32_t in = 1, uint32_t = 16),
          tw::change_format(__func__, TW_SRC_A, old_in, in), tw::restore_layout(__func__))

#define TW_FAST_TILIZE_INITS(suffix)                                                                             \
    TW_SET_UP(fast_tilize_init##suffix, (uint32_t, uint32_t, uint32_t, uint32_t = 0), tw::init_tilize(__func__)) \
    TW_SET_UP(fast_tilize_init_with_dt##suffix, (uint32_t in, uint32_t, uint32_t),                               \
              tw::set_format(__func__, TW_SRC_A, in), tw::set_format(__func__, TW_SRC_B, in),                    \
              tw::init_tilize(__func__))
TW_FAST_TILIZE_INITS()
TW_FAST_TILIZE_INITS(_skip_remap)
#undef TW_FAST_TILIZE_INITS
TW_SET_UP(fast_tilize_uninit, (uint32_t, uint32_t, uint32_t = 0), tw::restore_layout(__func__))

#define TW_TILIZE(name)                                                                                      \
    template <auto...>                                                                                       \
    TW_INLINE void name(uint32_t in, uint32_t tiles, uint32_t out) {                                         \
        tw_tilize(#name, in, tiles, out, 0, TW_AFTER_LAST_PACK);                                             \
    }                                                                                                        \
    template <auto...>                                                                                       \
    TW_INLINE void name(uint32_t in, uint32_t tiles, uint32_t out, uint32_t first_tile, uint32_t page = 0) { \
        tw_tilize(#name, in, tiles, out, first_tile, page);                                                  \
    }
TW_TILIZE(tilize_block)
TW_TILIZE(fast_tilize_block)
#undef TW_TILIZE

// Pooling: rows are tilized on their way to reduce_tile_math.
TW_SET_UP(tilizeA_B_reduce_init,
          (uint32_t in, uint32_t scaler, uint32_t, uint32_t out = 16, uint32_t = 4, uint32_t = 16),
          tw_start_up(__func__, in, scaler, out, TW_PERHAPS),
          tw_compute_init(__func__, TW_RESET_PACKER, tw::kPooling, tw::kReductions))
TW_SET_UP(unpack_tilizeA_B_uninit, (uint32_t = 0), tw::restore_layout(__func__))
template <auto...>
TW_INLINE void unpack_tilizeA_B_block(uint32_t in, uint32_t scaler, uint32_t tiles, uint32_t scaler_tile) {
    tw_stage_rows(__func__, in, scaler, tiles, scaler_tile, 0, 0);
}
template <auto...>
TW_INLINE void unpack_tilizeA_B_block(uint32_t in, uint32_t scaler, uint32_t tiles, uint32_t scaler_tile,
                                      uint32_t faces, uint32_t face_rows = 16) {
    tw_stage_rows(__func__, in, scaler, tiles, scaler_tile, faces > 2 ? 2 * face_rows : face_rows,
                  faces == 1 ? 16 : 32);
}

TW_SET_UP(untilize_init, (uint32_t in, uint32_t out = 16, uint32_t = 0), tw_start_up(__func__, in, in, out, TW_PERHAPS),
          tw_compute_init(__func__, 0, tw::kUntilize, tw::kMoves))
TW_INIT(untilize_init_short, tw::kUntilize, tw::kMoves)
TW_SET_UP(untilize_uninit, (uint32_t = 0), tw::restore_layout(__func__))
template <auto...>
TW_INLINE void untilize_block(uint32_t in, uint32_t tiles, uint32_t out) {
    tw_untilize(__func__, in, tiles, out, 0, TW_AFTER_LAST_PACK);
}

TW_SET_UP(pack_untilize_init, (uint32_t in, uint32_t out, uint32_t = 0, uint32_t = 0),
          tw_start_up(__func__, in, in, out, TW_PERHAPS), tw::init_pack_untilize(__func__, out))
TW_SET_UP(pack_untilize_init_short, (uint32_t, uint32_t out), tw::init_pack_untilize(__func__, out, TW_PERHAPS))
TW_SET_UP(pack_untilize_init_skip_remap, (uint32_t, uint32_t out, uint32_t = 0), tw::init_pack_untilize(__func__, out))

// These concern the packer alone, so a matmul's init outlasts them.
TW_SET_UP(pack_untilize_dest_init, (uint32_t out, uint32_t = 16, uint32_t = 4), tw::init_row_packer(__func__, out))
TW_SET_UP(pack_untilize_dst_init_short, (uint32_t out, uint32_t = 16, uint32_t = 4),
          tw::init_row_packer(__func__, out, TW_PERHAPS))
TW_SET_UP(pack_untilize_uninit, (uint32_t out = 16), tw::restore_packer(__func__, out))

template <uint32_t block_ct_dim = 8, uint32_t full_ct_dim = block_ct_dim, auto...>
TW_INLINE void pack_untilize_block(uint32_t in, uint32_t block_rt_dim, uint32_t out, uint32_t block_c_index = 0) {
    const TwUntilize block{block_ct_dim, block_rt_dim, full_ct_dim, block_c_index, 0, 0};
    tw_pack_untilize(__func__, in, out, &block);
}

TW_SET_UP(fast_untilize_init, (uint32_t, uint32_t out, uint32_t = 0), tw::init_pack_untilize(__func__, out))
TW_SET_UP(fast_untilize_init_skip_remap, (uint32_t, uint32_t out, uint32_t = 0), tw::init_pack_untilize(__func__, out))
TW_SET_UP(fast_untilize_uninit, (uint32_t out), tw::restore_packer(__func__, out))
template <uint32_t full_ct_dim, auto...>
TW_INLINE void fast_untilize_block(uint32_t in, uint32_t out, uint32_t first_tile = 0, uint32_t page = 0) {
    tw_untilize(__func__, in, full_ct_dim, out, first_tile, page);
}

/// The form that is told the faces' shape.
#define TW_PACK_UNTILIZE_FACES(name, ...)                                                             \
    template <uint32_t block_ct_dim = 8, uint32_t full_ct_dim = block_ct_dim, bool diagonal = false,  \
              bool narrow_row = false, uint32_t row_num_datums = TILE_C_DIM, uint32_t first_dst = 0>  \
    TW_INLINE void name(uint32_t out, __VA_ARGS__, uint32_t dst_offset = 0) {                         \
        static_assert(!diagonal, "Tilework does not emulate pack_untilize's diagonal mode");          \
        const uint32_t rows = num_faces > 2 ? 2 * face_r_dim : face_r_dim;                            \
        const uint32_t cols = narrow_row ? row_num_datums : num_faces == 1 ? FACE_C_DIM : TILE_C_DIM; \
        const TwUntilize block{block_ct_dim, block_rt_dim, full_ct_dim, block_c_index, rows, cols};   \
        tw_pack_untilize_dst(#name, first_dst + dst_offset, out, &block);                             \
    }
TW_PACK_UNTILIZE_FACES(pack_untilize_dst, uint32_t block_rt_dim = 1, uint32_t block_c_index = 0,
                       uint32_t face_r_dim = 16, uint32_t num_faces = 4)
TW_PACK_UNTILIZE_FACES(pack_untilize_dest, uint32_t block_rt_dim, uint32_t block_c_index, uint32_t face_r_dim,
                       uint32_t num_faces)
#undef TW_PACK_UNTILIZE_FACES

/// The form that takes it from the buffer.
template <uint32_t block_ct_dim = 8, uint32_t full_ct_dim = block_ct_dim, bool diagonal = false,
          bool narrow_row = false, uint32_t row_num_datums = TILE_C_DIM, uint32_t first_dst = 0, bool dense = false>
TW_INLINE void pack_untilize_dest(uint32_t out, uint32_t block_rt_dim = 1, uint32_t block_c_index = 0,
                                  uint32_t dst_offset = 0) {
    static_assert(!diagonal && !dense, "Tilework does not emulate pack_untilize's diagonal and dense modes");
    const TwUntilize block{block_ct_dim, block_rt_dim, full_ct_dim, block_c_index, 0, narrow_row ? row_num_datums : 0};
    tw_pack_untilize_dst(__func__, first_dst + dst_offset, out, &block);
}

}  // namespace ckernel

#undef TW_SET_UP
