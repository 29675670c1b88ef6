#include "api/compute/compute_kernel_api.h"
#include "api/compute/eltwise_unary/eltwise_unary.h"
#include "api/compute/tile_move_copy.h"

#ifdef TRISC_MATH
// A face of a tile is eight vectors of 32 lanes. Both sides of a v_if run; it only masks the lanes that are assigned.
inline void smoothstep_face() {
    for (int vector = 0; vector < 8; ++vector) {
        sfpi::vFloat t = sfpi::dst_reg[0];
        // clang-format off
        v_if (t < 0.0f) {
            t = 0.0f;
        } v_elseif (t > 1.0f) {
            t = 1.0f;
        } v_endif;
        // clang-format on
        sfpi::dst_reg[0] = t * t * (3.0f - 2.0f * t);
        sfpi::dst_reg++;
    }
}
#endif

void kernel_main() {
    constexpr auto cb_in = tt::CBIndex::c_0;
    constexpr auto cb_out = tt::CBIndex::c_16;
    const uint32_t tiles = get_arg_val<uint32_t>(0);

    init_sfpu(cb_in, cb_out);
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        cb_wait_front(cb_in, 1);
        tile_regs_acquire();
        copy_tile(cb_in, 0, 0);
        MATH(_llk_math_eltwise_unary_sfpu_params_<false>(smoothstep_face, 0, static_cast<int>(VectorMode::RC)));
        cb_pop_front(cb_in, 1);
        tile_regs_commit();
        cb_reserve_back(cb_out, 1);
        tile_regs_wait();
        pack_tile(0, cb_out);
        tile_regs_release();
        cb_push_back(cb_out, 1);
    }
}
