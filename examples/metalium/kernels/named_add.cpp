#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary.h"
#include "api/dataflow/dataflow_buffer.h"
#include "experimental/kernel_args.h"

void kernel_main() {
    DataflowBuffer left(dfb::left);
    DataflowBuffer right(dfb::right);
    DataflowBuffer sums(dfb::sums);
    // A buffer's name goes wherever an index would.
    compute_kernel_hw_startup(dfb::left, dfb::right, dfb::sums);
    add_init(dfb::left, dfb::right);

    for (uint32_t tile = 0; tile < get_arg(args::tiles); ++tile) {
        left.wait_front(1);
        right.wait_front(1);
        tile_regs_acquire();
        add_tiles(dfb::left, dfb::right, 0, 0, 0);
        tile_regs_commit();
        left.pop_front(1);
        right.pop_front(1);

        sums.reserve_back(1);
        tile_regs_wait();
        pack_tile(0, dfb::sums);
        tile_regs_release();
        sums.push_back(1);
    }
}
