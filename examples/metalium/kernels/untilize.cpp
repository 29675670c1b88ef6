#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/pack_untilize.h"

// A row of tiles goes in, and the same bytes come out as 32 plain rows.
void kernel_main() {
    constexpr auto cb_in = tt::CBIndex::c_0;
    constexpr auto cb_out = tt::CBIndex::c_16;
    constexpr uint32_t tile_cols = get_compile_time_arg_val(0);
    const uint32_t tile_rows = get_arg_val<uint32_t>(0);

    compute_kernel_hw_startup(cb_in, cb_out);
    pack_untilize_init<tile_cols>(cb_in, cb_out);
    for (uint32_t row = 0; row < tile_rows; ++row) {
        cb_wait_front(cb_in, tile_cols);
        cb_reserve_back(cb_out, tile_cols);
        pack_untilize_block<tile_cols>(cb_in, 1, cb_out);
        cb_push_back(cb_out, tile_cols);
        cb_pop_front(cb_in, tile_cols);
    }
    pack_untilize_uninit(cb_out);
}
