#pragma once

// The low-level calls that kernels commonly make beside the compute API. Any other is an undeclared name.

#include "eltwise.h"
#include "mailbox.h"
#include "pack.h"

namespace ckernel {

inline void tensix_sync() { tw_compute_sync(); }
constexpr uint32_t get_operand_id(uint32_t cb) { return cb; }
constexpr uint32_t get_output_id(uint32_t cb) { return cb; }

TW_INLINE void llk_pack_reconfig_l1_acc(uint32_t enabled) { pack_reconfig_l1_acc(enabled); }
TW_INLINE void llk_pack_relu_config(const ReluConfig& config) { pack_relu_config(config); }
TW_INLINE void llk_pack_relu_config(uint32_t word) { pack_relu_config(word); }

template <auto... Flags>
TW_INLINE void llk_math_eltwise_binary_init(uint32_t = 0, uint32_t = 1, uint32_t acc_to_dest = 0) {
    tw::init_arithmetic<false, Flags...>(__func__, acc_to_dest != 0);
}
TW_INIT(llk_math_eltwise_unary_datacopy_init, tw::kUnchanged,
        tw::kMoves | tw::unary_broadcast(tw::broadcast_in<Flags...>()))
TW_INIT(llk_unpack_tilizeA_B_init, tw::kPooling, tw::kUnchanged)
TW_INIT(llk_unpack_AB_reduce_init, tw::kReductions, tw::kUnchanged)
TW_INIT(llk_math_reduce_init, tw::kUnchanged, tw::kReductions)

// These say how the engines lay out what they move, which changes no value.
enum class p_dim_stride_target { IGNORE, FACE_ROW_MAJOR };
template <auto...>
inline void llk_math_reconfig_remap(bool) {}

enum class PackMode : uint8_t { Default, Untilize, Tilize };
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
