#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/eltwise_unary.h"
#include "api/compute/tile_move_copy.h"

void kernel_main() {
    constexpr auto cb_a = tt::CBIndex::c_0;
    constexpr auto cb_b = tt::CBIndex::c_1;
    constexpr auto cb_out = tt::CBIndex::c_16;
    const uint32_t tiles = get_arg_val<uint32_t>(0);

    init_sfpu(cb_b, cb_out);
    add_binary_tile_init();
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        cb_wait_front(cb_a, 1);
        cb_wait_front(cb_b, 1);
        tile_regs_acquire();
        copy_tile_to_dst_init_short_with_dt(cb_b, cb_a);
        copy_tile(cb_a, 0, 0);
        copy_tile_to_dst_init_short_with_dt(cb_a, cb_b);
        copy_tile(cb_b, 0, 1);
        add_binary_tile(0, 1, 0);
        cb_pop_front(cb_a, 1);
        cb_pop_front(cb_b, 1);
        tile_regs_commit();
        cb_reserve_back(cb_out, 1);
        tile_regs_wait();
        pack_tile(0, cb_out);
        tile_regs_release();
        cb_push_back(cb_out, 1);
    }
}
