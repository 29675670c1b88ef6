#pragma once

// The low-level calls that kernels commonly make beside the compute API. Any other is an undeclared name.

#include "buffers.h"
#include "eltwise.h"
#include "mailbox.h"
#include "pack.h"

namespace ckernel {

inline void tensix_sync() { tw_compute_sync(); }
constexpr uint32_t get_operand_id(uint32_t cb) { return cb; }
constexpr uint32_t get_output_id(uint32_t cb) { return cb; }

/// `Shape` is a DstTileShape: each after the first is half the size.
template <DstSync Sync, bool WideDst, auto Shape>
constexpr uint32_t get_dest_max_tiles() {
    return (Sync == SyncHalf ? 8U : 16U) / (WideDst ? 2 : 1) << static_cast<uint32_t>(Shape);
}

// The halves of the compute API's calls that wait.
#define TW_LLK_STEP(name, parameters, ...) \
    template <auto...>                     \
    TW_INLINE void name parameters {       \
        __VA_ARGS__;                       \
    }
TW_LLK_STEP(llk_wait_tiles, (uint32_t cb, uint32_t pages), cb_wait_front(cb, pages))
TW_LLK_STEP(llk_pop_tiles, (uint32_t cb, uint32_t pages), cb_pop_front(cb, pages))
TW_LLK_STEP(llk_wait_for_free_tiles, (uint32_t cb, uint32_t pages), cb_reserve_back(cb, pages))
TW_LLK_STEP(llk_push_tiles, (uint32_t cb, uint32_t pages), cb_push_back(cb, pages))
TW_LLK_STEP(llk_math_wait_for_dest_available, (), tw_dst_acquire())
TW_LLK_STEP(llk_math_dest_section_done, (), tw_dst_commit())
TW_LLK_STEP(llk_packer_wait_for_math_done, (), tw_dst_wait())
TW_LLK_STEP(llk_pack_dest_section_done, (), tw_dst_release())
#undef TW_LLK_STEP

TW_INLINE void llk_pack_reconfig_l1_acc(uint32_t enabled) { pack_reconfig_l1_acc(enabled); }
TW_INLINE void llk_pack_relu_config(const ReluConfig& config) { pack_relu_config(config); }
TW_INLINE void llk_pack_relu_config(uint32_t word) { pack_relu_config(word); }

template <auto... Flags>
TW_INLINE void llk_math_eltwise_binary_init(uint32_t = 0, uint32_t = 1, uint32_t acc_to_dest = 0) {
    tw::init_arithmetic<false, Flags...>(__func__, acc_to_dest != 0);
}
template <auto... Flags>
TW_INLINE void llk_math_eltwise_unary_datacopy_init(uint32_t = 0, uint32_t = 0, uint32_t = 0) {
    tw_compute_init(__func__, TW_KEEP_MODES, tw::kUnchanged,
                    tw::kMoves | tw::unary_broadcast(tw::broadcast_in<Flags...>()));
}
inline constexpr bool UnpackToDestEn = true;
inline constexpr bool UnpackToDestDis = false;
template <BroadcastType Dim = NONE, bool ToDst = false,
          EltwiseBinaryReuseDestType Reuse = EltwiseBinaryReuseDestType::NONE, auto...>
TW_INLINE void llk_unpack_A_init(uint32_t faces = 0, uint32_t within_faces = 0, uint32_t = 0) {
    constexpr TwOperations kOperation = Reuse != EltwiseBinaryReuseDestType::NONE
                                            ? tw::operands_in<Reuse>()
                                            : tw::unary_broadcast(tw::broadcast_in<Dim>());
    tw_compute_init(__func__,
                    (faces != 0 ? TW_TRANSPOSE_FACES : 0) | (within_faces != 0 ? TW_TRANSPOSE_WITHIN_FACES : 0),
                    kOperation | (faces != 0 ? tw::kTranspose : 0), tw::kUnchanged);
}
TW_INIT(llk_unpack_tilizeA_B_init, tw::kPooling, tw::kUnchanged)
TW_INIT(llk_unpack_AB_reduce_init, tw::kReductions, tw::kUnchanged)
TW_INIT(llk_math_reduce_init, tw::kUnchanged, tw::kReductions)

// These say how the engines lay out what they move, which changes no value.
enum class p_dim_stride_target { IGNORE, FACE_ROW_MAJOR };
template <auto...>
inline void llk_math_reconfig_remap(bool) {}

enum class PackMode : uint8_t { Default, Untilize, Tilize };
template <PackMode Mode = PackMode::Default, bool ZeroesOutput = false, auto...>
TW_INLINE void llk_pack_init(uint32_t = 16, uint32_t tiles = 1) {
    static_assert(Mode == PackMode::Default && !ZeroesOutput, "Tilework emulates llk_pack_init only for packing tiles");
    tw::pack_width = tiles;
    tw_pack_init(__func__, tw::kPackTiles, TW_SURELY);
}
template <bool WideDst, bool GivesPage = false, PackMode Mode = PackMode::Default>
TW_INLINE void llk_pack(uint32_t dst, uint32_t cb, uint32_t page = 0) {
    static_assert(Mode == PackMode::Default, "Tilework emulates llk_pack only for packing tiles");
    tw::pack_tiles(__func__, dst, cb, GivesPage ? page : TW_AFTER_LAST_PACK);
}
/// As on a card, a page that is given is the same for all the tiles.
template <bool WideDst, bool GivesPage = false, PackMode Mode = PackMode::Default>
TW_INLINE void llk_matmul_pack(uint32_t dst, uint32_t cb, uint32_t tiles, uint32_t page = 0) {
    for (uint32_t i = 0; i < tiles; ++i) {
        llk_pack<WideDst, GivesPage, Mode>(dst + i, cb, page);
    }
}
template <ReduceDim Dim, PackMode Mode = PackMode::Default>
TW_INLINE void llk_pack_reduce_mask_config(uint32_t = 0) {
    tw_pack_mask(static_cast<TwReduce>(Dim));
}
TW_INLINE void llk_pack_reduce_mask_clear() { tw_pack_mask(TW_NO_REDUCE); }

/// Older kernels reduce after it too.
template <auto... Flags>
TW_INLINE void llk_unpack_AB_init(uint32_t, uint32_t, uint32_t transpose = 0, uint32_t = 0) {
    if (transpose != 0) {
        tw_fail("llk_unpack_AB_init with a transpose is not emulated");
    }
    tw_compute_init(__func__, TW_KEEP_MODES, tw::operands_in<Flags...>() | tw::kReductions, tw::kUnchanged);
}

}  // namespace ckernel
