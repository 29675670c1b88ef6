#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/matmul.h"
#include "blocks.h"

void kernel_main() {
    compute_kernel_hw_startup<SrcOrder::Reverse>(cb_a, cb_b, cb_out);
    matmul_block_init(cb_a, cb_b, false, cols, rows, depth);

    tile_regs_acquire();
    for (uint32_t step = 0; step < Kt; step += depth) {
        cb_wait_front(cb_a, rows * depth);
        cb_wait_front(cb_b, depth * cols);
        for (uint32_t k = 0; k < depth; ++k) {
            // Column k of a's block times row k of b's, added into all of DST.
            matmul_block(cb_a, cb_b, k, k * cols, 0, false, cols, rows, depth);
        }
        cb_pop_front(cb_a, rows * depth);
        cb_pop_front(cb_b, depth * cols);
    }
    tile_regs_commit();

    cb_reserve_back(cb_out, rows * cols);
    tile_regs_wait();
    for (uint32_t tile = 0; tile < rows * cols; ++tile) {
        pack_tile(tile, cb_out);
    }
    tile_regs_release();
    cb_push_back(cb_out, rows * cols);
}
